// The numerics of ordinary differential equations, and of users' own solvers.
#include "runtime/equations/externals.hpp"
#include "runtime/equations/ode.hpp"
#include "runtime/program/numerics.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip {
namespace {

RateProgram rate_of(Discretiser& discretiser, const NodeRef& function, std::size_t size) {
    const Value time = new_input(1);
    const Value state = new_input(size);
    const Value rate = discretiser.applied(function, {time, state});
    // Where such a guard would fail, the rate is NaN, and the solution ends.
    std::erase_if(discretiser.guards, [&](const Value& guard) {
        const std::vector<Value> below = vertices_below({&guard, 1});
        return std::ranges::contains(below, time) || std::ranges::contains(below, state);
    });
    return compile_rate(rate, time, state);
}

// What is solved once is solved finely. Otherwise each level gains a digit.
OdeAccuracy accuracy_of(bool is_solved_once, Quadrature& quadrature) {
    constexpr std::size_t least_steps = 8;
    if (is_solved_once)
        return {1e-11, 8 * least_steps};
    return {1e-4 * std::pow(0.1, quadrature.level), quadrature.pieces(least_steps)};
}

Value ode(Discretiser& discretiser, const Node& node) {
    const Value initial = discretiser.value(node.argument("initial"));
    const Value start = discretiser.value(node.argument("start"));
    const Value times = discretiser.value(node.argument("times"));
    RateProgram rate = rate_of(discretiser, node.argument("rate"), initial->size);
    const bool is_constant =
        rate.parameters.empty() && initial->is_constant && start->is_constant && times->is_constant;
    Value solution = ode_solution(std::move(rate), initial, start, times,
                                  accuracy_of(is_constant, discretiser.quadrature));
    for (std::size_t row = 0; is_constant && node.known() && row < times->size; ++row)
        if (!std::isnan(times->entries[row]) && std::isnan(solution->entries[row * initial->size]))
            fail(node.span, fmt::format("this ODE has no solution up to the time {}", times->entries[row]),
                 "before then, the state blows up, or the rate is undefined or switches without end");
    return solution;
}

Value external(Discretiser& discretiser, const Node& node) {
    const Value input = discretiser.value(node.argument("input"));
    const NodeRef& config = node.argument("config");
    const std::size_t outputs = node.type.shape.size();
    const Externals none;
    const Externals& externals = node.externals ? *node.externals : none;
    return externally_mapped(externals.map_for(node.argument("url")->text, node.argument("model")->text,
                                               config ? config->text : "{}", input->size, outputs),
                             input, outputs);
}

} // namespace

extern std::vector<Numerics> equation_numerics() {
    return {{"ode", ode}, {"external", external}};
}

} // namespace bip
