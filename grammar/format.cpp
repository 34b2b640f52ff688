// A file's layout: its paragraphs, its comments, and the columns that they line up on.
#include "grammar/format.hpp"

#include "grammar/characters.hpp"
#include "grammar/columns.hpp"
#include "grammar/layout.hpp"
#include "grammar/parse.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace bip {
namespace {

using grammar::Line;
using grammar::Lines;
using syntax::Keyword;
using Tokens = std::span<const Token>;

bool is_break(const Token& token) {
    return token.kind == Token::Kind::line_break;
}

std::string_view comment_text(const Token& comment) {
    return comment.text.substr(0, comment.text.find_last_not_of(" \t") + 1);
}

struct Item {
    Keyword keyword;
    Tokens gap; // before it
    Tokens tokens;

    bool starts_paragraph() const {
        return std::ranges::adjacent_find(gap, [](const Token& first, const Token& second) {
                   return is_break(first) && is_break(second);
               }) != gap.end();
    }
};

// The opening paragraphs that only set up domains, bases, data and their constants line up among themselves,
// and so does all that follows. This counts the statements of the first part.
std::size_t set_up_length(std::span<const Item> items) {
    std::size_t length = 0;
    bool only_lets = true;
    for (std::size_t i = 0; i < items.size() && items[i].keyword <= Keyword::let; ++i) {
        only_lets = only_lets && items[i].keyword == Keyword::let;
        const bool ends_paragraph = i + 1 == items.size() || items[i + 1].starts_paragraph();
        if (ends_paragraph && (length == 0 || !only_lets)) {
            length = i + 1;
            only_lets = true;
        }
    }
    return length;
}

// An indented comment straight under one that stands beside code continues it.
void add_outer_gap(Lines& lines, Tokens gap) {
    std::size_t end = 0;
    if (!lines.empty() && !gap.empty() && !is_break(gap.front())) {
        lines.back().comment = comment_text(gap[end++]);
        for (; end + 1 < gap.size() && !is_break(gap[end + 1]) &&
               gap[end].text.end() != gap[end + 1].text.begin();
             end += 2)
            lines.push_back({.comment = comment_text(gap[end + 1])});
    }
    grammar::add_gap(lines, gap.subspan(end), 0);
}

void add_part(Lines& lines, std::span<const Item> items) {
    std::size_t margin = 0;
    for (const Item& item : items)
        margin = std::max(margin, spelling(item.keyword).size() + 1);
    for (const Item& item : items) {
        add_outer_gap(lines, item.gap);
        grammar::add_statement(lines, item.tokens, margin);
    }
}

// The comments beside neighbouring lines share a column.
std::string text_of(const Lines& lines, std::string_view line_end) {
    const auto both_commented = [](const Line& first, const Line& second) {
        return !first.comment.empty() && !second.comment.empty();
    };
    std::string text;
    for (const auto run : lines | std::views::chunk_by(both_commented)) {
        std::size_t column = 0;
        for (const Line& line : run)
            column = std::max(column, characters_in(line.code) + 2);
        for (const Line& line : run) {
            text += line.code;
            if (!line.comment.empty())
                text.append(column - characters_in(line.code), ' ').append(line.comment);
            text += line_end;
        }
    }
    return text;
}

} // namespace

void grammar::add_gap(Lines& lines, Tokens gap, std::size_t indent) {
    std::size_t breaks = 0;
    for (const Token& token : gap) {
        if (is_break(token)) {
            if (++breaks == 2 && !lines.empty())
                lines.emplace_back();
        } else if (std::exchange(breaks, 0) == 0 && !lines.empty()) {
            lines.back().comment = comment_text(token);
        } else {
            lines.push_back({std::string(indent, ' ').append(comment_text(token))});
        }
    }
}

Result<std::string> format_model(const Sources& sources) {
    Diagnostics faults;
    const syntax::File file = parse_file(sources, 0, faults);
    if (!faults.empty())
        return std::unexpected(std::move(faults.front()));
    const std::string_view text = sources.front().text;
    const std::vector<Token> tokens = tokens_of(text);

    Tokens rest = tokens;
    const auto take_up_to = [&](std::uint32_t offset) {
        const auto end = std::ranges::find_if(
            rest, [&](const Token& token) { return token.text.data() >= text.data() + offset; });
        return Tokens(std::exchange(rest, Tokens(end, rest.end())).begin(), end);
    };
    std::vector<Item> items;
    items.reserve(file.statements.size());
    for (const syntax::Statement& statement : file.statements)
        items.push_back(
            {statement.keyword, take_up_to(statement.span.begin), take_up_to(statement.span.end)});

    Lines lines;
    const std::size_t set_up = set_up_length(items);
    add_part(lines, std::span(items).first(set_up));
    add_part(lines, std::span(items).subspan(set_up));
    add_outer_gap(lines, rest);
    if (!lines.empty() && lines.back().code.empty() && lines.back().comment.empty())
        lines.pop_back();

    const auto first_break = std::ranges::find_if(tokens, is_break);
    return std::string(text.starts_with(byte_order_mark) ? byte_order_mark : "") +
           text_of(lines, first_break == tokens.end() ? "\n" : first_break->text);
}

} // namespace bip
