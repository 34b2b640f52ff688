// The operators. With a law on either side, they stand for the built-ins that combine laws.
#include "compiler/builtins/families.hpp"

#include <fmt/core.h>

namespace bip {
namespace {

Type entry_by_entry(Call& call) {
    for (const Parameter& parameter : call.builtin.parameters) {
        const Type& type = call.type_of(parameter.name);
        if (type.law)
            call.fail_at(parameter.name,
                         fmt::format("a law cannot stand on this side of `{}`", call.builtin.spelling()),
                         "laws combine only as law ± law, law ± value and number * law");
        if (!type.is(Type::Kind::array) && !type.is(Type::Kind::field))
            call.refuse(parameter.name, "a number, vector, matrix or field",
                        type.is(Type::Kind::table) ? "choose one of its columns, as in `d.y`" : "");
    }
    return call.spread();
}

NodeRef sum_with_law(Call& call, const NodeRef& left, const NodeRef& right) {
    if (left->type.law && right->type.law)
        return call.make("law_sum", {left, right});
    return left->type.law ? call.make("law_shifted", {left, right}) : call.make("law_shifted", {right, left});
}

bool has_law(const Call& call) {
    return call.inputs.front()->type.law || call.inputs.back()->type.law;
}

NodeRef add_laws(Call& call) {
    return has_law(call) ? sum_with_law(call, call.inputs[0], call.inputs[1]) : nullptr;
}

NodeRef subtract_laws(Call& call) {
    return has_law(call) ? sum_with_law(call, call.inputs[0], call.make("negate", {call.inputs[1]}))
                         : nullptr;
}

NodeRef multiply_law(Call& call) {
    const NodeRef& left = call.inputs[0];
    const NodeRef& right = call.inputs[1];
    if (left->type.law == right->type.law)
        return nullptr;
    return left->type.law ? call.make("law_scaled", {left, right}) : call.make("law_scaled", {right, left});
}

NodeRef divide_law(Call& call) {
    if (!call.inputs[0]->type.law || call.inputs[1]->type.law)
        return nullptr;
    return call.make("law_scaled", {call.inputs[0], call.make("/", {call.literal("1"), call.inputs[1]})});
}

NodeRef negate_law(Call& call) {
    if (!has_law(call))
        return nullptr;
    return call.make("law_scaled", {call.inputs[0], call.make("negate", {call.literal("1")})});
}

Type matrix_product(Call& call) {
    const Shape left = call.inputs[0]->type.shape;
    const Shape right = call.inputs[1]->type.shape;
    if (left.rank == 0 || right.rank == 0)
        fail(call.span, "`@` multiplies vectors and matrices, and one side is a number", "use `*`");
    if ((left.rank == 2 ? left.columns : left.rows) != right.rows)
        fail(call.span,
             fmt::format("`@` cannot multiply {} by {}", describe(Type::array(left)),
                         describe(Type::array(right))),
             "the left side needs a column for each row of the right side; `transpose` turns a matrix");
    if (left.rank == 2)
        return Type::array(right.rank == 2 ? Shape::matrix(left.rows, right.columns)
                                           : Shape::vector(left.rows));
    return Type::array(right.rank == 2 ? Shape::vector(right.columns) : Shape{});
}

Builtin binary(std::string_view name, NodeRef (*with_laws)(Call&) = nullptr,
               std::vector<std::vector<std::size_t>> groups = {}) {
    return {.name = name,
            .internal = true,
            .parameters = {{"left side"}, {"right side"}},
            .type = entry_by_entry,
            .rewrite = with_laws,
            .linearity = {.groups = std::move(groups), .entry_by_entry = true}};
}

} // namespace

Family arithmetic_builtins() {
    return {
        binary("+", add_laws, {{0, 1}}),
        binary("-", subtract_laws, {{0, 1}}),
        binary("*", multiply_law, {{0}, {1}}),
        binary("/", divide_law, {{0}}),
        binary("^"),
        binary("<"),
        binary("<="),
        binary(">"),
        binary(">="),
        binary("=="),
        binary("!="),
        {.name = "negate",
         .written = "-",
         .internal = true,
         .parameters = {{"operand"}},
         .type = entry_by_entry,
         .rewrite = negate_law,
         .linearity = {.in_all = true, .entry_by_entry = true}},
        {.name = "@",
         .internal = true,
         .parameters = {{"left side", Takes::array}, {"right side", Takes::array}},
         .type = matrix_product,
         .linearity = bilinear()},
    };
}

} // namespace bip
