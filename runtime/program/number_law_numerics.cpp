// Laws of numbers and vectors, as a location and a scale applied to standard latents.
#include "compiler/ir/builtin.hpp"
#include "runtime/program/law_numerics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

PlacedLaw truncated(Discretiser& discretiser, const Node& node, std::size_t count) {
    PlacedLaw law = discretiser.placed(node.inputs[0], count);
    const bool keeps_order = is_positive_multiple(node.inputs[0]);
    const auto standard_bound = [&](std::string_view name) {
        const Value bound = discretiser.value(node.argument(name));
        const bool infinite = bound->is_constant && std::ranges::all_of(bound->entries, [](double entry) {
                                  return std::isinf(entry);
                              });
        return infinite && keeps_order ? bound : standardised(bound, law.location, law.scale);
    };
    Value lower = standard_bound("lower");
    Value upper = standard_bound("upper");
    if (!keeps_order)
        std::tie(lower, upper) =
            std::pair(entrywise("min", {lower, upper}), entrywise("max", {lower, upper}));
    std::vector<Value>& parameters = law.standard.parameters;
    if (law.standard.is_truncated()) {
        lower = entrywise("max", {lower, parameters[parameters.size() - 2]});
        upper = entrywise("min", {upper, parameters.back()});
        parameters.resize(parameters.size() - 2);
    }
    parameters.insert(parameters.end(), {lower, upper});
    fix_if_constant(law.standard, node, "the law has no probability between these bounds");
    return law;
}

PlacedLaw mvnormal(Discretiser& discretiser, const Node& node, std::size_t count) {
    PlacedLaw law{.standard = {law_family("normal")},
                  .location = discretiser.value(node.argument("mean")),
                  .count = count};
    fix_if_constant(law.standard, node, {});
    const NodeRef& written = node.argument("covariance");
    Value covariance = discretiser.value(written);
    // One unknown number times a fixed matrix is an unknown scale.
    if (covariance->map && covariance->map->columns() == 1) {
        const Value fixed = mapped(covariance->map, filled(1));
        if (fixed->entries.front() > 0) {
            law.scale = power(covariance->inputs.front(), 0.5);
            covariance = fixed;
        }
    }
    law.factor = cholesky_factor(covariance, count);
    if (!law.factor->is_constant)
        discretiser.guards.push_back(gathered(law.factor, std::array{std::size_t{0}}));
    else if (std::isnan(law.factor->entries.front()))
        fail(written->span, "this covariance is not symmetric and positive definite",
             "if rounding is the cause, add a small number to its diagonal");
    return law;
}

// The draws of a scalar term serve the whole of a vector law, as one random constant.
Draws of_part(const Node& whole, Draws draws) {
    return {whole.type.shape.rank == 0 ? draws.count : 1, draws.power};
}

Value draw_sum(Discretiser& discretiser, const Node& node, Draws draws) {
    const Value first = discretiser.draw(node.inputs[0], of_part(node, draws));
    return add(first, discretiser.draw(node.inputs[1], of_part(node, draws)));
}

Field field_sum(Discretiser& discretiser, const Node& node) {
    const Field first = discretiser.field_on(node.type.domain, node.inputs[0]);
    return first + discretiser.field_on(node.type.domain, node.inputs[1]);
}

Numerics law_scaled() {
    return {.name = "law_scaled",
            .field =
                [](Discretiser& discretiser, const Node& node) {
                    const Value factor = discretiser.value(node.inputs[1]);
                    return factor * discretiser.field_on(node.type.domain, node.inputs[0]);
                },
            .draw =
                [](Discretiser& discretiser, const Node& node, Draws draws) {
                    const Value factor = discretiser.value(node.inputs[1]);
                    return multiply(factor, discretiser.draw(node.inputs[0], draws));
                },
            .place =
                [](Discretiser& discretiser, const Node& node, std::size_t count) {
                    const Value factor = discretiser.value(node.inputs[1]);
                    PlacedLaw law = discretiser.placed(node.inputs[0], count);
                    law.location = multiply(factor, law.location);
                    law.scale = multiply(factor, law.scale);
                    return law;
                }};
}

Numerics law_shifted() {
    return {.name = "law_shifted",
            .field = field_sum,
            .draw =
                [](Discretiser& discretiser, const Node& node, Draws draws) {
                    const Value offset = multiply(filled(draws.power), discretiser.value(node.inputs[1]));
                    return add(offset, discretiser.draw(node.inputs[0], draws));
                },
            .place =
                [](Discretiser& discretiser, const Node& node, std::size_t count) {
                    PlacedLaw law = discretiser.placed(node.inputs[0], count);
                    law.location = add(law.location, discretiser.value(node.inputs[1]));
                    return law;
                }};
}

} // namespace

std::vector<LawRef> constant_laws(const EntryLaws& laws) {
    if (!std::ranges::all_of(laws.parameters, &Vertex::is_constant))
        return {};
    std::vector<std::span<const double>> values;
    values.reserve(laws.parameters.size());
    for (const Value& parameter : laws.parameters)
        values.emplace_back(parameter->entries);
    return laws.at(values);
}

void fix_if_constant(EntryLaws& laws, const Node& law, std::string_view fault) {
    laws.fixed = constant_laws(laws);
    if (laws.fixed.empty() && std::ranges::all_of(laws.parameters, &Vertex::is_constant))
        fail(law.span, std::string(fault));
}

bool is_positive_multiple(const NodeRef& law) {
    return !law->calls("law_scaled") && std::ranges::all_of(law->inputs, [](const NodeRef& part) {
        return !part->type.law || is_positive_multiple(part);
    });
}

PlacedLaw placed_family(Discretiser& discretiser, const Node& law, const LawFamily& family,
                        std::size_t count) {
    const auto argument = [&](std::string_view name) { return discretiser.value(law.argument(name)); };
    PlacedLaw placed{.standard = {&family}, .count = count};
    if (!family.location.empty())
        placed.location = argument(family.location);
    if (!family.scale.empty()) {
        const Value given = argument(family.scale);
        switch (family.scale_is) {
        case LawFamily::ScaleIs::itself:
            placed.scale = given;
            break;
        case LawFamily::ScaleIs::reciprocal:
            placed.scale = divide(filled(1), given);
            break;
        case LawFamily::ScaleIs::exponential:
            placed.scale = entrywise("exp", {given});
            break;
        case LawFamily::ScaleIs::less_location:
            placed.scale = subtract(given, placed.location);
            break;
        }
        discretiser.require_not_negative(placed.scale, law.span,
                                         fmt::format("the scale of `{}`", family.name));
    }
    for (const std::string_view shape : family.shapes)
        placed.standard.parameters.push_back(argument(shape));
    fix_if_constant(placed.standard, law, fmt::format("a parameter of `{}` is out of range", family.name));
    return placed;
}

extern std::vector<Numerics> number_law_numerics() {
    return {
        {.name = "iid",
         .draw = [](Discretiser& discretiser, const Node& node,
                    Draws) { return discretiser.draw(node.inputs[0], {node.type.shape.size()}); },
         .place = [](Discretiser& discretiser, const Node& node,
                     std::size_t count) { return discretiser.placed(node.inputs[0], count); }},
        ordered_numerics(),
        {.name = "truncated", .field = truncated_differences, .place = truncated},
        {.name = "mvnormal", .place = mvnormal},
        {.name = "law_sum", .field = field_sum, .draw = draw_sum},
        law_scaled(),
        law_shifted(),
    };
}

} // namespace bip
