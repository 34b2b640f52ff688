// Projects the data on the kept rows, and measures what that leaves out.
#include "runtime/kernels/collapsed/likelihood.hpp"

#include "runtime/kernels/collapsed/triangular.hpp"
#include "runtime/operators/vector_math.hpp"

#include <numeric>

namespace bip::collapsed {
namespace {

MatrixView row_range(const Matrix& matrix, std::size_t first, std::size_t end) {
    return MatrixView::of(std::span(matrix.values).subspan(first * matrix.columns), end - first,
                          matrix.columns);
}

} // namespace

bool Likelihood::set(const Conditions& conditions, std::span<const double> noise_variances,
                     std::size_t rank) {
    const std::size_t count = problem_->noise_units.size();
    scales_.assign_range(conditions.scales);
    noise_scales_.resize(count);
    std::vector<double> data(count);
    std::vector<double> weights(count);
    for (std::size_t i = 0; i < count; ++i) {
        noise_scales_[i] = conditions.noise_scales[i] / problem_->noise_units[i];
        data[i] = (problem_->model->data[i] - conditions.offsets[i]) / problem_->noise_units[i];
        weights[i] = 1 / (noise_scales_[i] * noise_scales_[i] * noise_variances[i]);
    }
    level_ = count == 0 ? 1 : std::reduce(weights.begin(), weights.end()) / static_cast<double>(count);
    for (double& weight : weights)
        weight /= level_;
    if (!std::ranges::all_of(weights, [](double weight) { return weight > 0; }))
        return false;

    const bool new_shape =
        rank != noise_shape_.rows || !std::ranges::equal(weights, weights_, same_to_rounding);
    if (new_shape) {
        weights_ = std::move(weights);
        if (!set_noise_shape(rank)) {
            weights_.clear();
            return false;
        }
    }
    if (new_shape || data != data_) {
        data_ = std::move(data);
        project_data();
    }
    return std::isfinite(log_remainder());
}

bool Likelihood::set_noise_shape(std::size_t rank) {
    equal_weights_ =
        std::ranges::all_of(weights_, [&](double weight) { return same_to_rounding(weight, weights_[0]); });
    log_determinant_ = 0;
    if (equal_weights_) {
        noise_covariance_ = noise_shape_ = identity(rank);
        return true;
    }
    std::vector<double> roots(weights_.size());
    for (std::size_t i = 0; i < roots.size(); ++i) {
        roots[i] = std::sqrt(weights_[i]);
        log_determinant_ += std::log(weights_[i]);
    }
    Matrix weighted(rank, roots.size());
    for (std::size_t k = 0; k < rank; ++k)
        std::ranges::transform(problem_->basis.row(k), roots, weighted.row(k).begin(), std::multiplies{});
    noise_factor_ = product(weighted.view(), weighted.transposed());
    if (!cholesky_keeping_digits(noise_factor_))
        noise_factor_ = gram_factor(std::move(weighted));
    log_determinant_ -= 2 * log_diagonal(noise_factor_);
    noise_shape_ = lower_inverse(noise_factor_);
    noise_covariance_ = product(noise_shape_.transposed(), noise_shape_.view());
    return std::isfinite(log_determinant_);
}

// Weighted least squares. The second pass restores the digits that the first lost.
void Likelihood::project_data() {
    const std::size_t rank = noise_shape_.rows;
    const std::size_t rows = equal_weights_ ? problem_->full_rank() : rank;
    std::vector<double> coordinates(rows);
    std::vector<double> rest = data_;
    for (int pass = 0; pass < 2; ++pass) {
        std::ranges::transform(rest, weights_, rest.begin(), std::multiplies{});
        std::vector<double> step(rows);
        add_product(step, row_range(problem_->basis, 0, rows), rest);
        if (!equal_weights_) {
            solve_lower(noise_factor_, step);
            solve_lower_transposed(noise_factor_, step);
        }
        add_scaled(coordinates, 1, step);
        rest = residuals(coordinates);
    }
    kept_data_.assign_range(std::span(coordinates).first(rank));
    dropped_data_.assign_range(std::span(coordinates).subspan(rank));
    rest_misfit_ = misfit(rest) + dot(dropped_data_, dropped_data_);
}

double Likelihood::noise_size() const {
    return 1 / std::sqrt(level_);
}

double Likelihood::log_remainder() const {
    const auto rest_count = static_cast<double>(data_.size() - kept_data_.size());
    return (rest_count * std::log(level_) + log_determinant_ - level_ * rest_misfit_) / 2;
}

std::vector<double> Likelihood::signal(std::span<const double> latents, std::size_t first_row) const {
    std::vector<double> scaled(latents.size());
    std::ranges::transform(latents, scales_, scaled.begin(), std::multiplies{});
    std::vector<double> result(problem_->full_rank() - first_row);
    add_product(result, row_range(problem_->rotated, first_row, problem_->full_rank()), scaled);
    return result;
}

std::vector<double> Likelihood::residuals(std::span<const double> signal) const {
    std::vector<double> result = data_;
    add_product(result, row_range(problem_->basis, 0, signal.size()).transposed(), signal, -1);
    return result;
}

double Likelihood::misfit(std::span<const double> residuals) const {
    double sum = 0;
    for (std::size_t i = 0; i < residuals.size(); ++i)
        sum += weights_[i] * residuals[i] * residuals[i];
    return sum;
}

double Likelihood::log_correction(std::span<const double> latents) const {
    const std::size_t rank = kept_data_.size();
    if (equal_weights_) {
        const std::vector<double> dropped = signal(latents, rank);
        return level_ * (dot(dropped, dropped_data_) - dot(dropped, dropped) / 2);
    }
    const std::vector<double> whole = signal(latents, 0);
    std::vector<double> gap = kept_data_;
    add_scaled(gap, -1, std::span(whole).first(rank));
    std::vector<double> standard_gap(rank);
    add_product(standard_gap, noise_factor_.transposed(), gap);
    return level_ * (rest_misfit_ + dot(standard_gap, standard_gap) - misfit(residuals(whole))) / 2;
}

std::vector<double> Likelihood::standard_residuals(std::span<const double> latents) const {
    std::vector<double> result = residuals(signal(latents, 0));
    std::ranges::transform(result, noise_scales_, result.begin(), std::divides{});
    return result;
}

Likelihood::Rows Likelihood::by_row(std::span<const double> latents) const {
    Rows rows{signal(latents, 0), std::vector<double>(problem_->full_rank()), noise_size()};
    std::vector<double> weighted = residuals(rows.signal);
    std::ranges::transform(weighted, weights_, weighted.begin(), std::multiplies{});
    add_product(rows.residual, problem_->basis.view(), weighted, 1 / rows.noise);
    for (double& entry : rows.signal)
        entry /= rows.noise;
    return rows;
}

} // namespace bip::collapsed
