// The norms of arrays, sequences and fields.
#include "compiler/builtins/families.hpp"
#include "compiler/check/priors/field_law.hpp"
#include "compiler/check/values/fields.hpp"
#include "compiler/ir/structure.hpp"

#include <fmt/format.h>

namespace bip::builtins {
namespace {

Type norm_type(Call& call) {
    if (call["space"])
        require_space_of(call["space"], call.type_of("u"), call.places[1]);
    return Type::array();
}

bool has_norm(Step& step, const Space& space) {
    const NodeRef& subject = step.node->inputs[0];
    if (subject->kind == Node::Kind::unknown)
        return membership(step.analysis.field_law(subject->inputs[0]), space).proved();
    const Regularity& regularity = step[0].regularity;
    if (subject->type.domain.kind == Domain::Kind::naturals)
        return regularity.sequence.finite() && space.p >= regularity.sequence;
    return regularity.lies_in(space);
}

// The rate at which a truncated field approaches the whole in this norm, if it does.
std::optional<Real> rate_in(const Value& field, const Space& space, const Domain& domain) {
    // N terms have an ell(p) norm of up to N^(1/p − 1/2) times their Euclidean one.
    if (domain.kind == Domain::Kind::naturals && !(space.p >= 2))
        return field.rates[Rates::square] - (reciprocal(space.p) - half);
    const bool plain = space.kind == Space::Kind::lebesgue || space.is_square();
    if (plain && space.p.finite())
        return field.rates[space.p <= 2 ? Rates::square : Rates::uniform];
    const Real rate = field.rates[space.p <= 2 ? Rates::square : Rates::uniform] -
                      max(space.smoothness, 0) * field.rates.derivative_cost / domain.dimension();
    const bool approaches = rate > 0 && (space.smoothness == 0 || field.regularity.spectral);
    return approaches ? std::optional(rate - sliver) : std::nullopt;
}

Value norm(Step& step) {
    const NodeRef& subject = step.node->inputs[0];
    const Value& of = step[0];
    const Space space = step.argument("space") ? space_of(step.analysis, step.argument("space")) : Space{};
    const bool finite = subject->type.is(Type::Kind::array);
    const bool sequence = !finite && subject->type.domain.kind == Domain::Kind::naturals;
    const std::array inputs{&of};
    Value result = function_of(inputs);
    chain(result, inputs, std::array{space.p >= 1 ? Growth::bounded() : Growth{}});
    result.local = 0;
    result.entries = {of.diffuse != 0 || of.range().nonzero() ? Range::above(0) : Range::from(0)};
    if (!finite && space.kind != Space::Kind::lebesgue && !space.is_square() && of.diffuse == 0)
        result.entries = {Range::from(0)};
    result.regularity = finite ? result.regularity.kinked() : of_numbers(step, false);
    const Growth size = of.size();
    const bool exact =
        of.local != 0 && space.is_square() && size.level == Growth::Level::power && size.exponent == 1;

    const bool affine = dependence_on(subject, subject->unknowns) != Dependence::nonlinear;
    if (exact && (finite || !sequence || subject->kind == Node::Kind::unknown))
        result.above = size;
    else if (finite)
        result.above = size * Growth::bounded(pow(Real(static_cast<int>(subject->type.shape.size())),
                                                  reciprocal(space.p)));
    else if (!sequence && (space.kind == Space::Kind::lebesgue || space.kind == Space::Kind::continuous))
        result.above = (size * Growth::bounded()).loosened();
    else
        result.above = in_any_norm(subject, of);
    if (finite) {
        result.moments = of.moments;
        return result;
    }
    step.require(has_norm(step, space), subject,
                 fmt::format("the argument of `norm` is in {}", space.text(sequence)),
                 Condition::Kind::membership);
    const auto rate = rate_in(of, space, subject->type.domain);
    result.rates = Rates(rate.value_or(0));
    result.to_modes.continuous = result.to_modes.continuous && (rate || !of.to_modes.varies);
    // A supremum sees the null set of points at which a step jumps.
    if ((!affine && space.smoothness != 0) ||
        (!space.p.finite() && !of.regularity.continuous && !of.to_data.slope.known()))
        result.to_data = {result.to_data.varies, !result.to_data.varies,
                          result.to_data.varies ? Growth{} : Growth::bounded(0)};
    return result;
}

} // namespace

Family norms() {
    return {
        {{.name = "norm",
          .parameters = {{"u", Takes::quantity}, if_given("space", Takes::space)},
          .manual = "The norm in a space: by default L² for a field, and Euclidean for a vector or sequence. "
                    "H(s) weighs Fourier "
                    "coefficients by (1 + λ)^(s/2); on an interval s is whole, and the derivatives' squared "
                    "L² norms are added.",
          .example = "norm(field(interval(), x -> x), H1)",
          .type = norm_type},
         Transfer{.value = norm}},
    };
}

} // namespace bip::builtins
