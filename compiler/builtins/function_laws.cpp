// Laws of functions and sequences.
#include "compiler/builtins/families.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace bip {
namespace {

std::vector<Type> of_index(Call&, std::size_t) {
    return {Type::array()};
}

void require_modes(const Call& call) {
    const Shape modes = call.resolution("modes", call.type_of("basis").domain, true);
    const bool dyadic = modes.rows == modes.columns && std::has_single_bit(modes.rows);
    if (modes.rank == 2 && call["basis"]->builtin->trait == Trait::wavelets && !dyadic)
        call.fail_at("modes", "in 2-D, wavelets need `modes` = n^2, with n a power of 2");
}

Type series(Call& call) {
    for (const std::string_view name : {"scale", "shift"})
        if (call[name]->body()->type.shape.rank > 0)
            call.fail_at(
                name,
                fmt::format("`{}` of `series` must be one number for each index, but this gives {}", name,
                            describe(call[name]->body()->type)),
                "to take it from a vector, write `k -> v[k]` (or `v[k + 1]` where the index starts at 0)");
    call.require_result("scale", Type::array());
    call.require_result("shift", Type::array());
    call.require_result("coefficients", Type::array().as_law());
    require_modes(call);
    return Type::field(call.type_of("basis").domain).as_law();
}

// The series whose scale at each index is given.
NodeRef series_of(Call& call, const NodeRef& law, const std::function<NodeRef(const NodeRef&)>& scale) {
    require_modes(call);
    const NodeRef function = call.builder.function(
        of_index(call, 0), call.span, [&](std::span<const NodeRef> index) { return scale(index.front()); });
    return call.make("series", {call["basis"], function, law, call["modes"]});
}

// A parameter that vanishes into a formula is tested here, if it is known, so that the message can name it.
void require_positive(const Call& call, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names)
        if (call[name]->constant() && call.number(name) <= 0)
            call.fail_at(name, fmt::format("`{}` of `{}` must be positive, but it is {}", name,
                                           call.builtin.name, call.number(name)));
}

NodeRef half(const Call& call, const NodeRef& value) {
    return call.make("/", {value, call.literal("2")});
}

NodeRef dimension(const Call& call) {
    return call.literal(std::to_string(call.type_of("basis").domain.dimension()));
}

// The variance is sd² · (4π)^(d/2) · Γ(ν + d/2)/Γ(ν) · κ^(2ν) · (κ² + λ)^(−ν − d/2). It is written as
// sd² · c · κ^(−d) · (1 + λ/κ²)^(−ν − d/2), which does not overflow for large ν.
NodeRef matern(Call& call) {
    if (call["basis"]->builtin->trait != Trait::eigenfunctions)
        call.fail_at("basis", "`matern` needs a `fourier`, `cosine` or `sine` basis",
                     "for wavelets, use `besov` or `series`");
    require_positive(call, {"smoothness", "length", "sd"});
    const NodeRef& nu = call["smoothness"];
    const NodeRef half_dimension = half(call, dimension(call));
    const NodeRef order = call.make("+", {nu, half_dimension});
    const NodeRef kappa =
        call.make("/", {call.make("sqrt", {call.make("*", {call.literal("2"), nu})}), call["length"]});
    const NodeRef gammas = call.make(
        "exp", {half(call, call.make("-", {call.make("log_gamma", {order}), call.make("log_gamma", {nu})}))});
    const NodeRef width =
        call.make("/", {call.make("sqrt", {call.make("*", {call.literal("4"), call.literal("pi")})}), kappa});
    const NodeRef constant = call.make("*", {gammas, call.make("^", {width, half_dimension})});
    return series_of(call, call.make("normal", {}), [&](const NodeRef& index) {
        const NodeRef eigenvalue = call.make("eigenvalue", {call["basis"], index});
        const NodeRef ratio = call.make("/", {eigenvalue, call.make("^", {kappa, call.literal("2")})});
        const NodeRef decay = call.make(
            "^", {call.make("+", {call.literal("1"), ratio}), call.make("negate", {half(call, order)})});
        return call.make("*", {call["sd"], call.make("*", {constant, decay})});
    });
}

