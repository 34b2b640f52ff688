#include "runtime/fields/plane/norms.hpp"

#include "compiler/fault.hpp"
#include "runtime/fields/norms.hpp"
#include "runtime/fields/plane/bases.hpp"
#include "runtime/fields/plane/computed.hpp"
#include "runtime/fields/trace.hpp"

#include <cmath>

namespace bip {
namespace {

// Entry (i, j) is ∫ f_i g_j.
OperatorRef gram(const AxisFunctions& rows, const AxisFunctions& columns) {
    const Mesh mesh = merged(rows.sum.mesh(), columns.sum.mesh());
    const auto at_nodes = [nodes = mesh.nodes()](const AxisFunctions& functions) {
        return functions.sum.summed([&](const FieldSource& source) {
            return mapped(interpolation(source.pieces().mesh, nodes), source.pieces().values);
        });
    };
    const Matrix left = written_out(*rows.map_to(at_nodes(rows)));
    const Matrix right = written_out(*columns.map_to(multiply(constant(mesh.weights()), at_nodes(columns))));
    return cheapest_form(dense_operator(product(left.transposed(), right.view())));
}

Field differentiated(const Field& field, std::size_t axis) {
    return field.transformed(
        [axis](const FieldSourceRef& source) { return PlaneSource::of(*source).partial_derivative(axis); });
}

// Whether it is a known field whose polynomials fail to meet, or an unknown one that may jump.
bool has_visible_jumps(const Field& field) {
    if (const std::optional<CellGrid> steps = steps_grid(field); steps && steps->size() == 1)
        return false;
    if (!is_known_plane(field))
        return Lines::of(field).may_jump;
    constexpr std::size_t transects = 33;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const Domain side = side_of(field.domain(), axis);
        Mesh mesh = Lines::of(field).meshes[axis].refined(512);
        mesh.degree = 3;
        for (const double across : midpoints(side_of(field.domain(), 1 - axis), transects)) {
            const Buffer along = mesh.nodes();
            const Value values = axis == 0 ? values_on_grid(field, along, {&across, 1})
                                           : values_on_grid(field, {&across, 1}, along);
            if (jumps_between({mesh, values}, side))
                return true;
        }
    }
    return false;
}

bool has_rough_formula(const Field& field) {
    return is_known_plane(field) && std::ranges::any_of(field.terms, [](const Field::Term& term) {
               return PlaneSource::of(*term.source).is_rough();
           });
}

// Exact for sums of tensors, through the Gram matrices of their axes.
Value squared_plane_norm(const Field& field) {
    return field.summed([&](const FieldSource& source) {
        const Tensor& tensor = PlaneSource::of(source).tensor();
        return total(multiply(tensor.weights, inner_products(field, tensor.axes)));
    });
}

Value integral_of_power(const Field& field, double p, Quadrature& quadrature) {
    const Field exponent = Field::of(uniform_plane(field.domain(), filled(p)));
    return plane_integral(
        plane_pointwise("^", {plane_pointwise("abs", {field}, quadrature), exponent}, quadrature));
}

// Close together, and on both sides of each line.
Buffer dense_places(const Field& field, std::size_t axis, Quadrature& quadrature) {
    const Lines lines = Lines::of(field);
    Mesh mesh = lines.meshes[axis];
    if (lines.is_polynomial && mesh.degree == 0)
        return mesh.nodes();
    if (!lines.is_polynomial || mesh.degree > 1)
        mesh = mesh.refined(is_known_plane(field)
                                ? 1024
                                : quadrature.pieces(std::max<std::size_t>(64, 2 * own_grid(field)[axis])));
    Buffer places(mesh.breaks.begin(), mesh.breaks.end() - 1);
    for (const double line : std::span(lines.meshes[axis].breaks).subspan(1))
        places.push_back(line - 4 * mesh.tolerance());
    return places;
}

Value plane_supremum(const Field& field, Quadrature& quadrature) {
    Value sampled = entries_norm(
        values_on_grid(field, dense_places(field, 0, quadrature), dense_places(field, 1, quadrature)),
        INFINITY);
    if (!has_formula(field))
        return sampled;
    const Domain& domain = field.domain();
    const auto at = [&](const Value& xs, const Value& ys) { return field.at(paired(xs, ys)); };
    const Region whole{{{domain.low[0], domain.high[0]}, {domain.low[1], domain.high[1]}}};
    return entrywise("max", {sampled, filled(searched_supremum(at, whole))});
}

// From each cell to the next along an axis; past the last, to the first on a torus, and else to itself.
Value cell_differences(const CellValues& cells, std::size_t axis, bool periodic) {
    const std::size_t stride = axis == 0 ? cells.grid.y : 1;
    const std::size_t last = cells.grid[axis] - 1;
    std::vector<std::size_t> next(cells.grid.size());
    for (std::size_t i = 0; i < next.size(); ++i)
        next[i] = i / stride % (last + 1) < last ? i + stride : i - (periodic ? last * stride : 0);
    return subtract(gathered(cells.values, next), cells.values);
}

// On a torus (1 + λ)^s = Σ s! / (i! j! (s − i − j)!) · λx^i λy^j; on a box each derivative counts once.
Value whole_plane_sobolev_norm(const Field& field, int s, Quadrature& quadrature) {
    Value sum = filled(0);
    Field in_x = field;
    for (int i = 0; i <= s; ++i) {
        in_x = i == 0 ? field : differentiated(in_x, 0);
        Field in_both = in_x;
        for (int j = 0; i + j <= s; ++j) {
            in_both = j == 0 ? in_x : differentiated(in_both, 1);
            const double ways =
                std::tgamma(s + 1) / (std::tgamma(i + 1) * std::tgamma(j + 1) * std::tgamma(s - i - j + 1));
            if (i + j < s && has_visible_jumps(in_both))
                fail(i + j == 0 ? "this field has jumps, so it has no derivative"
                                : "this norm is infinite, since a derivative of the field has jumps",
                     "smooth it first with `convolve`");
            const Value squares = has_rough_formula(in_both) ? integral_of_power(in_both, 2, quadrature)
                                                             : squared_plane_norm(in_both);
            sum = add(sum, multiply(filled(field.domain().periodic() ? ways : 1), squares));
        }
    }
    return power(sum, 0.5);
}

} // namespace

