// Random series, and the two that have names of their own.
#include "compiler/builtins/families.hpp"
#include "compiler/check/priors/field_law.hpp"

#include <fmt/format.h>

#include <bit>

namespace bip::builtins {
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

Type series_type(Call& call) {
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

NodeRef halved(const Call& call, const NodeRef& value) {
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
    const NodeRef half_dimension = halved(call, dimension(call));
    const NodeRef order = call.make("+", {nu, half_dimension});
    const NodeRef kappa =
        call.make("/", {call.make("sqrt", {call.make("*", {call.literal("2"), nu})}), call["length"]});
    const NodeRef gammas = call.make(
        "exp",
        {halved(call, call.make("-", {call.make("log_gamma", {order}), call.make("log_gamma", {nu})}))});
    const NodeRef width =
        call.make("/", {call.make("sqrt", {call.make("*", {call.literal("4"), call.literal("pi")})}), kappa});
    const NodeRef constant = call.make("*", {gammas, call.make("^", {width, half_dimension})});
    return series_of(call, call.make("normal", {}), [&](const NodeRef& index) {
        const NodeRef eigenvalue = call.make("eigenvalue", {call["basis"], index});
        const NodeRef ratio = call.make("/", {eigenvalue, call.make("^", {kappa, call.literal("2")})});
        const NodeRef decay = call.make(
            "^", {call.make("+", {call.literal("1"), ratio}), call.make("negate", {halved(call, order)})});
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
    const NodeRef sd = call.make("exp", {halved(call, call.make("-", {log_gamma("3"), log_gamma("1")}))});
    const NodeRef rate = call.make(
        "-", {call.make("+", {call["smoothness"], halved(call, dimension(call))}), over_p(dimension(call))});
    return series_of(call, call.make("lp", {call["p"]}), [&](const NodeRef& level) {
        const NodeRef decay =
            call.make("^", {call.literal("2"), call.make("negate", {call.make("*", {level, rate})})});
        return call.make("*", {call["scale"], call.make("*", {sd, decay})});
    });
}

Part series_part(Analysis& analysis, const NodeRef& node, const NodeRef& factor) {
    Part part{.kind = Part::Kind::series, .node = node, .series = Series::of(analysis, node, factor)};
    const Series& series = *part.series;
    const Law& law = series.coefficients;
    part.value = truncated_value(series.noise.regularity(), series.noise.rates());
    if (series.mean) {
        part.value.regularity = meet(part.value.regularity, series.mean->regularity());
        part.value.rates = min(part.value.rates, series.mean->rates());
    }
    part.value.diffuse = series.complete && law.diffuse ? Part::own : 0;
    part.value.full = series.complete && law.reaches(Range{}) ? Part::own : 0;
    part.tail = series.tail;
    if (series.noise.basis.family == Basis::Family::canonical && !series.shift) {
        part.value.entries = {series.scale_at(analysis, Range::from(1)) * law.range()};
        part.value.entries.front().finite = part.value.entries.front().defined = true;
        part.value.regularity.pinned = false;
    } else if (series.finite.proved() && !series.on_grid) {
        part.value.entries = {series.amplitude(analysis)};
    }
    if (series.on_grid)
        part.value.to_modes = {};
    part.proper = series.finite;
    part.divisible = law.divisible == false && !series.noise.falloff.nonzero ? std::nullopt : law.divisible;
    part.triple = fmt::format(
        "each coefficient has {}; mode k carries this along scale(k)·ψ_k, and the modes add", law.triple);
    part.near_zero =
        !series.shift && (law.atom_at_zero || (law.reach && Range::point(0).within(law.reach->closure())));
    return part;
}

} // namespace

Family series_laws() {
    const Parameter basis{"basis", Takes::basis};
    const Parameter modes = known("modes", Takes::array);
    return {
        {{.name = "series",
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
          .type = series_type,
          .function_parameters = of_index,
          .trait = Trait::no_density},
         FieldLawFacts{series_part}},
        {{.name = "matern",
          .parameters = {basis,
                         {"smoothness", Takes::number},
                         {"length", Takes::number},
                         modes,
                         {"sd", Takes::number, "1"}},
          .manual = "A Fourier, cosine or sine series of normals with variance sd²·(4π)^(d/2)·Γ(ν + "
                    "d/2)/Γ(ν)·κ^(2ν)·(κ² + "
                    "λ)^(−ν−d/2), where ν is `smoothness`, κ = √(2ν)/length and λ is the eigenvalue of −Δ.",
          .example = "matern(cosine(interval()), smoothness = 1.5, length = 0.2, modes = 32)",
          .rewrite = matern}},
        {{.name = "besov",
          .parameters = {basis,
                         {"smoothness", Takes::number},
                         {"p", Takes::number},
                         modes,
                         {"scale", Takes::number, "1"}},
          .manual = "A wavelet series with scales scale·2^(−j(smoothness + d/2 − d/p)) and coefficients of "
                    "density ∝ exp(−|ξ|^p).",
          .example = "besov(haar(circle()), smoothness = 1.5, p = 1, modes = 32)",
          .rewrite = besov}},
    };
}

} // namespace bip::builtins
