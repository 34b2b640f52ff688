// Solutions of differential equations, and users' own solvers.
#include "compiler/builtins/families.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bip {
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

Type heat(Call& call) {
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

Type diffusion(Call& call) {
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

Type ode(Call& call) {
    const Type& state = call.type_of("initial");
    const std::size_t size = call.length("initial");
    call.require_result("rate", state);
    if (call.type_of("times").is_number())
        return state;
    const std::size_t times = call.length("times");
    return Type::array(state.is_number() ? Shape::vector(times) : Shape::matrix(times, size));
}

Type external(Call& call) {
    call.length("input");
    if (call["growth"])
        call.require_result("growth", Type::array());
    return Type::array(Shape::vector(call.count("outputs")));
}

} // namespace

Family equation_builtins() {
    const Parameter boundary{"boundary", Takes::anything, "0"};
    return {
        {.name = "heat",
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
         .type = heat,
         .linearity = {.groups = {{0, 3, 4}}}},
        {.name = "diffusion",
         .parameters = {{"conductivity", Takes::quantity},
                        {"source", Takes::quantity},
                        known("mesh", Takes::array),
                        boundary},
         .manual = "The Galerkin solution of −∇·(conductivity ∇p) = source on `mesh` linear elements along "
                   "each axis. `boundary` is "
                   "a number, a field, or [left, right, bottom, top], each a number or \"insulated\".",
         .example = "diffusion(field(interval(), x -> 1 + x), source = 1, mesh = 16)",
         .type = diffusion,
         .linearity = {.groups = {{1, 3}}}},
        {.name = "ode",
         .parameters = {{"rate", Takes::function},
                        {"initial", Takes::array},
                        {"times", Takes::array},
                        {"start", Takes::number, "0"}},
         .manual = "The solution of x′ = rate(t, x): a row of state for each time.",
         .example = "ode((t, x) -> -x, initial = [1, 2], times = [0.5, 1])",
         .type = ode,
         .function_parameters =
             [](Call& call, std::size_t) { return std::vector{Type::array(), call.type_of("initial")}; }},
        {.name = "external",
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
         .type = external,
         .function_parameters = [](Call&, std::size_t) { return std::vector{Type::array()}; }},
    };
}

} // namespace bip
