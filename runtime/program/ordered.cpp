// Sorted draws. Where the law has a map from noise, they are a smooth one-to-one map of the latents.
#include "compiler/builtins/call.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/laws/standard.hpp"
#include "runtime/program/law_numerics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bip {
namespace {

class Sorted final : public Step {
public:
    void forward(StepInputs inputs, std::span<double> out) const override {
        std::ranges::transform(order_of(inputs[0]), out.begin(), [&](std::size_t i) { return inputs[0][i]; });
    }
    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> out_gradient,
                 std::size_t, std::span<double> gradient) const override {
        const std::vector<std::size_t> order = order_of(inputs[0]);
        for (std::size_t i = 0; i < order.size(); ++i)
            gradient[order[i]] += out_gradient[i];
    }

private:
    static std::vector<std::size_t> order_of(std::span<const double> values) {
        std::vector<std::size_t> order(values.size());
        std::ranges::iota(order, 0UZ);
        std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) {
            return std::is_lt(std::strong_order(values[a], values[b]));
        });
        return order;
    }
};

// The normal noise that has the same level as an exponential variable.
class NoiseOfExponential final : public Step {
public:
    void forward(StepInputs inputs, std::span<double> out) const override {
        std::ranges::transform(inputs[0], out.begin(),
                               [](double value) { return -normal_quantile_of_log(-value); });
    }
    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t, std::span<double> gradient) const override {
        for (std::size_t i = 0; i < out.size(); ++i)
            gradient[i] += out_gradient[i] * std::exp(out[i] * out[i] / 2 + log_root_two_pi - inputs[0][i]);
    }
};

Value sorted(const Value& value) {
    return stepped(std::make_shared<Sorted>(), {value}, value->size);
}

// Rényi: the gaps between n sorted exponentials are independent exponentials, of rates n, n − 1, …, 1.
Value sorted_noise(Discretiser& discretiser, const Node& node, std::size_t count) {
    PlacedLaw gaps{.standard = {law_family("exponential")}, .count = count};
    fix_if_constant(gaps.standard, node, {});
    Buffer means(count);
    for (std::size_t i = 0; i < count; ++i)
        means[i] = 1 / static_cast<double>(count - i);
    const Value scaled = multiply(constant(std::move(means)), discretiser.new_latent(gaps, node.span));
    return stepped(std::make_shared<NoiseOfExponential>(), {mapped(running_sum(count), scaled)}, count);
}

Value draw(Discretiser& discretiser, const Node& node, Draws) {
    const NodeRef& inner = node.argument("law");
    const std::size_t count = node.type.shape.size();
    if (part_with(inner, Trait::no_density) != nullptr)
        return sorted(discretiser.draw(inner, {count}));
    const PlacedLaw law = discretiser.placed(inner, count);
    const Value standard = from_normal(law.standard, sorted_noise(discretiser, node, count));
    // Where the law's parameters are out of range, this is NaN, which no guard passes.
    if (law.standard.fixed.empty())
        discretiser.guards.push_back(entrywise("abs", {standard}));
    const Value values = add(law.location, multiply(law.scale, standard));
    return is_positive_multiple(inner) ? values : sorted(values);
}

PlacedLaw place(Discretiser& discretiser, const Node& node, std::size_t count) {
    PlacedLaw law = discretiser.placed(node.argument("law"), count);
    law.is_sorted = true;
    return law;
}

} // namespace

Numerics ordered_numerics() {
    return {.name = "ordered", .draw = draw, .place = place};
}

} // namespace bip
