#include "runtime/fields/plane/computed.hpp"

#include "compiler/fault.hpp"
#include "runtime/fields/computed.hpp"
#include "runtime/fields/plane/quadtree.hpp"

#include <cmath>
#include <map>

namespace bip {
namespace {

// A known one is integrated on a quadtree. Any other, unless it is a polynomial, as the quadrature says.
class Sampled : public PlaneSource {
public:
    Sampled(const Domain& where, CellGrid cells, Lines breaks, Formula formula, Quadrature& quadrature)
        : PlaneSource(where, cells, std::move(breaks)), formula_(std::move(formula.at)),
          known_(formula.known), quadrature_(&quadrature) {}

    bool is_known() const override { return known_; }
    Value at(std::span<const double> points) const override { return at_unknown(constant(points)); }
    Value at_unknown(const Value& points) const override {
        const auto [xs, ys] = coordinates_in(domain, points);
        return formula_(xs, ys);
    }

    bool is_rough() const override { return known_ && !lines.is_polynomial && !tree().is_smooth(); }

    // The polynomials of a rough function would hide where its derivative is infinite.
    FieldSourceRef partial_derivative(std::size_t axis) const override {
        const TaggedFunction slope = is_rough() ? slope_of(formula_, axis) : nullptr;
        return slope ? std::make_shared<Sampled>(domain, grid, lines, Formula{slope}, *quadrature_)
                     : PlaneSource::partial_derivative(axis);
    }

    // Its moments on pieces of those lengths give such integrals, whatever lies within the pieces.
    Tensor tensor_for(std::array<double, 2> lengths) const override {
        constexpr double most_pieces = 512;
        if (!is_rough())
            return tensor();
        std::array<Mesh, 2> meshes = tree().roots();
        for (std::size_t axis = 0; axis < 2; ++axis) {
            const double pieces = domain.length(axis) / lengths[axis];
            if (pieces > 2 * most_pieces)
                fail("this field's formula is too rough for weights that vary so quickly",
                     "take `field(D, cells(u, n))` first");
            meshes[axis] =
                meshes[axis].refined(static_cast<std::size_t>(std::clamp(pieces, 1.0, most_pieces)));
        }
        return Tensor::nodal(domain, meshes, moments_on(meshes));
    }

    // The answers are kept, so that a field that is used twice is computed once.
    Value on_grid(std::span<const double> xs, std::span<const double> ys) const override {
        if (known_)
            return compute_on_grid(xs, ys);
        Value& kept = on_grids_[{Buffer(std::from_range, xs), Buffer(std::from_range, ys)}];
        if (!kept)
            kept = compute_on_grid(xs, ys);
        return kept;
    }

    Value moments_on(const std::array<Mesh, 2>& meshes) const override {
        if (lines.is_polynomial)
            return PlaneSource::moments_on(meshes);
        if (known_)
            return constant(tree().moments_on(meshes));
        // The nodes keep to one side of the meshes' breaks, so a level set's averages stay in its range.
        const Tensor own = sampled_on({fine_mesh(0, meshes[0]), fine_mesh(1, meshes[1])});
        return own.mapped_by(own.axes[0].map_to(nodal_moments(meshes[0])),
                             own.axes[1].map_to(nodal_moments(meshes[1])));
    }

private:
    virtual Value compute_on_grid(std::span<const double> xs, std::span<const double> ys) const {
        return at(all_pairs(xs, ys));
    }

    Value steps_on(CellGrid cells) const override {
        const std::array<Mesh, 2> meshes = uniform_meshes(cells);
        return known_ || lines.is_polynomial ? moments_on(meshes)
                                             : on_grid(meshes[0].nodes(), meshes[1].nodes());
    }

    const Quadtree& tree() const {
        if (!tree_)
            tree_.emplace(formula_, lines.meshes);
        return *tree_;
    }

    // It has twice as many nodes as the grid has cells, or more, and each level halves all its pieces.
    Mesh fine_mesh(std::size_t axis, const Mesh& other) const {
        const Mesh given = merged(lines.meshes[axis], other);
        const Mesh coarse = given.refined(std::max<std::size_t>(16, grid[axis] / 2));
        const std::size_t parts = quadrature_->pieces(coarse.pieces()) / coarse.pieces();
        const bool is_fine = coarse.pieces() >= std::max<std::size_t>(32, grid[axis]);
        Mesh fine = coarse.split(parts);
        fine.degree = std::max<std::size_t>(other.degree, is_fine ? 1 : 3);
        return fine;
    }

    Tensor sampled_on(const std::array<Mesh, 2>& meshes) const {
        const std::array nodes{meshes[0].nodes(), meshes[1].nodes()};
        require_few_samples(nodes[0].size(), nodes[1].size());
        return Tensor::nodal(domain, meshes, on_grid(nodes[0], nodes[1]));
    }

    Tensor make_tensor() const override {
        if (lines.is_polynomial)
            return sampled_on(lines.meshes);
        if (known_)
            return Tensor::nodal(domain, tree().roots(), moments_on(tree().roots()));
        return sampled_on({fine_mesh(0, {}), fine_mesh(1, {})});
    }

