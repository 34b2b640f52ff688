#include "cli/assist/cursor.hpp"

#include "grammar/tokens.hpp"

#include <algorithm>
#include <ranges>
#include <span>

namespace bip {
namespace {

using Place = Cursor::Place;
using Tokens = std::span<const Token>;

bool is_keyword(const Token& token) {
    return syntax::keyword_spelt(token.text).has_value();
}

// The code of the statement that is still open after these tokens. As in the parser, a line that starts with
// a keyword and a name ends the statement before it, whatever that left open.
std::vector<Token> open_statement(Tokens tokens, bool word_follows) {
    std::vector<Token> statement;
    std::size_t depth = 0;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        const Token& token = tokens[i];
        if (token.kind == Token::Kind::line_break) {
            const Tokens line = tokens.subspan(i + 1);
            const bool restarts = !line.empty() && is_keyword(line[0]) &&
                                  (line.size() > 1 ? line[1].kind == Token::Kind::name : word_follows);
            if (restarts || (depth == 0 && (statement.empty() || !statement.back().joins()))) {
                statement.clear();
                depth = 0;
            }
        } else if (token.kind != Token::Kind::comment) {
            statement.push_back(token);
            depth += token.opens() ? 1 : 0;
            depth -= token.closes() && depth > 0 ? 1 : 0;
        }
    }
    return statement;
}

// Those of the function whose arrow follows these tokens.
std::vector<std::string_view> parameters_ending(Tokens tokens) {
    if (tokens.empty())
        return {};
    if (tokens.back().kind == Token::Kind::name)
        return {tokens.back().text};
    std::vector<std::string_view> names;
    for (const Token& token : tokens.first(tokens.size() - 1) | std::views::reverse) {
        if (token.kind == Token::Kind::name)
            names.push_back(token.text);
        else if (!token.is(","))
            break;
    }
    return names;
}

// The chain of members and keys that these tokens end with; empty unless it starts at a name.
std::vector<std::string_view> table_ending(Tokens tokens) {
    std::vector<std::string_view> path;
    while (!tokens.empty()) {
        const std::size_t size = tokens.size();
        if (size > 3 && tokens.back().is("]") && tokens[size - 2].kind == Token::Kind::string &&
            tokens[size - 3].is("[")) {
            path.push_back(tokens[size - 2].text.substr(1, tokens[size - 2].text.size() - 2));
            tokens = tokens.first(size - 3);
            continue;
        }
        if (tokens.back().kind != Token::Kind::name)
            break;
        path.push_back(tokens.back().text);
        if (size == 1 || !tokens[size - 2].is("."))
            return {path.rbegin(), path.rend()};
        tokens = tokens.first(size - 2);
    }
    return {};
}

struct Bracket {
    OpenCall call;                    // its callee is empty unless this is a call by name
    std::size_t outer_parameters = 0; // a function's body ends with its item
    std::size_t item = 0;             // where the current item, or its value, starts
};

void follow_brackets(Tokens statement, std::size_t first, Cursor& cursor) {
    std::vector<Bracket> open;
    for (std::size_t i = first; i < statement.size(); ++i) {
        const Token& token = statement[i];
        const std::string_view name =
            i > first && statement[i - 1].kind == Token::Kind::name ? statement[i - 1].text : "";
        if (token.opens()) {
            const bool member = i > 1 && statement[i - 2].is(".");
            open.push_back({{token.is("(") && !member ? name : ""}, cursor.parameters.size(), i + 1});
        } else if (token.is("->")) {
            cursor.parameters.append_range(parameters_ending(statement.first(i)));
        } else if (open.empty()) {
            continue;
        } else if (token.closes()) {
            cursor.parameters.resize(open.back().outer_parameters);
            open.pop_back();
        } else if (token.is("=")) {
            open.back().call.argument = name;
            open.back().item = i + 1;
        } else if (token.is(",")) {
            OpenCall& call = open.back().call;
            if (call.argument.empty())
                ++call.positional;
            else
                call.named.push_back(call.argument);
            call.argument = {};
            open.back().item = i + 1;
            cursor.parameters.resize(open.back().outer_parameters);
        }
    }
    for (const Bracket& bracket : open) {
        if (!bracket.call.callee.empty()) {
            cursor.call = bracket.call;
            cursor.starts_item = bracket.item == statement.size();
        }
    }
}

Place place_after(Tokens statement, bool keyword) {
    if (keyword && statement.size() == 1)
        return statement[0].text == "observe" ? Place::expression : Place::nowhere;
    if (keyword && statement[0].text == "prior" && statement.size() == 2)
        return Place::after_name;
    if (keyword && statement[0].text == "prior" && statement.size() == 3 && statement[2].text == "in")
        return Place::space;
    if (statement.back().is("."))
        return Place::member;
    return statement.back().kind == Token::Kind::symbol && !statement.back().closes() ? Place::expression
                                                                                      : Place::nowhere;
}

} // namespace

Cursor cursor_after(std::string_view text, Lines lines) {
    std::vector<Token> tokens = tokens_of(text);
    Cursor cursor{.word = text.substr(text.size())};
    std::optional<Token::Kind> inside;
    if (!tokens.empty() && tokens.back().text.end() == text.end())
        inside = tokens.back().kind;
    if (inside == Token::Kind::name || inside == Token::Kind::open_string) {
        cursor.word = tokens.back().text.substr(inside == Token::Kind::name ? 0 : 1);
        tokens.pop_back();
    }
    const std::vector<Token> code = open_statement(tokens, inside == Token::Kind::name);
    const Tokens statement = code;
    const bool keyword = lines != Lines::expressions && !statement.empty() && is_keyword(statement.front());
    follow_brackets(statement, keyword ? 1 : 0, cursor);

    if (inside == Token::Kind::comment)
        cursor.place = Place::nowhere;
    else if (inside == Token::Kind::open_string)
        cursor.place = !statement.empty() && statement.back().is("[") ? Place::key : Place::string;
    else if (statement.empty())
        cursor.place = lines == Lines::expressions ? Place::expression : Place::line;
    else
        cursor.place = place_after(statement, keyword);
    if (cursor.place == Place::member || cursor.place == Place::key)
        cursor.table = table_ending(statement.first(statement.size() - 1));
    cursor.wants_law = !statement.empty() && statement.back().is("~");
    return cursor;
}

} // namespace bip