Value inner_products(const Field& field, const std::array<AxisFunctions, 2>& axes) {
    return field.summed([&](const FieldSource& source) {
        const Tensor& own = PlaneSource::of(source).tensor();
        return own.mapped_by(gram(axes[0], own.axes[0]), gram(axes[1], own.axes[1]));
    });
}

Value plane_integral(const Field& field) {
    const Domain& domain = field.domain();
    return multiply(filled(domain.length(0) * domain.length(1)), cell_averages(field, {1, 1}));
}

Value plane_lebesgue_norm(const Field& field, double p, Quadrature& quadrature) {
    if (std::isinf(p))
        return plane_supremum(field, quadrature);
    if (p == 2 && !is_known_plane(field) && !steps_grid(field))
        return power(entrywise("max", {squared_plane_norm(field), filled(0)}), 0.5);
    return power(integral_of_power(field, p, quadrature), 1 / p);
}

Value plane_sobolev_norm(const Field& field, double s, Quadrature& quadrature) {
    constexpr double most_derivatives = 2;
    constexpr std::array fourier{Eigenbasis::fourier, Eigenbasis::fourier};
    const Domain& domain = field.domain();
    if (s == 0)
        return plane_lebesgue_norm(field, 2, quadrature);
    const bool series = std::ranges::all_of(field.terms, [](const Field::Term& term) {
        const Field& along_x = PlaneSource::of(*term.source).tensor().axes[0].sum;
        return along_x.terms.front().source->coefficients_in(Eigenbasis::fourier) != nullptr;
    });
    if (s > 0 && s <= most_derivatives && s == std::round(s) && !series)
        return whole_plane_sobolev_norm(field, static_cast<int>(s), quadrature);
    if (!domain.periodic())
        fail("on a box, the norm of H(s) needs a whole s from 0 to 2");
    if (!series && s > 0)
        fail("on a torus, the norm of H(s) needs a `fourier` series, unless s is 1, 2 or at most 0");
    CellValues sum{{1, 1}, filled(0)};
    for (const Field::Term& term : field.terms) {
        const CellValues own = plane_eigen_coefficients(PlaneSource::of(*term.source), fourier,
                                                        [&](std::size_t) { return quadrature.pieces(64); });
        const CellGrid modes{std::max(own.grid.x, sum.grid.x), std::max(own.grid.y, sum.grid.y)};
        const auto padded = [&](const CellValues& part) {
            return mapped(kronecker(window(modes.x, part.grid.x, 0), window(modes.y, part.grid.y, 0)),
                          part.values);
        };
        sum = {modes, add(padded(sum), multiply(term.factor, padded(own)))};
    }
    const Value eigenvalues = plane_eigenbasis(fourier, domain, sum.grid).eigenvalues;
    return entries_norm(multiply(power(add(filled(1), eigenvalues), s / 2), sum.values), 2);
}

// Steps vary only across their sides. A field without jumps has ∫ |∇u|.
Value plane_variation_norm(const Field& field, Quadrature& quadrature) {
    const Domain& domain = field.domain();
    const Value size = plane_lebesgue_norm(field, 1, quadrature);
    if (const std::optional<CellGrid> grid = steps_grid(field)) {
        const CellValues cells{*grid, cell_averages(field, *grid)};
        const auto across = [&](std::size_t axis) {
            return multiply(filled(domain.length(1 - axis) / static_cast<double>((*grid)[1 - axis])),
                            entries_norm(cell_differences(cells, axis, domain.periodic()), 1));
        };
        return add(size, add(across(0), across(1)));
    }
    if (has_visible_jumps(field))
        fail("in 2-D, the norm of BV needs a field that is constant on cells, or has no jumps",
             "take `field(D, cells(u, n))` first");
    const auto squared_slope = [&](std::size_t axis) {
        const Field slope = differentiated(field, axis);
        return plane_pointwise("*", {slope, slope}, quadrature);
    };
    return add(size, integral_of_power(squared_slope(0) + squared_slope(1), 0.5, quadrature));
}

} // namespace bip
