// The domains of fields.
#include "compiler/builtins/families.hpp"

#include <fmt/format.h>

#include <cmath>

namespace bip::builtins {
namespace {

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
    return domain_type(call, {Domain::Kind::box, {x.values[0], y.values[0]}, {x.values[1], y.values[1]}});
}

} // namespace

Family domains() {
    return {
        {{.name = "interval",
          .parameters = {known("a", Takes::number, "0"), known("b", Takes::number, "1")},
          .manual = "The interval [a, b].",
          .example = "interval(-1, 1)",
          .type =
              [](Call& call) {
                  return domain_type(call,
                                     {Domain::Kind::interval, {call.number("a"), 0}, {call.number("b"), 1}});
              }}},
        {{.name = "circle",
          .parameters = {known("length", Takes::number, "1")},
          .manual = "The interval [0, length) with its ends joined. Points wrap round.",
          .example = "circle(2 * pi)",
          .type =
              [](Call& call) {
                  return domain_type(call, {Domain::Kind::circle, {0, 0}, {call.number("length"), 1}});
              }}},
        {{.name = "box",
          .parameters = {known("x", Takes::array), known("y", Takes::array)},
          .manual = "A rectangle; each side is [low, high]. A matrix on it has x as its first index.",
          .example = "box([0, 2], [0, 1])",
          .type = box_type}},
        {{.name = "torus",
          .parameters = {known("lx", Takes::number, "1"), known("ly", Takes::number, "1")},
          .manual = "A rectangle with opposite sides joined.",
          .example = "torus()",
          .type =
              [](Call& call) {
                  return domain_type(call,
                                     {Domain::Kind::torus, {0, 0}, {call.number("lx"), call.number("ly")}});
              }}},
        {{.name = "naturals",
          .manual = "1, 2, 3, …: the domain of sequences.",
          .example = "naturals()",
          .type = [](Call& call) { return domain_type(call, {Domain::Kind::naturals}); }}},
    };
}

} // namespace bip::builtins
