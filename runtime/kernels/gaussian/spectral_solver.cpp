// In the coordinates of a Spectrum, and in units of σ, the group and the noise give independent variances
// 1 + (s τ/σ)². Dividing by their roots leaves a small regression on the border.
#include "runtime/kernels/antithetic.hpp"
#include "runtime/kernels/gaussian/regression.hpp"
#include "runtime/kernels/gaussian/solver.hpp"
#include "runtime/kernels/gaussian/spectrum.hpp"
#include "runtime/operators/factor.hpp"
#include "runtime/operators/vector_math.hpp"

#include <fmt/core.h>

namespace bip::gaussian {
namespace {

constexpr double opposition = 0.4;

Cost count_cost(const LinearModel& model, std::size_t group_size, std::size_t rank, std::size_t border_size) {
    const auto data = static_cast<double>(model.data.size());
    const auto group = static_cast<double>(group_size);
    const auto border = static_cast<double>(border_size);
    const double side = std::min({data, group, 2 * static_cast<double>(rank)}); // that the SVD works on
    const double rows = std::min(data, static_cast<double>(rank) + border);
    const double border_side = std::min(rows, border);
    const double rotation = 4 * plain_operation * rows * data;
    return {.set_up = 60 * side * side * side + 12 * side * data * group + border * rotation,
            .evaluation = special_operation * rows + (model.offsets_vary ? rotation : 0) +
                          (2 * border_side + 6 * plain_operation) * rows * border + std::pow(border_side, 3),
            .draw = 4 * static_cast<double>(rank) * group + 6 * plain_operation * rows * border};
}

class SpectralSolver final : public Solver {
public:
    explicit SpectralSolver(Structure structure)
        : spectrum_(std::make_shared<const Spectrum>(std::move(structure))), data_(spectrum_->data),
          spreads_(spectrum_->values.size()), whitened_(spectrum_->values.size()) {}

    std::unique_ptr<Solver> copy() const override { return std::make_unique<SpectralSolver>(*this); }

    double condition(Conditioner&, const Conditions& conditions) override {
        const Spectrum& spectrum = *spectrum_;
        if (spectrum.model->offsets_vary) {
            std::vector<double> residuals = spectrum.model->data;
            add_scaled(residuals, -1, conditions.offsets);
            data_ = spectrum.rotate(std::move(residuals));
        }
        const double weight = 1 / conditions.noise_scales[spectrum.weights.leader];
        const double ratio = ratio_ = conditions.scales[spectrum.leader] * weight;

        double log_spreads = 0;
#pragma omp simd reduction(+ : log_spreads)
        for (std::size_t i = 0; i < spreads_.size(); ++i) {
            const double gain = ratio * spectrum.values[i];
            spreads_[i] = 1 / std::sqrt(1 + gain * gain);
            whitened_[i] = data_.coordinates[i] * weight * spreads_[i];
            log_spreads += std::log(spreads_[i]);
        }
        const double inside =
            spectrum.border.empty() ? -dot(whitened_, whitened_) / 2 : fit_border(conditions.scales, weight);
        return static_cast<double>(spectrum.model->data.size()) * std::log(weight) + log_spreads + inside -
               data_.outside * weight * weight / 2;
    }

    // Draws the border, and notes the mean and standard deviation of each v · ξ given it.
    void order_draws(std::size_t count, Random& random) override {
        const std::size_t rank = spectrum_->right.rows;
        const Matrix borders = border_ ? border_->draw(count, random) : Matrix();
        ordered_borders_.append_range(borders.values);
        for (std::size_t draw = 0; draw < count; ++draw) {
            const std::vector<double> less_border =
                border_ ? border_->residuals(borders.row(draw)) : std::vector<double>();
            const std::span<const double> residuals = border_ ? less_border : whitened_;
            const std::size_t first = ordered_means_.size();
            ordered_means_.resize(first + rank);
            for (std::size_t i = 0; i < rank; ++i)
                ordered_means_[first + i] = ratio_ * spectrum_->values[i] * spreads_[i] * residuals[i];
            ordered_spreads_.append_range(std::span(spreads_).first(rank));
        }
    }

