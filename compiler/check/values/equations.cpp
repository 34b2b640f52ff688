// Solutions of differential equations, and users' own solvers.
#include "compiler/check/values/transfer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

struct Boundary {
    std::vector<const Value*> sides; // those that are not insulated
    std::size_t insulated = 0;
    Range range = Range::point(0);
    Growth size = Growth::bounded(0);
    bool numbers = true;
};

Boundary boundary_of(Step& step) {
    const NodeRef& stated = step.argument("boundary");
    Boundary boundary;
    for (const NodeRef& side : stated->calls("list") ? stated->inputs : std::vector{stated}) {
        if (side->kind == Node::Kind::string) {
            ++boundary.insulated;
            continue;
        }
        const Value& value = step.analysis.value(side);
        append_new(step.conditions, step.analysis.conditions(side));
        step.require(value.regularity.size.bounded && value.regularity.point_derivatives >= 0 &&
                         value.range().finite,
                     side, "the boundary values are bounded");
        boundary.range = boundary.sides.empty() ? value.range() : hull(boundary.range, value.range());
        boundary.size = boundary.size + value.size();
        boundary.numbers = boundary.numbers && value.regularity.flat;
        boundary.sides.push_back(&value);
    }
    boundary.range.avoids_zero = false;
    return boundary;
}

bool compact_and_positive(const Value& value) {
    return value.range().bounded() && value.range().low > 0;
}

// The maximum principle: between `range`, and beyond it only in the direction of the source.
Range with_source(const Range& range, const Value& source) {
    Range result = range + same_sign(source.range(), false);
    result.avoids_zero = false;
    return source.range().is(0) ? range : result;
}

Regularity heat_regularity(Step& step, const Boundary& boundary) {
    const Domain& domain = step.node->inputs[0]->type.domain;
    const bool plain =
        step["diffusivity"].regularity.flat && step["source"].regularity.flat && boundary.numbers;
    const bool one_value = step.argument("boundary")->type.is_number() || boundary.sides.empty();
    if (plain &&
        (domain.dimension() == 1 || domain.periodic() || (one_value && step["source"].range().is(0))))
        return Regularity::smooth();
    const bool continuous = boundary.numbers && (domain.dimension() == 1 || one_value);
    return {.sobolev = continuous ? 1 : 0,
            .size = Integrability::uniform(),
            .point_derivatives = 0,
            .continuous = continuous};
}

Value heat(Step& step) {
    const NodeRef& subject = step.node->inputs[0];
    const Domain& domain = subject->type.domain;
    const Value& initial = step[0];
    const Value& time = step["time"];
    const Value& diffusivity = step["diffusivity"];
    const Value& source = step["source"];
    const Boundary boundary = boundary_of(step);
    step.require(step.argument("time"), Range::from(0), "not negative", Condition::Kind::parameter);
    const std::size_t before = step.conditions.size();
    step.require(step.argument("diffusivity"), Range::above(0), "positive");
    const Regularity& medium = diffusivity.regularity;
    step.require(medium.size.bounded && (medium.inverse.bounded || step.conditions.size() > before),
                 step.argument("diffusivity"), "`diffusivity` of `heat` is bounded, and bounded away from 0");
    step.require(source.regularity.size.power > (domain.dimension() == 1 ? Real(1) : half * 3),
                 step.argument("source"), "`source` of `heat` is integrable");
    step.require(medium.flat || initial.regularity.size.summable(), subject,
                 "the field given to `heat` is integrable");
    Rates::Sense sense = boundary.insulated == 0 || domain.periodic() ? Rates::dirichlet : Rates::steps;
    if (boundary.sides.empty() && !domain.periodic())
        sense = Rates::neumann;
    if (!medium.flat)
        sense = Rates::kernel;
    const Value smoothed = integrated(step, subject, sense);

    std::vector<const Value*> inputs{&smoothed, &source};
    inputs.append_range(boundary.sides);
    const bool steady =
        (compact_and_positive(time) && compact_and_positive(diffusivity)) || initial.regularity.size.bounded;
    const Growth spread = steady ? Growth::bounded() : Growth{};
    const bool tame_source = source.regularity.size.bounded || diffusivity.depends == 0;
    const Growth heating = tame_source ? time.size() + Growth::bounded() : Growth{};
    std::vector<Growth> derivatives{spread, heating};
    derivatives.resize(inputs.size(), Growth::bounded());
    inputs.append_range(std::array{&time, &diffusivity});
    Value result = function_of(inputs);
    chain(result, inputs, derivatives);
    result.local = 0;
    result.above = result.below =
        (smoothed.size() * spread + source.size() * heating + boundary.size * Growth::bounded()).loosened();
    const bool fixed = time.depends == 0 && diffusivity.depends == 0;
    result.rates = Rates(min(fixed ? smoothed.rates[Rates::point] : initial.rates[Rates::uniform],
                             source.rates[Rates::uniform]));
    for (const Value* side : boundary.sides)
        result.rates = min(result.rates, Rates(side->rates[Rates::uniform]));
    const bool held = !domain.periodic() && !boundary.sides.empty();
    Range range = held ? hull(initial.range(), boundary.range) : initial.range();
    range.avoids_zero = false;
    result.entries = {with_source(range, source)};
    result.regularity = heat_regularity(step, boundary);
    if (!time.range().positive()) {
        result.regularity = meet(result.regularity, initial.regularity);
        result.rates = min(result.rates, initial.rates);
    }
    result.regularity.pinned = held || initial.regularity.pinned;
    result.positive_inside = result.range().low >= 0 && initial.range().positive();
    const auto disturbs = [&](const Value* other) { return (other->depends & initial.depends) != 0; };
    if (initial.linear && medium.flat && std::none_of(inputs.begin() + 1, inputs.end(), disturbs)) {
        result.diffuse = initial.diffuse;
        result.full = initial.full;
        result.linear = true;
    }
    return step.argument("at") ? at_points(step, result.tighten(), subject, step.argument("at")) : result;
}

