// The increments of a Lévy process over cells of length h: the h-th convolution power of a law.
#include "runtime/program/law_numerics.hpp"

#include <cmath>
#include <numbers>

namespace bip {
namespace {

// In Nolan's S0 form, the power of a stable law is h^(1/α) · ξ + β · drift(α), where
// drift(α) = tan(πα/2) · (h^(1/α) − h), which is smooth through α = 1.
class StableDrift final : public Step {
public:
    explicit StableDrift(double power) : power_(power) {}

    void forward(StepInputs inputs, std::span<double> out) const override { out[0] = drift(inputs[0][0]); }
    // By differences, since the formula for the derivative cancels near α = 1.
    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> out_gradient,
                 std::size_t, std::span<double> gradient) const override {
        const double index = inputs[0][0];
        const double step = 1e-6 * index;
        gradient[0] += out_gradient[0] * (drift(index + step) - drift(index - step)) / (2 * step);
    }

private:
    double drift(double index) const {
        using std::numbers::pi;
        const double shortfall = 1 - index;
        if (shortfall == 0)
            return 2 / pi * power_ * std::log(power_);
        return power_ * std::expm1(shortfall / index * std::log(power_)) / std::tan(pi / 2 * shortfall);
    }

    double power_;
};

Value fresh_gammas(Discretiser& discretiser, const Node& node, const Value& shape, std::size_t count) {
    PlacedLaw law{.standard = {law_family("gamma"), {shape}}, .count = count};
    fix_if_constant(law.standard, node, "the cells are too short for these increments");
    return discretiser.new_latent(law, node.span);
}

Value gamma_increments(Discretiser& discretiser, const Node& node, const PlacedLaw& law, double length) {
    return fresh_gammas(discretiser, node, multiply(filled(length), law.standard.parameters[0]), law.count);
}

// A Laplace variable is the difference of two exponential ones.
Value laplace_increments(Discretiser& discretiser, const Node& node, const PlacedLaw& law, double length) {
    const Value rises = fresh_gammas(discretiser, node, filled(length), law.count);
    return subtract(rises, fresh_gammas(discretiser, node, filled(length), law.count));
}

Value stable_increments(Discretiser& discretiser, const Node& node, const PlacedLaw& law, double length) {
    const EntryLaws& laws = law.standard;
    const Value& index = laws.parameters[0];
    const Value spread_factor = entrywise("^", {filled(length), power(index, -1)});
    const Value drift =
        multiply(laws.parameters[1], stepped(std::make_shared<StableDrift>(length), {index}, 1));
    return add(drift, multiply(spread_factor, discretiser.new_latent(law, node.span)));
}

Value standard_increments(Discretiser& discretiser, const Node& node, const PlacedLaw& law, double length) {
    const EntryLaws& laws = law.standard;
    if (const std::optional<double> index =
            laws.fixed.empty() ? std::nullopt : laws.fixed.front()->stability())
        return multiply(filled(std::pow(length, 1 / *index)), discretiser.new_latent(law, node.span));
    const auto increments = numerics_named(laws.family->name).increments;
    if (!increments)
        not_computed(node.span, "the increments of this law");
    return increments(discretiser, node, law, length);
}

} // namespace

Value draw_increments(Discretiser& discretiser, const Node& node, const PlacedLaw& law, double power) {
    return add(multiply(filled(power), law.location),
               multiply(law.scale, standard_increments(discretiser, node, law, power)));
}

extern std::vector<Numerics> increment_numerics() {
    return {{.name = "gamma", .increments = gamma_increments},
            {.name = "laplace", .increments = laplace_increments},
            {.name = "stable", .increments = stable_increments}};
}

} // namespace bip
