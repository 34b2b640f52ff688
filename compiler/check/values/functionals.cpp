// Reading numbers off fields.
#include "compiler/check/priors/field_law.hpp"
#include "compiler/check/values/transfer.hpp"
#include "compiler/ir/structure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

// The numbers read off a field vary with a formula's parameter only through that field or their places.
Regularity of_numbers(const Step& step, bool bounded) {
    if (step.node->free_levels == 0)
        return Regularity::constant();
    return {.size = bounded ? Integrability::uniform() : Integrability{}, .point_derivatives = 0};
}

Value terms(Step& step) {
    Value result = step[0];
    result.regularity = of_numbers(step, step[0].regularity.size.bounded);
    result.rates = Rates();
    result.local = 0;
    step.require(step[0].regularity.point_derivatives >= 0, step.node->inputs[0], "the sequence is finite");
    return result;
}

// The first coefficients are those of the whole series.
Value coefficients(Step& step) {
    const Value& field = step[0];
    Value result{.above = field.above.loosened(), .below = field.below.loosened(), .depends = field.depends};
    if (field.linear) {
        result.diffuse = field.diffuse;
        result.full = field.full;
    }
    return result;
}

Value average(Step& step) {
    const Value& field = step[0];
    Value result = integrated(step, step.node->inputs[0], Rates::steps);
    Range range = field.range();
    range.avoids_zero = false;
    if (range.low >= 0 && (field.nonzero_almost_everywhere() || field.positive_inside))
        range = intersection(range, Range::above(0));
    result.entries = {range};
    if (field.linear) {
        result.diffuse = field.diffuse;
        result.full = field.full;
    }
    if (range.low >= 0 && field.regularity.inverse.bounded)
        result.inverse = field.inverse.loosened();
    return result;
}

// ∫|u|^p ≤ |D|^(1 − p/2)·‖u‖^p for p ≤ 2.
Growth integral_growth(const Growth& growth, const Value& field, const Real& size) {
    if (growth.level == Growth::Level::power && field.local != 0 && growth.exponent <= 2)
        return growth * Growth::bounded(pow(size, 1 - growth.exponent * half));
    return growth.level == Growth::Level::logarithmic ? growth * Growth::bounded(size) : growth.loosened();
}

Value integral(Step& step) {
    const Value& field = step[0];
    const Domain& domain = step.node->inputs[0]->type.domain;
    Value result = field.rates[Rates::smooth] > field.rates[Rates::steps] && !field.regularity.size.summable()
                       ? integrated(step, step.node->inputs[0], Rates::smooth)
                       : average(step);
    result.entries.front() = result.entries.front() * Range::point(measure(domain));
    result.rates = Rates(field.rates[Rates::smooth]);
    if (field.regularity.size.summable() && (field.regularity.size.bounded || field.local != 0)) {
        result.above = integral_growth(field.above, field, measure(domain));
        result.below = integral_growth(field.below, field, measure(domain));
    }
    return result;
}

bool has_norm(Step& step, const Space& space) {
    const NodeRef& subject = step.node->inputs[0];
    if (subject->kind == Node::Kind::unknown)
        return membership(step.analysis.field_law(subject->inputs[0]), space).proved();
    const Regularity& regularity = step[0].regularity;
    if (subject->type.domain.kind == Domain::Kind::naturals)
        return regularity.sequence.finite() && space.p >= regularity.sequence;
    return regularity.lies_in(space);
}

// The rate at which a truncated field approaches the whole in this norm, if it does.
std::optional<Real> rate_in(const Value& field, const Space& space, const Domain& domain) {
    // N terms have an ell(p) norm of up to N^(1/p − 1/2) times their Euclidean one.
    if (domain.kind == Domain::Kind::naturals && !(space.p >= 2))
        return field.rates[Rates::square] - (reciprocal(space.p) - half);
    const bool plain = space.kind == Space::Kind::lebesgue || space.is_square();
    if (plain && space.p.finite())
        return field.rates[space.p <= 2 ? Rates::square : Rates::uniform];
    const Real rate = field.rates[space.p <= 2 ? Rates::square : Rates::uniform] -
                      max(space.smoothness, 0) * field.rates.derivative_cost / domain.dimension();
    const bool approaches = rate > 0 && (space.smoothness == 0 || field.regularity.spectral);
    return approaches ? std::optional(rate - sliver) : std::nullopt;
}

