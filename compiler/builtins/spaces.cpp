// The spaces that follow `in`, and that `norm` takes.
#include "compiler/builtins/families.hpp"

#include <fmt/format.h>

namespace bip::builtins {
namespace {

Type space_type(Call& call) {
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
    Builtin builtin{.name = name, .manual = manual, .type = space_type};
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

Real stated(Analysis& analysis, const Node& node, std::string_view name) {
    return analysis.value(node.argument(name)).range().value();
}

Space lebesgue(Analysis& analysis, const Node& node) {
    return Space::lebesgue(stated(analysis, node, "p"));
}

} // namespace

Family spaces() {
    return {
        {space("L", {"p"}, "The Lebesgue space, for 0 < p ≤ inf."), SpaceFacts{lebesgue}},
        {space("H", {"s"},
               "The Sobolev space. On an interval or box, H(s) with s < 0 is the dual of H₀^(−s)."),
         SpaceFacts{[](Analysis& analysis, const Node& node) {
             return Space::sobolev(stated(analysis, node, "s"));
         }}},
        {space("B", {"s", "p"}, "The Besov space B^s_pp."),
         SpaceFacts{[](Analysis& analysis, const Node& node) {
             return Space{Space::Kind::besov, stated(analysis, node, "s"), stated(analysis, node, "p")};
         }}},
        {space("C", {}, "The continuous functions."),
         SpaceFacts{[](Analysis&, const Node&) { return Space::continuous(); }}},
        {space("Holder", {"s"}, "The Hölder space, for s > 0."),
         SpaceFacts{[](Analysis& analysis, const Node& node) {
             return Space{Space::Kind::besov, stated(analysis, node, "s"), infinity};
         }}},
        {space("BV", {}, "The functions of bounded variation. The norm is the L¹ norm plus the variation."),
         SpaceFacts{[](Analysis&, const Node&) { return Space::variation(); }}},
        {space("ell", {"p"}, "The sequences with summable p-th powers, for 0 < p ≤ inf."),
         SpaceFacts{lebesgue}},
        {shorthand("L1", "L(1).")},
        {shorthand("L2", "L(2).")},
        {shorthand("H1", "H(1).")},
    };
}

} // namespace bip::builtins
