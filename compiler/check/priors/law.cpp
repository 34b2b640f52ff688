// Locations, scales, and the laws that are made from other laws.
#include "compiler/check/priors/law.hpp"

#include "compiler/check/values/transfer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::checking {
namespace {

template <typename Map>
void map_support(Law& law, const Value& value, Map map) {
    std::vector<Range> support(std::max(law.support.size(), value.entries.size()));
    for (std::size_t i = 0; i < support.size(); ++i)
        support[i] = map(law.support[law.support.size() == 1 ? 0 : i], value.entry(i));
    law.support = std::move(support);
}

// What a range still covers, whichever of these values moves it.
std::optional<Range> surely_covered(const Range& at_one_end, const Range& at_the_other) {
    const Real low = max(at_one_end.low, at_the_other.low);
    const Real high = min(at_one_end.high, at_the_other.high);
    return low < high ? std::optional(Range::open(low, high)) : std::nullopt;
}

// Products are taken to be of independent factors only if they share no unknown.
Tail product_tail(const Tail& a, const Tail& b, bool independent) {
    Tail result = a * b;
    if (!independent)
        result.order = reciprocal(reciprocal(a.order) + reciprocal(b.order));
    return result;
}

Law shifted(Analysis& analysis, Law law, const Value& offset) {
    const Range range = offset.range();
    if (range.is(0))
        return law;
    map_support(law, offset, [](const Range& a, const Range& b) { return a + b; });
    if (law.reach) {
        const auto moved = [](const Real& end, const Real& by) { return end.finite() ? end + by : end; };
        law.reach = surely_covered({moved(law.reach->low, range.high), infinity},
                                   {-infinity, moved(law.reach->high, range.low)});
    }
    law.tail = law.tail + analysis.tail_of(offset);
    law.near_zero = law.density.bounded ? 1 : 0;
    law.zero_density = law.density.positive && law.reaches(Range::point(0)) ? 1 : infinity;
    law.symmetric = law.atom_at_zero = law.density.log_regular = false;
    law.triple += ", shifted by " + range.text();
    return law;
}

// For a factor of one sign, or a symmetric reach.
std::optional<Range> scaled_reach(const Range& reach, const Range& factor) {
    const auto stretched = [&](const Real& by) {
        const auto end = [&](const Real& value) { return value.finite() ? value * by : value; };
        return Range{end(reach.low), end(reach.high)};
    };
    const auto covered = surely_covered(stretched(abs(factor).low), stretched(abs(factor).high));
    return covered && factor.negative() ? -*covered : covered;
}

Law scaled(Analysis& analysis, Law law, const Value& factor, Unknowns inner) {
    const Range range = factor.range();
    if (range.is(1))
        return law;
    const Range size = abs(range);
    map_support(law, factor, [](const Range& a, const Range& b) { return a * b; });
    const bool signed_factor = range.positive() || range.negative() || (law.symmetric && range.nonzero());
    if (law.reach && signed_factor)
        law.reach = scaled_reach(*law.reach, range);
    else if (!law.reaches(Range{}) || !range.nonzero())
        law.reach = std::nullopt;
    if (range.negative())
        std::swap(law.right, law.left);
    for (Tail* side : {&law.right, &law.left})
        *side = signed_factor ? side->times(side->scale.finite() ? size.low : 0) : Tail::bounded();
    law.upper = law.upper.times(size.high);
    const bool independent = (factor.depends & inner) == 0;
    law.tail = size.bounded() ? law.tail.times(size.high)
                              : product_tail(law.tail, analysis.tail_of(factor), independent);
    law.near_zero = independent ? min(law.near_zero, factor.inverse_moments)
                                : reciprocal(reciprocal(law.near_zero) + reciprocal(factor.inverse_moments));
    law.diffuse = law.diffuse && range.nonzero();
    law.random = law.random && range.nonzero();
    law.density.exists = law.density.exists && range.nonzero();
    law.density.bounded = law.density.bounded && size.low > 0;
    law.density.regular = law.density.regular && size.low > 0 && size.bounded();
    law.density.piecewise = law.density.piecewise && size.low > 0;
    law.density.log_regular = law.density.log_regular && range.positive();
    if (!size.bounded())
        law.density.decay = {};
    law.triple += ", scaled by " + range.text();
    return law;
}

// The standard law at its scale and location.
Law placed(Step& step, const LawFacts& facts, Law law) {
    const Node& node = *step.node;
    const auto positive = [&](std::size_t i) {
        Value value = step[i];
        for (Range& entry : value.entries)
            entry = entry.misses(Range::above(0)) ? Range::above(0) : intersection(entry, Range::above(0));
        return value;
    };
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        const Role role = facts.parameters[i].role;
        if (role == Role::scale || role == Role::rate)
            law =
                scaled(step.analysis, law,
                       role == Role::scale ? positive(i) : pow(positive(i), Value::of(Range::point(-1))), 0);
        if (role == Role::log_scale) {
            Value factor = exp(step[i]);
            factor.inverse_moments = reciprocal(step.analysis.load(factor.inverse));
            law = scaled(step.analysis, law, factor, 0);
        }
    }
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
        if (facts.parameters[i].role == Role::location)
            law = shifted(step.analysis, law, step[i]);
    return law;
}

