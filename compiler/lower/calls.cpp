// Calls: of the file's functions, which are inlined; of fields, at points; and of built-ins.
#include "compiler/limits.hpp"
#include "compiler/lower/lowerer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip {

using syntax::Expression;
using syntax::Form;

namespace {

const Builtin& overload(const BuiltinName& name, std::size_t arguments) {
    const std::vector<const Builtin*> overloads = builtins_spelled(name.spelling);
    const auto found = std::ranges::find(overloads, arguments,
                                         [](const Builtin* builtin) { return builtin->parameters.size(); });
    return found == overloads.end() ? *overloads.front() : **found;
}

std::string counted(std::size_t count) {
    return fmt::format("{} argument{}", count, count == 1 ? "" : "s");
}

// The argument for each parameter, or null.
std::vector<const Argument*> match(std::span<const Argument> arguments,
                                   std::span<const std::string> parameters, bool variadic,
                                   std::string_view function, const std::string& signature) {
    std::vector<const Argument*> matched(variadic ? std::max(parameters.size(), arguments.size())
                                                  : parameters.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const syntax::Name& name = arguments[i].name;
        const auto named =
            static_cast<std::size_t>(std::ranges::find(parameters, name.text) - parameters.begin());
        if (!name.text.empty() && named == parameters.size()) {
            const std::string nearest = suggestion(name.text, parameters);
            fail(name.span, fmt::format("{} has no argument `{}`", function, name.text),
                 nearest.empty() ? "it is " + signature : nearest);
        }
        const std::size_t position = name.text.empty() ? i : named;
        if (position >= matched.size())
            fail(arguments[i].span,
                 fmt::format("{} takes {}, not {}", function, counted(parameters.size()), arguments.size()),
                 "it is " + signature);
        if (matched[position])
            fail(name.span, fmt::format("the argument `{}` is given twice", name.text), "it is " + signature);
        matched[position] = &arguments[i];
    }
    return matched;
}

NodeRef point_values(Builder& builder, const NodeRef& field, std::span<const Argument> arguments, Span span) {
    std::vector<NodeRef> coordinates;
    for (const Argument& argument : arguments)
        coordinates.push_back(as_node(argument.meaning, argument.span));
    const bool pair =
        field->type.domain.dimension() == 2 && coordinates.size() == 2 && coordinates[0]->type.is_number();
    if ((coordinates.size() != 1 && !pair) || !arguments.back().name.text.empty())
        fail(span, "a field takes one argument, its points", "for several points, write `u([0.2, 0.5])`");
    Call call(builder, builtin_named("at"), span);
    call.set(0, field, span);
    call.set(1, pair ? builder.call("stack", coordinates, span) : coordinates.front(),
             arguments.front().span);
    return call.finish();
}

bool is_function(const Meaning& meaning) {
    return std::holds_alternative<Closure>(meaning) || std::holds_alternative<BuiltinName>(meaning);
}

bool is_field(const Meaning& meaning) {
    const auto* node = std::get_if<NodeRef>(&meaning);
    return node != nullptr && (*node)->type.is(Type::Kind::field);
}

} // namespace

Meaning Lowerer::callee(const Expression& expression, const ScopeRef& scope) {
    const bool named = expression.form == Form::name;
    if (named && shared_->names.calls_law(expression.text)) {
        const Meaning* parameter = find_parameter(scope, expression.text);
        if (!parameter || !is_function(*parameter))
            return BuiltinName{expression.text};
    }
    Meaning meaning = lower(expression, scope);
    if (is_function(meaning) || is_field(meaning))
        return meaning;
    const Type type = as_node(meaning, expression.span)->type;
    if (named && !builtins_spelled(expression.text).empty())
        fail(
            expression.span,
            fmt::format("`{0}` is {1} here, which hides the built-in `{0}`", expression.text, describe(type)),
            "give it another name");
    fail(expression.span, fmt::format("this is {}, which cannot be called", describe(type)),
         type.is(Type::Kind::array) ? "index with square brackets, as in `v[2]`, and multiply with `*`" : "");
}

std::vector<Argument> Lowerer::arguments(const Expression& call, const Builtin* builtin,
                                         const ScopeRef& scope) {
    std::vector<Argument> lowered;
    for (std::size_t i = 0; i < call.names.size(); ++i) {
        const Expression& argument = call.children[i + 1];
        const std::optional<std::size_t> position = builtin ? parameter_for(*builtin, call, i) : std::nullopt;
        const bool is_space = position && builtin->parameters[*position].takes == Takes::space;
        lowered.push_back(
            {call.names[i], is_space ? space(argument, scope) : lower(argument, scope), argument.span});
    }
    return lowered;
}

