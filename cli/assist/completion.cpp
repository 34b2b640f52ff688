#include "cli/assist/completion.hpp"

#include "cli/assist/help.hpp"
#include "cli/assist/outline.hpp"
#include "compiler/ir/sparse.hpp"
#include "grammar/characters.hpp"
#include "grammar/tokens.hpp"
#include "runtime/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace bip {
namespace {

using Place = Cursor::Place;

// Whether a name from a file or a folder can stand between quotes, and on a terminal, as it is.
bool is_plain(std::string_view name) {
    return printable(name) == name && !name.contains('"') && !name.ends_with('\\');
}

class Completer {
public:
    Completer(const Cursor& cursor, const Problem& model)
        : cursor_(&cursor), model_(&model), outline_(model.request.sources) {}

    std::vector<Candidate> candidates(Lines lines) && {
        const Place place = cursor_->place;
        if (place == Place::line)
            for (const std::string_view keyword : syntax::keyword_spellings)
                add(std::string(keyword), Candidate::Kind::keyword, entries_for(keyword).front()->form);
        if (place == Place::after_name)
            add("in", Candidate::Kind::keyword, entries_for("in").front()->form);
        if (place == Place::space)
            add_spaces();
        if (place == Place::expression || (place == Place::line && lines != Lines::statements))
            add_expressions();
        if (place == Place::member || place == Place::key)
            add_columns();
        if (place == Place::string && cursor_->starts_item && cursor_->call->callee == "read")
            return path_candidates(cursor_->word, model_->path.parent_path());
        return std::move(found_);
    }

private:
    // The first of a spelling hides the rest, as it does in the language.
    void add(std::string text, Candidate::Kind kind, std::string detail = {}) {
        if (text.starts_with(cursor_->word) && taken_.insert(text).second)
            found_.push_back({std::move(text), kind, std::move(detail)});
    }

    NodeRef value_of(std::string_view name) const {
        const std::vector<Named>& definitions = model_->compilation.model.definitions;
        const auto found = std::ranges::find(definitions, name, &Named::name);
        return found == definitions.end() ? nullptr : found->value;
    }

    void add_builtins(bool (*wanted)(const Builtin&), Candidate::Kind kind) {
        for (const ManualEntry& entry : manual())
            if (entry.builtin && wanted(*entry.builtin))
                add(entry.name, kind, entry.form);
    }

    void add_spaces() {
        add_builtins([](const Builtin& builtin) { return space_spelled(builtin.name) != nullptr; },
                     Candidate::Kind::space);
    }

    void add_argument(std::string_view name, std::size_t position, std::string detail = {}) {
        const OpenCall& call = *cursor_->call;
        if (position >= call.positional && !std::ranges::contains(call.named, name))
            add(fmt::format("{} = ", name), Candidate::Kind::argument, std::move(detail));
    }

    void add_arguments(std::span<const Builtin* const> builtins) {
        for (const Builtin* builtin : builtins) {
            for (std::size_t i = 0; i < builtin->parameters.size() && !builtin->variadic; ++i)
                add_argument(builtin->parameters[i].name, i, describe_parameter(*builtin, i));
            for (const syntax::Statement& statement : outline_.file.statements)
                if (builtin->name == "simulate" && statement.keyword == syntax::Keyword::prior)
                    add_argument(statement.name.text, cursor_->call->positional, "the truth");
        }
        const syntax::Statement* own = outline_.definition_of(cursor_->call->callee);
        if (builtins.empty() && own != nullptr && own->value.form == syntax::Form::function)
            for (std::size_t i = 0; i < own->value.names.size(); ++i)
                add_argument(own->value.names[i].text, i);
    }

    bool starts_value_taking(Takes takes, std::span<const Builtin* const> builtins) const {
        return cursor_->starts_item && std::ranges::any_of(builtins, [&](const Builtin* builtin) {
                   const std::optional<std::size_t> position = parameter_at(*cursor_->call, *builtin);
                   return position && builtin->parameters[*position].takes == takes;
               });
    }

