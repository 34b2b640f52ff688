#include "runtime/fields/plane/rays.hpp"

#include "compiler/fault.hpp"
#include "runtime/fields/plane/quadrants.hpp"
#include "runtime/fields/plane/source.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

namespace bip {
namespace {

// The shadows of equal cells on the detector, at one angle. Places on the detector are counted in bins.
class View {
public:
    View(const Domain& domain, CellGrid grid, const Scanner& scanner, double angle)
        : scanner_(&scanner), cosine_(std::cos(angle)), sine_(std::sin(angle)),
          low_{-domain.length(0) / 2, -domain.length(1) / 2},
          side_{domain.length(0) / static_cast<double>(grid.x),
                domain.length(1) / static_cast<double>(grid.y)},
          bin_(scanner.extent / static_cast<double>(scanner.bins)),
          start_(scanner.offset - scanner.extent / 2) {
        const double across_x = std::abs(cosine_) * side_[0] / bin_;
        const double across_y = std::abs(sine_) * side_[1] / bin_;
        ramp_ = std::min(across_x, across_y);
        long_ = std::max(across_x, across_y);
    }

    // Calls use(bin, the mean length within cell (i, j) of the bin's rays), in rising order.
    void shadow(std::size_t i, std::size_t j, const auto& use) const {
        const double x = low_[0] + static_cast<double>(i) * side_[0];
        const double y = low_[1] + static_cast<double>(j) * side_[1];
        if (scanner_->source)
            fan_shadow(x, y, use);
        else
            parallel_shadow(x + side_[0] / 2, y + side_[1] / 2, use);
    }

    // The least distance from the source to the domain, along the central ray.
    double clearance() const {
        return *scanner_->source - std::abs(low_[0] * sine_) - std::abs(low_[1] * cosine_);
    }

private:
    std::pair<std::size_t, std::size_t> bins_between(double from, double to) const {
        const auto count = static_cast<double>(scanner_->bins);
        return {static_cast<std::size_t>(std::clamp(from + 1e-10, 0.0, count)),
                static_cast<std::size_t>(std::clamp(std::ceil(to - 1e-10), 0.0, count))};
    }

    // The shadow is a trapezoid, whose area up to each end of a bin is known.
    void parallel_shadow(double x, double y, const auto& use) const {
        const double from = (x * cosine_ + y * sine_ - start_) / bin_ - (ramp_ + long_) / 2;
        const double height = side_[0] * side_[1] / (bin_ * long_);
        const Trapezoid shadow(ramp_, long_);
        const auto area_to = [&](std::size_t edge) {
            return shadow.area_to(static_cast<double>(edge) - from);
        };
        const auto [first, end] = bins_between(from, from + ramp_ + long_);
        double before = area_to(first);
        for (std::size_t bin = first; bin < end; ++bin) {
            const double area = area_to(bin + 1);
            use(bin, height * (area - before));
            before = area;
        }
    }

    // The length within the cell is smooth between the shadows of its corners, so a Gauss rule serves there.
    void fan_shadow(double x, double y, const auto& use) const {
        const double source = *scanner_->source;
        const double reach = source + scanner_->detector;
        const std::array xs{x - source * sine_, x + side_[0] - source * sine_};
        const std::array ys{y + source * cosine_, y + side_[1] + source * cosine_};
        std::array<double, 4> knots{};
        for (std::size_t corner = 0; corner < 4; ++corner) {
            const double right = xs[corner / 2] * cosine_ + ys[corner % 2] * sine_;
            const double ahead = ys[corner % 2] * cosine_ - xs[corner / 2] * sine_;
            knots[corner] = (reach * right / ahead - start_) / bin_;
        }
        for (const auto [a, b] : {IndexPair{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}})
            std::tie(knots[a], knots[b]) =
                std::pair(std::min(knots[a], knots[b]), std::max(knots[a], knots[b]));
        const auto length_at = [&](double place) {
            const double t = start_ + place * bin_;
            const double over_x = 1 / (t * cosine_ - reach * sine_);
            const double over_y = 1 / (t * sine_ + reach * cosine_);
            const double in =
                std::max(std::min(xs[0] * over_x, xs[1] * over_x), std::min(ys[0] * over_y, ys[1] * over_y));
            const double out =
                std::min(std::max(xs[0] * over_x, xs[1] * over_x), std::max(ys[0] * over_y, ys[1] * over_y));
            return out > in ? (out - in) * std::sqrt(t * t + reach * reach) : 0;
        };
        const auto [first, end] = bins_between(knots[0], knots[3]);
        for (std::size_t bin = first; bin < end; ++bin) {
            double sum = 0;
            for (std::size_t part = 0; part < 3; ++part) {
                const double from = std::max(knots[part], static_cast<double>(bin));
                const double half = (std::min(knots[part + 1], static_cast<double>(bin + 1)) - from) / 2;
                if (half > 1e-12)
                    sum += half * (length_at(from + half * (1 - std::numbers::inv_sqrt3)) +
                                   length_at(from + half * (1 + std::numbers::inv_sqrt3)));
            }
            use(bin, sum);
        }
    }

    const Scanner* scanner_;
    double cosine_;
    double sine_;
    std::array<double, 2> low_;
    std::array<double, 2> side_; // of a cell
    double bin_;                 // its width
    double start_;
    double ramp_; // the shorter and the longer of the shadows of a cell's two sides, in parallel beams
    double long_;
};

// It finds each weight as it is needed.
class Projector final : public VectorOperator {
public:
    Projector(const Domain& domain, CellGrid grid, const Scanner& scanner)
        : VectorOperator(scanner.angles.size() * scanner.bins, grid.size()), domain_(domain), grid_(grid),
          scanner_(scanner) {}

