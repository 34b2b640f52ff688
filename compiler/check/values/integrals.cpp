// Linear maps that integrate a field against a kernel.
#include "compiler/check/values/transfer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::checking {
namespace {

// The integral of a product, by Hölder's inequality.
bool pairs_with(const Integrability& a, const Integrability& b) {
    return reciprocal(a.power) + reciprocal(b.power) < 1;
}

void forget_growth(Value& value) {
    value.above = value.below = {};
    for (const auto response : {&Value::to_data, &Value::to_modes})
        if ((value.*response).varies)
            (value.*response).slope = {};
}

// ∫ kernel · field, for a kernel whose bounds hold for every place at which it is read.
Value against_kernel(Step& step, const Value& kernel, Rates::Sense sense) {
    const NodeRef& subject = step.node->inputs[0];
    const Value& field = step[0];
    Value result = integrated(step, subject, sense);
    const Regularity regularity = result.regularity;
    const Growth size = result.size();
    const bool chosen = (kernel.depends & field.depends) != 0;
    step.require(
        (kernel.regularity.size.bounded && (!chosen || field.regularity.size.summable())) ||
            pairs_with(kernel.regularity.size, field.regularity.size),
        subject,
        fmt::format("the kernel of `{}` times the field is integrable", step.node->builtin->spelling()));
    for (const auto response : {&Value::to_data, &Value::to_modes}) {
        Response& whole = result.*response;
        const Response& own = kernel.*response;
        whole = {whole.varies || own.varies, whole.continuous && own.continuous,
                 whole.slope * kernel.size() + own.slope * size};
    }
    result.above = result.below = (size * kernel.size()).loosened();
    if (!kernel.regularity.size.bounded) {
        result.rates = Rates(field.rates[kernel.regularity.size.power > 2 ? Rates::square : Rates::uniform]);
        if (kernel.depends != 0)
            forget_growth(result);
    }
    result.rates = min(result.rates, Rates(kernel.rates[Rates::square]));
    if (kernel.depends != 0) // its variation may have no moments
        result.rates = min(result.rates, Rates(field.rates[Rates::kernel]));
    if (kernel.depends != 0 && !field.regularity.size.summable())
        forget_growth(result);
    const Range weights = kernel.range();
    if (weights.low >= 0 || weights.high <= 0) {
        const Range sign = same_sign(field.range(), kernel.nonzero_almost_everywhere());
        result.entries = {weights.low >= 0 ? sign : -sign};
    }
    result.regularity = regularity;
    return result;
}

Value blurred(Step& step, const NodeRef& kernel) {
    const Value& field = step[0];
    const NodeRef& width = kernel->argument("width");
    const bool periodic = step.node->type.domain.periodic();
    Step inner{step.analysis, kernel};
    inner.require(width, Range::above(0), "positive", Condition::Kind::parameter);
    append_new(step.conditions, inner.conditions);
    append_new(step.conditions, step.analysis.conditions(width));
    Value result = integrated(step, step.node->inputs[0], Rates::smooth);
    const Value& spread = step.analysis.value(width);
    if ((!spread.range().bounded() || !(spread.range().low > 0)) && !field.regularity.size.bounded)
        forget_growth(result);
    if (!width->constant())
        result.rates = Rates(field.regularity.size.bounded ? field.rates[Rates::uniform] : 0);
    for (const auto response : {&Value::to_data, &Value::to_modes})
        if ((spread.*response).varies)
            result.*
                response = {true, (result.*response).continuous && (spread.*response).continuous, Growth{}};
    Range range = periodic ? field.range() : field.range() * Range::open(0, 1);
    range.avoids_zero = false;
    result.entries = {range};
    result.regularity = Regularity::smooth();
    if (range.positive())
        result.regularity.inverse = Integrability::uniform();
    if (field.linear && (spread.depends & field.depends) == 0) {
        result.diffuse = field.diffuse;
        result.full = field.full;
        result.linear = true;
    }
    return result;
}

// Whether a formula is bounded as its last parameter runs from 0 to `reach`, the others being 0. At 0 the
// expansion sees cancellation, as in sin(s)/s.
bool bounded_beside_origin(Analysis& analysis, const NodeRef& formula, const Real& reach) {
    const Range side = reach > 0 ? Range{0, reach, true} : Range{reach, 0, false, true};
    std::vector<Value> arguments(formula->parameters().size(), Value::number(0));
    arguments.back() = Value::of(side);
    const Analysis::Binding binding(analysis, formula->level, arguments);
    const auto has_free_subject = [](const Condition& condition) {
        return condition.subject->free_levels != 0;
    };
    if (formula->free_levels != 0 ||
        std::ranges::any_of(analysis.conditions(formula->body()), has_free_subject) ||
        !analysis.value(formula->body()).range().finite)
        return false;
    const auto leaf = [&](const NodeRef& node) -> std::optional<Expansion> {
        if (node->hash == formula->parameters().back()->hash)
            return Expansion::number(reach > 0 ? 1 : -1) * pow(Expansion::variable(), Expansion::number(-1));
        const bool fixed = node->free_levels == 0 || node->kind == Node::Kind::parameter;
        return fixed ? std::optional(Expansion::constant(analysis.value(node).range())) : std::nullopt;
    };
    return Expander(leaf, [](const NodeRef&) { return Expansion::unknown(); })(formula->body()).bounded();
}

Value convolve(Step& step) {
    const NodeRef& kernel = step.argument("kernel");
    if (kernel->calls("gaussian"))
        return blurred(step, kernel);
    const Domain& domain = step.node->type.domain;
    Value weights;
    if (kernel->calls("sampled")) {
        append_new(step.conditions, step.analysis.conditions(kernel->argument("values")));
        weights = step.analysis.value(kernel->argument("values"));
        step.require(weights.range().finite && weights.range().defined, kernel,
                     "the sampled kernel is finite");
        weights.entries = {hull(weights.range(), Range::point(0))};
        weights.diffuse = 0;
        weights.regularity = Regularity::piecewise_constant();
    } else {
        std::vector<Value> lags;
        for (std::size_t axis = 0; axis < kernel->parameters().size(); ++axis) {
            const Real reach = Real::of(domain.length(axis)) * (domain.periodic() ? half : 1);
            lags.push_back(Value::coordinate({-reach, reach}));
        }
        weights = step.apply(kernel, lags);
        const auto bounded_on = [&](const Real& reach) {
            return bounded_beside_origin(step.analysis, kernel, reach);
        };
        const Range lag = lags.front().range();
        if (!weights.regularity.size.bounded && lags.size() == 1 && bounded_on(lag.low) &&
            bounded_on(lag.high)) {
            weights.regularity.size = Integrability::uniform();
            weights.above = weights.below = kernel->known() ? Growth::bounded() : Growth{};
            if (weights.to_modes.varies || weights.to_data.varies)
                weights.regularity.size = {};
        }
    }
    const bool stepped = weights.regularity.variation && weights.regularity.size.bounded;
    const Integrability& size = step[0].regularity.size;
    Value result = against_kernel(step, weights, stepped ? Rates::steps : Rates::kernel);
    // The convolution of a function in L^p with one in its dual is continuous.
    if (size.summable() || (stepped && step[0].regularity.sobolev > -half))
        result.regularity = {.size = Integrability::uniform(), .point_derivatives = 0, .continuous = true};
    else
        result.regularity = {.size = {2}, .point_derivatives = 0};
    result.rates.of[Rates::uniform] = size.power > 2 && weights.regularity.size.bounded
                                          ? min(step[0].rates[Rates::square], result.rates[Rates::point])
                                          : Real(0);
    return result;
}

// The differences s − limit and s² − limit² keep one sign inside the range of integration, and vanish to
// first order.
void restate_distances(Analysis& analysis, Analysis::Binding& binding, const NodeRef& kernel,
                       const NodeRef& limit, bool lower) {
    const NodeRef& s = kernel->parameters()[1];
    const auto base_of = [&](const NodeRef& node) -> NodeRef {
        if (node->calls("^") && analysis.value(node->inputs[1]).range().is(2))
            return node->inputs[0];
        return node->calls("*") && node->inputs[0]->hash == node->inputs[1]->hash ? node->inputs[0] : nullptr;
    };
    for (const NodeRef& node : nodes_below(std::array{kernel->body()})) {
        if (!node->calls("-") ||
            node->free_levels != (std::uint64_t{1} << static_cast<unsigned>(kernel->level)))
            continue;
        std::array sides{node->inputs[0], node->inputs[1]};
        const bool squares = base_of(sides[0]) && base_of(sides[1]);
        if (squares)
            sides = {base_of(sides[0]), base_of(sides[1])};
        const bool s_first = sides[0]->hash == s->hash;
        if (sides[s_first ? 0 : 1]->hash != s->hash || sides[s_first ? 1 : 0]->hash != limit->hash)
            continue;
        const Range end = analysis.value(limit).range();
        if (squares && !(end.low >= 0 && analysis.value(s).range().low >= 0))
            continue;
        Value distance = analysis.value(node);
        distance.entries = {
            intersection(distance.range(), s_first == lower ? Range::from(0) : -Range::from(0))};
        distance.regularity.inverse = {!squares || end.low > 0 ? Real(1) : half};
        binding.restate(node, distance.tighten());
    }
}

Value kernel_inside_limits(Step& step, const Value& place, const Value& variable) {
    const NodeRef& kernel = step.argument("kernel");
    Analysis::Binding binding(step.analysis, kernel->level, {place, variable});
    for (const std::string_view name : {"from", "to"})
        if (const NodeRef& limit = step.argument(name); limit && limit->level == kernel->level)
            restate_distances(step.analysis, binding, kernel, limit->body(), name == "from");
    append_new(step.conditions, step.analysis.conditions(kernel->body()));
    return step.analysis.value(kernel->body());
}

Value fredholm(Step& step) {
    const NodeRef& kernel = step.argument("kernel");
    const Domain& domain = step.node->inputs[0]->type.domain;
    Value place = step["at"];
    place.entries = {place.range()};
    Value variable =
        Value::coordinate(hull(extent(domain, 0), extent(domain, domain.dimension() == 2 ? 1 : 0)));
    bool limited = false;
    for (const std::string_view name : {"from", "to"}) {
        if (const NodeRef& limit = step.argument(name)) {
            const Value end = step.apply(limit, {place});
            step.require(end.range().defined && !end.to_modes.varies && !end.to_data.varies &&
                             (end.depends & step[0].depends) == 0,
                         limit,
                         fmt::format("`{}` of `fredholm` does not depend on a field or on the data", name));
            limited = true;
        }
    }
    Value weights = kernel_inside_limits(step, place, variable);
    // Abel's kernel s/√(s² − x²) has a pole of order 1/2 for x > 0, and none at x = 0.
    const Array* places = step.analysis.array(step.argument("at"));
    if (!weights.regularity.size.summable() && places != nullptr && kernel->known() &&
        place.range().low == 0 && variable.range().low == 0 && domain.dimension() == 1) {
        double least = infinity.high();
        for (const double x : places->values)
            least = x > 0 ? std::min(least, x) : least;
        if (std::isfinite(least) && bounded_beside_origin(step.analysis, kernel, variable.range().high))
            weights.regularity.size =
                kernel_inside_limits(step, Value::of({Real::of(least), place.range().high}), variable)
                    .regularity.size;
    }
    const bool stepped = weights.regularity.variation && weights.regularity.size.bounded;
    Value result = against_kernel(step, weights, stepped ? Rates::steps : Rates::kernel);
    if (limited)
        result.entries = {result.range().closure()};
    return result;
}

Value spectrum(Step& step) {
    Value result = integrated(step, step.node->inputs[0], Rates::steps);
    if (step.argument("frequencies")->constant())
        return result;
    result.rates = Rates(step[0].rates[Rates::kernel]);
    if (!step[0].regularity.size.summable())
        forget_growth(result);
    return result;
}

// A bin's mean of line integrals is an integral over a strip or a wedge.
Value sinogram(Step& step) {
    if (const NodeRef& extent = step.argument("extent"))
        step.require(extent, Range::above(0), "positive");
    const Domain& domain = step.node->inputs[0]->type.domain;
    if (step.node->builtin->position_of("source")) {
        const bool outside =
            step["source"].range().low > Real::of(std::hypot(domain.length(0), domain.length(1)) / 2);
        step.require(outside || step[0].regularity.size.power > 2, step.node->inputs[0],
                     "the source of `fan_beam` is outside the box, or the field is bounded");
    }
    Value result = integrated(step, step.node->inputs[0], Rates::steps);
    const bool fixed = std::ranges::all_of(step.node->inputs.begin() + 1, step.node->inputs.end(),
                                           [](const NodeRef& input) { return !input || input->constant(); });
    if (!fixed && !step[0].regularity.size.bounded) {
        forget_growth(result);
        result.rates = Rates(0);
    }
    result.entries = {same_sign(step[0].range(), false)};
    return result;
}

} // namespace

Range same_sign(const Range& range, bool strictly) {
    if (range.low >= 0)
        return strictly && range.positive() ? Range::above(0) : Range::from(0);
    return range.high <= 0 ? -same_sign(-range, strictly) : Range{};
}

std::vector<Transfer> integral_transfers() {
    return {
        {.name = "convolve", .value = convolve}, {.name = "fredholm", .value = fredholm},
        {.name = "spectrum", .value = spectrum}, {.name = "radon", .value = sinogram},
        {.name = "fan_beam", .value = sinogram},
    };
}

} // namespace bip::checking
