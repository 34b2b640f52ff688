// Ordinary differential equations, and users' own solvers.
#include "compiler/builtins/families.hpp"

#include <fmt/format.h>

namespace bip::builtins {
namespace {

Type ode_type(Call& call) {
    const Type& state = call.type_of("initial");
    const std::size_t size = call.length("initial");
    call.require_result("rate", state);
    if (call.type_of("times").is_number())
        return state;
    const std::size_t times = call.length("times");
    return Type::array(state.is_number() ? Shape::vector(times) : Shape::matrix(times, size));
}

Type external_type(Call& call) {
    call.length("input");
    if (call["growth"])
        call.require_result("growth", Type::array());
    return Type::array(Shape::vector(call.count("outputs")));
}

// Of a solver's result nothing is known but what it depends on.
Value solved(std::span<const Value* const> inputs) {
    Value result = function_of(inputs);
    result.local = 0;
    result.regularity = result.regularity.flat ? Regularity::constant() : Regularity{.point_derivatives = 0};
    result.rates = Rates(0);
    result.to_modes.continuous = !result.to_modes.varies;
    result.to_data.continuous = !result.to_data.varies;
    return result;
}

// The state is marked as varying with the data, which gives the rate's Lipschitz constant in the state.
Value ode(Step& step) {
    const NodeRef& rate = step.argument("rate");
    Value time = Value::coordinate(hull(step["start"].range(), step["times"].range()).closure());
    time.regularity.coordinate = false;
    Value state{.regularity = Regularity::piecewise_linear(),
                .to_data = {true, true, Growth::bounded(1)},
                .depends = Analysis::observed};
    Value body = step.apply(rate, {time, state});
    // A rate that leaves its domain is one of the ways in which the solve fails.
    const std::size_t failures = std::erase_if(step.conditions, [&](const Condition& condition) {
        const bool about_values =
            condition.kind == Condition::Kind::range || condition.kind == Condition::Kind::parameter;
        return about_values && condition.subject->free_levels != 0;
    });
    const bool lipschitz =
        failures == 0 && body.to_data.slope.known() && body.regularity.size.bounded && body.range().finite;
    step.require(lipschitz, step.node, "the ODE has a solution up to the last time", Condition::Kind::solve);
    const bool follows = lipschitz && body.to_modes.continuous;
    body.to_data = {rate->free_levels != 0, rate->free_levels == 0,
                    rate->free_levels != 0 ? Growth{} : Growth::bounded(0)};
    body.depends &= ~Analysis::observed;
    body.regularity = rate->free_levels == 0 ? Regularity::constant() : Regularity{};
    std::vector<const Value*> inputs = step.inputs();
    inputs.push_back(&body);
    Value result = solved(inputs);
    // Grönwall's inequality.
    if (follows)
        result.to_modes.continuous = function_of(inputs).to_modes.continuous;
    return result;
}

Growth promised_growth(const Expansion& bound, const Growth& input) {
    if (!bound.known || bound.bounded())
        return bound.known ? Growth::bounded() : Growth{};
    const Order& order = bound.terms.front().order;
    if (!order[Order::beyond].is(0) || !order[Order::between].is(0))
        return {};
    if (!order[Order::rate].is(0))
        return exp((input * Growth::bounded()).loosened());
    const bool pure = order[Order::logs].high <= 0 && order[Order::loglogs].high <= 0;
    return pow(Growth::bounded() + input, max(order[Order::power].high, 0) + (pure ? 0 : sliver)).loosened();
}

Value external(Step& step) {
    step.require(
        false, step.node,
        fmt::format("the external model \"{}\" answers with finite numbers", step.argument("model")->text),
        Condition::Kind::solve);
    Value result = solved(step.inputs());
    if (const NodeRef& growth = step.argument("growth"); growth && growth->constant()) {
        result.above = result.below =
            promised_growth(expansion_in_parameter(step.analysis, growth->body(), 0), step["input"].size());
        step.require(false, growth,
                     fmt::format("the external model \"{}\" grows no faster than stated",
                                 step.argument("model")->text),
                     Condition::Kind::promise);
    }
    return result;
}

} // namespace

Family solvers() {
    return {
        {{.name = "ode",
          .parameters = {{"rate", Takes::function},
                         {"initial", Takes::array},
                         {"times", Takes::array},
                         {"start", Takes::number, "0"}},
          .manual = "The solution of x′ = rate(t, x): a row of state for each time.",
          .example = "ode((t, x) -> -x, initial = [1, 2], times = [0.5, 1])",
          .type = ode_type,
          .function_parameters =
              [](Call& call, std::size_t) { return std::vector{Type::array(), call.type_of("initial")}; }},
         Transfer{.value = ode, .solves = true}},
        {{.name = "external",
          .parameters = {{"url", Takes::string},
                         {"model", Takes::string},
                         {"input", Takes::array},
                         known("outputs", Takes::number),
                         if_given("growth", Takes::function),
                         if_given("config", Takes::string)},
          .manual = "A UM-Bridge model from the vector `input` to `outputs` numbers. `growth` is the user's "
                    "bound on the output's "
                    "norm, which the check lists as an assumption; `config` is JSON text.",
          .example = R"(external("http://localhost:4242", "forward", [1, 2], outputs = 3))",
          .type = external_type,
          .function_parameters = [](Call&, std::size_t) { return std::vector{Type::array()}; }},
         Transfer{.value = external, .solves = true, .erratic = true}},
    };
}

} // namespace bip::builtins