    double cost() const override { return (scanner_.source ? 40 : 8) * weight_count(); }

    // About.
    double weight_count() const {
        const double cell = std::hypot(domain_.length(0) / static_cast<double>(grid_.x),
                                       domain_.length(1) / static_cast<double>(grid_.y));
        const double enlarged = scanner_.source ? 1 + scanner_.detector / *scanner_.source : 1;
        const auto bins = static_cast<double>(scanner_.bins);
        return static_cast<double>(columns() * scanner_.angles.size()) *
               std::min(bins, 1 + cell * enlarged * bins / scanner_.extent);
    }

    // Each view is sorted by bin. A large matrix is rounded to floats, which halves its storage.
    Sparse written() const {
        constexpr double most_doubles = 1 << 22;
        const bool rounds = weight_count() > most_doubles;
        Sparse matrix{columns()};
        matrix.places.reserve(static_cast<std::size_t>(weight_count()));
        matrix.values.reserve(static_cast<std::size_t>(weight_count()));
        std::vector<Sparse> rays(scanner_.bins);
        for (const double angle : scanner_.angles) {
            const View view(domain_, grid_, scanner_, angle);
            for (std::size_t i = 0; i < grid_.x; ++i)
                for (std::size_t j = 0; j < grid_.y; ++j)
                    view.shadow(i, j, [&](std::size_t bin, double weight) {
                        rays[bin].add(i * grid_.y + j, rounds ? static_cast<float>(weight) : weight);
                    });
            for (Sparse& ray : rays) {
                matrix.places.append_range(ray.places);
                matrix.values.append_range(ray.values);
                matrix.end_row();
                ray.places.clear();
                ray.values.clear();
            }
        }
        return matrix;
    }

private:
    void for_each_cell(const auto& use) const {
        for (std::size_t angle = 0; angle < scanner_.angles.size(); ++angle) {
            const View view(domain_, grid_, scanner_, scanner_.angles[angle]);
            for (std::size_t i = 0; i < grid_.x; ++i)
                for (std::size_t j = 0; j < grid_.y; ++j)
                    use(view, i, j, angle * scanner_.bins);
        }
    }
    void add_applied(std::span<const double> in, std::span<double> out) const override {
        for_each_cell([&](const View& view, std::size_t i, std::size_t j, std::size_t first) {
            if (const double value = in[i * grid_.y + j]; value != 0)
                view.shadow(i, j,
                            [&](std::size_t bin, double weight) { out[first + bin] += weight * value; });
        });
    }
    void add_adjoint(std::span<const double> in, std::span<double> out) const override {
        for_each_cell([&](const View& view, std::size_t i, std::size_t j, std::size_t first) {
            view.shadow(i, j, [&](std::size_t bin, double weight) {
                out[i * grid_.y + j] += weight * in[first + bin];
            });
        });
    }

    Domain domain_;
    CellGrid grid_;
    Scanner scanner_;
};

void require_clear_source(const Domain& domain, const Scanner& scanner) {
    for (const double angle : scanner.angles)
        if (const double clearance = View(domain, {1, 1}, scanner, angle).clearance(); clearance <= 0)
            fail(fmt::format("at the angle {:.6g}, part of {} is not in front of the source", angle,
                             describe(domain)),
                 fmt::format("`source` is its distance from the centre, and must exceed {:.6g} here",
                             *scanner.source - clearance));
}

// The Gauss rule's error is of fourth order in the angle that a cell's part of a bin spans.
CellValues narrow_enough(CellValues cells, const Domain& domain, const Scanner& scanner) {
    constexpr double widest_angle = 0.02;
    const auto finer = [&](std::size_t axis) {
        const double side = domain.length(axis) / static_cast<double>(cells.grid[axis]);
        return cells.grid[axis] * static_cast<std::size_t>(std::ceil(side / *scanner.source / widest_angle));
    };
    const CellGrid grid{finer(0), finer(1)};
    return {grid, cell_averages(on_cells(domain, cells.grid, cells.values), grid)};
}

} // namespace

Value sinogram(const Field& field, const Scanner& scanner, Quadrature& quadrature) {
    constexpr double most_stored = 1 << 26;
    const Domain& domain = field.domain();
    if (scanner.source)
        require_clear_source(domain, scanner);
    // Terms on one grid share a matrix. A known term is projected only once, and needs none.
    std::map<CellGrid, OperatorRef> stored;
    return field.summed([&](const FieldSource& source) {
        if (const std::optional<QuadrantJumps> jumps = jumps_of(source); jumps && !scanner.source)
            return quadrant_sinogram(domain, jumps->corners, jumps->sizes, scanner);
        CellValues cells = PlaneSource::of(source).steps(quadrature);
        if (scanner.source)
            cells = narrow_enough(cells, domain, scanner);
        const auto projector = std::make_shared<Projector>(domain, cells.grid, scanner);
        if (cells.values->is_constant || projector->weight_count() > most_stored)
            return mapped(projector, cells.values);
        if (!stored.contains(cells.grid))
            stored[cells.grid] = sparse_operator(projector->written());
        return mapped(stored[cells.grid], cells.values);
    });
}

} // namespace bip
