// Literals, names, operators and brackets.
#include "compiler/limits.hpp"
#include "compiler/lower/lowerer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bip {

using syntax::Expression;
using syntax::Form;

NodeRef as_node(const Meaning& meaning, Span span) {
    if (const auto* node = std::get_if<NodeRef>(&meaning))
        return *node;
    if (std::holds_alternative<PendingPotential>(meaning))
        fail(span, "a `potential` can only follow `observe … ~`");
    if (const auto* builtin = std::get_if<BuiltinName>(&meaning))
        fail(span, fmt::format("`{}` is a built-in function, but a value is needed here", builtin->spelling),
             "call it: " + signature_of(*builtins_spelled(builtin->spelling).front()));
    fail(span, "this is a function, but a value is needed here",
         "call it, or make a field of it with `field(D, f)`");
}

const Meaning* find_parameter(const ScopeRef& scope, std::string_view name) {
    for (const Scope* inner = scope.get(); inner; inner = inner->outer.get())
        if (inner->name == name)
            return &inner->meaning;
    return nullptr;
}

NodeRef Lowerer::node(const Expression& expression, const ScopeRef& scope) {
    return as_node(lower(expression, scope), expression.span);
}

Meaning Lowerer::lower(const Expression& expression, const ScopeRef& scope) {
    if (++shared_->depth > limits::depth)
        fail(expression.span,
             fmt::format("with its calls written out, this is nested more than {} deep", limits::depth));
    Meaning meaning = lower_form(expression, scope);
    --shared_->depth;
    const auto* node = std::get_if<NodeRef>(&meaning);
    if (node && (*node)->failed())
        throw Fault({});
    shared_->types.try_emplace(&expression, node ? (*node)->type : Type{Type::Kind::function});
    return meaning;
}

Meaning Lowerer::lower_form(const Expression& expression, const ScopeRef& scope) {
    switch (expression.form) {
    case Form::number:
        return make_number(expression.text, expression.span);
    case Form::string:
        return make_node({.kind = Node::Kind::string,
                          .type = {Type::Kind::string},
                          .span = expression.span,
                          .text = expression.text});
    case Form::name:
        return look_up(expression, scope);
    case Form::list:
        return bracket(expression, scope);
    case Form::group:
        return lower(expression.children.front(), scope);
    case Form::function:
        return Closure{&expression, scope};
    case Form::unary:
        return expression.text == "-" ? operation("negate", expression, scope)
                                      : node(expression.children.front(), scope);
    case Form::binary:
        return operation(expression.text, expression, scope);
    case Form::call:
        return call(expression, scope);
    case Form::index:
        return index(expression, scope);
    case Form::member:
        return table_entry(node(expression.children.front(), scope), expression.names.front(),
                           expression.span);
    case Form::range:
    case Form::error:
        return make_error(expression.span);
    }
    std::unreachable();
}

Meaning Lowerer::look_up(const Expression& name, const ScopeRef& scope) {
    if (const Meaning* parameter = find_parameter(scope, name.text))
        return *parameter;
    if (shared_->names.find(name.text))
        return definition(name.text);
    if (name.text == "pi" || name.text == "inf")
        return make_number(name.text, name.span);
    if (builtins_spelled(name.text).empty())
        return make_error(name.span);
    return BuiltinName{name.text};
}

NodeRef Lowerer::operation(std::string_view name, const Expression& expression, const ScopeRef& scope) {
    Call call(builder(), builtin_named(name), expression.span);
    for (std::size_t i = 0; i < expression.children.size(); ++i)
        call.set(i, node(expression.children[i], scope), expression.children[i].span);
    return call.finish();
}

NodeRef Lowerer::bracket(const Expression& list, const ScopeRef& scope) {
    if (list.children.empty())
        fail(list.span, "a vector needs at least one entry");
    std::vector<NodeRef> entries;
    entries.reserve(list.children.size());
    for (const Expression& entry : list.children)
        entries.push_back(node(entry, scope));
    const bool mixed = std::ranges::any_of(entries, [](const NodeRef& entry) {
        return entry->type.is(Type::Kind::string) || entry->type.is(Type::Kind::field);
    });
    Call call(builder(), builtin_named(mixed ? "list" : "stack"), list.span);
    for (std::size_t i = 0; i < entries.size(); ++i)
        call.set(i, entries[i], list.children[i].span);
    return call.finish();
}

} // namespace bip
