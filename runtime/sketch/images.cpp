#include "runtime/sketch/images.hpp"

#include "runtime/fields/plane/computed.hpp"
#include "runtime/program/discretiser.hpp"

#include <cmath>
#include <numbers>

namespace bip {
namespace {

constexpr std::size_t fewest_pixels = 96;
constexpr std::size_t ample_pixels = 256;

Places pixels_on(const Domain& domain, CellGrid grid) {
    return {Places::Kind::pixels,
            Mesh::uniform(side_of(domain, 0), grid.x).breaks,
            "x",
            Mesh::uniform(side_of(domain, 1), grid.y).breaks,
            "y",
            true};
}

// Rising, with gaps that are equal to within a twentieth.
bool is_even(std::span<const double> places) {
    const double gap = (places.back() - places.front()) / static_cast<double>(places.size() - 1);
    for (std::size_t i = 1; i < places.size(); ++i)
        if (!(std::abs(places[i] - places[i - 1] - gap) < gap / 20))
            return false;
    return places.size() > 1;
}

std::optional<Places> sinogram_pixels(Discretiser& discretiser, const Node& node) {
    const Shape shape = node.type.shape;
    if (shape.rank < 2 || std::min(shape.rows, shape.columns) < 2)
        return std::nullopt;
    Places places{Places::Kind::pixels, edges_around(Places::indexes(shape.rows).x), "view",
                  edges_around(Places::indexes(shape.columns).x), "bin"};
    const Value degrees =
        multiply(filled(180 / std::numbers::pi), discretiser.value(node.argument("angles")));
    if (degrees->is_constant && is_even(degrees->entries)) {
        places.x = edges_around(degrees->entries);
        places.label = "angle (°)";
    }
    return places;
}

std::optional<Places> grid_pixels(Discretiser& discretiser, const NodeRef& points) {
    if (!points->constant())
        return std::nullopt;
    const Coordinates coordinates(discretiser.value(points)->entries);
    const auto& [xs, ys] = coordinates.values;
    if (!coordinates.is_grid() || !is_even(xs) || !is_even(ys))
        return std::nullopt;
    return Places{Places::Kind::pixels, edges_around(xs), "x", edges_around(ys), "y", true};
}

} // namespace

DrawnForm drawn_plane(const Field& field) {
    const CellGrid own = own_grid(field);
    const std::size_t least = is_known_plane(field) ? ample_pixels : fewest_pixels;
    CellGrid grid{multiple_of(own.x, least), multiple_of(own.y, least)};
    if (own.size() == 0 && !is_known_plane(field))
        grid = saved_grid(field);
    if (const std::optional<CellGrid> steps = steps_grid(field);
        steps && steps->size() <= std::max(own.size(), ample_pixels * ample_pixels))
        grid = *steps;
    const Domain& domain = field.domain();
    return {pixels_on(domain, grid), values_on_grid(field, midpoints(side_of(domain, 0), grid.x),
                                                    midpoints(side_of(domain, 1), grid.y))};
}

std::optional<Places> pixels_of_call(Discretiser& discretiser, const Node& node) {
    if (node.calls("radon") || node.calls("fan_beam"))
        return sinogram_pixels(discretiser, node);
    if (node.calls("cells"))
        return pixels_on(node.inputs.front()->type.domain, {node.type.shape.rows, node.type.shape.columns});
    if (node.calls("at"))
        return grid_pixels(discretiser, node.inputs[1]);
    return node.calls("fredholm") ? grid_pixels(discretiser, node.argument("at")) : std::nullopt;
}

std::optional<Places> pixels_of_matrix(Shape shape) {
    constexpr std::size_t shortest_side = 12;
    if (shape.rank < 2 || std::min(shape.rows, shape.columns) < shortest_side)
        return std::nullopt;
    return Places{Places::Kind::pixels, edges_around(Places::indexes(shape.rows).x),
                  "first index",        edges_around(Places::indexes(shape.columns).x),
                  "second index",       true};
}

} // namespace bip
