// The spaces that follow `in`, and that `norm` takes.
#include "compiler/builtins/families.hpp"

#include <fmt/core.h>

namespace bip {
namespace {

Type a_space(Call& call) {
    for (const Parameter& parameter : call.builtin.parameters) {
        const bool exponent = parameter.name == "p";
        const double value = exponent ? call.values("p").values.front() : call.number("s");
        const bool positive = value > 0;
        if (!positive && (exponent || call.builtin.name == "Holder"))
            call.fail_at(parameter.name, fmt::format("`{}` of `{}` must be positive, but it is {}",
                                                     parameter.name, call.builtin.name, value));
    }
    return {Type::Kind::space};
}

Builtin space(std::string_view name, std::initializer_list<std::string_view> parameters,
              std::string_view manual) {
    Builtin builtin{.name = name, .manual = manual, .type = a_space};
    for (const std::string_view parameter : parameters)
        builtin.parameters.push_back(known(parameter, Takes::number));
    return builtin;
}

// L2 is L(2).
Builtin shorthand(std::string_view name, std::string_view manual) {
    const auto rewrite = [](Call& call) {
        return call.make(call.builtin.name.substr(0, 1), {call.literal(call.builtin.name.substr(1))});
    };
    return {.name = name, .manual = manual, .rewrite = rewrite};
}

} // namespace

void require_space_of(const NodeRef& space, const Type& type, Span span) {
    const bool functions = type.kind == Type::Kind::field && type.domain.kind != Domain::Kind::naturals;
    if (functions && space->calls("ell"))
        fail(span, fmt::format("ell(p) is a space of sequences, not of {}", describe(type)), "use L(p)");
    if (!functions && !space->calls("ell"))
        fail(span, fmt::format("this is a space of functions, which cannot hold {}", describe(type)),
             "use ell(p)");
}

Family space_builtins() {
    return {
        space("L", {"p"}, "The Lebesgue space, for 0 < p ≤ inf."),
        space("H", {"s"},
              "The Sobolev space. On an interval or box, H(s) with s < 0 is the dual of H₀^(−s)."),
        space("B", {"s", "p"}, "The Besov space B^s_pp."),
        space("C", {}, "The continuous functions."),
        space("Holder", {"s"}, "The Hölder space, for s > 0."),
        space("BV", {}, "The functions of bounded variation. The norm is the L¹ norm plus the variation."),
        space("ell", {"p"}, "The sequences with summable p-th powers, for 0 < p ≤ inf."),
        shorthand("L1", "L(1)."),
        shorthand("L2", "L(2)."),
        shorthand("H1", "H(1)."),
    };
}

} // namespace bip
