#include "runtime/fields/plane/convolution.hpp"

#include "compiler/fault.hpp"
#include "compiler/limits.hpp"
#include "runtime/fields/convolution.hpp"
#include "runtime/fields/plane/computed.hpp"
#include "runtime/operators/stencil.hpp"

#include <cmath>
#include <map>
#include <ranges>

namespace bip {
namespace {

struct PlaneKernel {
    Domain lags; // outside which it is 0
    // Its integrals against each product of a weight in x and one in y.
    std::function<Value(const Functionals& x, const Functionals& y)> weigh;
    bool known = true;
    std::size_t degree = 2; // of the polynomials that hold a convolution with it
};

// Its inputs are the cells and the taps.
class UnknownStencil final : public Step {
public:
    explicit UnknownStencil(const StencilShape& shape) : transform_(shape) { linearity.groups = {{0}, {1}}; }

    void forward(StepInputs inputs, std::span<double> out) const override {
        std::ranges::fill(out, 0);
        transform_.add_product(parts[0], spectrum_of(inputs, 0), spectrum_of(inputs, 1), false, out);
    }
    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        transform_.add_product(parts[input], transform_.of(parts[0], out_gradient),
                               spectrum_of(inputs, 1 - input), true, gradient);
    }

private:
    static constexpr std::array parts{StencilTransform::Part::cells, StencilTransform::Part::taps};

    Spectrum spectrum_of(StepInputs inputs, std::size_t input) const {
        return transform_.of(parts[input], inputs[input]);
    }

    StencilTransform transform_;
};

// Along one axis: windows of one width (0 for points), sorted by the place of their middles within a cell.
class Windows {
public:
    Windows(const Domain& side, std::size_t cells, std::span<const double> middles, double width)
        : cell_(side.length() / static_cast<double>(cells)), width_(width) {
        std::map<double, std::size_t> known;
        for (const double middle : middles) {
            const double place = (middle - side.low[0]) / cell_;
            const double whole = std::clamp(std::floor(place + 1e-9), 0.0, static_cast<double>(cells - 1));
            auto found = known.lower_bound(place - whole - 1e-9);
            if (found == known.end() || found->first > place - whole + 1e-9) {
                found = known.emplace(place - whole, offsets.size()).first;
                offsets.push_back(place - whole);
            }
            kinds.push_back(found->second);
            homes.push_back(static_cast<std::size_t>(whole));
        }
    }

    // The distances, in cells, over which lags from `low` to `high` reach a window.
    std::pair<double, double> reach(double low, double high, std::size_t kind) const {
        const double half = (1 + width_ / cell_) / 2;
        return {std::floor(low / cell_ - offsets[kind] + 0.5 - half + 1e-9) + 1,
                std::ceil(high / cell_ - offsets[kind] + 0.5 + half - 1e-9) - 1};
    }

    // For each distance, the share of the window that a cell covers when it is moved by the lag: a trapezoid,
    // whose middle is the tag.
    Functionals shares(std::size_t kind, double first, std::size_t count) const {
        const double base = (cell_ + width_) / 2;
        const double top = std::abs(cell_ - width_) / 2;
        const auto segments = [=, start = first + offsets[kind] - 0.5, cell = cell_](std::size_t row) {
            const double middle = (start + static_cast<double>(row)) * cell;
            return segments_between(std::array{middle - base, middle - top, middle + top, middle + base},
                                    middle);
        };
        const auto weight = [=, width = width_](const Value& middles, const Value& lags) {
            if (width == 0)
                return filled(1, lags->size);
            const Value distances =
                entrywise("max", {entrywise("abs", {subtract(lags, middles)}), filled(top)});
            return divide(subtract(filled(base), distances), filled(width));
        };
        return {count, 1, segments, weight};
    }

    std::vector<double> offsets;    // of each kind, in cells
    std::vector<std::size_t> kinds; // of each window
    std::vector<std::size_t> homes; // the cell that holds its middle

private:
    double cell_;
    double width_;
};

// Windows of one kind along each axis are one discrete convolution of the cells.
class Convolved final : public PlaneSource {
public:
    Convolved(const PlaneSource& source, CellValues cells, PlaneKernel kernel, Quadrature& quadrature)
        : PlaneSource(source.domain, source.grid, Lines::none(source.domain, false)),
          cells_(std::move(cells)), kernel_(std::move(kernel)), quadrature_(&quadrature) {}

    bool is_known() const override { return kernel_.known && cells_.values->is_constant; }

