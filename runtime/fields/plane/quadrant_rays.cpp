// Parallel beams through quadrants whose corners move. Each is a rectangle within the domain, so it needs no
// cells.
#include "runtime/fields/plane/rays.hpp"
#include "runtime/graph/cost.hpp"

#include <cmath>

namespace bip {
namespace {

// Its inputs are the corners' xs and ys, and the sizes.
class QuadrantShadows final : public CostlyStep {
public:
    QuadrantShadows(const Domain& domain, const Scanner& scanner, std::size_t count)
        : domain_(domain), bins_(scanner.bins), bin_(scanner.extent / static_cast<double>(scanner.bins)),
          count_(count) {
        linearity.groups = {{2}};
        for (const double angle : scanner.angles) {
            const std::array slopes{std::cos(angle) / bin_, std::sin(angle) / bin_};
            const double start = (scanner.offset - scanner.extent / 2) / bin_;
            views_.push_back(
                {slopes, (slopes[0] * domain.length(0) + slopes[1] * domain.length(1)) / 2 - start});
        }
    }

    double cost() const override { return static_cast<double>(count_ * views_.size() * (bins_ + 10)); }

    void forward(StepInputs inputs, std::span<double> out) const override {
        std::ranges::fill(out, 0);
        for (std::size_t k = 0; k < count_; ++k) {
            if (inputs[2][k] == 0)
                continue;
            const std::array sides = sides_of(inputs, k);
            for (std::size_t view = 0; view < views_.size(); ++view)
                add_shadow(views_[view], sides, views_[view].far_corner, inputs[2][k] * sides[0] * sides[1],
                           out.subspan(view * bins_, bins_));
        }
    }

    // A corner that moves takes away the shadow of one side.
    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        Buffer shadow(out.size());
        for (std::size_t k = 0; k < count_; ++k) {
            if (input < 2 && inputs[2][k] == 0)
                continue;
            const std::array whole = sides_of(inputs, k);
            std::array sides = whole;
            const double mass = input < 2 ? -inputs[2][k] * whole[1 - input] : whole[0] * whole[1];
            if (input < 2)
                sides[input] = 0;
            std::ranges::fill(shadow, 0);
            for (std::size_t view = 0; view < views_.size(); ++view) {
                const double back = input < 2 ? views_[view].slopes[input] * whole[input] : 0;
                add_shadow(views_[view], sides, views_[view].far_corner - back, mass,
                           std::span(shadow).subspan(view * bins_, bins_));
            }
            gradient[k] += dot(shadow, out_gradient);
        }
    }

private:
    // Places on the detector are counted in bins.
    struct Direction {
        std::array<double, 2> slopes; // of the place, in x and y
        double far_corner;            // the place of the domain's highest x and y
    };

    std::array<double, 2> sides_of(StepInputs inputs, std::size_t k) const {
        return {domain_.high[0] - inputs[0][k], domain_.high[1] - inputs[1][k]};
    }

    // Of a mass that is spread evenly over a rectangle, whose highest corner is at this place.
    void add_shadow(const Direction& view, std::array<double, 2> sides, double corner, double mass,
                    std::span<double> bins) const {
        const std::array across{view.slopes[0] * sides[0], view.slopes[1] * sides[1]};
        const double from = corner - std::max(across[0], 0.0) - std::max(across[1], 0.0);
        const auto [ramp, length] = std::minmax({std::abs(across[0]), std::abs(across[1])});
        const Trapezoid shadow(ramp, std::max(length, 1e-9));
        const double height = mass / (bin_ * shadow.length);
        const int count = static_cast<int>(bins.size());
        double* const first = bins.data();
#pragma omp simd
        for (int bin = 0; bin < count; ++bin)
            first[bin] += height * (shadow.area_to(bin + 1 - from) - shadow.area_to(bin - from));
    }

    Domain domain_;
    std::size_t bins_;
    double bin_; // its width
    std::size_t count_;
    std::vector<Direction> views_;
};

} // namespace

Value quadrant_sinogram(const Domain& domain, const std::array<Value, 2>& corners, const Value& sizes,
                        const Scanner& scanner) {
    return stepped(std::make_shared<QuadrantShadows>(domain, scanner, sizes->size),
                   {corners[0], corners[1], sizes}, scanner.angles.size() * scanner.bins);
}

} // namespace bip
