#include "compiler/lower/names.hpp"

#include "compiler/ir/builtin.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bip {

using syntax::Expression;
using syntax::Form;

struct Names::Uses {
    std::vector<std::string> parameters; // in scope
    std::vector<syntax::Name> names;     // of the file
    bool whole = true;
};

std::string suggestion(std::string_view name, std::span<const std::string> candidates) {
    const std::optional<std::string> nearest = nearest_name(name, candidates);
    return nearest ? fmt::format("did you mean `{}`?", *nearest) : "";
}

std::optional<std::size_t> parameter_for(const Builtin& builtin, const Expression& call,
                                         std::size_t argument) {
    if (const std::string& name = call.names[argument].text; !name.empty())
        return builtin.position_of(name);
    return argument < builtin.parameters.size() ? std::optional(argument) : std::nullopt;
}

Names::Names(const syntax::File& file, std::span<const syntax::Statement> assignments, const Sources& sources,
             Diagnostics& diagnostics)
    : file_(&file), diagnostics_(&diagnostics) {
    for (const syntax::Statement& statement : file.statements)
        if (!statement.name.text.empty())
            define(statement, sources);
    for (const syntax::Statement& assignment : assignments)
        if (!assignment.name.text.empty())
            replace(assignment);
    sort();
}

void Names::define(const syntax::Statement& statement, const Sources& sources) {
    const auto [earlier, fresh] = definitions_.try_emplace(statement.name.text, &statement);
    if (fresh)
        return;
    const Span first = earlier->second.statement->span;
    diagnostics_->push_back({.message = fmt::format("`{}` is defined twice", statement.name.text),
                             .span = statement.name.span,
                             .notes = {fmt::format("it is first defined on line {}",
                                                   position_of(sources[first.source], first.begin).line)}});
}

void Names::replace(const syntax::Statement& assignment) {
    const auto found = definitions_.find(assignment.name.text);
    if (found == definitions_.end()) {
        std::vector<std::string> defined;
        defined.reserve(definitions_.size());
        for (const auto& [name, definition] : definitions_)
            defined.push_back(name);
        diagnostics_->push_back(
            {.message = fmt::format("the model does not define `{}`", assignment.name.text),
             .span = assignment.name.span,
             .help = suggestion(assignment.name.text, defined)});
    } else if (found->second.statement->keyword == syntax::Keyword::noise) {
        diagnostics_->push_back({.message = "a noise cannot be set",
                                 .span = assignment.name.span,
                                 .help = "give its scale a name with `let`, and set that"});
    } else {
        found->second.replacement = &assignment.value;
    }
}

const Definition* Names::find(std::string_view name) const {
    const auto found = definitions_.find(name);
    return found == definitions_.end() ? nullptr : &found->second;
}

std::vector<std::string> Names::with_keyword(syntax::Keyword keyword) const {
    std::vector<std::string> names;
    for (const auto& [name, definition] : definitions_)
        if (definition.statement->keyword == keyword)
            names.push_back(name);
    return names;
}

bool Names::calls_law(std::string_view name) const {
    const Definition* definition = find(name);
    const bool is_function = definition != nullptr && definition->value().form == Form::function &&
                             !definition->statement->distributed;
    return !is_function && std::ranges::any_of(builtins_spelled(name), &Builtin::is_law);
}

const syntax::Statement* Names::observing(std::string_view name) const {
    const auto found = std::ranges::find_if(file_->statements, [&](const syntax::Statement& statement) {
        return statement.observed && statement.observed->form == Form::name &&
               statement.observed->text == name;
    });
    return found == file_->statements.end() ? nullptr : &*found;
}

bool Names::simulates(const Definition& definition) const {
    const Expression& value = definition.value();
    return definition.statement->keyword == syntax::Keyword::data && value.form == Form::call &&
           value.children.front().form == Form::name && value.children.front().text == "simulate" &&
           find("simulate") == nullptr;
}

bool Names::resolve(const Expression& expression) const {
    Uses uses;
    collect(expression, uses);
    return uses.whole;
}

