// Piecewise polynomials, their derivatives and their antiderivatives.
#include "compiler/fault.hpp"
#include "runtime/fields/blocks.hpp"
#include "runtime/fields/moving.hpp"

#include <cmath>
#include <utility>

namespace bip {
namespace {

class Piecewise final : public FieldSource {
public:
    Piecewise(const Domain& where, Pieces pieces, std::size_t cells, std::function<bool()> jumps)
        : FieldSource(where, cells), own_(std::move(pieces)), jumps_(std::move(jumps)) {}

    Value at(std::span<const double> points) const override {
        return sparsely_mapped(interpolation_weights(own_.mesh, points), own_.values);
    }
    bool has_jumps() const override { return jumps_(); }

private:
    Pieces make_pieces() const override { return own_; }

    Pieces own_;
    std::function<bool()> jumps_;
};

// It keeps its derivative, whose poles its own pieces would round off.
class Antiderivative final : public FieldSource {
public:
    explicit Antiderivative(FieldSourceRef slope)
        : FieldSource(slope->domain, slope->resolution), own_(antiderivative(*slope)),
          slope_(std::move(slope)) {}

    Value at(std::span<const double> points) const override { return own_->at(points); }
    const MovingPieces* moving() const override { return own_->moving(); }
    bool has_jumps() const override { return false; }
    bool is_periodic() const override { return false; }
    FieldSourceRef derivative() const override { return slope_; }

private:
    Pieces make_pieces() const override { return own_->pieces(); }