Value norm(Step& step) {
    const NodeRef& subject = step.node->inputs[0];
    const Value& of = step[0];
    const Space space = step.argument("space") ? space_of(step.analysis, step.argument("space")) : Space{};
    const bool finite = subject->type.is(Type::Kind::array);
    const bool sequence = !finite && subject->type.domain.kind == Domain::Kind::naturals;
    const std::array inputs{&of};
    Value result = function_of(inputs);
    chain(result, inputs, std::array{space.p >= 1 ? Growth::bounded() : Growth{}});
    result.local = 0;
    result.entries = {of.diffuse != 0 || of.range().nonzero() ? Range::above(0) : Range::from(0)};
    if (!finite && space.kind != Space::Kind::lebesgue && !space.is_square() && of.diffuse == 0)
        result.entries = {Range::from(0)};
    result.regularity = finite ? result.regularity.kinked() : of_numbers(step, false);
    const Growth size = of.size();
    const bool exact =
        of.local != 0 && space.is_square() && size.level == Growth::Level::power && size.exponent == 1;

    const bool affine = dependence_on(subject, subject->unknowns) != Dependence::nonlinear;
    if (exact && (finite || !sequence || subject->kind == Node::Kind::unknown))
        result.above = size;
    else if (finite)
        result.above = size * Growth::bounded(pow(Real(static_cast<int>(subject->type.shape.size())),
                                                  reciprocal(space.p)));
    else if (!sequence && (space.kind == Space::Kind::lebesgue || space.kind == Space::Kind::continuous))
        result.above = (size * Growth::bounded()).loosened();
    else
        result.above = in_any_norm(subject, of);
    if (finite) {
        result.moments = of.moments;
        return result;
    }
    step.require(has_norm(step, space), subject,
                 fmt::format("the argument of `norm` is in {}", space.text(sequence)),
                 Condition::Kind::membership);
    const auto rate = rate_in(of, space, subject->type.domain);
    result.rates = Rates(rate.value_or(0));
    result.to_modes.continuous = result.to_modes.continuous && (rate || !of.to_modes.varies);
    // A supremum sees the null set of points at which a step jumps.
    if ((!affine && space.smoothness != 0) ||
        (!space.p.finite() && !of.regularity.continuous && !of.to_data.slope.known()))
        result.to_data = {result.to_data.varies, !result.to_data.varies,
                          result.to_data.varies ? Growth{} : Growth::bounded(0)};
    return result;
}

// A step is continuous in the data only at points where its argument has no atom.
bool jumps_with_data(const Value& field, const Value& places, bool inside) {
    const bool special = (places.depends & field.depends) != 0 || (field.regularity.pinned && !inside);
    const bool steep = field.to_data.varies && !field.to_data.slope.known();
    return !field.regularity.continuous && (places.to_data.varies || (special && steep));
}

void require_in_domain(Step& step, const NodeRef& points, const Domain& domain) {
    if (points->constant() || domain.periodic())
        return;
    if (domain.dimension() == 1 || (domain.low[0] == domain.low[1] && domain.high[0] == domain.high[1])) {
        step.require(points, extent(domain, 0), "inside the domain");
        return;
    }
    bool inside = true;
    for (std::size_t i = 0; i < std::min(points->type.shape.size(), most_entries); ++i)
        inside = inside && step.analysis.value(points).entry(i).within(extent(domain, i % 2));
    step.require(inside, points, "the points are inside the domain");
}

} // namespace

bool interior(Analysis& analysis, const NodeRef& points, const Domain& domain) {
    const auto dimension = static_cast<std::size_t>(domain.dimension());
    if (const Array* known = analysis.array(points)) {
        for (std::size_t i = 0; i < known->values.size(); ++i) {
            const double place =
                (known->values[i] - domain.low[i % dimension]) / domain.length(i % dimension);
            if (place < 1e-9 || place > 1 - 1e-9)
                return false;
        }
        return true;
    }
    const Range range = analysis.value(points).range();
    const auto inside = [&](std::size_t axis) {
        return range.within(Range::open(extent(domain, axis).low, extent(domain, axis).high));
    };
    return inside(0) && inside(dimension - 1);
}