Meaning Lowerer::call(const Expression& expression, const ScopeRef& scope) {
    const Meaning function = callee(expression.children.front(), scope);
    const auto* name = std::get_if<BuiltinName>(&function);
    const Builtin* builtin = name ? &overload(*name, expression.names.size()) : nullptr;
    const std::vector<Argument> given = arguments(expression, builtin, scope);
    try {
        return apply(function, given, expression.span);
    } catch (Fault& fault) {
        if (name && shared_->names.find(name->spelling))
            fault.diagnostic.notes.push_back(
                fmt::format("when called, `{0}` means the law, not the file's `{0}`", name->spelling));
        throw;
    }
}

Meaning Lowerer::apply(const Meaning& function, std::span<const Argument> arguments, Span span) {
    if (const auto* closure = std::get_if<Closure>(&function))
        return inline_call(*closure, arguments, span);
    if (is_field(function))
        return point_values(builder(), std::get<NodeRef>(function), arguments, span);
    const Builtin& builtin = overload(std::get<BuiltinName>(function), arguments.size());
    if (builtin.name != "potential")
        return call_builtin(builtin, arguments, span);
    if (arguments.size() != 1 || !std::holds_alternative<Closure>(arguments.front().meaning))
        fail(span, "`potential` takes one function of the data", "write `potential(y -> …)`");
    return PendingPotential{std::get<Closure>(arguments.front().meaning), span};
}

Meaning Lowerer::inline_call(const Closure& closure, std::span<const Argument> arguments, Span span) {
    if (++shared_->inlined == limits::inlined_calls)
        fail(span, fmt::format("writing out the model's functions takes more than {} calls",
                               limits::inlined_calls));
    if (shared_->inlined > limits::inlined_calls)
        throw Fault({});
    std::vector<std::string> parameters;
    for (const syntax::Name& parameter : closure.function->names) {
        if (std::ranges::contains(parameters, parameter.text))
            fail(parameter.span, fmt::format("two parameters are named `{}`", parameter.text));
        parameters.push_back(parameter.text);
    }
    const std::string signature = fmt::format("({}) -> …", fmt::join(parameters, ", "));
    if (arguments.size() != parameters.size())
        fail(span,
             fmt::format("this function takes {}, but here it is given {}", counted(parameters.size()),
                         arguments.size()),
             "it is " + signature);
    const std::vector<const Argument*> matched =
        match(arguments, parameters, false, "this function", signature);
    ScopeRef scope = closure.scope;
    for (std::size_t i = 0; i < parameters.size(); ++i)
        scope = std::make_shared<const Scope>(parameters[i], matched[i]->meaning, scope);
    return lower(closure.function->children.front(), scope);
}

NodeRef Lowerer::function_node(const Argument& function, std::span<const Type> parameters) {
    return builder().function(parameters, function.span, [&](std::span<const NodeRef> nodes) {
        std::vector<Argument> given;
        for (const NodeRef& parameter : nodes)
            given.push_back({{}, parameter, function.span});
        return as_node(apply(function.meaning, given, function.span), function.span);
    });
}

NodeRef Lowerer::call_builtin(const Builtin& builtin, std::span<const Argument> arguments, Span span) {
    std::vector<std::string> parameters;
    parameters.reserve(builtin.parameters.size());
    for (const Parameter& parameter : builtin.parameters)
        parameters.emplace_back(parameter.name);
    const std::vector<const Argument*> matched =
        match(arguments, parameters, builtin.variadic, fmt::format("`{}`", builtin.spelling()),
              signature_of(builtin));
    const auto takes_function = [&](std::size_t i) {
        return !builtin.variadic && (builtin.parameters[i].takes == Takes::function ||
                                     builtin.parameters[i].takes == Takes::formula);
    };
    // Functions come last, since the other arguments give their parameters' types. A field serves as a
    // function.
    Call call(builder(), builtin, span);
    for (const bool functions : {false, true}) {
        for (std::size_t i = 0; i < matched.size(); ++i) {
            const Argument* argument = matched[i];
            if (takes_function(i) != functions)
                continue;
            if (!argument)
                call.set(i, nullptr, span);
            else if (functions && (is_function(argument->meaning) || is_field(argument->meaning)))
                call.set(i, function_node(*argument, builtin.function_parameters(call, i)), argument->span);
            else
                call.set(i, as_node(argument->meaning, argument->span), argument->span);
        }
    }
    return call.finish();
}

NodeRef Lowerer::space(const Expression& expression, const ScopeRef& scope) {
    if (expression.form == Form::error)
        throw Fault({});
    const Expression& name = expression.form == Form::call ? expression.children.front() : expression;
    const Builtin* builtin = name.form == Form::name ? space_spelled(name.text) : nullptr;
    if (!builtin)
        fail(name.span, "this is not a space",
             "the spaces are L(p), H(s), B(s, p), C, Holder(s), BV and ell(p), with L1, L2 and H1 for short");
    const auto given =
        expression.form == Form::call ? arguments(expression, builtin, scope) : std::vector<Argument>{};
    return call_builtin(*builtin, given, expression.span);
}

} // namespace bip
