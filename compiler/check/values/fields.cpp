#include "compiler/check/values/fields.hpp"

#include "compiler/ir/structure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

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

Real measure(const Domain& domain) {
    return Real::of(domain.length(0)) * Real::of(domain.dimension() == 2 ? domain.length(1) : 1);
}

Range extent(const Domain& domain, std::size_t axis) {
    if (domain.kind == Domain::Kind::naturals)
        return Range::from(1);
    return {Real::of(domain.low[axis]), Real::of(domain.high[axis])};
}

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

Range same_sign(const Range& range, bool strictly) {
    if (range.low >= 0)
        return strictly && range.positive() ? Range::above(0) : Range::from(0);
    return range.high <= 0 ? -same_sign(-range, strictly) : Range{};
}

Growth in_any_norm(const NodeRef& field, const Value& value) {
    if (dependence_on(field, field->unknowns) == Dependence::nonlinear)
        return {};
    return (value.size().is_bounded() && !field->known() ? Growth::linear(value.depends)
                                                         : value.size() * Growth::bounded())
        .loosened();
}

Regularity of_numbers(const Step& step, bool bounded) {
    if (step.node->free_levels == 0)
        return Regularity::constant();
    return {.size = bounded ? Integrability::uniform() : Integrability{}, .point_derivatives = 0};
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

} // namespace bip::checking
