#include "runtime/fields/plane/transects.hpp"

#include "compiler/fault.hpp"
#include "runtime/fields/plane/source.hpp"

#include <fmt/core.h>

#include <numeric>

namespace bip {
namespace {

// The integrals along y must be far finer than their integral along x, or their errors would look rough.
constexpr Fineness fineness_along_y{1e-9, 1e-10};
constexpr Fineness fineness_along_x{1e-5, 1e-6};
constexpr std::size_t line_nodes = smooth_degree + 1;

// ∫ |polynomial| over [0, 1]. A Gauss rule would trip on the kinks at its roots.
double mean_size(std::span<const double> values) {
    constexpr std::size_t count = 1024;
    static const Matrix at_midpoints = [] {
        Matrix shares(count, line_nodes);
        for (std::size_t i = 0; i < count; ++i)
            gauss_rule(line_nodes).lagrange((static_cast<double>(i) + 0.5) / count, shares.row(i));
        return shares;
    }();
    const auto [least, most] = std::ranges::minmax(values);
    if (!(least < 0 && most > 0))
        return std::abs(dot(values, gauss_rule(line_nodes).weights));
    Buffer dense(count);
    add_product(dense, at_midpoints.view(), values);
    return std::ranges::fold_left(dense, 0.0,
                                  [](double sum, double value) { return sum + std::abs(value); }) /
           count;
}

double absolute_integral(const Mesh& mesh, std::span<const double> values) {
    double sum = 0;
    for (std::size_t piece = 0; piece < mesh.pieces(); ++piece)
        sum += mesh.width(piece) * mean_size(values.subspan(piece * line_nodes, line_nodes));
    return sum;
}

} // namespace

TracedFunction TracedFunction::transposed() const {
    return {[own = at](const Value& xs, const Value& ys) { return own(ys, xs); }, trace.transposed()};
}

Pieces TracedFunction::along_y(double x, const Mesh& start, Fineness fineness) const {
    const std::vector<Segment> segments = resolved(segments_between(start.breaks, x), at, trace, fineness);
    const Mesh mesh = mesh_of(segments);
    const Value nodes = constant(mesh.nodes());
    return {mesh, with_poles(at(filled(x, nodes->size), nodes)->entries, segments)};
}

Transects::Transects(const TracedFunction& function, std::array<Mesh, 2> lines, bool is_transposed)
    : function_(is_transposed ? function.transposed() : function), is_transposed_(is_transposed),
      start_(lines[is_transposed ? 0 : 1].refined(8)) {
    constexpr std::size_t most_pieces = 500'000;
    std::size_t pieces = 0;
    const auto sizes = [&](const Value&, const Value& xs) {
        Buffer all(xs->size);
        for (std::size_t i = 0; i < all.size() && pieces <= most_pieces; ++i) {
            const Pieces line = function_.along_y(xs->entries[i], start_, fineness_along_y);
            pieces += line.mesh.pieces();
            all[i] = absolute_integral(line.mesh, line.values->entries);
        }
        return constant(std::move(all));
    };
    along_x_ = resolved(segments_between(lines[is_transposed ? 1 : 0].refined(4).breaks), sizes, {},
                        fineness_along_x);
    if (pieces > most_pieces)
        along_x_.clear();
}

void Transects::require_integrable(const Pieces& line, double x, double mass) const {
    const Buffer& values = line.values->entries;
    const auto greatest = std::ranges::max_element(values, {}, [](double value) { return std::abs(value); });
    if (!std::isinf(*greatest) && !std::isinf(mass))
        return;
    const double y = line.mesh.nodes()[static_cast<std::size_t>(greatest - values.begin())];
    const auto shown = [](double place) { return std::round(place * 1e5) / 1e5 + 0.0; };
    fail(fmt::format("this function has a pole at ({:.6g}, {:.6g}) that is not integrable",
                     shown(is_transposed_ ? y : x), shown(is_transposed_ ? x : y)));
}

Buffer Transects::moments_on(std::array<Mesh, 2> meshes) const {
    if (is_transposed_)
        std::swap(meshes[0], meshes[1]);
    const Mesh& across = meshes[0];
    const GaussRule& own = gauss_rule(across.degree + 1);
    const Functionals moments_along_y = nodal_moments(meshes[1]);
    const Domain side{Domain::Kind::interval, {start_.breaks.front(), 0}, {start_.breaks.back(), 1}};
    Matrix moments(across.pieces() * own.nodes.size(), moments_along_y.rows);
    std::vector<double> shares(own.nodes.size());
    // A sliver's lines are all taken to be like one of them, which then stands for its mass.
    const auto add_line = [&](double x, double weight, std::optional<double> mass) {
        const Pieces line = function_.along_y(x, start_, fineness_along_y);
        require_integrable(line, x, mass.value_or(0));
        if (mass)
            weight = *mass / absolute_integral(line.mesh, line.values->entries);
        const Value row = moments_along_y.of(*piecewise(side, line, 0, true));
        const std::size_t piece = across.piece_at(x);
        own.lagrange((x - across.breaks[piece]) / across.width(piece), shares);
        for (std::size_t i = 0; i < shares.size(); ++i)
            add_scaled(moments.row(piece * shares.size() + i),
                       weight * shares[i] / (own.weights[i] * across.width(piece)), row->entries);
    };
    // One cell's share of a line is not smooth where a curve leaves the cell, so lines are close together.
    const Mesh fine = across.refined(meshes[1].pieces() == 1 ? 1 : 256);
    for (const Segment& segment : along_x_) {
        if (segment.mass) {
            add_line(std::midpoint(segment.from, segment.to), 0, segment.mass);
            continue;
        }
        for (std::size_t piece = fine.piece_at(segment.from);
             piece < fine.pieces() && fine.breaks[piece] < segment.to; ++piece) {
            const double from = std::max(segment.from, fine.breaks[piece]);
            const double width = std::min(segment.to, fine.breaks[piece + 1]) - from;
            const GaussRule& rule =
                gauss_rule((16 * width < segment.to - segment.from ? 3 : 8) + across.degree / 2);
            for (std::size_t node = 0; width > fine.tolerance() && node < rule.nodes.size(); ++node)
                add_line(from + width * rule.nodes[node], width * rule.weights[node], std::nullopt);
        }
    }
    return is_transposed_ ? Matrix(moments.transposed()).values : std::move(moments.values);
}

} // namespace bip
