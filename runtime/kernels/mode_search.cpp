// Line searches along conjugate directions. Every difference is taken over about one standard deviation, so
// the units of the coordinates and rounding in the density hardly matter.
#include "runtime/kernels/mode_search.hpp"

#include "runtime/operators/factor.hpp"
#include "runtime/operators/not_finite.hpp"

#include <cmath>

namespace bip {
namespace {

constexpr int most_sweeps = 40;
constexpr int most_line_steps = 40;

class Climber {
public:
    Climber(HyperPoint& point, const LogDensity& density) : point_(point), density_(density) {}

    // Moves to the top of the line, and scales `direction` to one standard deviation along it.
    void climb_along(std::span<double> direction) {
        for (int step = 0; step < most_line_steps; ++step) {
            const double here = point_.log_density;
            const double ahead = value_at(direction, 1);
            const double behind = value_at(direction, -1);
            const bool walled = ahead == impossible || behind == impossible;
            const double fall = here - (walled ? std::max(ahead, behind) : (ahead + behind) / 2);

            double distance = ahead > behind ? 1 : -1;
            double best = std::max(ahead, behind);
            if (!walled && fall > 0) {
                const double vertex = std::clamp((ahead - behind) / (4 * fall), -4.0, 4.0);
                if (const double value = value_at(direction, vertex); value > best) {
                    best = value;
                    distance = vertex;
                }
            }
            if (best > here) {
                add_scaled(point_.hyper, distance, direction);
                point_.log_density = best;
            }

            const bool climbing = best - here > unit_fall();
            const double to_unit = fall > 0 ? std::sqrt(unit_fall() / fall) : 3;
            const double stretch = climbing ? 2 * std::abs(distance) : to_unit;
            for (double& entry : direction)
                entry *= std::clamp(stretch, 0.05, 3.0);
            if (!climbing && to_unit > 0.6 && to_unit < 1.6)
                return;
        }
    }

    // Minus the second differences along the rows of `frame`, in units where I means conjugate directions.
    Matrix curvature(const Matrix& frame) {
        Matrix result(frame.rows, frame.rows);
        std::vector<double> falls(frame.rows);
        std::vector<double> both;
        for (std::size_t i = 0; i < frame.rows; ++i) {
            falls[i] = fall_along(frame.row(i));
            result(i, i) = 1;
            for (std::size_t j = 0; j < i; ++j) {
                both.assign_range(frame.row(i));
                add_scaled(both, 1, frame.row(j));
                const double cross =
                    (fall_along(both) - falls[i] - falls[j]) / (2 * std::sqrt(falls[i] * falls[j]));
                result(i, j) = std::isfinite(cross) ? std::clamp(cross, -1.0, 1.0) : 0;
            }
        }
        return result;
    }

    // Line searches shrink to nothing at the edge of a cliff, as `step` makes. If the density is level beside
    // the point over `width` in this coordinate, this is how far it takes to fall there; otherwise 0.
    double width_beside_cliff(std::size_t coordinate, double width) {
        std::vector<double> axis(point_.hyper.size());
        axis[coordinate] = 1;
        const auto least_fall = [&] {
            return point_.log_density - std::max(value_at(axis, width), value_at(axis, -width));
        };
        if (!(std::abs(least_fall()) < unit_fall() / 50))
            return 0;
        for (int step = 0; step < 100 && least_fall() < unit_fall() / 2; ++step)
            width *= 2;
        return width;
    }

private:
    // A normal log density falls by 1/2 in one standard deviation; far out, rounding would hide that.
    double unit_fall() const { return std::max(0.5, 1e-9 * std::abs(point_.log_density)); }

    double value_at(std::span<const double> direction, double distance) {
        trial_ = point_.hyper;
        add_scaled(trial_, distance, direction);
        const double value = density_(trial_);
        return std::isfinite(value) ? value : impossible;
    }

    // Taken over half the direction, where the density is closer to a normal one.
    double fall_along(std::span<const double> direction) {
        return point_.log_density - (value_at(direction, 0.5) + value_at(direction, -0.5)) / 2;
    }

    HyperPoint& point_;
    const LogDensity& density_;
    std::vector<double> trial_;
};

} // namespace

Matrix climb_to_mode(HyperPoint& point, const LogDensity& density) {
    const std::size_t dimension = point.hyper.size();
    Matrix frame(dimension, dimension);
    for (std::size_t i = 0; i < dimension; ++i)
        frame(i, i) = 0.5;

    Climber climber(point, density);
    for (int sweep = 1; dimension > 0; ++sweep) {
        const double before = point.log_density;
        for (std::size_t i = 0; i < dimension; ++i)
            climber.climb_along(frame.row(i));
        if (sweep == most_sweeps)
            break;

        SymmetricEigen axes = symmetric_eigen(climber.curvature(frame));
        if (point.log_density - before < 0.5 && axes.values.back() > 0.8)
            break;
        for (std::size_t i = 0; i < dimension; ++i)
            for (double& entry : axes.vectors.row(i))
                entry /= std::sqrt(std::max(std::abs(axes.values[i]), 1e-6));
        frame = product(axes.vectors.view(), frame.view());
    }

    const Matrix columns(frame.transposed());
    Matrix spans(dimension, 2 * dimension);
    for (std::size_t i = 0; i < dimension; ++i) {
        std::ranges::copy(columns.row(i), spans.row(i).begin());
        spans(i, dimension + i) =
            climber.width_beside_cliff(i, std::sqrt(dot(columns.row(i), columns.row(i))));
    }
    Matrix lower = gram_factor(std::move(spans));
    // A direction may have shrunk below the spacing of the numbers.
    for (std::size_t i = 0; i < dimension; ++i)
        lower(i, i) = std::max(lower(i, i), 1e-15 * std::abs(point.hyper[i]) + 1e-150);
    return lower;
}

} // namespace bip