Value at_points(Step& step, const Value& field, const NodeRef& subject, const NodeRef& points) {
    const Domain& domain = subject->type.domain;
    const Value& places = step.analysis.value(points);
    const Regularity& regularity = field.regularity;
    require_in_domain(step, points, domain);
    const bool inside = interior(step.analysis, points, domain);
    const bool chosen = (places.depends & field.depends) != 0; // the points may seek out the field's faults
    step.require(regularity.point_derivatives >= 0 &&
                     (inside || !regularity.inside_only || regularity.continuous) &&
                     (!chosen || regularity.size.bounded),
                 subject, "the field has values at these points", Condition::Kind::points);
    const std::array inputs{&field, &places};
    Value result = function_of(inputs);
    chain(result, inputs, std::array{Growth::bounded(1)});
    Range range = field.range();
    if (chosen && !regularity.inverse.bounded)
        range = range.closure();
    result.entries = {inside && field.positive_inside ? intersection(range, Range::above(0)) : range};
    result.regularity = of_numbers(step, regularity.size.bounded);
    result.regularity.continuous =
        result.regularity.flat || (regularity.continuous && places.regularity.continuous);
    if (points->constant() || regularity.size.bounded) {
        result.above = field.above;
        result.below = field.below;
        result.inverse = points->constant() || regularity.inverse.bounded ? field.inverse : Growth{};
    }
    for (Growth* growth : {&result.above, &result.below, &result.inverse})
        if (growth->level >= Growth::Level::power)
            growth->factor = infinity;
    result.local = 0;
    if (!chosen && (inside || !regularity.pinned)) {
        result.diffuse = field.diffuse;
        result.full = field.full;
    }
    result.rates = Rates(field.rates[points->constant() ? Rates::point : Rates::uniform]);

    const bool steady = regularity.continuous && field.rates[Rates::uniform] > 0;
    if (!steady && (places.to_modes.varies || chosen ||
                    (regularity.pinned && !inside && !(field.rates[Rates::point] > 0))))
        result.to_modes.continuous = !result.to_modes.varies;
    if (jumps_with_data(field, places, inside))
        result.to_data.continuous = false;
    return result;
}

Value integrated(Step& step, const NodeRef& field, Rates::Sense sense) {
    const Value& of = step.analysis.value(field);
    const Real& needed = sense == Rates::kernel ? Real(0) : -half;
    const bool periodic_smooth = sense >= Rates::smooth && field->type.domain.periodic();
    const bool distribution = of.regularity.sobolev > (periodic_smooth ? -infinity : needed);
    const bool summed = dependence_on(field, field->unknowns) == Dependence::affine && of.rates[sense] > 0 &&
                        of.rates[sense] < infinity;
    const bool spectral = of.regularity.spectral && of.rates[sense] > 0;
    step.require(of.regularity.size.summable() || distribution || summed || spectral, field,
                 fmt::format("the field given to `{}` is integrable", step.node->builtin->spelling()));
    const std::vector<const Value*> inputs = step.inputs();
    Value result = function_of(inputs);
    chain(result, inputs, std::array{Growth::bounded()});
    result.above = result.below = (of.size() * Growth::bounded()).loosened();
    if (of.size().level == Growth::Level::exponential && !of.regularity.size.bounded)
        result.above = result.below = {};
    result.local = 0;
    result.regularity = of_numbers(step, of.regularity.size.bounded);
    result.rates = Rates(of.rates[sense]);
    return result;
}

std::vector<Transfer> functional_transfers() {
    return {
        {.name = "at",
         .value =
             [](Step& step) { return at_points(step, step[0], step.node->inputs[0], step.node->inputs[1]); },
         .averages = true},
        {.name = "terms", .value = terms, .selects = true},

        {.name = "coefficients", .value = coefficients},
        {.name = "projection",
         .value = [](Step& step) { return integrated(step, step.node->inputs[0], Rates::kernel); }},
        {.name = "cells", .value = average, .averages = true},
        {.name = "integral", .value = integral},
        {.name = "norm", .value = norm},

    };
}

} // namespace bip::checking
