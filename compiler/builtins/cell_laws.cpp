// Laws of functions that are drawn on cells.
#include "compiler/builtins/families.hpp"
#include "compiler/check/priors/field_law.hpp"
#include "compiler/check/values/fields.hpp"

#include <fmt/format.h>

namespace bip::builtins {
namespace {

Type on_cells(Call& call, std::string_view law) {
    if (!call.type_of(law).drawn().is_number())
        call.refuse(law, "a scalar law");
    const Domain& domain = call.continuum("domain");
    call.resolution("modes", domain, true);
    return Type::field(domain).as_law();
}

bool has_powers(const Builtin& law) {
    const LawFacts* facts = facts_of(law);
    return facts ? facts->has_powers : law.name == "compound_poisson";
}

void require_increments(const Call& call, const NodeRef& law) {
    if (law->builtin->internal) {
        for (const NodeRef& part : law->inputs)
            if (part->type.law)
                require_increments(call, part);
        return;
    }
    if (has_powers(*law->builtin))
        return;
    std::vector<std::string_view> names;
    for (const Builtin& other : all_builtins())
        if (has_powers(other))
            names.push_back(other.name);
    call.fail_at("increments",
                 fmt::format("`{}` cannot be the law of a Lévy process's increments", law->builtin->name),
                 fmt::format("use {} or a sum of them; `differences` takes any law", fmt::join(names, ", ")));
}

Type levy_type(Call& call) {
    require_increments(call, call["increments"]);
    return on_cells(call, "increments");
}

// The law's normalising constant over a grid is unknown, so nothing but a common factor may vary.
void require_only_scale_unknown(const Call& call, const NodeRef& law) {
    if (law->calls("law_scaled")) {
        require_only_scale_unknown(call, law->argument("law"));
        return;
    }
    for (std::size_t i = 0; i < law->inputs.size(); ++i)
        if (!law->inputs[i]->known() && law->builtin->parameters[i].name != law->builtin->scale)
            call.fail_at(
                "law",
                fmt::format(
                    "only the scale of the differences' law may be unknown, but its `{}` depends on `{}`",
                    law->builtin->parameters[i].name, law->inputs[i]->unknowns.front()));
}

Type differences_type(Call& call) {
    const Type type = on_cells(call, "law");
    if (const Node* part = part_with(call["law"], Trait::no_density))
        call.fail_at("law",
                     fmt::format("`differences` needs a law with a density, and `{}` has none",
                                 part->builtin->spelling()),
                     "use `levy` for sums of laws and for jumps");
    require_only_scale_unknown(call, call["law"]);
    if (call["level"] && !call.type_of("level").drawn().is_number())
        call.refuse("level", "a scalar law");
    if (!call["level"] && type.domain.periodic())
        fail(call.span,
             "on a circle or torus, differences do not fix the mean, so `differences` needs `level`",
             "add a law for the mean, such as `level = normal(0, 1)`");
    return type;
}

Part levy_part(Analysis& analysis, const NodeRef& node, const NodeRef& factor) {
    Part part{.kind = Part::Kind::levy,
              .node = node,
              .law = analysis.law(scaled_law(node->argument("increments"), factor))};
    const Law& law = part.law;
    const Domain& domain = node->type.domain;
    const bool continuous = !law.paths.may_jump && !domain.periodic();
    const Regularity regularity{.sobolev = half,
                                .holder = continuous ? half : 0,
                                .size = Integrability::uniform(),
                                .point_derivatives = 0,
                                .continuous = continuous,
                                .variation = law.paths.activity.misses(Range::from(1)),
                                .pinned = true};
    // A cell has side N^(-1/d). Integrals misplace each increment by that much, and values miss a cell's
    // increment.
    Rates rates(reciprocal(Real(domain.dimension())));
    rates.of[Rates::point] = rates.of[Rates::square] = half / domain.dimension();
    rates.of[Rates::uniform] = continuous ? half / domain.dimension() - sliver : 0;
    if (domain.dimension() == 2)
        rates.set_from(Rates::kernel, rates[Rates::point]);
    part.value = truncated_value(regularity, rates);
    part.value.entries = {same_sign(law.range(), false)};
    part.value.diffuse = law.diffuse ? Part::own : 0;
    part.value.full = law.reaches(Range{}) ? Part::own : 0;
    const bool gaussian = !law.paths.may_jump;
    part.tail = (gaussian || law.tail.exponent <= 1 ? law.tail : compounded(law.tail)).times(infinity);
    part.divisible = true;
    part.triple = fmt::format(
        "the increments have {}; a jump x at a uniform place s adds x·1[s ≤ ·] to the path", law.triple);
    part.near_zero = law.symmetric || law.atom_at_zero || (law.reach && law.reach->low == 0);
    return part;
}

// Along a spanning tree the differences are independent, and the other factors are bounded.
Part differences_part(Analysis& analysis, const NodeRef& node, const NodeRef& factor) {
    const Standardised steps = standardised(node->argument("law"));
    Part part{.kind = Part::Kind::differences,
              .node = node,
              .law = analysis.law(scaled_law(node->argument("law"), factor))};
    const Law& standard = analysis.law(steps.shift ? node->argument("law") : steps.law);
    const NodeRef& level = node->argument("level");
    const bool tree = level && node->type.domain.kind == Domain::Kind::interval;
    const bool proper =
        standard.density.bounded && standard.zero_density.finite() && standard.reaches(Range::point(0));
    part.proper = {
        tree || proper ? Status::proved : Status::unproved, &rules::grid_prior,
        "a law of differences is known to be proper only if its density is bounded, and positive near 0",
        node->argument("law")->span};
    part.proper.edits = {
        {node->argument("law")->span, "laplace(0, 1)", "use a law whose density is bounded"}};
    part.value = {.regularity = Regularity::piecewise_constant(), .linear = true};
    const Law* mean = level ? &analysis.law(scaled_law(level, factor)) : nullptr;
    part.value.diffuse = part.law.diffuse && (!mean || mean->diffuse) ? Part::own : 0;
    part.value.full = part.law.reaches(Range{}) && (!mean || mean->reaches(Range{})) ? Part::own : 0;
    part.tail = (mean ? part.law.tail + mean->tail : part.law.tail).times(infinity);
    part.near_zero = part.law.reaches(Range::point(0)) && (mean == nullptr || mean->reaches(Range::point(0)));
    return part;
}

} // namespace

Family cell_laws() {
    const Parameter domain{"domain", Takes::domain};
    const Parameter modes = known("modes", Takes::array);
    return {
        {{.name = "levy",
          .parameters = {domain, {"increments", Takes::law}, modes},
          .manual =
              "The Lévy process whose increment over unit length has this law. It is constant on `modes` "
              "cells, and cell c "
              "holds the first c increments. On a circle it jumps back at the seam; on a box it is the "
              "sheet.",
          .example = "levy(interval(), increments = cauchy(0, 1), modes = 50)",
          .type = levy_type,
          .trait = Trait::no_density},
         FieldLawFacts{levy_part}},
        {{.name = "differences",
          .parameters = {domain, {"law", Takes::law}, modes, if_given("level", Takes::law)},
          .manual = "Values on `modes` cells with density ∝ Π law(difference) over cells that share a side. "
                    "Zeros lie outside, "
                    "unless `level` gives a law for the cells' mean, which a circle or torus needs. Only the "
                    "law's scale may be unknown.",
          .example = "differences(interval(), laplace(0, 0.1), modes = 50)",
          .type = differences_type},
         FieldLawFacts{differences_part}},
    };
}

} // namespace bip::builtins
