// With orthogonal columns, as when a Fourier series is blurred and seen on a grid, each latent is a problem
// of its own. The data are rotated to one row for each, and a few more rows for what only the border can
// explain.
#include "runtime/kernels/gaussian/large.hpp"
#include "runtime/kernels/gaussian/regression.hpp"
#include "runtime/kernels/linear_facts.hpp"
#include "runtime/operators/vector_math.hpp"

namespace bip::gaussian {
namespace {

// Of the largest entry of the Gram matrix. Smaller ones are rounding.
constexpr double least_diagonal = 1e-14;
constexpr double most_off_diagonal = 1e-12;
// So noise scales, and the columns of different unknowns, must be alike to within this factor.
constexpr double widest_ratio = 1e4;
constexpr std::size_t most_border = 40;

struct Rotated {
    Buffer rows;
    double outside = 0; // the squared length of the rest
};

// The noise has one scale in the rows of `map`.
class Rotation {
public:
    Rotation(LargeModel large, std::span<const double> noise_scales) : model(std::move(large)) {
        for (const double scale : noise_scales)
            weights_.push_back(noise_scales.front() / scale);
        map_ = chain({model.map, diagonal_operator(weights_)});
    }

    // False if the columns are not orthogonal, or those of one unknown are too faint to tell.
    bool find_lengths() {
        lengths.assign(map_->columns(), 0);
        const std::optional<double> largest = measure_rest(0);
        if (!largest)
            return false;
        // Precise data can see columns that the rounding of the long ones hid.
        if (!measure_rest(*largest))
            return false;
        return std::ranges::none_of(model.long_unknowns, [&](IndexRange range) {
            const double own = std::ranges::max(std::span(lengths).subspan(range.begin, range.size));
            return own * widest_ratio < std::sqrt(*largest);
        });
    }

    void rotate_border() {
        std::vector<Buffer> columns;
        for (const std::size_t latent : model.border) {
            Buffer unit(map_->columns());
            unit[latent] = model.fixed_scales[latent];
            Buffer column(map_->rows());
            map_->apply(unit, column);
            const double size = dot(column, column);
            Buffer rows = take_rows(column);
            if (const double rest = dot(column, column); rest > 1e-18 * size) {
                rows.push_back(std::sqrt(rest));
                add_scaled(directions_.emplace_back(column.size()), 1 / rows.back(), column);
            }
            columns.push_back(std::move(rows));
        }
        border = Matrix(lengths.size() + directions_.size(), columns.size());
        for (std::size_t k = 0; k < columns.size(); ++k)
            for (std::size_t i = 0; i < columns[k].size(); ++i)
                border(i, k) = columns[k][i];
    }

    Rotated rotate(std::span<const double> offsets) const {
        Buffer rest(offsets.size());
        for (std::size_t i = 0; i < rest.size(); ++i)
            rest[i] = weights_[i] * (model.linear->data[i] - offsets[i]);
        Buffer rows = take_rows(rest);
        return {std::move(rows), dot(rest, rest)};
    }

    LargeModel model;
    Buffer lengths; // of the columns; 0 for the border
    Matrix border;

private:
    // Finds the lengths, still 0, that stand out from the rounding. `before` is the largest square that is
    // known. Returns the largest that it saw, or nothing if these columns are not orthogonal.
    std::optional<double> measure_rest(double before) {
        Random random(0);
        Buffer signs(lengths.size());
        Buffer probe(lengths.size());
        for (std::size_t j = 0; j < lengths.size(); ++j)
            if (lengths[j] == 0) {
                signs[j] = random.below(2) == 0 ? 1 : -1;
                probe[j] = random.normal();
            }
        Buffer squares = gram_times(signs);
        std::ranges::transform(squares, signs, squares.begin(), std::multiplies{});
        const double largest = std::ranges::max(squares);
        const double unit = std::max(largest, std::sqrt(least_diagonal) * before);
        const Buffer image = gram_times(probe);
        for (std::size_t j = 0; j < probe.size(); ++j) {
            if (signs[j] == 0)
                continue;
            if (!(std::abs(image[j] - squares[j] * probe[j]) <= most_off_diagonal * unit))
                return std::nullopt;
            lengths[j] = squares[j] > least_diagonal * unit ? std::sqrt(squares[j]) : 0;
        }
        return largest;
    }

    // The border's entries count as 0, in and out.
    Buffer gram_times(Buffer vector) const {
        Buffer image(map_->rows());
        for (const std::size_t latent : model.border)
            vector[latent] = 0;
        map_->apply(vector, image);
        map_->adjoint(image, vector);
        for (const std::size_t latent : model.border)
            vector[latent] = 0;
        return vector;
    }

    // Removes from the vector its parts along the columns and the directions, and returns their sizes. The
    // second pass restores the digits that the first lost in faint columns.
    Buffer take_rows(Buffer& vector) const {
        Buffer rows = take_rows_roughly(vector);
        add_scaled(rows, 1, take_rows_roughly(vector));
        return rows;
    }