    FieldSourceRef own_;
    FieldSourceRef slope_;
};

// Applies `block`, times a factor for each piece, to the values of each piece.
Value on_each_piece(const Value& values, const Matrix& block, const auto& factor_of) {
    Sparse matrix{values->size};
    for (std::size_t piece = 0; piece < values->size / block.columns; ++piece) {
        const double factor = factor_of(piece);
        for (std::size_t i = 0; i < block.rows; ++i) {
            for (std::size_t j = 0; j < block.columns; ++j)
                matrix.add(piece * block.columns + j, factor * block(i, j));
            matrix.end_row();
        }
    }
    return sparsely_mapped(std::move(matrix), values);
}

// The factor is the piece's width to this power.
Value on_each_piece(const Pieces& pieces, const Matrix& block, int exponent) {
    return on_each_piece(pieces.values, block,
                         [&](std::size_t piece) { return std::pow(pieces.mesh.width(piece), exponent); });
}

// Nothing is divided by the width of an empty piece.
Value on_each_piece(const MovingPieces& pieces, const Matrix& block, int exponent) {
    Value widths = pieces.mesh.widths(block.rows);
    if (exponent < 0)
        widths = entrywise("max", {widths, filled(pieces.mesh.fixed.tolerance())});
    return multiply(power(widths, exponent),
                    on_each_piece(pieces.values, block, [](std::size_t) { return 1.0; }));
}

// Row i integrates the polynomial with `count` nodes from 0 to ends[i].
Matrix partial_integrals(std::size_t count, std::span<const double> ends) {
    const GaussRule& rule = gauss_rule(count);
    Matrix block(ends.size(), count);
    std::vector<double> values(count);
    for (std::size_t i = 0; i < ends.size(); ++i) {
        for (std::size_t node = 0; node < count; ++node) {
            rule.lagrange(ends[i] * rule.nodes[node], values);
            add_scaled(block.row(i), ends[i] * rule.weights[node], values);
        }
    }
    return block;
}

// At the nodes of this degree, from those of the pieces' own.
Value antiderivative_values(const auto& pieces, std::size_t own_degree, std::size_t degree) {
    const Value within =
        on_each_piece(pieces, partial_integrals(own_degree + 1, gauss_rule(degree + 1).nodes), 1);
    const Value wholes = on_each_piece(pieces, partial_integrals(own_degree + 1, std::array{1.0}), 1);
    const Value sums = mapped(running_sum(wholes->size), wholes);
    std::vector<std::size_t> earlier(within->size);
    for (std::size_t node = 0; node < earlier.size(); ++node)
        earlier[node] = node / (degree + 1) - 1; // none for the first piece
    return add(within, gathered(sums, earlier));
}

} // namespace

Value sparsely_mapped(Sparse matrix, const Value& values) {
    if (!values->is_constant)
        return mapped(pieces_operator(std::move(matrix)), values);
    Buffer sums(matrix.rows());
    for (std::size_t row = 0; row < sums.size(); ++row)
        for (std::size_t i = matrix.starts[row]; i < matrix.starts[row + 1]; ++i)
            sums[row] += matrix.values[i] * values->entries[matrix.places[i]];
    return constant(std::move(sums));
}

FieldSourceRef piecewise(const Domain& domain, Pieces pieces, std::size_t resolution, bool has_jumps) {
    return std::make_shared<Piecewise>(domain, std::move(pieces), resolution,
                                       [has_jumps] { return has_jumps; });
}

FieldSourceRef on_cells(const Domain& domain, const Value& values) {
    const bool level = values->size == 1 || (values->is_constant && is_all(values, values->entries.front()));
    return piecewise(domain, {Mesh::uniform(domain, values->size), values}, values->size, !level);
}

FieldSourceRef interpolated(const Domain& domain, std::span<const double> places, const Value& values) {
    Sparse matrix{places.size()};
    for (std::size_t piece = 0; piece + 1 < places.size(); ++piece) {
        for (const double t : gauss_rule(2).nodes) {
            matrix.add(piece, 1 - t);
            matrix.add(piece + 1, t);
            matrix.end_row();
        }
    }
    const Mesh mesh{{places.begin(), places.end()}, 1};
    return piecewise(domain, {mesh, mapped(sparse_operator(std::move(matrix)), values)}, mesh.pieces(),
                     false);
}

Value nodal_slopes_of(const Pieces& pieces) {
    const Mesh& mesh = pieces.mesh;
    Value slopes = on_each_piece(pieces, nodal_slopes(mesh.degree + 1), -1);
    if (!slopes->is_constant || mesh.degree < smooth_degree)
        return slopes;
    const double length = mesh.breaks.back() - mesh.breaks.front();
    const auto mean_size = [&](const Value& values) {
        return dot(entrywise("abs", {values})->entries, mesh.weights()) / length;
    };
    const double steep = 100 * (mean_size(slopes) + mean_size(pieces.values) / length);
    Buffer entries = slopes->entries;
    for (std::size_t i = 0; i < entries.size(); ++i)
        if (std::abs(entries[i]) > steep && mesh.width(i / (mesh.degree + 1)) < 1e-7 * length)
            entries[i] = std::nan("");
    return constant(std::move(entries));
}

FieldSourceRef FieldSource::derivative() const {
    if (const MovingPieces* own = moving()) {
        const Value slopes = on_each_piece(*own, nodal_slopes(own->mesh.fixed.degree + 1), -1);
        return moving_piecewise(domain, {own->mesh, slopes, own->quadrature}, resolution, true);
    }
    const Pieces& own = pieces();
    const Pieces result{own.mesh, nodal_slopes_of(own)};
    const auto jumps = [result, where = domain] {
        const bool smooth = result.mesh.pieces() == 1 || result.mesh.degree >= smooth_degree;
        return result.values->is_constant ? jumps_between(result, where) : !smooth;
    };
    return std::make_shared<Piecewise>(domain, result, resolution, jumps);
}

bool jumps_between(const Pieces& pieces, const Domain& domain) {
    const GaussRule& rule = gauss_rule(pieces.mesh.degree + 1);
    const std::size_t count = rule.nodes.size();
    Matrix ends(2, count);
    rule.lagrange(0, ends.row(0));
    rule.lagrange(1, ends.row(1));
    const Buffer sides = on_each_piece(pieces, ends, 0)->entries;
    double largest = 0;
    double widest_gap = domain.periodic() ? std::abs(sides.back() - sides.front()) : 0;
    // A sliver marks a break that was found by bisection, and its polynomial means nothing.
    std::optional<double> before;
    for (std::size_t piece = 0; piece < pieces.mesh.pieces(); ++piece) {
        if (pieces.mesh.width(piece) < 1e-8 * domain.length())
            continue;
        largest = std::max({largest, std::abs(sides[2 * piece]), std::abs(sides[2 * piece + 1])});
        widest_gap = std::max(widest_gap, std::abs(sides[2 * piece] - before.value_or(sides[2 * piece])));
        before = sides[2 * piece + 1];
    }
    return widest_gap > 1e-3 * largest;
}

FieldSourceRef antiderivative(const FieldSource& source) {
    const MovingPieces* moving = source.moving();
    Mesh mesh = moving != nullptr ? moving->mesh.fixed : source.pieces().mesh;
    const std::size_t own_degree = std::exchange(mesh.degree, std::min(mesh.degree + 1, highest_degree));
    if (moving == nullptr)
        return piecewise(source.domain,
                         {mesh, antiderivative_values(source.pieces(), own_degree, mesh.degree)},
                         source.resolution, false);
    return moving_piecewise(source.domain,
                            {moving->mesh.with(mesh), antiderivative_values(*moving, own_degree, mesh.degree),
                             moving->quadrature},
                            source.resolution, false);
}

Field antiderivative(const Field& field) {
    return field.transformed(
        [](const FieldSourceRef& source) { return std::make_shared<Antiderivative>(source); });
}

Field derivative(const Field& field) {
    if (field.has_jumps())
        fail("this field has jumps, so it has no derivative",
             "smooth it first with `convolve`, or take differences of `cells(u, n)`");
    return field.transformed([](const FieldSourceRef& source) { return source->derivative(); });
}

} // namespace bip