void Names::collect(const Expression& expression, Uses& uses) const {
    if (expression.form == Form::call) {
        collect_call(expression, uses);
    } else if (expression.form == Form::name) {
        const std::string& name = expression.text;
        if (std::ranges::contains(uses.parameters, name))
            return;
        if (find(name))
            uses.names.push_back({name, expression.span});
        else if (name != "pi" && name != "inf" && builtins_spelled(name).empty())
            report_undefined(expression, uses);
    } else {
        const std::size_t outer = uses.parameters.size();
        if (expression.form == Form::function)
            for (const syntax::Name& parameter : expression.names)
                uses.parameters.push_back(parameter.text);
        for (const Expression& child : expression.children)
            collect(child, uses);
        uses.parameters.resize(outer);
    }
}

void Names::collect_call(const Expression& call, Uses& uses) const {
    const Expression& callee = call.children.front();
    const bool named = callee.form == Form::name;
    if (!named || !calls_law(callee.text))
        collect(callee, uses);
    const std::vector<const Builtin*> builtins =
        named ? builtins_spelled(callee.text) : std::vector<const Builtin*>{};
    for (std::size_t i = 0; i < call.names.size(); ++i) {
        const auto is_space = [&](const Builtin* builtin) {
            const std::optional<std::size_t> position = parameter_for(*builtin, call, i);
            return position && builtin->parameters[*position].takes == Takes::space;
        };
        if (!find(callee.text) && std::ranges::any_of(builtins, is_space))
            collect_space(call.children[i + 1], uses);
        else
            collect(call.children[i + 1], uses);
    }
}

void Names::collect_space(const Expression& space, Uses& uses) const {
    if (space.form == Form::call)
        for (const Expression& argument : std::span(space.children).subspan(1))
            collect(argument, uses);
}

void Names::report_undefined(const Expression& name, Uses& uses) const {
    uses.whole = false;
    std::vector<std::string> candidates = uses.parameters;
    for (const auto& [defined, definition] : definitions_)
        candidates.push_back(defined);
    for (const Builtin& builtin : all_builtins())
        if (!builtin.internal && !space_spelled(builtin.name))
            candidates.emplace_back(builtin.spelling());
    candidates.insert(candidates.end(), {"pi", "inf"});
    diagnostics_->push_back({.message = fmt::format("`{}` is not defined", name.text),
                             .span = name.span,
                             .help = suggestion(name.text, candidates),
                             .awaited = name.text});
}

std::vector<syntax::Name> Names::uses_of(Definition& definition) const {
    const syntax::Statement& statement = *definition.statement;
    Uses uses;
    collect(definition.value(), uses);
    if (definition.replacement && statement.distributed)
        collect(statement.value, uses);
    if (const syntax::Statement* observe = simulates(definition) ? observing(statement.name.text) : nullptr)
        collect(observe->value, uses);
    if (statement.space)
        collect_space(*statement.space, uses);
    definition.faulty = !uses.whole;
    return std::move(uses.names);
}

// Depth first, on a stack of its own, since a chain of definitions may be long.
void Names::sort() {
    struct Visit {
        std::string name;
        std::vector<syntax::Name> uses;
        std::size_t next = 0;
    };
    std::vector<Visit> path;
    std::map<std::string, bool> finished;
    const auto enter = [&](const syntax::Name& use) {
        const auto [state, fresh] = finished.try_emplace(use.text, false);
        if (fresh) {
            path.push_back({use.text, uses_of(definitions_.at(use.text))});
        } else if (!state->second) {
            std::string cycle;
            for (auto visit = std::ranges::find(path, use.text, &Visit::name); visit != path.end(); ++visit) {
                definitions_.at(visit->name).faulty = true;
                cycle += visit->name + " → ";
            }
            diagnostics_->push_back({.message = fmt::format("`{}` is defined in terms of itself", use.text),
                                     .span = use.span,
                                     .notes = {"the cycle is " + cycle + use.text}});
        }
    };
    for (const syntax::Statement& statement : file_->statements) {
        if (!statement.name.text.empty())
            enter(statement.name);
        while (!path.empty()) {
            Visit& visit = path.back();
            if (visit.next < visit.uses.size()) {
                enter(auto(visit.uses[visit.next++]));
                continue;
            }
            finished[visit.name] = true;
            order_.push_back(visit.name);
            path.pop_back();
        }
    }
}

} // namespace bip
