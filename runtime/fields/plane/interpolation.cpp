// Polynomials on rectangles, read at points that depend on unknowns.
#include "runtime/fields/moving.hpp"
#include "runtime/fields/plane/source.hpp"

#include <cmath>
#include <numeric>

namespace bip {
namespace {

// The nodes' polynomials along one axis, and their slopes, at one point. They are NaN outside the mesh.
struct NodalWeights {
    std::size_t first = 0; // node
    std::array<double, most_gauss_nodes> values{};
    std::array<double, most_gauss_nodes> slopes{};

    NodalWeights(const Mesh& mesh, const Matrix& nodal_slopes, double point) {
        const std::size_t count = mesh.degree + 1;
        if (std::isnan(point)) {
            values.fill(point);
            return;
        }
        const std::size_t piece = mesh.piece_at(point);
        first = piece * count;
        gauss_rule(count).lagrange((point - mesh.breaks[piece]) / mesh.width(piece),
                                   std::span(values).first(count));
        add_product(std::span(slopes).first(count), nodal_slopes.transposed(), std::span(values).first(count),
                    1 / mesh.width(piece));
    }
};

// Its inputs are the nodal values, the xs and the ys.
class PatchValues final : public Step {
public:
    explicit PatchValues(const std::array<Mesh, 2>& meshes)
        : meshes_(meshes), slopes_{nodal_slopes(meshes[0].degree + 1), nodal_slopes(meshes[1].degree + 1)} {
        linearity.groups = {{0}};
    }

    void forward(StepInputs inputs, std::span<double> out) const override {
        std::ranges::fill(out, 0);
        for_each_node(inputs, 0, [&](std::size_t point, std::size_t node, double weight) {
            out[point] += weight * inputs[0][node];
        });
    }

    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        for_each_node(inputs, input, [&](std::size_t point, std::size_t node, double weight) {
            gradient[input == 0 ? node : point] +=
                out_gradient[point] * weight * (input == 0 ? 1 : inputs[0][node]);
        });
    }

private:
    // The weights are differentiated in the coordinate that is this input.
    void for_each_node(StepInputs inputs, std::size_t input, const auto& use) const {
        const std::size_t stride = meshes_[1].pieces() * (meshes_[1].degree + 1);
        for (std::size_t point = 0; point < inputs[1].size(); ++point) {
            const NodalWeights x(meshes_[0], slopes_[0], inputs[1][point]);
            const NodalWeights y(meshes_[1], slopes_[1], inputs[2][point]);
            const auto& along_x = input == 1 ? x.slopes : x.values;
            const auto& along_y = input == 2 ? y.slopes : y.values;
            for (std::size_t i = 0; i <= meshes_[0].degree; ++i)
                for (std::size_t j = 0; j <= meshes_[1].degree; ++j)
                    use(point, (x.first + i) * stride + y.first + j, along_x[i] * along_y[j]);
        }
    }

    std::array<Mesh, 2> meshes_;
    std::array<Matrix, 2> slopes_;
};

} // namespace

std::array<Value, 2> coordinates_in(const Domain& domain, const Value& points) {
    const auto along = [&](std::size_t axis) {
        std::vector<std::size_t> picks(points->size / 2);
        for (std::size_t i = 0; i < picks.size(); ++i)
            picks[i] = 2 * i + axis;
        const Value coordinates = gathered(points, picks);
        return points->is_constant ? coordinates : wrapped(side_of(domain, axis), coordinates);
    };
    return {along(0), along(1)};
}

Value paired(const Value& xs, const Value& ys) {
    const std::size_t count = std::max(xs->size, ys->size);
    std::vector<std::size_t> picks(2 * count);
    for (std::size_t i = 0; i < picks.size(); ++i)
        picks[i] = i % 2 * count + i / 2;
    return gathered(concatenate({spread(xs, count), spread(ys, count)}), picks);
}

Value patches_at(const Domain& domain, const std::array<Mesh, 2>& meshes, const Value& values,
                 const Value& points) {
    const auto [xs, ys] = coordinates_in(domain, points);
    return stepped(std::make_shared<PatchValues>(meshes), {values, xs, ys}, xs->size);
}

} // namespace bip