Law of_scalar(Step& step, const LawFacts& facts) {
    const Node& node = *step.node;
    std::vector<Range> ranges;
    bool steady = true;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        const LawParameter& parameter = facts.parameters[i];
        step.require(node.inputs[i], parameter.need, parameter.wording, Condition::Kind::parameter);
        const Range range = step[i].range();
        ranges.push_back(range.misses(parameter.need) ? parameter.need : intersection(range, parameter.need));
        if (parameter.role == Role::shape || parameter.role == Role::freedom)
            steady = steady && range.closure().within(parameter.need) &&
                     (range.bounded() || parameter.role == Role::freedom);
    }
    Law law = facts.standard(ranges);
    law.steady = steady;
    law.tail = steady || law.upper.is_bounded() ? law.upper : Tail{};
    if (!steady)
        law.near_zero = law.density.bounded ? 1 : 0;
    if (facts.parameters.front().role == Role::end) {
        const NodeRef width = make_call("-", {node.inputs[1], node.inputs[0]}, node.type.drawn(), node.span);
        Step inner{step.analysis, step.node};
        inner.require(width, Range::above(0), "", Condition::Kind::parameter);
        for (Condition& condition : inner.conditions)
            condition.text = fmt::format("`upper` of `{}` is above `lower`", facts.name);
        append_new(step.conditions, inner.conditions);
        law.support = each_entry(step[0], step[1],
                                 [](const Range& a, const Range& b) { return Range::open(a.low, b.high); });
        law.tail = heavier(step.analysis.tail_of(step[0]), step.analysis.tail_of(step[1]));
    }
    return placed(step, facts, std::move(law));
}

Law of_sum(Step& step) {
    const Law& a = step.analysis.law(step.node->inputs[0]);
    const Law& b = step.analysis.law(step.node->inputs[1]);
    Law law{.support = {a.range() + b.range()},
            .reach = std::nullopt,
            .upper = a.upper + b.upper,
            .tail = a.tail + b.tail};
    // A number that spreads over a vector gives all its entries one draw.
    law.independent = a.independent && b.independent &&
                      step.node->inputs[0]->type.shape == step.node->inputs[1]->type.shape;
    for (const auto& [x, y, index] : {std::tuple{&a, &b, 0}, std::tuple{&b, &a, 1}}) {
        if (step.node->inputs[static_cast<std::size_t>(index)]->type.shape != step.node->type.shape)
            continue;
        if (x->reaches(Range{}) || (y->atom_at_zero && !law.reach))
            law.reach = x->reach;
        law.density.bounded = law.density.bounded || (x->density.bounded && law.independent);
    }
    if (!law.independent)
        law.tail = law.tail.times(infinity);
    law.diffuse = a.diffuse || b.diffuse;
    law.density.exists = law.independent && (a.density.exists || b.density.exists);
    law.density.positive = false;
    law.right = heavier(a.right, b.right);
    law.left = heavier(a.left, b.left);
    law.near_zero = law.density.bounded ? 1 : 0;
    law.symmetric = a.symmetric && b.symmetric;
    law.random = a.random || b.random;
    law.atom_at_zero = a.atom_at_zero && b.atom_at_zero;
    law.steady = a.steady && b.steady;
    const auto activity = [](const Law& part) {
        return part.random ? part.paths.activity : hull(part.paths.activity, Range::point(0));
    };
    law.paths = {max(activity(a), activity(b)), a.paths.may_jump || b.paths.may_jump,
                 (a.paths.must_jump && a.random) || (b.paths.must_jump && b.random)};
    if (a.divisible == true && b.divisible == true)
        law.divisible = true;
    law.triple = fmt::format("the sum of ({}) and ({})", a.triple, b.triple);
    return law;
}

