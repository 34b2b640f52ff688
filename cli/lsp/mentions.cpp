#include "cli/lsp/mentions.hpp"

#include "grammar/characters.hpp"
#include "grammar/tokens.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace bip::lsp {
namespace {

using syntax::Expression;
using syntax::Form;

class Collector {
public:
    explicit Collector(const Outline& outline) : outline_(&outline) {}

    std::vector<Mention> mentions;

    void add_statement(const syntax::Statement& statement) {
        const std::string keyword(spelling(statement.keyword));
        const std::uint32_t begin = statement.span.begin;
        add(Mention::Kind::keyword,
            {keyword, {0, begin, begin + static_cast<std::uint32_t>(keyword.size())}});
        if (!statement.name.text.empty())
            add_value(statement.name);
        if (statement.observed)
            add_expression(*statement.observed);
        if (statement.space)
            add_space(*statement.space);
        add_expression(statement.value);
    }

private:
    void add(Mention::Kind kind, const syntax::Name& name, std::optional<Span> definition = {},
             const Builtin* builtin = nullptr) {
        mentions.push_back({kind, name, definition, builtin, name.span});
    }

    const syntax::Name* parameter_named(std::string_view name) const {
        const auto found = std::ranges::find_last(parameters_, name, &syntax::Name::text);
        return found.empty() ? nullptr : &found.front();
    }

    void add_value(const syntax::Name& name) {
        if (const syntax::Name* parameter = parameter_named(name.text))
            add(Mention::Kind::parameter, name, parameter->span);
        else if (const syntax::Statement* statement = outline_->definition_of(name.text))
            add(Mention::Kind::name, name, statement->name.span);
        else if (name.text == "pi" || name.text == "inf" || !builtins_spelled(name.text).empty())
            add(Mention::Kind::builtin, name);
        else
            add(Mention::Kind::undefined, name);
    }

    void add_space(const Expression& space) {
        const Expression& head = space.form == Form::call ? space.children.front() : space;
        const Builtin* builtin = head.form == Form::name ? space_spelled(head.text) : nullptr;
        if (builtin)
            add(Mention::Kind::builtin, {head.text, head.span}, {}, builtin);
        if (space.form == Form::call)
            add_arguments(space, builtin, nullptr);
    }

    // The function that a callee is, if it can be told without running the calls.
    const Expression* function_of(const Expression& callee) const {
        const Expression* value = &callee;
        bool local = true;
        for (std::size_t steps = 0; steps < deepest_expression; ++steps) {
            const syntax::Statement* statement = outline_->definition_of(value->text);
            if (value->form == Form::group) {
                value = &value->children.front();
            } else if (value->form == Form::name && statement != nullptr &&
                       (!local || parameter_named(value->text) == nullptr)) {
                value = &statement->value;
                local = false;
            } else {
                break;
            }
        }
        return value->form == Form::function ? value : nullptr;
    }

    // `simulate` names unknowns, and a call of the file's own function that function's parameters.
    void add_argument_name(const syntax::Name& name, const Builtin* builtin, const Expression* function) {
        const syntax::Statement* unknown = outline_->definition_of(name.text);
        if (builtin != nullptr && builtin->name == "simulate" && !builtin->position_of(name.text) &&
            unknown != nullptr)
            add(Mention::Kind::name, name, unknown->name.span);
        else if (function != nullptr &&
                 std::ranges::contains(function->names, name.text, &syntax::Name::text))
            add(Mention::Kind::parameter, name,
                std::ranges::find(function->names, name.text, &syntax::Name::text)->span);
        else
            add(Mention::Kind::argument, name, {}, builtin);
    }

    void add_arguments(const Expression& call, const Builtin* builtin, const Expression* function) {
        for (std::size_t i = 0; i < call.names.size(); ++i) {
            if (!call.names[i].text.empty())
                add_argument_name(call.names[i], builtin, function);
            const std::optional<std::size_t> position =
                builtin ? parameter_for(*builtin, call, i) : std::nullopt;
            if (position && builtin->parameters[*position].takes == Takes::space)
                add_space(call.children[i + 1]);
            else
                add_expression(call.children[i + 1]);
        }
    }

