// The orthonormal bases.
#include "compiler/builtins/families.hpp"
#include "compiler/check/priors/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::builtins {
namespace {

Type basis_on(const Call& call, std::initializer_list<Domain::Kind> kinds, std::string_view wanted) {
    const Domain& domain = call.type_of("D").domain;
    if (!std::ranges::contains(kinds, domain.kind))
        call.refuse("D", wanted,
                    "a circle or torus has `fourier`, an interval or box `cosine` and `sine`; all four have "
                    "wavelets");
    return {Type::Kind::basis, {}, domain};
}

Type wavelet_type(Call& call) {
    return basis_on(call,
                    {Domain::Kind::interval, Domain::Kind::circle, Domain::Kind::box, Domain::Kind::torus},
                    "an interval, circle, box or torus");
}

Type bounded_type(Call& call) {
    return basis_on(call, {Domain::Kind::interval, Domain::Kind::box}, "an interval or box");
}

Type daubechies_type(Call& call) {
    constexpr std::size_t most_moments = 10;
    if (call.count("moments") > most_moments)
        call.fail_at("moments", fmt::format("`daubechies` has 1 to {} vanishing moments", most_moments));
    return wavelet_type(call);
}

// The critical Hölder and Sobolev exponents of Daubechies wavelets with 2 to 6 moments, in thousandths.
constexpr std::array<std::array<int, 2>, 5> daubechies_exponents{
    {{550, 1000}, {1088, 1415}, {1618, 1775}, {1969, 2096}, {2189, 2388}}};

Basis wavelets_with(int moments) {
    if (moments == 1)
        return {.family = Basis::Family::wavelet,
                .moments = 1,
                .holder = Range::point(0),
                .sobolev = Range::point(half)};
    const auto& row = daubechies_exponents[static_cast<std::size_t>(std::min(moments, 6) - 2)];
    const auto around = [&](int thousandths) {
        return Range{Real::fraction(thousandths - 10, 1000),
                     moments > 6 ? moments : Real::fraction(thousandths + 10, 1000)};
    };
    return {.family = Basis::Family::wavelet,
            .moments = moments,
            .holder = around(row[0]),
            .sobolev = around(row[1])};
}

Basis daubechies(Analysis& analysis, const Node& node) {
    return wavelets_with(
        static_cast<int>(std::lround(analysis.value(node.argument("moments")).range().low.nearest())));
}

// The eigenvalue of −Δ is the squared index times this.
Range eigenvalue_factor(const Node& node) {
    const Domain& domain = node.inputs[0]->type.domain;
    const auto along = [&](std::size_t axis) {
        return Range::point(pow(Real::pi() * (domain.periodic() ? 2 : 1) / Real::of(domain.length(axis)), 2));
    };
    return hull(along(0), along(domain.dimension() == 2 ? 1 : 0));
}

} // namespace

Family bases() {
    const Parameter domain{"D", Takes::domain};
    return {
        {{.name = "fourier",
          .parameters = {domain},
          .manual = "On a circle or torus: 1, then the cosine and sine of each frequency. The index is the "
                    "frequency: 0, 1, 1, 2, 2, …",
          .example = "fourier(circle())",
          .type =
              [](Call& call) {
                  return basis_on(call, {Domain::Kind::circle, Domain::Kind::torus}, "a circle or torus");
              },
          .trait = Trait::eigenfunctions},
         BasisFacts{[](Analysis&, const Node&) { return Basis{.family = Basis::Family::trigonometric}; }}},
        {{.name = "cosine",
          .parameters = {domain},
          .manual = "On an interval or box: the Neumann eigenfunctions. The index starts at 0.",
          .example = "cosine(interval())",
          .type = bounded_type,
          .trait = Trait::eigenfunctions},
         BasisFacts{[](Analysis&, const Node&) {
             return Basis{.family = Basis::Family::trigonometric, .insulated = true};
         }}},
        {{.name = "sine",
          .parameters = {domain},
          .manual = "On an interval or box: the Dirichlet eigenfunctions. The index starts at 1.",
          .example = "sine(interval())",
          .type = bounded_type,
          .trait = Trait::eigenfunctions},
         BasisFacts{[](Analysis&, const Node&) {
             return Basis{.family = Basis::Family::trigonometric, .first = 1};
         }}},
        {{.name = "haar",
          .parameters = {domain},
          .manual = "The constant, then 2^j Haar wavelets at each level j (3·4^j in 2-D). The index is the "
                    "level, from 0; the constant has 0.",
          .example = "haar(interval())",
          .type = wavelet_type,
          .trait = Trait::wavelets},
         BasisFacts{[](Analysis&, const Node&) { return wavelets_with(1); }}},
        {{.name = "daubechies",
          .parameters = {domain, known("moments", Takes::number)},
          .manual = "Periodised Daubechies wavelets with 1 to 10 vanishing moments, indexed as `haar`.",
          .example = "daubechies(circle(), 4)",
          .type = daubechies_type,
          .trait = Trait::wavelets},
         BasisFacts{daubechies}},
        {{.name = "legendre",
          .parameters = {domain},
          .manual = "On an interval: the Legendre polynomials. The index is the degree, from 0.",
          .example = "legendre(interval(-1, 1))",
          .type = [](Call& call) { return basis_on(call, {Domain::Kind::interval}, "an interval"); }},
         BasisFacts{[](Analysis&, const Node&) { return Basis{.family = Basis::Family::legendre}; }}},
        {{.name = "canonical",
          .parameters = {domain},
          .manual = "On naturals(): the unit sequences. The index starts at 1.",
          .example = "canonical(naturals())",
          .type = [](Call& call) { return basis_on(call, {Domain::Kind::naturals}, "naturals()"); }},
         BasisFacts{
             [](Analysis&, const Node&) { return Basis{.family = Basis::Family::canonical, .first = 1}; }}},
        // The eigenvalue of −Δ for the basis function whose index this is.
        {{.name = "eigenvalue",
          .internal = true,
          .parameters = {{"basis", Takes::basis}, {"index", Takes::number}},
          .type = [](Call&) { return Type::array(); }},
         Transfer{
             .value =
                 [](Step& a) { return Value::of(eigenvalue_factor(*a.node)) * pow(a[1], Value::number(2)); },
             .expansion =
                 [](const Node& node, Expansions a) {
                     return Expansion::constant(eigenvalue_factor(node)) * a[1] * a[1];
                 }}},
    };
}

} // namespace bip::builtins
