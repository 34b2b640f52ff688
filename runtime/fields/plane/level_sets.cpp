#include "runtime/fields/level_sets.hpp"

#include "runtime/fields/plane/computed.hpp"
#include "runtime/fields/plane/source.hpp"

#include <array>
#include <cmath>

namespace bip {
namespace {

// The share of a segment or triangle in which the linear function with these heights at its corners is not
// negative. One corner is alone on its side, and its part is the product of the shares of its edges.
double share_of_simplex(std::initializer_list<double> heights) {
    const auto is_above = [](double height) { return height >= 0; };
    if (std::ranges::any_of(heights, [](double height) { return std::isnan(height); }))
        return std::nan("");
    const auto above = static_cast<std::size_t>(std::ranges::count_if(heights, is_above));
    if (above == 0 || above == heights.size())
        return above == 0 ? 0 : 1;
    const double alone = *std::ranges::find(heights, above == 1, is_above);
    double part = 1;
    for (const double other : heights)
        part /= other == alone ? 1 : 1 - other / alone;
    return above == 1 ? part : 1 - part;
}

// From the heights at the corners. A cell of the plane is two triangles.
class CellShares final : public Step {
public:
    // `stride` is the count of corners in a row of the plane, and 0 on a line.
    explicit CellShares(std::size_t stride) : stride_(stride) {}

    void forward(StepInputs inputs, std::span<double> out) const override {
        const std::size_t length = stride_ == 0 ? out.size() : stride_ - 1;
        for (std::size_t row = 0; row < out.size() / length; ++row) {
            const double* const near = &inputs[0][row * stride_];
            const double* const far = near + stride_;
            double* const shares = &out[row * length];
#pragma omp simd
            for (std::size_t j = 0; j < length; ++j) {
                const auto side = [](double height) {
                    return (height >= 0 ? 1.0 : 0) - (height < 0 ? 1.0 : 0);
                };
                shares[j] = 0.5 + (side(near[j]) + side(near[j + 1]) + side(far[j]) + side(far[j + 1])) / 8;
            }
            for (std::size_t j = 0; j < length; ++j)
                if (shares[j] * (1 - shares[j]) > 0)
                    shares[j] = share_of_cut(near + j, far + j);
        }
    }
    void adjoint(StepInputs, std::span<const double>, std::span<const double>, std::size_t,
                 std::span<double>) const override {}

private:
    double share_of_cut(const double* near, const double* far) const {
        if (stride_ == 0)
            return share_of_simplex({near[0], near[1]});
        return (share_of_simplex({near[0], near[1], far[1]}) + share_of_simplex({near[0], far[0], far[1]})) /
               2;
    }

    std::size_t stride_;
};

struct LevelSet {
    Field height;
    bool holds_zeros = true;

    static std::optional<LevelSet> of(std::string_view function, std::span<const Field> operands) {
        if (function == "step")
            return LevelSet{operands.front()};
        if (function == ">" || function == ">=")
            return LevelSet{operands.front() + filled(-1) * operands.back(), function == ">="};
        if (function == "<" || function == "<=")
            return LevelSet{operands.back() + filled(-1) * operands.front(), function == "<="};
        return std::nullopt;
    }

    Value shares(const Value& corners, std::size_t cells, std::size_t stride) const {
        const auto of_closed = [&](const Value& heights) {
            return stepped(std::make_shared<CellShares>(stride), {heights}, cells);
        };
        return holds_zeros ? of_closed(corners)
                           : subtract(filled(1), of_closed(multiply(filled(-1), corners)));
    }
};

Mesh cells_within(const Mesh& mesh, std::size_t least, Quadrature& quadrature) {
    const Mesh coarse = Mesh{mesh.breaks}.refined(least);
    return coarse.refined(quadrature.pieces(coarse.pieces()));
}

// The breaks, each moved inwards by a hair, since a formula may be undefined at one.
Buffer corners_of(const Mesh& mesh) {
    constexpr double hair = 1e-7;
    Buffer corners;
    for (std::size_t piece = 0; piece < mesh.pieces(); ++piece)
        corners.push_back(mesh.breaks[piece] + hair * mesh.width(piece));
    corners.push_back(mesh.breaks.back() - hair * mesh.width(mesh.pieces() - 1));
    return corners;
}

class LineLevelSet final : public FieldSource {
public:
    LineLevelSet(FieldSourceRef indicator, LevelSet set, Quadrature& quadrature)
        : FieldSource(indicator->domain, indicator->resolution), indicator_(std::move(indicator)),
          set_(std::move(set)), quadrature_(&quadrature) {}