    void add_call(const Expression& call) {
        const Expression& callee = call.children.front();
        const Builtin* builtin = nullptr;
        if (callee.form == Form::name)
            for (const Builtin* overload :
                 outline_->builtins_called(callee.text, parameter_named(callee.text) != nullptr))
                if (builtin == nullptr || overload->parameters.size() == call.names.size())
                    builtin = overload;
        if (builtin) {
            add(Mention::Kind::builtin, {callee.text, callee.span}, {}, builtin);
            mentions.back().expression = call.span;
        } else {
            add_expression(callee);
        }
        add_arguments(call, builtin, builtin ? nullptr : function_of(callee));
    }

    void add_expression(const Expression& expression) {
        if (expression.form == Form::call) {
            add_call(expression);
            return;
        }
        if (expression.form == Form::name)
            add_value({expression.text, expression.span});
        const std::size_t outer = parameters_.size();
        if (expression.form == Form::function) {
            parameters_.append_range(expression.names);
            for (const syntax::Name& parameter : expression.names)
                add(Mention::Kind::parameter, parameter, parameter.span);
        }
        for (const Expression& child : expression.children)
            add_expression(child);
        parameters_.resize(outer);
        if (expression.form == Form::member)
            mentions.push_back({.kind = Mention::Kind::column,
                                .name = expression.names.front(),
                                .expression = expression.span});
    }

    const Outline* outline_;
    std::vector<syntax::Name> parameters_; // in scope, innermost last
};

// For each mention, its kind and the number of the mention that defines it.
std::vector<std::pair<Mention::Kind, std::ptrdiff_t>> bindings_of(std::span<const Mention> mentions) {
    std::vector<std::pair<Mention::Kind, std::ptrdiff_t>> bindings;
    for (const Mention& mention : mentions)
        bindings.emplace_back(mention.kind,
                              mention_at(mentions, mention.definition.value_or(mention.name.span).begin) -
                                  mentions.data());
    return bindings;
}

} // namespace

std::vector<Mention> mentions_in(const Outline& outline) {
    Collector collector(outline);
    for (const syntax::Statement& statement : outline.file.statements)
        collector.add_statement(statement);
    return std::move(collector.mentions);
}

const Mention* mention_at(std::span<const Mention> mentions, std::uint32_t offset) {
    const auto found = std::ranges::lower_bound(mentions, offset, {},
                                                [](const Mention& mention) { return mention.name.span.end; });
    return found != mentions.end() && found->name.span.begin <= offset ? &*found : nullptr;
}

std::vector<Span> uses_of(std::span<const Mention> mentions, Span definition) {
    std::vector<Span> uses;
    for (const Mention& mention : mentions)
        if (mention.definition == definition)
            uses.push_back(mention.name.span);
    return uses;
}

Result<std::vector<Span>> renaming(const Sources& sources, std::uint32_t offset, const std::string& name) {
    const std::vector<Mention> before = mentions_in(Outline(sources));
    const Mention* mention = mention_at(before, offset);
    if (mention == nullptr || !mention->definition)
        return refusal("only the model's own names can be renamed");
    if (!is_name(name))
        return refusal(fmt::format("`{}` is not a name", excerpt(name)));
    Diagnostics faults;
    parse_file(sources, 0, faults);
    if (!faults.empty())
        return refusal(
            fmt::format("a use may be hidden by the syntax error on line {}",
                        position_of(sources.front(), faults.front().span.value_or(Span{}).begin).line));

    std::vector<Span> uses = uses_of(before, *mention->definition);
    Sources renamed = sources;
    for (const Span use : uses | std::views::reverse)
        renamed.front().text.replace(use.begin, use.end - use.begin, name);
    const std::vector<Mention> after = mentions_in(Outline(renamed));
    if (bindings_of(before) != bindings_of(after))
        return refusal(fmt::format("`{}` already means something else here", excerpt(name)));
    return uses;
}

} // namespace bip::lsp