// On a fixed mesh the stiffness matrix is positive definite as soon as the conductivity is positive and
// integrable.
Value diffusion(Step& step) {
    const Value& conductivity = step["conductivity"];
    const Value& source = step["source"];
    const Boundary boundary = boundary_of(step);
    step.require(step.argument("conductivity"), Range::above(0), "positive");
    step.require(conductivity.regularity.size.summable(), step.argument("conductivity"),
                 "`conductivity` of `diffusion` is integrable");
    step.require(!boundary.sides.empty(), step.argument("boundary"),
                 "some side of `diffusion` is not insulated");
    const Value load = integrated(step, step.argument("source"), Rates::steps);
    const Growth softness =
        conductivity.regularity.inverse.bounded ? conductivity.inverse * Growth::bounded() : Growth{};
    const Growth stiffness = conductivity.regularity.size.bounded ? conductivity.size() : Growth{};
    const bool line = step.node->type.domain.dimension() == 1;
    // The maximum principle holds for linear elements on a line, and trivially for one boundary value.
    const bool principle = line || step.argument("boundary")->type.is_number();
    const Growth lifting = principle ? Growth::bounded() : Growth::bounded() + softness * stiffness;
    const Growth size = softness * load.size() + lifting * boundary.size;

    std::vector<const Value*> inputs{&conductivity, &source};
    inputs.append_range(boundary.sides);
    std::vector<Growth> derivatives{softness * size, softness};
    derivatives.resize(inputs.size(), lifting);
    Value result = function_of(inputs);
    chain(result, inputs, derivatives);
    result.local = 0;
    result.above = result.below = size.loosened();
    result.regularity = Regularity::piecewise_linear();
    result.regularity.pinned = true;
    result.rates = Rates(min(conductivity.rates[Rates::steps], source.rates[Rates::steps]));
    for (const Value* side : boundary.sides)
        result.rates = min(result.rates, Rates(side->rates[Rates::uniform]));
    if (line || (principle && source.range().is(0)))
        result.entries = {with_source(boundary.range, source)};
    result.positive_inside =
        line && result.range().low >= 0 && source.range().positive() && step["mesh"].range().low > 1;
    result.positive_unless_coarse = !line && boundary.range.low >= 0 && source.range().low >= 0;
    return result;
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

std::vector<Transfer> equation_transfers() {
    return {
        {.name = "heat", .value = heat},
        {.name = "diffusion", .value = diffusion},
        {.name = "ode", .value = ode, .solves = true},
        {.name = "external", .value = external, .solves = true},
    };
}

} // namespace bip::checking
