// The heat equation and steady diffusion.
#include "compiler/builtins/families.hpp"
#include "compiler/check/values/fields.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::builtins {
namespace {

void require_number_or_field(const Call& call, std::string_view name, const Domain& domain) {
    if (!call.type_of(name).is_number() && !same_type(call.type_of(name), Type::field(domain)))
        call.refuse(name, "a number or " + describe(Type::field(domain)));
}

// A number, a field, or an entry for each side. `over_time` lets an end of an interval be a field over time.
void require_boundary(const Call& call, const Domain& domain, bool over_time) {
    const NodeRef& boundary = call["boundary"];
    const auto is_side = [&](const NodeRef& side) {
        return side->type.is_number() || (side->kind == Node::Kind::string && side->text == "insulated") ||
               (over_time && domain.dimension() == 1 && side->type.is(Type::Kind::field));
    };
    const std::size_t sides = domain.dimension() == 1 ? 2 : 4;
    const bool listed = boundary->calls("list") && boundary->inputs.size() == sides &&
                        std::ranges::all_of(boundary->inputs, is_side);
    const bool fits = boundary->type.is_number() || same_type(boundary->type, Type::field(domain)) ||
                      same_type(boundary->type, Type::array(Shape::vector(sides))) || listed;
    if (!fits)
        call.refuse("boundary", fmt::format("a number, a field, or [{}], each a number or \"insulated\"",
                                            sides == 2 ? "left, right" : "left, right, bottom, top"));
}

Type heat_type(Call& call) {
    const Domain& domain = call.continuum("u");
    require_number_or_field(call, "diffusivity", domain);
    require_number_or_field(call, "source", domain);
    require_boundary(call, domain, true);
    const Type& time = call.type_of("time");
    if (!call["at"]) {
        if (!time.is_number())
            call.refuse("time", "a number", "for several times, give the points with `at`");
        return Type::field(domain);
    }
    const Shape points = call.shape_at("at", domain);
    if (call["at"]->constant())
        require_inside(call.values("at").values, domain, call.places.back());
    if (time.is_number())
        return Type::array(points);
    const std::size_t times = call.length("time");
    return Type::array(points.rank == 0 ? Shape::vector(times) : Shape::matrix(times, points.size()));
}

Type diffusion_type(Call& call) {
    const std::string_view field = call.type_of("conductivity").is_number() ? "source" : "conductivity";
    if (!call.type_of(field).is(Type::Kind::field))
        call.refuse("conductivity", "a field", "`field(D, 1)` is constant");
    const Domain& domain = call.continuum(field);
    if (domain.periodic())
        call.refuse(field, "on an interval or box");
    require_number_or_field(call, "source", domain);
    require_boundary(call, domain, false);
    call.resolution("mesh", domain, false);
    return Type::field(domain);
}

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

bool peel_heat(Analysis& analysis, const NodeRef& node, Reading& reading) {
    const Value& diffusivity = analysis.value(node->argument("diffusivity"));
    const NodeRef& time = node->argument("time");
    if (!time->known() || !time->type.is_number() || !analysis.value(time).range().positive() ||
        diffusivity.depends != 0 || !diffusivity.regularity.flat)
        return false;
    const auto vanishes = [&](std::string_view name) {
        return node->argument(name)->type.is(Type::Kind::array) &&
               analysis.value(node->argument(name)).range().is(0);
    };
    reading.pure = reading.pure && vanishes("boundary") && vanishes("source");
    reading.smoothed = true;
    if (node->argument("at")) {
        reading.functional = node;
        reading.points = node->argument("at");
    }
    return true;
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

} // namespace

Family flows() {
    const Parameter boundary{"boundary", Takes::anything, "0"};
    return {
        {{.name = "heat",
          .parameters = {{"u", Takes::field},
                         {"time", Takes::array},
                         {"diffusivity", Takes::quantity, "1"},
                         boundary,
                         {"source", Takes::quantity, "0"},
                         if_given("at", Takes::array)},
          .manual =
              "The heat equation's solution from the initial value u: a field or, with `at`, a row of point "
              "values for each "
              "of several times. `boundary` is as for `diffusion`; in 1-D an end may be a field over time.",
          .example = "heat(field(interval(), x -> sin(pi * x)), time = 0.01)",
          .type = heat_type,
          .linearity = {.groups = {{0, 3, 4}}}},
         Transfer{.value = heat, .peel = peel_heat}},
        {{.name = "diffusion",
          .parameters = {{"conductivity", Takes::quantity},
                         {"source", Takes::quantity},
                         known("mesh", Takes::array),
                         boundary},
          .manual = "The Galerkin solution of −∇·(conductivity ∇p) = source on `mesh` linear elements along "
                    "each axis. `boundary` is "
                    "a number, a field, or [left, right, bottom, top], each a number or \"insulated\".",
          .example = "diffusion(field(interval(), x -> 1 + x), source = 1, mesh = 16)",
          .type = diffusion_type,
          .linearity = {.groups = {{1, 3}}}},
         Transfer{.value = diffusion}},
    };
}

} // namespace bip::builtins