Law of_compound(Step& step) {
    const Law& jumps = step.analysis.law(step.argument("jumps"));
    const Value& rate = step["rate"];
    step.require(step.argument("rate"), Range::from(0), "not negative", Condition::Kind::parameter);
    const bool happens = rate.range().positive();
    Law law{.support = {same_sign(jumps.range(), false)},
            .reach = std::nullopt,
            .upper = compounded(jumps.upper)};
    law.tail = compounded(step.analysis, jumps.tail, rate);
    if (happens && jumps.reaches(Range::above(0)))
        law.reach = jumps.reaches(Range{}) ? Range{} : Range::above(0);
    // Many small jumps together are rarer than exp(−c·t), but not than exp(−t^r) for r > 1.
    const auto side = [&](const Tail& own, bool possible) {
        return happens ? heavier(own, possible ? Tail::stretched(1, 0) : Tail::bounded()) : Tail::bounded();
    };
    law.right = side(jumps.right, jumps.reach && jumps.reach->high > 0);
    law.left = side(jumps.left, jumps.reach && jumps.reach->low < 0);
    law.symmetric = jumps.symmetric;
    law.diffuse = law.density.exists = false;
    law.random = happens && (jumps.random || jumps.range().nonzero());
    law.atom_at_zero = true;
    law.independent = step.node->type.shape.size() == 1;
    law.steady = jumps.steady && rate.range().bounded();
    law.divisible = true;
    law.triple = fmt::format("no Gaussian part and the Lévy measure {} times the law of the jumps",
                             rate.range().text());
    return law;
}

// Whether it is a law of counts that gives some count in this window a positive probability.
bool has_count_within(Analysis& analysis, const Node& law, const Range& window) {
    const LawFacts* facts = facts_of(*law.builtin);
    if (facts == nullptr || !facts->counts)
        return false;
    const bool has_chance = facts->parameters.back().need.bounded();
    const Range mean = analysis.value(has_chance ? law.inputs.back() : law.inputs.front()).range();
    const Real trials = law.inputs.size() == 2 ? analysis.value(law.inputs.front()).range().low : Real(1);
    const double least = std::ceil(std::max(window.low.high(), 0.0));
    return mean.within(has_chance ? Range::open(0, 1) : Range::above(0)) && std::isfinite(least) &&
           least <= window.high.low() && (!has_chance || least <= trials.low());
}

Law of_truncated(Step& step) {
    Law law = step.analysis.law(step.argument("law"));
    const Value& lower = step["lower"];
    const Value& upper = step["upper"];
    const Range kept = Range::open(lower.range().low, upper.range().high);
    const bool fixed = step.node->known();
    const auto core =
        law.reach ? surely_covered(*law.reach, {lower.range().high, upper.range().low}) : std::nullopt;
    const std::vector<Range> windows =
        each_entry(lower, upper, [](const Range& a, const Range& b) { return Range{a.high, b.low}; });
    const bool has_mass = std::ranges::all_of(windows, [&](const Range& window) {
        return law.reach ? surely_covered(*law.reach, window).has_value()
                         : has_count_within(step.analysis, *step.argument("law"), window);
    });
    const NodeRef width = make_call("-", {step.argument("upper"), step.argument("lower")},
                                    step.node->type.drawn(), step.node->span);
    const bool open_ended = law.reach && ((lower.range().high == -infinity && law.reach->low == -infinity) ||
                                          (upper.range().low == infinity && law.reach->high == infinity));
    if (!has_mass && !open_ended) {
        if (law.reaches(Range{}))
            step.require(width, {.low = 0, .low_open = true, .finite = false}, "a window",
                         Condition::Kind::parameter);
        else
            step.require(false, step.node, "the law has mass between the bounds of `truncated`");
    }
    map_support(
        law,
        Value{.entries = each_entry(
                  lower, upper, [](const Range& a, const Range& b) { return Range::open(a.low, b.high); })},
        [](const Range& a, const Range& b) { return a.misses(b) ? b : intersection(a, b); });
    law.reach = core;
    if (!(upper.range().low == infinity))
        law.right = Tail::bounded();
    if (!(lower.range().high == -infinity))
        law.left = Tail::bounded();
    if (!fixed)
        law.tail = {};
    if (law.range().bounded())
        law.upper = law.tail = Tail::bounded();
    if (!(lower.range().high <= 0 && upper.range().low > 0))
        law.zero_density = infinity;
    law.near_zero = fixed ? law.near_zero : 0;
    law.symmetric = law.symmetric && fixed && kept.low == -kept.high && windows.size() == 1 &&
                    lower.range().thin() && upper.range().thin();
    law.steady = law.steady && step.node->free_levels == 0;
    law.density = {.bounded = law.density.bounded && fixed,
                   .positive = law.density.positive,
                   .piecewise = law.density.piecewise && fixed};
    law.divisible = law.range().bounded() ? std::optional(false) : std::nullopt;
    return law;
}