    // Takes prior draws, and moves their coordinates along V to those means and standard deviations.
    void collect_draws(Matrix& latents, Random& random) override {
        const Spectrum& spectrum = *spectrum_;
        draw_from_prior(latents, random);
        Matrix seen(latents.rows, spectrum.seen.size());
        for (std::size_t draw = 0; draw < latents.rows; ++draw)
            for (std::size_t k = 0; k < seen.columns; ++k)
                seen(draw, k) = latents(draw, spectrum.seen[k]);

        Matrix changes = product(seen.view(), spectrum.right.transposed());
        for (std::size_t i = 0; i < changes.values.size(); ++i)
            changes.values[i] = ordered_means_[i] + (ordered_spreads_[i] - 1) * changes.values[i];
        add_product(seen.values, changes.view(), spectrum.right.view());

        auto next_border = ordered_borders_.begin();
        for (std::size_t draw = 0; draw < latents.rows; ++draw) {
            for (std::size_t k = 0; k < seen.columns; ++k)
                latents(draw, spectrum.seen[k]) = seen(draw, k);
            for (const std::size_t latent : spectrum.border)
                latents(draw, latent) = *next_border++;
        }
        ordered_borders_.clear();
        ordered_means_.clear();
        ordered_spreads_.clear();
    }

    Cost cost() const override {
        return count_cost(*spectrum_->model, spectrum_->seen.size(), spectrum_->right.rows,
                          spectrum_->border.size());
    }

    std::string description() const override {
        return fmt::format("one singular value decomposition of rank {}", spectrum_->right.rows);
    }

private:
    // Without θ there is no chain, and the draws stay independent.
    void draw_from_prior(Matrix& latents, Random& random) {
        random.fill_normal(latents.values);
        if (spectrum_->model->hyper_count == 0)
            return;
        if (!last_prior_draw_.empty())
            oppose(latents.row(0), last_prior_draw_, opposition);
        for (std::size_t draw = 1; draw < latents.rows; ++draw)
            oppose(latents.row(draw), latents.row(draw - 1), opposition);
        last_prior_draw_.assign_range(latents.row(latents.rows - 1));
    }

    double fit_border(std::span<const double> scales, double weight) {
        Matrix design = spectrum_->coupling;
        for (std::size_t i = 0; i < design.rows; ++i)
            for (std::size_t k = 0; k < design.columns; ++k)
                design(i, k) *= scales[spectrum_->border[k]] * weight * spreads_[i];
        return border_.emplace(std::move(design), whitened_).log_likelihood();
    }

    std::shared_ptr<const Spectrum> spectrum_;

    // Under the last conditions.
    RotatedData data_;
    double ratio_ = 0; // τ/σ
    Buffer spreads_;   // (1 + (s τ/σ)²)^(−1/2)
    std::vector<double> whitened_;
    std::optional<Regression> border_;

    Buffer last_prior_draw_;
    Buffer ordered_borders_;
    Buffer ordered_means_;
    Buffer ordered_spreads_;
};

} // namespace

std::optional<Cost> spectral_cost(const Structure& structure) {
    const LinearModel& model = *structure.model;
    if (model.matrix_varies || structure.scales.groups.empty() || structure.weights.groups.size() != 1 ||
        !structure.weights.loose.empty())
        return std::nullopt;
    const std::size_t group = structure.scales.groups.front().members.size();
    return count_cost(model, group, std::min(group, likely_rank(structure.matrix)),
                      model.laws.size() - group);
}

std::unique_ptr<Solver> spectral_solver(Structure structure) {
    return std::make_unique<SpectralSolver>(std::move(structure));
}

} // namespace bip::gaussian
