#include "runtime/fields/plane/source.hpp"

namespace bip {
namespace {

Lines lines_of_grid(const Domain& domain, CellGrid grid, std::size_t degree) {
    return {{Mesh::uniform(side_of(domain, 0), grid.x, degree),
             Mesh::uniform(side_of(domain, 1), grid.y, degree)},
            true};
}

} // namespace

Field on_cells(const Domain& domain, CellGrid grid, const Value& values) {
    const Lines lines = lines_of_grid(domain, grid, 0);
    return Field::of(tensor_source(domain, Tensor::nodal(domain, lines.meshes, values), grid, lines));
}

Field bilinear(const Domain& domain, CellGrid elements, const Value& nodal) {
    const Lines lines = lines_of_grid(domain, elements, 1);
    const auto hats = [&](std::size_t axis) {
        return AxisFunctions::of(elements[axis] + 1, [&](const Value& values) {
            return interpolated(side_of(domain, axis), lines.meshes[axis].breaks, values);
        });
    };
    return Field::of(tensor_source(domain, {{hats(0), hats(1)}, nodal}, elements, lines));
}

FieldSourceRef uniform_plane(const Domain& domain, const Value& number) {
    const Lines lines = Lines::none(domain, true);
    return tensor_source(domain, Tensor::nodal(domain, lines.meshes, number), {}, lines);
}

Value values_on_grid(const Field& field, std::span<const double> xs, std::span<const double> ys) {
    return field.summed([&](const FieldSource& source) { return PlaneSource::of(source).on_grid(xs, ys); });
}

Value moments_on(const Field& field, const Mesh& x, const Mesh& y) {
    return field.summed(
        [&](const FieldSource& source) { return PlaneSource::of(source).moments_on({x, y}); });
}

Value cell_averages(const Field& field, CellGrid grid) {
    const auto [x, y] = lines_of_grid(field.domain(), grid, 0).meshes;
    return moments_on(field, x, y);
}

CellGrid own_grid(const Field& field) {
    CellGrid finest;
    for (const Field::Term& term : field.terms) {
        const CellGrid own = PlaneSource::of(*term.source).grid;
        finest = {std::max(finest.x, own.x), std::max(finest.y, own.y)};
    }
    return finest;
}

CellGrid saved_grid(const Field& field) {
    constexpr CellGrid of_a_formula{128, 128};
    const CellGrid own = own_grid(field);
    return own.size() == 0 ? of_a_formula : own;
}

std::optional<CellGrid> steps_grid(const Field& field) {
    return Lines::of(field).steps_grid();
}

} // namespace bip
