#include "runtime/fields/moving.hpp"

#include <array>

namespace bip {
namespace {

class MovingPiecewise final : public FieldSource {
public:
    MovingPiecewise(const Domain& where, MovingPieces pieces, std::size_t cells, bool jumps)
        : FieldSource(where, cells), own_(std::move(pieces)), jumps_(jumps) {}

    Value at(std::span<const double> points) const override { return at_unknown(constant(points)); }
    const MovingPieces* moving() const override { return &own_; }
    bool has_jumps() const override { return jumps_; }

private:
    Pieces make_pieces() const override { return projected(own_); }

    MovingPieces own_;
    bool jumps_;
};

// For each piece, a row for each pair of weights of its two ends.
Value of_ends(const Value& breaks, std::span<const std::array<double, 2>> weights) {
    Sparse matrix{breaks->size};
    for (std::size_t piece = 0; piece + 1 < breaks->size; ++piece) {
        for (const auto& [left, right] : weights) {
            matrix.add(piece, left);
            matrix.add(piece + 1, right);
            matrix.end_row();
        }
    }
    return mapped(sparse_operator(std::move(matrix)), breaks);
}

// With places that are known, the empty pieces are left out.
Pieces without_empty(std::span<const double> breaks, const Value& levels) {
    Mesh mesh{{breaks.front()}};
    std::vector<std::size_t> kept;
    for (std::size_t piece = 0; piece + 1 < breaks.size(); ++piece) {
        if (breaks[piece + 1] > breaks[piece]) {
            mesh.breaks.push_back(breaks[piece + 1]);
            kept.push_back(piece);
        }
    }
    return {mesh, gathered(levels, kept)};
}

} // namespace

MovingMesh MovingMesh::of(Mesh fixed, std::vector<Value> places) {
    Value breaks = places.empty() ? constant(fixed.breaks) : sorted_breaks(fixed.breaks, concatenate(places));
    return {std::move(fixed), std::move(places), std::move(breaks)};
}

Value MovingMesh::points(std::span<const double> fractions) const {
    std::vector<std::array<double, 2>> weights;
    for (const double fraction : fractions)
        weights.push_back({1 - fraction, fraction});
    return of_ends(breaks, weights);
}

Value MovingMesh::widths(std::size_t repeats) const {
    return of_ends(breaks, std::vector(repeats, std::array{-1.0, 1.0}));
}

MovingMesh MovingMesh::with(const Mesh& mesh) const {
    Mesh both = merged(fixed, mesh);
    both.degree = mesh.degree;
    return both.pieces() == fixed.pieces() ? MovingMesh{both, places, breaks} : of(both, places);
}

MovingMesh common_mesh(std::span<const Field> fields, std::vector<Value> places) {
    Mesh fixed = Mesh::uniform(fields.front().domain(), 1);
    const MovingMesh* last = nullptr;
    for (const Field& field : fields) {
        for (const Field::Term& term : field.terms) {
            const MovingPieces* moving = term.source->moving();
            fixed = merged(fixed, moving != nullptr ? moving->mesh.fixed : term.source->pieces().mesh);
            if (moving == nullptr)
                continue;
            last = &moving->mesh;
            for (const Value& own : last->places)
                if (!std::ranges::contains(places, own))
                    places.push_back(own);
        }
    }
    return last != nullptr && last->places == places ? last->with(fixed) : MovingMesh::of(fixed, places);
}

FieldSourceRef moving_piecewise(const Domain& domain, MovingPieces pieces, std::size_t resolution,
                                bool has_jumps) {
    return std::make_shared<MovingPiecewise>(domain, std::move(pieces), resolution, has_jumps);
}

FieldSourceRef staircase(const Domain& domain, const Value& places, const Value& sizes,
                         std::size_t resolution, Quadrature& quadrature) {
    const MovingMesh mesh = MovingMesh::of(Mesh::uniform(domain, 1), {places});
    const Value levels = levels_between(mesh.breaks, places, sizes);
    if (places->is_constant)
        return piecewise(domain, without_empty(mesh.breaks->entries, levels), resolution, true);
    return moving_piecewise(domain, {mesh, levels, &quadrature}, resolution, true);
}

// At Gauss nodes the mass matrix is diagonal, so node i gets ∫ u · ℓ_i / ∫ ℓ_i.
Pieces projected(const MovingPieces& pieces) {
    const Mesh& fixed = pieces.mesh.fixed;
    const Mesh target = Mesh{{fixed.breaks.front(), fixed.breaks.back()}, smooth_degree}.refined(
        pieces.quadrature->pieces(16));
    const GaussRule& rule = gauss_rule((fixed.degree + smooth_degree) / 2 + 1);
    const MovingMesh parts = pieces.mesh.with(target);
    const Value points = parts.points(rule.nodes);
    std::vector<std::array<double, 2>> weights;
    weights.reserve(rule.weights.size());
    for (const double weight : rule.weights)
        weights.push_back({-weight, weight});
    const Value masses =
        multiply(of_ends(parts.breaks, weights), interpolated_at(pieces.mesh.breaks, pieces.values, points));
    Buffer inverse_masses;
    for (std::size_t piece = 0; piece < target.pieces(); ++piece)
        for (const double weight : gauss_rule(smooth_degree + 1).weights)
            inverse_masses.push_back(1 / (weight * target.width(piece)));
    return {target, multiply(constant(std::move(inverse_masses)), deposited_on(target, masses, points))};
}

} // namespace bip
