#include "runtime/fields/plane/quadrants.hpp"

#include "runtime/fields/plane/source.hpp"

namespace bip {
namespace {

// A column of ones.
Value ones(const Value& like) {
    return filled(1, like->size);
}

// first[i] − second[j]
Value outer_difference(const Value& first, const Value& second) {
    return subtract(matrix_product(first, ones(second), 1), matrix_product(ones(first), second, 1));
}

// Each quadrant is a product, so values on a grid are a product of two matrices.
class Quadrants final : public PlaneSource {
public:
    Quadrants(const Domain& where, std::array<Value, 2> corners, Value sizes, CellGrid cells, Lines breaks,
              Quadrature& quadrature)
        : PlaneSource(where, cells, std::move(breaks)), corners_(std::move(corners)),
          sizes_(std::move(sizes)), quadrature_(&quadrature) {}

    QuadrantJumps jumps() const { return {corners_, sizes_}; }

    bool is_known() const override { return sizes_->is_constant; }
    Value at(std::span<const double> points) const override { return at_unknown(constant(points)); }

    Value at_unknown(const Value& points) const override {
        const auto [xs, ys] = coordinates_in(domain, points);
        return matrix_product(multiply(passed(xs, 0), passed(ys, 1)), sizes_, sizes_->size);
    }

    Value on_grid(std::span<const double> xs, std::span<const double> ys) const override {
        return summed(passed(constant(xs), 0), passed(constant(ys), 1));
    }

    Value moments_on(const std::array<Mesh, 2>& meshes) const override {
        if (meshes[0].degree > 0 || meshes[1].degree > 0)
            return PlaneSource::moments_on(meshes);
        return summed(covered(meshes[0], 0), covered(meshes[1], 1));
    }

private:
    // A row for each place, and a column for each quadrant.
    Value passed(const Value& places, std::size_t axis) const {
        return entrywise("step", {outer_difference(places, corners_[axis])});
    }

    // The same for the share of each piece.
    Value covered(const Mesh& mesh, std::size_t axis) const {
        const Value beyond = outer_difference(constant(std::span(mesh.breaks).subspan(1)), corners_[axis]);
        const Value shares = divide(beyond, matrix_product(constant(mesh.weights()), ones(sizes_), 1));
        return entrywise("min", {entrywise("max", {shares, filled(0)}), filled(1)});
    }

    Value summed(const Value& along_x, const Value& along_y) const {
        const std::size_t count = sizes_->size;
        const std::size_t columns = along_y->size / count;
        std::vector<std::size_t> turned(along_y->size);
        for (std::size_t i = 0; i < turned.size(); ++i)
            turned[i] = i % columns * count + i / columns;
        return matrix_product(
            along_x, multiply(matrix_product(sizes_, filled(1, columns), 1), gathered(along_y, turned)),
            count);
    }

    Tensor make_tensor() const override {
        const std::array<Mesh, 2> meshes =
            lines.is_polynomial ? lines.meshes
                                : uniform_meshes({quadrature_->pieces(std::max(64UZ, grid.x)),
                                                  quadrature_->pieces(std::max(64UZ, grid.y))});
        require_few_samples(meshes[0].pieces(), meshes[1].pieces());
        return Tensor::nodal(domain, meshes, moments_on(meshes));
    }

    std::array<Value, 2> corners_;
    Value sizes_;
    Quadrature* quadrature_;
};

} // namespace

Field quadrants(const Domain& domain, const std::array<Value, 2>& corners, const Value& sizes, CellGrid grid,
                Quadrature& quadrature) {
    Lines lines = Lines::none(domain, sizes->is_constant);
    lines.may_jump = true;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        Mesh own{{std::from_range, corners[axis]->entries}};
        std::ranges::sort(own.breaks);
        lines.meshes[axis] = merged(lines.meshes[axis], own);
    }
    return Field::of(std::make_shared<Quadrants>(domain, corners, sizes, grid, std::move(lines), quadrature));
}

std::optional<QuadrantJumps> jumps_of(const FieldSource& source) {
    const auto* own = dynamic_cast<const Quadrants*>(&source);
    return own != nullptr ? std::optional(own->jumps()) : std::nullopt;
}

} // namespace bip
