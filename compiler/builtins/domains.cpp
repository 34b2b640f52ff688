// Domains, and the orthonormal bases on them.
#include "compiler/builtins/families.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

using enum Domain::Kind;

Type domain_type(const Call& call, const Domain& domain) {
    for (std::size_t axis = 0; axis < 2; ++axis)
        if (!std::isfinite(domain.length(axis)) || domain.length(axis) <= 0)
            fail(call.span, fmt::format("{} has no positive, finite length", describe(domain)));
    return {Type::Kind::domain, {}, domain};
}

Type box_type(Call& call) {
    for (const std::string_view side : {"x", "y"})
        if (call.type_of(side).shape != Shape::vector(2))
            call.refuse(side, "[low, high]");
    const Array x = call.values("x");
    const Array y = call.values("y");
    return domain_type(call, {box, {x.values[0], y.values[0]}, {x.values[1], y.values[1]}});
}

Type basis_on(const Call& call, std::initializer_list<Domain::Kind> kinds, std::string_view wanted) {
    const Domain& domain = call.type_of("D").domain;
    if (!std::ranges::contains(kinds, domain.kind))
        call.refuse("D", wanted,
                    "a circle or torus has `fourier`, an interval or box `cosine` and `sine`; all four have "
                    "wavelets");
    return {Type::Kind::basis, {}, domain};
}

Type wavelet_basis(Call& call) {
    return basis_on(call, {interval, circle, box, torus}, "an interval, circle, box or torus");
}

Type bounded_basis(Call& call) {
    return basis_on(call, {interval, box}, "an interval or box");
}

Type daubechies(Call& call) {
    constexpr std::size_t most_moments = 10;
    if (call.count("moments") > most_moments)
        call.fail_at("moments", fmt::format("`daubechies` has 1 to {} vanishing moments", most_moments));
    return wavelet_basis(call);
}

} // namespace

Family domain_builtins() {
    const Parameter domain{"D", Takes::domain};
    return {
        {.name = "interval",
         .parameters = {known("a", Takes::number, "0"), known("b", Takes::number, "1")},
         .manual = "The interval [a, b].",
         .example = "interval(-1, 1)",
         .type =
             [](Call& call) {
                 return domain_type(call, {interval, {call.number("a"), 0}, {call.number("b"), 1}});
             }},
        {.name = "circle",
         .parameters = {known("length", Takes::number, "1")},
         .manual = "The interval [0, length) with its ends joined. Points wrap round.",
         .example = "circle(2 * pi)",
         .type = [](Call& call) { return domain_type(call, {circle, {0, 0}, {call.number("length"), 1}}); }},
        {.name = "box",
         .parameters = {known("x", Takes::array), known("y", Takes::array)},
         .manual = "A rectangle; each side is [low, high]. A matrix on it has x as its first index.",
         .example = "box([0, 2], [0, 1])",
         .type = box_type},
        {.name = "torus",
         .parameters = {known("lx", Takes::number, "1"), known("ly", Takes::number, "1")},
         .manual = "A rectangle with opposite sides joined.",
         .example = "torus()",
         .type =
             [](Call& call) {
                 return domain_type(call, {torus, {0, 0}, {call.number("lx"), call.number("ly")}});
             }},
        {.name = "naturals",
         .manual = "1, 2, 3, …: the domain of sequences.",
         .example = "naturals()",
         .type = [](Call& call) { return domain_type(call, {naturals}); }},
        {.name = "fourier",
         .parameters = {domain},
         .manual = "On a circle or torus: 1, then the cosine and sine of each frequency. The index is the "
                   "frequency: 0, 1, 1, 2, 2, …",
         .example = "fourier(circle())",
         .type = [](Call& call) { return basis_on(call, {circle, torus}, "a circle or torus"); },
         .trait = Trait::eigenfunctions},
        {.name = "cosine",
         .parameters = {domain},
         .manual = "On an interval or box: the Neumann eigenfunctions. The index starts at 0.",
         .example = "cosine(interval())",
         .type = bounded_basis,
         .trait = Trait::eigenfunctions},
        {.name = "sine",
         .parameters = {domain},
         .manual = "On an interval or box: the Dirichlet eigenfunctions. The index starts at 1.",
         .example = "sine(interval())",
         .type = bounded_basis,
         .trait = Trait::eigenfunctions},
        {.name = "haar",
         .parameters = {domain},
         .manual = "The constant, then 2^j Haar wavelets at each level j (3·4^j in 2-D). The index is the "
                   "level, from 0; the constant has 0.",
         .example = "haar(interval())",
         .type = wavelet_basis,
         .trait = Trait::wavelets},
        {.name = "daubechies",
         .parameters = {domain, known("moments", Takes::number)},
         .manual = "Periodised Daubechies wavelets with 1 to 10 vanishing moments, indexed as `haar`.",
         .example = "daubechies(circle(), 4)",
         .type = daubechies,
         .trait = Trait::wavelets},
        {.name = "legendre",
         .parameters = {domain},
         .manual = "On an interval: the Legendre polynomials. The index is the degree, from 0.",
         .example = "legendre(interval(-1, 1))",
         .type = [](Call& call) { return basis_on(call, {interval}, "an interval"); }},
        {.name = "canonical",
         .parameters = {domain},
         .manual = "On naturals(): the unit sequences. The index starts at 1.",
         .example = "canonical(naturals())",
         .type = [](Call& call) { return basis_on(call, {naturals}, "naturals()"); }},
        // The eigenvalue of −Δ for the basis function whose index this is.
        {.name = "eigenvalue",
         .internal = true,
         .parameters = {{"basis", Takes::basis}, {"index", Takes::number}},
         .type = [](Call&) { return Type::array(); }},
    };
}

} // namespace bip