    Buffer take_rows_roughly(Buffer& vector) const {
        Buffer rows(lengths.size());
        map_->adjoint(vector, rows);
        Buffer amounts(rows.size());
        for (std::size_t j = 0; j < rows.size(); ++j) {
            rows[j] = lengths[j] > 0 ? rows[j] / lengths[j] : 0;
            amounts[j] = lengths[j] > 0 ? rows[j] / lengths[j] : 0;
        }
        Buffer part(vector.size());
        map_->apply(amounts, part);
        add_scaled(vector, -1, part);
        for (const Buffer& direction : directions_) {
            rows.push_back(dot(direction, vector));
            add_scaled(vector, -rows.back(), direction);
        }
        return rows;
    }

    Buffer weights_;
    OperatorRef map_;
    std::vector<Buffer> directions_; // orthonormal, and orthogonal to the columns
};

class DiagonalSolver final : public Solver {
public:
    explicit DiagonalSolver(Rotation rotation)
        : rotation_(std::make_shared<const Rotation>(std::move(rotation))) {
        const LinearModel& model = *rotation_->model.linear;
        // Offsets that do not vary are right even where the model is undefined.
        if (!model.offsets_vary)
            data_ = rotation_->rotate(model.conditioner()->conditions(Buffer(model.hyper_count)).offsets);
    }

    std::unique_ptr<Solver> copy() const override { return std::make_unique<DiagonalSolver>(*this); }

    double condition(Conditioner&, const Conditions& conditions) override {
        const Rotation& rotation = *rotation_;
        if (rotation.model.linear->offsets_vary)
            data_ = rotation.rotate(conditions.offsets);
        const double weight = 1 / conditions.noise_scales.front();
        const std::size_t size = rotation.lengths.size();
        gains_.resize(size);
        spreads_.assign(data_.rows.size(), 1);
        whitened_.resize(data_.rows.size());
        const double* const fixed = rotation.model.fixed_scales.data();
        double log_spreads = 0;
#pragma omp simd reduction(+ : log_spreads)
        for (std::size_t j = 0; j < size; ++j) {
            gains_[j] = weight * conditions.scales[j] * fixed[j] * rotation.lengths[j];
            spreads_[j] = 1 / std::sqrt(1 + gains_[j] * gains_[j]);
            log_spreads += std::log(spreads_[j]);
        }
        for (std::size_t i = 0; i < whitened_.size(); ++i)
            whitened_[i] = weight * data_.rows[i] * spreads_[i];
        const double inside = rotation.model.border.empty() ? -dot(whitened_, whitened_) / 2
                                                            : fit_border(conditions.scales, weight);
        return static_cast<double>(conditions.offsets.size()) * std::log(weight) + log_spreads + inside -
               data_.outside * weight * weight / 2;
    }

    void order_draws(std::size_t count, Random& random) override {
        const std::vector<std::size_t>& border = rotation_->model.border;
        const Matrix borders = border_ ? border_->draw(count, random) : Matrix();
        for (std::size_t draw = 0; draw < count; ++draw) {
            const std::vector<double> less_border =
                border_ ? border_->residuals(borders.row(draw)) : std::vector<double>();
            const std::span<const double> residuals = border_ ? less_border : whitened_;
            ordered_.resize(ordered_.size() + gains_.size());
            const std::span latents = std::span(ordered_).last(gains_.size());
            random.fill_normal(latents);
            for (std::size_t j = 0; j < latents.size(); ++j)
                latents[j] = spreads_[j] * (gains_[j] * residuals[j] + latents[j]);
            for (std::size_t k = 0; k < border.size(); ++k)
                latents[border[k]] = borders(draw, k);
        }
    }

    void collect_draws(Matrix& latents, Random&) override {
        latents.values.swap(ordered_);
        ordered_.clear();
    }

    Cost cost() const override {
        const auto size = static_cast<double>(rotation_->lengths.size());
        const auto border = static_cast<double>(rotation_->border.columns);
        const double rotation = rotation_->model.linear->offsets_vary ? rotation_->model.map->cost() : 0;
        return {.evaluation = size * (special_operation + border * (2 * border + 6 * plain_operation)) +
                              4 * plain_operation * rotation,
                .draw = size * (special_operation + plain_operation * border)};
    }

    std::string description() const override { return "a transform in which they are independent"; }

private:
    double fit_border(std::span<const double> scales, double weight) {
        Matrix design = rotation_->border;
        for (std::size_t i = 0; i < design.rows; ++i)
            for (std::size_t k = 0; k < design.columns; ++k)
                design(i, k) *= weight * spreads_[i] * scales[rotation_->model.border[k]];
        return border_.emplace(std::move(design), whitened_).log_likelihood();
    }

    std::shared_ptr<const Rotation> rotation_;
    Rotated data_;
    Buffer gains_;   // of each latent on its row, in noise scales
    Buffer spreads_; // 1 / √(1 + gain²)
    std::vector<double> whitened_;
    std::optional<Regression> border_;
    Buffer ordered_;
};

} // namespace

std::unique_ptr<Solver> diagonal_solver(const LargeModel& model, std::span<const double> noise_scales) {
    if (model.border.size() > most_border || !is_one_group(model.linear->noise_groups) ||
        std::ranges::max(noise_scales) > widest_ratio * std::ranges::min(noise_scales))
        return nullptr;
    Rotation rotation(model, noise_scales);
    if (!rotation.find_lengths())
        return nullptr;
    rotation.rotate_border();
    return std::make_unique<DiagonalSolver>(std::move(rotation));
}

} // namespace bip::gaussian