    Value at(std::span<const double> points) const override { return indicator_->at(points); }
    Value at_unknown(const Value& points) const override { return indicator_->at_unknown(points); }
    bool has_jumps() const override { return true; }

private:
    // But for the last, equal cells have one corner each, which suits an FFT.
    Pieces make_pieces() const override {
        const Mesh cells = cells_within(set_.height.mesh(), std::max(64UZ, 2 * resolution), *quadrature_);
        const Buffer corners = corners_of(cells);
        const Value heights = concatenate({set_.height.at(std::span(corners).first(cells.pieces())),
                                           set_.height.at(std::span(corners).last(1))});
        return {cells, set_.shares(heights, cells.pieces(), 0)};
    }

    FieldSourceRef indicator_;
    LevelSet set_;
    Quadrature* quadrature_;
};

class PlaneLevelSet final : public PlaneSource {
public:
    PlaneLevelSet(const FieldSourceRef& indicator, LevelSet set, Quadrature& quadrature)
        : PlaneSource(indicator->domain, of(*indicator).grid, of(*indicator).lines), indicator_(indicator),
          set_(std::move(set)), quadrature_(&quadrature) {}

    Value at(std::span<const double> points) const override { return indicator_->at(points); }
    Value at_unknown(const Value& points) const override { return indicator_->at_unknown(points); }
    Value on_grid(std::span<const double> xs, std::span<const double> ys) const override {
        return of(*indicator_).on_grid(xs, ys);
    }
    bool is_known() const override { return false; }

private:
    Value shares_on(const std::array<Mesh, 2>& cells) const {
        require_few_samples(cells[0].pieces(), cells[1].pieces());
        return set_.shares(values_on_grid(set_.height, corners_of(cells[0]), corners_of(cells[1])),
                           cells[0].pieces() * cells[1].pieces(), cells[1].breaks.size());
    }

    Value steps_on(CellGrid cells) const override { return shares_on(uniform_meshes(cells)); }

    Tensor make_tensor() const override {
        const auto along = [&](std::size_t axis) {
            return cells_within(lines.meshes[axis], std::max(32UZ, 2 * grid[axis]), *quadrature_);
        };
        const std::array cells{along(0), along(1)};
        return Tensor::nodal(domain, cells, shares_on(cells));
    }

    FieldSourceRef indicator_;
    LevelSet set_;
    Quadrature* quadrature_;
};

// A number counts as one cell, and so as having jumps.
bool is_continuous_in_plane(const Field::Term& term) {
    const std::array<Mesh, 2>& meshes = PlaneSource::of(*term.source).lines.meshes;
    return !term.source->has_jumps() || meshes[0].pieces() * meshes[1].pieces() == 1;
}

} // namespace

Field as_level_set(Field indicator, std::string_view function, std::span<const Field> operands,
                   Quadrature& quadrature) {
    const std::optional<LevelSet> set = LevelSet::of(function, operands);
    if (!set)
        return indicator;
    const FieldSourceRef& source = indicator.terms.front().source;
    const Field& height = set->height;
    if (source->domain.dimension() == 2) {
        if (!is_known_plane(height) && !PlaneSource::of(*source).lines.is_polynomial &&
            std::ranges::all_of(height.terms, is_continuous_in_plane))
            return Field::of(std::make_shared<PlaneLevelSet>(source, *set, quadrature));
    } else if (!height.has_moving_breaks() && !height.has_jumps() && !height.is_known()) {
        return Field::of(std::make_shared<LineLevelSet>(source, *set, quadrature));
    }
    return indicator;
}

bool has_level_set(const Field& field) {
    return std::ranges::any_of(field.terms, [](const Field::Term& term) {
        return dynamic_cast<const LineLevelSet*>(term.source.get()) != nullptr;
    });
}

bool takes_shares(const Vertex& vertex) {
    return dynamic_cast<const CellShares*>(vertex.step.get()) != nullptr;
}

} // namespace bip