    Value at(std::span<const double> points) const override {
        const Coordinates coordinates(points);
        const Value exact = in_windows(cells_, coordinates, {});
        return exact ? exact : tensor().at(points);
    }
    Value on_grid(std::span<const double> xs, std::span<const double> ys) const override {
        const Value exact = in_windows(cells_, Coordinates(all_pairs(xs, ys)), {});
        return exact ? exact : tensor().on_grid(xs, ys);
    }
    Value moments_on(const std::array<Mesh, 2>& meshes) const override {
        const bool are_cells =
            Lines{meshes, true}.steps_grid() == CellGrid{meshes[0].pieces(), meshes[1].pieces()};
        const Value exact =
            are_cells ? in_windows(cells_, Coordinates(all_pairs(meshes[0].nodes(), meshes[1].nodes())),
                                   {meshes[0].width(0), meshes[1].width(0)})
                      : nullptr;
        return exact ? exact : PlaneSource::moments_on(meshes);
    }

private:
    // On finer cells, whose nodes are of few kinds.
    Tensor make_tensor() const override {
        const auto count = [&](std::size_t axis) {
            // A sampled kernel with the cells' spacing bends the result at their middles.
            const std::size_t own = cells_.grid[axis] * (kernel_.degree == 1 ? 2 : 1);
            return is_known() ? multiple_of(own, 256) : quadrature_->pieces(multiple_of(own, 64));
        };
        const CellGrid fine{count(0), count(1)};
        std::array<Mesh, 2> meshes = uniform_meshes(fine);
        meshes[0].degree = meshes[1].degree = kernel_.degree;
        const std::array nodes{meshes[0].nodes(), meshes[1].nodes()};
        require_few_samples(nodes[0].size(), nodes[1].size());
        const CellValues cells{fine, cell_averages(on_cells(domain, cells_.grid, cells_.values), fine)};
        return Tensor::nodal(domain, meshes,
                             in_windows(cells, Coordinates(all_pairs(nodes[0], nodes[1])), {}));
    }

    std::pair<StencilShape, Value> stencil_for(CellGrid grid, const std::array<Windows, 2>& windows,
                                               IndexPair kinds) const {
        StencilShape shape{.cells = {grid.x, grid.y}, .periodic = domain.periodic()};
        std::array<Functionals, 2> shares;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            const double farthest = shape.periodic ? limits::count : static_cast<double>(grid[axis] - 1);
            auto [first, last] =
                windows[axis].reach(kernel_.lags.low[axis], kernel_.lags.high[axis], kinds[axis]);
            first = std::clamp(first, -farthest, farthest);
            last = std::clamp(last, first, farthest);
            shape.first[axis] = static_cast<std::ptrdiff_t>(first);
            shape.taps[axis] = static_cast<std::size_t>(last - first) + 1;
            shares[axis] = windows[axis].shares(kinds[axis], first, shape.taps[axis]);
        }
        require_few_samples(shape.taps[0], shape.taps[1]);
        const Value taps = kernel_.weigh(shares[0], shares[1]);
        if (!std::ranges::all_of(taps->entries, [](double tap) { return std::isfinite(tap); }))
            fail("the kernel is not finite everywhere, so the convolution is not defined");
        return {shape, taps};
    }

    // Null if the windows are many, and of many kinds.
    Value in_windows(const CellValues& cells, const Coordinates& middles,
                     std::array<double, 2> widths) const {
        constexpr std::size_t most_kinds = 16;
        constexpr std::size_t most_scattered = 1024;
        const std::array windows{Windows(side_of(domain, 0), cells.grid.x, middles.values[0], widths[0]),
                                 Windows(side_of(domain, 1), cells.grid.y, middles.values[1], widths[1])};
        std::map<IndexPair, std::size_t> kinds; // and their places in the list of results
        std::vector<std::size_t> picks;
        for (const auto& [i, j] : middles.pairs) {
            const auto kind =
                kinds.try_emplace({windows[0].kinds[i], windows[1].kinds[j]}, kinds.size()).first;
            picks.push_back((kind->second * cells.grid.x + windows[0].homes[i]) * cells.grid.y +
                            windows[1].homes[j]);
        }
        if (kinds.size() > most_kinds) {
            const bool are_few =
                picks.size() <= std::min(most_scattered, limits::entries / cells.grid.size());
            return kernel_.known && are_few ? row_by_row(cells, windows, middles) : nullptr;
        }
        std::vector<Value> results(kinds.size());
        for (const auto& [kind, place] : kinds) {
            const auto [shape, taps] = stencil_for(cells.grid, windows, kind);
            results[place] = taps->is_constant
                                 ? mapped(stencil_operator({shape, taps->entries}), cells.values)
                                 : stepped(std::make_shared<UnknownStencil>(shape), {cells.values, taps},
                                           cells.grid.size());
        }
        const Value all = results.size() == 1 ? results.front() : concatenate(std::move(results));
        return std::ranges::equal(picks, std::views::iota(0UZ, all->size)) ? all : gathered(all, picks);
    }

