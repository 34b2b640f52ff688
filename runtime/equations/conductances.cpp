// From a conductivity a to the conductances of bilinear elements. With (ξ, η) the place in an element, each
// is the mean of a times a polynomial: (1 − η)² / aspect − ξ(1 − ξ) · aspect for the link along the bottom.
#include "runtime/equations/network.hpp"

namespace bip {
namespace {

template <std::size_t count>
class Conductances final : public VectorOperator {
public:
    explicit Conductances(const Network& plane)
        : VectorOperator(plane.conductances(), count * count * plane.elements(0) * plane.elements(1)),
          along_x_(plane.elements(0)), along_y_(plane.elements(1)) {
        const double aspect = plane.axes[0].width(0) / plane.axes[1].width(0);
        const std::size_t nodes = plane.nodes();
        places_ = {0, 1, nodes, nodes + along_y_ + 1, 2 * nodes};
        const GaussRule& rule = gauss_rule(3);
        for (std::size_t p = 0; p < 3; ++p) {
            for (std::size_t q = 0; q < 3; ++q) {
                const double x = rule.nodes[p];
                const double y = rule.nodes[q];
                const double across_x = x * (1 - x) * aspect;
                const double across_y = y * (1 - y) / aspect;
                const std::array values{(1 - y) * (1 - y) / aspect - across_x, y * y / aspect - across_x,
                                        (1 - x) * (1 - x) * aspect - across_y, x * x * aspect - across_y,
                                        across_x + across_y};
                for (std::size_t link = 0; link < links; ++link)
                    weights_[link][p % count][q % count] += rule.weights[p] * rule.weights[q] * values[link];
            }
        }
    }

    double cost() const override { return dense_cost(columns(), 2 * links); }

private:
    static constexpr std::size_t links = 5; // bottom, top, left, right, the diagonals

    // Gives `work` the places of a row of links and of a row of values, and the values' weights.
    void for_each_row(const auto& work) const {
        for (std::size_t link = 0; link < links; ++link)
            for (std::size_t row = 0; row < count * along_x_; ++row)
                work(places_[link] + row / count * (along_y_ + 1), row * count * along_y_,
                     weights_[link][row % count]);
    }

    void add_applied(std::span<const double> in, std::span<double> out) const override {
        for_each_row([&](std::size_t link, std::size_t value, std::array<double, count> weights) {
#pragma omp simd
            for (std::size_t j = 0; j < along_y_; ++j)
                for (std::size_t q = 0; q < count; ++q)
                    out[link + j] += weights[q] * in[value + j * count + q];
        });
    }

    void add_adjoint(std::span<const double> in, std::span<double> out) const override {
        for_each_row([&](std::size_t link, std::size_t value, std::array<double, count> weights) {
#pragma omp simd
            for (std::size_t j = 0; j < along_y_; ++j)
                for (std::size_t q = 0; q < count; ++q)
                    out[value + j * count + q] += weights[q] * in[link + j];
        });
    }

    std::size_t along_x_;
    std::size_t along_y_;
    std::array<std::size_t, links> places_{}; // for the first element
    std::array<std::array<std::array<double, count>, count>, links> weights_{};
};

} // namespace

OperatorRef plane_conductances(const Network& plane, std::size_t gauss_nodes) {
    if (gauss_nodes == 1)
        return std::make_shared<Conductances<1>>(plane);
    return std::make_shared<Conductances<3>>(plane);
}

} // namespace bip