Law of_ordered(Step& step) {
    Law law = step.analysis.law(step.argument("law"));
    law.independent = false;
    law.symmetric = false;
    law.left = law.right = Tail::bounded();
    law.zero_density = infinity;
    law.density = {.exists = law.density.exists, .bounded = law.density.bounded, .positive = false};
    law.divisible = std::nullopt;
    return law;
}

Law of_mvnormal(Step& step) {
    const Value& covariance = step["covariance"];
    step.require(false, step.argument("covariance"),
                 "the covariance of `mvnormal` is symmetric and positive definite",
                 Condition::Kind::covariance);
    Law law = facts_of(builtin_named("normal"))->standard({});
    const bool fixed = covariance.depends == 0;
    law.upper.scale = infinity;
    law.right.scale = law.left.scale = 0;
    law.tail = law.upper * step.analysis.tail_of(pow(abs(covariance), Value::of(Range::point(half))));
    law.independent = false;
    law.near_zero = fixed ? 1 : 0;
    if (!fixed)
        law.density = {.continuous = true};
    law.triple = "a Gaussian part of that covariance and no jumps";
    return shifted(step.analysis, law, step["mean"]);
}

// Whether the locations and scales that vary with a series's index stay bounded.
bool bounded_over_index(Analysis& analysis, const Node& node) {
    const LawFacts* facts = facts_of(*node.builtin);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        const Role role = facts ? facts->parameters[i].role : Role::scale;
        if (node.inputs[i]->free_levels == 0 || !node.inputs[i]->type.is(Type::Kind::array) ||
            role == Role::freedom)
            continue;
        const Range range = analysis.value(node.inputs[i]).range();
        if (!(role == Role::rate ? reciprocal(range) : range).bounded())
            return false;
    }
    return true;
}

struct Composite {
    std::string_view name;
    Law (*derive)(Step&);
};

constexpr std::array composites{
    Composite{"iid", [](Step& step) { return step.analysis.law(step.argument("law")); }},
    Composite{"ordered", of_ordered},
    Composite{"mvnormal", of_mvnormal},
    Composite{"truncated", of_truncated},
    Composite{"compound_poisson", of_compound},
    Composite{"law_sum", of_sum},
    Composite{"law_shifted",
              [](Step& step) {
                  return shifted(step.analysis, step.analysis.law(step.argument("law")), step["offset"]);
              }},
    Composite{"law_scaled",
              [](Step& step) {
                  const NodeRef& inner = step.argument("law");
                  return scaled(step.analysis, step.analysis.law(inner), step["factor"],
                                step.analysis.bits(*inner));
              }},
};

} // namespace

Range Law::range() const {
    return std::ranges::fold_left(support, support.front(), hull);
}

Tail compounded(const Tail& jumps) {
    if (jumps.exponent > 1)
        return Tail::stretched(1, 0);
    return jumps.exponent <= 1 ? jumps : Tail{jumps.order, min(jumps.exponent, 1), infinity};
}

Tail compounded(Analysis& analysis, const Tail& jumps, const Value& rate) {
    if (rate.range().bounded() && jumps.order.finite())
        return jumps;
    // Jumps that share an unknown scale are not independent, so only their power moments carry over.
    return {reciprocal(reciprocal(jumps.order) + reciprocal(analysis.tail_of(rate).order))};
}

Law derive_law(Analysis& analysis, const NodeRef& node) {
    Step step{analysis, node};
    Law law{.reach = std::nullopt, .diffuse = false, .random = false, .steady = false};
    const auto* const composite = std::ranges::find(composites, node->builtin->name, &Composite::name);
    if (const LawFacts* facts = facts_of(*node->builtin))
        law = of_scalar(step, *facts);
    else if (composite != composites.end())
        law = composite->derive(step);
    if (node->calls("compound_poisson") && node->known())
        law.tail = law.steady ? law.upper : Tail{};
    law.steady = law.steady && bounded_over_index(analysis, *node);
    law.conditions.clear();
    for (const NodeRef& input : node->inputs) {
        if (input->type.law || input->type.is(Type::Kind::array))
            append_new(law.conditions,
                       input->type.law ? analysis.law(input).conditions : analysis.conditions(input));
    }
    append_new(law.conditions, step.conditions);
    if (law.range().bounded())
        law.tail = Tail::bounded();
    if (abs(law.range()).low > 0)
        law.near_zero = infinity;
    return law;
}

} // namespace bip::checking