    Value row_by_row(const CellValues& cells, const std::array<Windows, 2>& windows,
                     const Coordinates& middles) const {
        Sparse matrix{cells.grid.size()};
        for (const auto& [i, j] : middles.pairs) {
            const auto [shape, taps] =
                stencil_for(cells.grid, windows, {windows[0].kinds[i], windows[1].kinds[j]});
            add_stencil_row(matrix, {shape, taps->entries},
                            windows[0].homes[i] * cells.grid.y + windows[1].homes[j]);
        }
        return mapped(sparse_operator(std::move(matrix)), cells.values);
    }

    CellValues cells_;
    PlaneKernel kernel_;
    Quadrature* quadrature_;
};

Field convolved(const Field& field, const PlaneKernel& kernel, Quadrature& quadrature) {
    return field.transformed([&](const FieldSourceRef& source) -> FieldSourceRef {
        const PlaneSource& own = PlaneSource::of(*source);
        return std::make_shared<Convolved>(own, own.steps(quadrature), kernel, quadrature);
    });
}

// The least box that holds all the lags where the kernel is more than rounding.
Domain trimmed(const Field& kernel) {
    constexpr std::size_t cells = 128;
    Domain lags = kernel.domain();
    const Buffer sizes = entrywise("abs", {cell_averages(kernel, {cells, cells})})->entries;
    const double least = 1e-14 * std::ranges::max(sizes);
    IndexPair first{cells, cells};
    IndexPair end{0, 0};
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        if (!(sizes[i] <= least)) {
            first = {std::min(first[0], i / cells), std::min(first[1], i % cells)};
            end = {std::max(end[0], i / cells + 1), std::max(end[1], i % cells + 1)};
        }
    }
    for (std::size_t axis = 0; axis < 2 && end[axis] > 0; ++axis) {
        const Mesh mesh = Mesh::uniform(side_of(lags, axis), cells);
        lags.low[axis] = mesh.breaks[std::max(first[axis], 1UZ) - 1];
        lags.high[axis] = mesh.breaks[std::min(end[axis] + 1, cells)];
    }
    return lags;
}

} // namespace

// The normal density is a product, so a known one acts on the functions of each axis.
Field blurred(const Field& field, const Value& width, Quadrature& quadrature) {
    const Domain& domain = field.domain();
    const std::array kernels{normal_lag_kernel(side_of(domain, 0), width, quadrature),
                             normal_lag_kernel(side_of(domain, 1), width, quadrature)};
    if (width->is_constant)
        return field.transformed([&](const FieldSourceRef& source) {
            const PlaneSource& own = PlaneSource::of(*source);
            Tensor tensor = own.tensor_for({kernels[0].smooth_over, kernels[1].smooth_over});
            for (std::size_t axis = 0; axis < 2; ++axis)
                tensor.axes[axis].sum = convolved(tensor.axes[axis].sum, kernels[axis], quadrature);
            return tensor_source(domain, std::move(tensor), own.grid, Lines::none(domain, false));
        });
    Domain lags{Domain::Kind::box};
    std::array<FieldSourceRef, 2> bells;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const Mesh mesh = mesh_of(kernels[axis].segments);
        lags.low[axis] = mesh.breaks.front();
        lags.high[axis] = mesh.breaks.back();
        bells[axis] =
            piecewise(side_of(lags, axis),
                      {mesh, kernels[axis].formula.at(filled(0), constant(mesh.nodes()))}, 0, false);
    }
    const auto weigh = [bells](const Functionals& x, const Functionals& y) {
        return matrix_product(x.of(*bells[0]), y.of(*bells[1]), 1);
    };
    return convolved(field, PlaneKernel{lags, weigh, false}, quadrature);
}

Field convolved(const Field& field, const Field& kernel, Quadrature& quadrature) {
    const auto weigh = [kernel](const Functionals& x, const Functionals& y) {
        return kernel.summed([&](const FieldSource& source) {
            const Tensor& own = PlaneSource::of(source).tensor();
            return own.mapped_by(own.axes[0].map_to(x), own.axes[1].map_to(y));
        });
    };
    return convolved(
        field, PlaneKernel{kernel.domain(), weigh, is_known_plane(kernel), steps_grid(kernel) ? 1UZ : 2UZ},
        quadrature);
}

// A peak of unknown width is most likely at the lag 0.
Field formula_kernel(const Domain& domain, const Formula& formula, Quadrature& quadrature) {
    const double reach = domain.periodic() ? 0.5 : 1;
    const Domain lags{Domain::Kind::box,
                      {-reach * domain.length(0), -reach * domain.length(1)},
                      {reach * domain.length(0), reach * domain.length(1)}};
    const auto graded = [&](std::size_t axis) {
        return Mesh::uniform(side_of(lags, axis), 2).graded_towards(0, 0);
    };
    const Field whole = plane_formula(lags, formula, {}, quadrature, Lines{{graded(0), graded(1)}});
    return formula.known ? plane_formula(trimmed(whole), formula, {}, quadrature, {}) : whole;
}

} // namespace bip