    void add_expressions() {
        const std::string_view callee = cursor_->call ? cursor_->call->callee : "";
        const std::vector<const Builtin*> builtins =
            outline_.builtins_called(callee, std::ranges::contains(cursor_->parameters, callee));
        if (cursor_->starts_item && cursor_->call->argument.empty()) {
            add_arguments(builtins);
            // Only named arguments may follow a named one.
            if (!cursor_->call->named.empty())
                return;
        }
        if (starts_value_taking(Takes::space, builtins)) {
            add_spaces();
            return;
        }
        if (cursor_->wants_law || starts_value_taking(Takes::law, builtins))
            add_builtins([](const Builtin& builtin) { return builtin.is_law; }, Candidate::Kind::builtin);
        for (const std::string_view parameter : cursor_->parameters)
            add(std::string(parameter), Candidate::Kind::parameter);
        for (const syntax::Statement& statement : outline_.file.statements) {
            const NodeRef value = value_of(statement.name.text);
            if (!statement.name.text.empty())
                add(statement.name.text, Candidate::Kind::name,
                    value ? describe(value->type) : std::string(spelling(statement.keyword)));
        }
        add_builtins([](const Builtin& builtin) { return space_spelled(builtin.name) == nullptr; },
                     Candidate::Kind::builtin);
        add("pi", Candidate::Kind::constant);
        add("inf", Candidate::Kind::constant);
    }

    const Table* table() const {
        const NodeRef root = cursor_->table.empty() ? nullptr : value_of(cursor_->table.front());
        if (!root || !root->type.is(Type::Kind::table))
            return nullptr;
        const Table* table = &std::get<Table>(root->data->content);
        for (std::size_t i = 1; i < cursor_->table.size() && table != nullptr; ++i) {
            const auto entry =
                std::ranges::find(table->entries, cursor_->table[i], &std::pair<std::string, DataRef>::first);
            table = entry == table->entries.end() || sparse_shape(*entry->second)
                        ? nullptr
                        : std::get_if<Table>(&entry->second->content);
        }
        return table;
    }

    // After a dot, a name's spaces are left out, since columns are matched without them.
    void add_columns() {
        const Table* found = table();
        if (found == nullptr)
            return;
        for (auto [name, data] : found->entries) {
            if (cursor_->place == Place::member)
                std::erase(name, ' ');
            if (cursor_->place == Place::member ? is_name(name) : is_plain(name))
                add(name, Candidate::Kind::column, describe(*data));
        }
    }

    const Cursor* cursor_;
    const Problem* model_;
    Outline outline_;
    std::vector<Candidate> found_;
    std::set<std::string> taken_;
};

} // namespace

Completion complete(std::string_view before_cursor, const Problem& model, Lines lines) {
    const Cursor cursor = cursor_after(before_cursor, lines);
    return {before_cursor.size() - cursor.word.size(), Completer(cursor, model).candidates(lines)};
}

std::vector<Candidate> path_candidates(std::string_view typed, const std::filesystem::path& folder) {
    const std::string_view stem = typed.substr(typed.rfind('/') + 1);
    const std::string above(typed.substr(0, typed.size() - stem.size()));
    std::vector<Candidate> paths;
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(folder / above / ".", failure), end;
         !failure && entry != end; entry.increment(failure)) {
        const std::string name = entry->path().filename().string();
        if (!name.starts_with(stem) || (stem.empty() && name.starts_with('.')) || !is_plain(name))
            continue;
        std::error_code ignored;
        const bool opens = entry->is_directory(ignored);
        paths.push_back(
            {above + name + (opens ? "/" : ""), opens ? Candidate::Kind::folder : Candidate::Kind::file});
    }
    std::ranges::sort(paths, {}, &Candidate::text);
    return paths;
}

std::string describe(const Data& data) {
    if (const auto* numbers = std::get_if<Numbers>(&data.content))
        return describe(Type::array(numbers->array.shape));
    if (const std::optional<Shape> shape = sparse_shape(data))
        return describe(Type::array(*shape)) + ", sparse";
    return std::holds_alternative<Table>(data.content) ? "a table" : "not numbers";
}

std::optional<std::size_t> parameter_at(const OpenCall& call, const Builtin& builtin) {
    if (!call.argument.empty())
        return builtin.position_of(call.argument);
    if (builtin.variadic)
        return std::min(call.positional, builtin.parameters.size() - 1);
    for (std::size_t i = call.positional; i < builtin.parameters.size(); ++i)
        if (!std::ranges::contains(call.named, builtin.parameters[i].name))
            return i;
    return std::nullopt;
}

} // namespace bip
