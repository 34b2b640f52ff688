#include "runtime/kernels/hamiltonian/bends.hpp"

#include "runtime/kernels/quasi_newton.hpp"
#include "runtime/operators/factor.hpp"

#include <cmath>
#include <numeric>
#include <utility>

namespace bip::hamiltonian {
namespace {

constexpr double sharpest = 0.9;

// A map at one place: its value, its slope, and the derivative of its slope's logarithm.
struct Jet {
    double value;
    double slope;
    double log_slope;
};

Jet bent(const Bend& own, double x) {
    const auto [bend, centre, width] = own;
    const double offset = x - centre;
    const double root = std::sqrt(offset * offset + width * width);
    const double slope = 1 - bend * offset / root;
    return {x - bend * (root - width), slope, -bend * width * width / (root * root * root * slope)};
}

Jet unbent(const Bend& own, double u) {
    const auto [bend, centre, width] = own;
    const double offset = u - centre - bend * width;
    const double squeeze = 1 - bend * bend;
    const double root = std::sqrt(offset * offset + width * width * squeeze);
    const double slope = (1 + bend * offset / root) / squeeze;
    return {centre + (offset + bend * root) / squeeze, slope,
            bend * width * width / (root * root * root * slope)};
}

void move_by(const Jet& jet, double& place, double& gradient) {
    place = jet.value;
    gradient = (gradient - jet.log_slope) / jet.slope;
}

// Minus the log likelihood of standardised draws, a row for each coordinate, with the normal law fitted. Each
// bend has three parameters, under normal priors: its size before a tanh, its centre and its log width.
class Misfit {
public:
    explicit Misfit(Matrix rows) : rows_(std::move(rows)), bent_(rows_) {}

    static Bend bend_of(std::span<const double> parameters, std::size_t i) {
        return {sharpest * std::tanh(0.7 * parameters[3 * i]), 0.7 * parameters[3 * i + 1],
                1.5 * std::exp(0.5 * parameters[3 * i + 2])};
    }

    double operator()(std::span<const double> parameters, std::span<double> gradient) {
        const auto count = static_cast<double>(rows_.columns);
        double misfit = dot(parameters, parameters) / 2;
        for (std::size_t i = 0; i < rows_.rows; ++i)
            misfit -= bend_row(i, bend_of(parameters, i));
        Matrix lower = product(bent_.view(), bent_.transposed());
        if (!cholesky(lower))
            return std::numeric_limits<double>::infinity();
        solve_lower(lower, bent_);
        solve_lower_transposed(lower, bent_);
        for (std::size_t i = 0; i < rows_.rows; ++i) {
            misfit += count * std::log(lower(i, i));
            const std::array<double, 3> slopes = slopes_of(i, bend_of(parameters, i));
            for (std::size_t k = 0; k < 3; ++k)
                gradient[3 * i + k] = parameters[3 * i + k] + slopes[k];
        }
        return misfit;
    }

private:
    // Returns the logarithm of the Jacobian. The row is left with mean 0.
    double bend_row(std::size_t i, const Bend& bend) {
        const std::span<double> row = bent_.row(i);
        double log_jacobian = 0;
        double jacobian = 1;
        for (std::size_t k = 0; k < row.size(); ++k) {
            const Jet jet = bent(bend, rows_(i, k));
            row[k] = jet.value;
            jacobian *= jet.slope;
            if (k % 128 == 127)
                log_jacobian += std::log(std::exchange(jacobian, 1));
        }
        const double mean = std::reduce(row.begin(), row.end()) / static_cast<double>(row.size());
        for (double& entry : row)
            entry -= mean;
        return log_jacobian + std::log(jacobian);
    }

    // By now `bent_` holds the gradient in u, over the count.
    std::array<double, 3> slopes_of(std::size_t i, const Bend& own) const {
        const auto [bend, centre, width] = own;
        std::array<double, 3> sums{};
        for (std::size_t k = 0; k < rows_.columns; ++k) {
            const double pull = static_cast<double>(rows_.columns) * bent_(i, k);
            const double offset = rows_(i, k) - centre;
            const double root = std::sqrt(offset * offset + width * width);
            const Jet jet = bent(own, rows_(i, k));
            sums[0] += offset / (root * jet.slope) - pull * root;
            sums[1] += jet.log_slope - pull * jet.slope;
            sums[2] += offset * jet.log_slope - pull * bend * width * width / root;
        }
        return {0.7 * (sharpest - bend * bend / sharpest) * sums[0], 0.7 * sums[1], 0.5 * sums[2]};
    }

    Matrix rows_;
    Matrix bent_;
};

} // namespace

void Bend::apply(double& place, double& gradient) const {
    if (bend != 0)
        move_by(bent(*this, place), place, gradient);
}

void Bend::undo(double& place, double& gradient) const {
    if (bend != 0)
        move_by(unbent(*this, place), place, gradient);
}

Bends::Bends(std::span<const Bend> bends) {
    if (std::ranges::any_of(bends, [](const Bend& own) { return own.bend != 0; }))
        bends_.assign_range(bends);
    undone_ = slopes_ = log_slopes_ = Buffer(bends_.size());
}

void Bends::apply(std::span<double> place) const {
    for (std::size_t i = 0; i < bends_.size(); ++i)
        place[i] = bent(bends_[i], place[i]).value;
}

std::span<const double> Bends::undone(std::span<const double> place) {
    const std::size_t size = bends_.size();
#pragma omp simd
    for (std::size_t i = 0; i < size; ++i) {
        const Jet jet = unbent(bends_[i], place[i]);
        undone_[i] = jet.value;
        slopes_[i] = jet.slope;
        log_slopes_[i] = jet.log_slope;
    }
    return size == 0 ? place : undone_;
}

void Bends::pull_slope(std::span<double> slope) const {
    for (std::size_t i = 0; i < bends_.size(); ++i)
        slope[i] *= slopes_[i];
}

// Slopes lie between 1/2 and 10, and at most 128 are bent, so their product cannot overflow.
double Bends::pull_density(std::span<double> gradient) const {
    if (bends_.empty())
        return 0;
    pull_slope(gradient);
    add_scaled(gradient, 1, log_slopes_);
    return std::log(std::ranges::fold_left(slopes_, 1.0, std::multiplies{}));
}

std::optional<std::vector<Bend>> fitted_bends(Matrix rows) {
    constexpr std::size_t most_steps = 30;
    const std::size_t size = rows.rows;
    const auto count = static_cast<double>(rows.columns);
    Buffer means(size);
    Buffer sds(size);
    for (std::size_t i = 0; i < size; ++i) {
        const std::span<double> row = rows.row(i);
        means[i] = std::reduce(row.begin(), row.end()) / count;
        std::ranges::for_each(row, [&](double& entry) { entry -= means[i]; });
        sds[i] = std::sqrt(dot(row, row) / count);
        std::ranges::for_each(row, [&](double& entry) { entry /= sds[i]; });
    }
    Misfit misfit(std::move(rows));
    Buffer parameters(3 * size);
    Buffer gradient(3 * size);
    const double straight = misfit(parameters, gradient);
    const double gain = straight - descend(parameters, std::ref(misfit), most_steps, 0.1);
    if (!(gain > 6 + 1.5 * static_cast<double>(size)))
        return std::nullopt;
    std::vector<Bend> bends;
    for (std::size_t i = 0; i < size; ++i) {
        const auto [bend, centre, width] = Misfit::bend_of(parameters, i);
        bends.push_back({bend, means[i] + sds[i] * centre, sds[i] * width});
    }
    return bends;
}

} // namespace bip::hamiltonian