    TaggedFunction formula_;
    bool known_;
    Quadrature* quadrature_;
    mutable std::optional<Quadtree> tree_;
    mutable std::map<std::array<Buffer, 2>, Value> on_grids_;
};

Formula pointwise_formula(std::string_view function, const std::vector<Field>& operands) {
    const auto at = [function, operands](const Value& xs, const Value& ys) {
        return pointwise_at(function, operands, paired(xs, ys));
    };
    return {.at = at, .known = std::ranges::all_of(operands, is_known_plane)};
}

class Pointwise final : public Sampled {
public:
    Pointwise(std::string_view function, const std::vector<Field>& operands, CellGrid cells, Lines breaks,
              Quadrature& quadrature)
        : Sampled(operands.front().domain(), cells, std::move(breaks), pointwise_formula(function, operands),
                  quadrature),
          function_(function), operands_(operands) {}

    Value at_unknown(const Value& points) const override {
        return pointwise_at(function_, operands_, points);
    }

private:
    Value compute_on_grid(std::span<const double> xs, std::span<const double> ys) const override {
        std::vector<Value> values;
        values.reserve(operands_.size());
        for (const Field& operand : operands_) {
            // A number stays one, so that `u^2` is a square.
            const bool is_number = !values.empty() && steps_grid(operand) == CellGrid{1, 1};
            values.push_back(is_number ? values_on_grid(operand, xs.first(1), ys.first(1))
                                       : values_on_grid(operand, xs, ys));
        }
        return entrywise(function_, values);
    }

    std::string_view function_;
    std::vector<Field> operands_;
};

CellGrid finest_grid(std::span<const Field> fields) {
    return fields.empty()
               ? CellGrid{}
               : own_grid(std::ranges::fold_left(fields.subspan(1), fields.front(), std::plus<>()));
}

// Where the formula has a switch on two neighbouring transects alike: the sides of a rectangle.
Mesh straight_switches(const Domain& domain, const Formula& formula, std::size_t axis) {
    constexpr std::size_t transects = 15;
    const Domain side = side_of(domain, axis);
    const Mesh probes = Mesh::uniform(side, 16);
    Mesh found = Mesh::uniform(side, 1);
    std::vector<double> previous;
    for (const double across : midpoints(side_of(domain, 1 - axis), transects)) {
        Formula along;
        for (const TaggedFunction& function : formula.switches)
            along.switches.emplace_back([&](const Value& tags, const Value& points) {
                return axis == 0 ? function(points, tags) : function(tags, points);
            });
        const std::vector<double> cuts =
            mesh_of(cut_at_switches(segments_between(probes.breaks, across), along, 0)).breaks;
        std::vector<double> roots;
        std::ranges::set_difference(cuts, probes.breaks, std::back_inserter(roots));
        Mesh common;
        std::ranges::set_intersection(roots, previous, std::back_inserter(common.breaks));
        found = merged(found, common);
        previous = roots;
    }
    return found;
}

} // namespace

bool is_known_plane(const Field& field) {
    return std::ranges::all_of(field.terms, [](const Field::Term& term) {
        return term.factor->is_constant && PlaneSource::of(*term.source).is_known();
    });
}

bool has_formula(const Field& field) {
    return is_known_plane(field) && std::ranges::any_of(field.terms, [](const Field::Term& term) {
               return dynamic_cast<const Sampled*>(term.source.get()) != nullptr;
           });
}

Field plane_formula(const Domain& domain, const Formula& formula, std::span<const Field> read,
                    Quadrature& quadrature, const Lines& start) {
    Lines lines = Lines::none(domain, false);
    lines.may_jump = start.may_jump;
    if (!formula.known)
        lines = lines.with(start);
    for (const Field& field : read)
        lines = lines.with(Lines::of(field));
    if (!formula.switches.empty())
        lines = lines.with({{straight_switches(domain, formula, 0), straight_switches(domain, formula, 1)}});
    return Field::of(
        std::make_shared<Sampled>(domain, finest_grid(read), std::move(lines), formula, quadrature));
}

Field plane_pointwise(std::string_view function, const std::vector<Field>& operands, Quadrature& quadrature) {
    constexpr std::size_t highest_product_degree = 6;
    const Lines first = Lines::of(operands.front());
    const Lines last = Lines::of(operands.back());
    Lines lines = first.with(last);
    lines.may_jump = lines.may_jump || is_discontinuous(function);
    for (std::size_t axis = 0; axis < 2; ++axis) {
        std::size_t& degree = lines.meshes[axis].degree;
        const bool is_product = function == "*" || (function == "/" && last.meshes[axis].degree == 0);
        degree = is_product ? first.meshes[axis].degree + last.meshes[axis].degree : degree;
        lines.is_polynomial = lines.is_polynomial && degree <= (is_product ? highest_product_degree : 0);
    }
    if (!lines.is_polynomial)
        lines.meshes[0].degree = lines.meshes[1].degree = 0;
    return Field::of(
        std::make_shared<Pointwise>(function, operands, finest_grid(operands), std::move(lines), quadrature));
}

} // namespace bip