// The law of density ∝ exp(−|ξ|^p) is lp(p) times its sd, √(Γ(3/p) / Γ(1/p)).
NodeRef besov(Call& call) {
    if (call["basis"]->builtin->trait != Trait::wavelets)
        call.fail_at("basis", "`besov` needs a `haar` or `daubechies` basis");
    require_positive(call, {"p", "scale"});
    const auto over_p = [&](const NodeRef& value) { return call.make("/", {value, call["p"]}); };
    const auto log_gamma = [&](std::string_view top) {
        return call.make("log_gamma", {over_p(call.literal(top))});
    };
    const NodeRef sd = call.make("exp", {half(call, call.make("-", {log_gamma("3"), log_gamma("1")}))});
    const NodeRef rate = call.make(
        "-", {call.make("+", {call["smoothness"], half(call, dimension(call))}), over_p(dimension(call))});
    return series_of(call, call.make("lp", {call["p"]}), [&](const NodeRef& level) {
        const NodeRef decay =
            call.make("^", {call.literal("2"), call.make("negate", {call.make("*", {level, rate})})});
        return call.make("*", {call["scale"], call.make("*", {sd, decay})});
    });
}

Type on_cells(Call& call, std::string_view law) {
    if (!call.type_of(law).drawn().is_number())
        call.refuse(law, "a scalar law");
    const Domain& domain = call.continuum("domain");
    call.resolution("modes", domain, true);
    return Type::field(domain).as_law();
}

void require_increments(const Call& call, const NodeRef& law) {
    if (law->builtin->internal) {
        for (const NodeRef& part : law->inputs)
            if (part->type.law)
                require_increments(call, part);
        return;
    }
    constexpr std::array divisible{"normal", "cauchy", "stable", "gamma", "laplace", "compound_poisson"};
    if (!std::ranges::contains(divisible, law->builtin->name))
        call.fail_at("increments",
                     fmt::format("`{}` cannot be the law of a Lévy process's increments", law->builtin->name),
                     "use normal, cauchy, stable, gamma, laplace, compound_poisson or a sum of them; "
                     "`differences` takes any law");
}

Type levy(Call& call) {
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

Type differences(Call& call) {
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

} // namespace

Family function_law_builtins() {
    const Parameter basis{"basis", Takes::basis};
    const Parameter domain{"domain", Takes::domain};
    const Parameter modes = known("modes", Takes::array);
    return {
        {.name = "series",
         .parameters = {basis,
                        {"scale", Takes::function},
                        {"coefficients", Takes::function},
                        modes,
                        {"shift", Takes::function, "0"}},
         .manual =
             "Σ (shift(k) + scale(k)·ξ_k) ψ_k, with independent ξ_k of the law `coefficients`. Each of the "
             "three is "
             "fixed, or a function of the index. `modes` counts the functions kept, lowest index first.",
         .example = "series(haar(interval()), scale = j -> 2^-j, coefficients = laplace(), modes = 16)",
         .type = series,
         .function_parameters = of_index,
         .trait = Trait::no_density},
        {.name = "matern",
         .parameters = {basis,
                        {"smoothness", Takes::number},
                        {"length", Takes::number},
                        modes,
                        {"sd", Takes::number, "1"}},
         .manual = "A Fourier, cosine or sine series of normals with variance sd²·(4π)^(d/2)·Γ(ν + "
                   "d/2)/Γ(ν)·κ^(2ν)·(κ² + "
                   "λ)^(−ν−d/2), where ν is `smoothness`, κ = √(2ν)/length and λ is the eigenvalue of −Δ.",
         .example = "matern(cosine(interval()), smoothness = 1.5, length = 0.2, modes = 32)",
         .rewrite = matern},
        {.name = "besov",
         .parameters = {basis,
                        {"smoothness", Takes::number},
                        {"p", Takes::number},
                        modes,
                        {"scale", Takes::number, "1"}},
         .manual = "A wavelet series with scales scale·2^(−j(smoothness + d/2 − d/p)) and coefficients of "
                   "density ∝ exp(−|ξ|^p).",
         .example = "besov(haar(circle()), smoothness = 1.5, p = 1, modes = 32)",
         .rewrite = besov},
        {.name = "levy",
         .parameters = {domain, {"increments", Takes::law}, modes},
         .manual =
             "The Lévy process whose increment over unit length has this law. It is constant on `modes` "
             "cells, and cell c "
             "holds the first c increments. On a circle it jumps back at the seam; on a box it is the sheet.",
         .example = "levy(interval(), increments = cauchy(0, 1), modes = 50)",
         .type = levy,
         .trait = Trait::no_density},
        {.name = "differences",
         .parameters = {domain, {"law", Takes::law}, modes, if_given("level", Takes::law)},
         .manual = "Values on `modes` cells with density ∝ Π law(difference) over cells that share a side. "
                   "Zeros lie outside, "
                   "unless `level` gives a law for the cells' mean, which a circle or torus needs. Only the "
                   "law's scale may be unknown.",
         .example = "differences(interval(), laplace(0, 0.1), modes = 50)",
         .type = differences},
    };
}

} // namespace bip
