// What the check assumes of each law, against its numerics.
#include "compiler/check/priors/law.hpp"
#include "compiler/ir/builtin.hpp"
#include "tests/runtime/laws/examples.hpp"

#include <cmath>

namespace bip {
namespace {

using namespace examples_of_laws;
using checking::Range;
using checking::Real;
using checking::Role;

// At location 0 and scale 1; a uniform law's ends are 0 and 1.
checking::Law facts_at(std::string_view name, std::span<const double> shapes) {
    const checking::LawFacts& facts = *checking::facts_of(builtin_named(name));
    std::vector<Range> parameters;
    std::size_t next = 0;
    for (const checking::LawParameter& parameter : facts.parameters) {
        const Role role = parameter.role;
        const bool is_one =
            role == Role::scale || role == Role::rate || (role == Role::end && !parameters.empty());
        const bool is_shape = role == Role::shape || role == Role::freedom;
        parameters.push_back(Range::point(is_shape ? Real::of(shapes[next++]) : Real(is_one ? 1 : 0)));
    }
    return facts.standard(parameters);
}

// The exponent of a function that is a power between these two points, from its logarithm.
double exponent_of(const auto& logarithm, double first, double second) {
    return (logarithm(second) - logarithm(first)) / std::log(second / first);
}

void check_tail(const StandardLaw& law, const checking::Tail& tail) {
    if (tail.is_bounded()) {
        CHECK(std::isfinite(law.support().upper));
    } else if (tail.order.finite()) {
        CHECK(exponent_of([&](double value) { return law.log_survival(value); }, 1e20, 1e30) ==
              Approx(-tail.order.nearest()).epsilon(1e-6));
    } else if (tail.exponent > 0) {
        const double far = law.from_normal(300);
        CHECK(std::pow(far / tail.scale.nearest(), tail.exponent.nearest()) ==
              Approx(-law.log_survival(far)).epsilon(0.01));
    }
}

TEST_CASE("the check's supports, symmetries, tails and poles are those of the numerics") {
    for (const auto& [name, shapes] : families()) {
        CAPTURE(name, shapes);
        const LawRef law = make(name, shapes);
        const checking::Law facts = facts_at(name, shapes);
        CHECK(facts.support.front().low.low() <= law->support().lower);
        CHECK(facts.support.front().high.high() >= law->support().upper);
        CHECK(facts.symmetric == law->is_symmetric());
        check_tail(*law, facts.upper);
        if (facts.zero_density.finite())
            CHECK(exponent_of([&](double value) { return law->log_density(value); }, 1e-60, 1e-80) ==
                  Approx(facts.zero_density.nearest() - 1).margin(0.01));
        if (facts.density.bounded)
            CHECK(std::max(law->log_density(0), law->log_density(1)) < infinity);
    }
}

Role role_in(const LawFamily& family, std::string_view parameter) {
    using enum LawFamily::ScaleIs;
    if (std::ranges::contains(family.shapes, parameter))
        return Role::shape;
    if (family.scale_is == less_location)
        return Role::end;
    if (parameter == family.location)
        return Role::location;
    REQUIRE(parameter == family.scale);
    if (family.scale_is == exponential)
        return Role::log_scale;
    return family.scale_is == reciprocal ? Role::rate : Role::scale;
}

TEST_CASE("the check and the numerics know the same scalar laws, and give their parameters the same roles") {
    for (const Builtin& builtin : all_builtins()) {
        CAPTURE(builtin.name);
        const checking::LawFacts* facts = checking::facts_of(builtin);
        const LawFamily* family = law_family(builtin.name);
        REQUIRE((facts == nullptr) == (family == nullptr));
        if (family == nullptr)
            continue;
        CHECK(facts->counts.has_value() == family->is_count);
        for (std::size_t i = 0; i < builtin.parameters.size(); ++i) {
            const Role role = facts->parameters[i].role;
            CHECK((role == Role::freedom ? Role::shape : role) ==
                  role_in(*family, builtin.parameters[i].name));
        }
    }
}

} // namespace
} // namespace bip
