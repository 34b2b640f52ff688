#include "runtime/fields/plane/source.hpp"

#include "compiler/fault.hpp"
#include "compiler/limits.hpp"

#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

namespace bip {
namespace {

class TensorSource final : public PlaneSource {
public:
    TensorSource(const Domain& where, Tensor own, CellGrid cells, Lines breaks)
        : PlaneSource(where, cells, std::move(breaks)), own_(std::move(own)) {}

private:
    Tensor make_tensor() const override { return own_; }

    Tensor own_;
};

// The fewest equal cells whose ends include all the breaks.
std::optional<std::size_t> equal_cells_of(const Mesh& mesh) {
    constexpr std::size_t most_cells = 2048;
    const double length = mesh.breaks.back() - mesh.breaks.front();
    for (std::size_t count = mesh.pieces(); count <= std::max(most_cells, mesh.pieces()); ++count) {
        const double width = length / static_cast<double>(count);
        if (std::ranges::all_of(mesh.breaks, [&](double place) {
                return std::abs(std::remainder(place - mesh.breaks.front(), width)) <= 4 * mesh.tolerance();
            }))
            return count;
    }
    return std::nullopt;
}

} // namespace

std::size_t multiple_of(std::size_t cells, std::size_t least) {
    return cells == 0 ? least : (least + cells - 1) / cells * cells;
}

Domain side_of(const Domain& plane, std::size_t axis) {
    return {plane.periodic() ? Domain::Kind::circle : Domain::Kind::interval,
            {plane.low[axis], 0},
            {plane.high[axis], 1}};
}

void require_few_samples(std::size_t along_x, std::size_t along_y) {
    if (along_x * along_y > limits::count)
        fail(fmt::format("this integral takes {} × {} points, which is past the limit of {}", along_x,
                         along_y, limits::count),
             "use fewer modes, or a smoother function, such as `sigmoid` in place of `step`");
}

Lines Lines::none(const Domain& domain, bool is_polynomial) {
    return {{Mesh::uniform(side_of(domain, 0), 1), Mesh::uniform(side_of(domain, 1), 1)}, is_polynomial};
}

Lines Lines::of(const Field& field) {
    Lines all = none(field.domain(), true);
    for (const Field::Term& term : field.terms) {
        const Lines& own = PlaneSource::of(*term.source).lines;
        all = all.with(own);
        all.may_jump = all.may_jump || own.steps_grid().value_or(CellGrid{}).size() > 1;
    }
    return all;
}

Lines Lines::with(const Lines& other) const {
    return {{merged(meshes[0], other.meshes[0]), merged(meshes[1], other.meshes[1])},
            is_polynomial && other.is_polynomial,
            may_jump || other.may_jump};
}

std::optional<CellGrid> Lines::steps_grid() const {
    if (!is_polynomial || meshes[0].degree > 0 || meshes[1].degree > 0)
        return std::nullopt;
    const std::optional<std::size_t> x = equal_cells_of(meshes[0]);
    const std::optional<std::size_t> y = equal_cells_of(meshes[1]);
    return x && y ? std::optional(CellGrid{*x, *y}) : std::nullopt;
}

const Tensor& PlaneSource::tensor() const {
    if (!tensor_)
        tensor_ = make_tensor();
    return *tensor_;
}

Pieces PlaneSource::make_pieces() const {
    throw std::logic_error("a field in the plane was taken for one on a line");
}

Value PlaneSource::on_grid(std::span<const double> xs, std::span<const double> ys) const {
    return tensor().on_grid(xs, ys);
}

Value PlaneSource::moments_on(const std::array<Mesh, 2>& meshes) const {
    const Tensor& own = tensor();
    return own.mapped_by(own.axes[0].map_to(nodal_moments(meshes[0])),
                         own.axes[1].map_to(nodal_moments(meshes[1])));
}

FieldSourceRef PlaneSource::partial_derivative(std::size_t axis) const {
    Tensor own = tensor();
    Field& sum = own.axes[axis].sum;
    sum = sum.transformed([](const FieldSourceRef& along) { return along->derivative(); });
    return tensor_source(domain, std::move(own), grid, lines);
}

Value PlaneSource::at_unknown(const Value& points) const {
    const Tensor& own = tensor();
    const std::array meshes{own.axes[0].sum.mesh(), own.axes[1].sum.mesh()};
    const std::array nodes{meshes[0].nodes(), meshes[1].nodes()};
    require_few_samples(nodes[0].size(), nodes[1].size());
    return patches_at(domain, meshes, own.on_grid(nodes[0], nodes[1]), points);
}

std::array<Mesh, 2> PlaneSource::uniform_meshes(CellGrid cells) const {
    return {Mesh::uniform(side_of(domain, 0), cells.x), Mesh::uniform(side_of(domain, 1), cells.y)};
}

// A known field is integrated only once, so it has fine cells from the start.
CellValues PlaneSource::steps(Quadrature& quadrature) const {
    if (const std::optional<CellGrid> exact = lines.steps_grid()) {
        const std::array<Mesh, 2> meshes = uniform_meshes(*exact);
        return {*exact, on_grid(meshes[0].nodes(), meshes[1].nodes())};
    }
    const auto count = [&](std::size_t axis) {
        return is_known() ? multiple_of(grid[axis], 512) : quadrature.pieces(multiple_of(2 * grid[axis], 32));
    };
    const CellGrid cells{count(0), count(1)};
    require_few_samples(cells.x, cells.y);
    return {cells, steps_on(cells)};
}

FieldSourceRef tensor_source(const Domain& domain, Tensor tensor, CellGrid grid, Lines lines) {
    return std::make_shared<TensorSource>(domain, std::move(tensor), grid, std::move(lines));
}

} // namespace bip
