#include "grammar/words.hpp"

#include <algorithm>

namespace bip::grammar {
namespace {

using Kind = Token::Kind;
using enum Role;

std::vector<Word> with_gaps(std::span<const Token> tokens) {
    std::vector<Word> words;
    std::size_t gap = 0;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (tokens[i].kind == Kind::comment || tokens[i].kind == Kind::line_break)
            continue;
        Word word{tokens[i], tokens.subspan(gap, i - gap)};
        if (word.token.closes() && word.gap.empty() && words.back().token.is(",")) {
            word.gap = words.back().gap;
            words.pop_back();
        }
        words.push_back(word);
        gap = i + 1;
    }
    return words;
}

bool ends_operand(const Word& word) {
    return word.role == operand || word.role == closer;
}

bool is_whole_number(const Word& word) {
    return word.token.text.find_first_not_of("0123456789") == std::string_view::npos;
}

// `-1/2` reads as one number, which `x^2/3`, `x / 2/3` and `1/2^j` are not.
bool is_fraction_bar(std::span<const Word> words, std::size_t at) {
    if (!words[at].token.is("/") || !is_whole_number(words[at - 1]) || !is_whole_number(words[at + 1]))
        return false;
    std::size_t before = at - 2;
    while (words[before].role == sign)
        --before;
    return !words[before].token.is("^") && !words[before].token.is("/") &&
           (at + 2 == words.size() || !words[at + 2].token.is("^"));
}

// The words before it have their roles.
Role role_of(std::span<const Word> words, std::size_t at) {
    const Token& token = words[at].token;
    if (at == 0 || (at == 2 && words[0].token.text == "prior" && token.text == "in"))
        return keyword;
    if (token.kind != Kind::symbol)
        return operand;
    if (token.opens() || token.closes())
        return token.opens() ? opener : closer;
    if (token.is(","))
        return comma;
    if (token.is("=") || token.is("~") || token.is("->"))
        return definer;
    if ((token.is("-") || token.is("+")) && !ends_operand(words[at - 1]))
        return sign;
    return token.is("^") || token.is(".") || token.is(":") || is_fraction_bar(words, at) ? tight_operator
                                                                                         : spaced_operator;
}

void find_structure(std::span<Word> words) {
    struct Bracket {
        std::optional<std::size_t> opener;
        std::size_t anchor = 0;
    };
    std::vector<Bracket> open(1);
    for (std::size_t at = 0; at < words.size(); ++at) {
        Word& word = words[at];
        word.role = role_of(words, at);
        word.opener = open.back().opener;
        word.anchor = open.back().anchor;
        word.depth = open.size() - 1;
        if (word.role == opener)
            open.push_back({at, at + 1});
        else if (word.role == closer)
            open.pop_back();
        else if (word.role == keyword || word.role == comma || word.role == definer)
            open.back().anchor = at + 1;
    }
}

// The colon binds loosest, so `v[n - 1 : n]` must not look like `v[n - (1:n)]`.
void space_long_ranges(std::span<Word> words) {
    std::vector<bool> compound(words.size());
    for (const Word& word : words)
        if (word.role == spaced_operator)
            compound[word.anchor] = true;
    for (Word& word : words)
        if (word.token.is(":") && compound[word.anchor])
            word.role = spaced_operator;
}

bool is_spaced(const Word& before, const Word& word) {
    // Else the dot would join the number.
    if (word.token.is("."))
        return before.token.kind == Kind::number;
    if (word.role == closer || word.role == comma)
        return false;
    const auto stands_apart = [](Role role) {
        return role == keyword || role == definer || role == spaced_operator;
    };
    return stands_apart(before.role) || stands_apart(word.role) || before.role == comma;
}

bool keeps_break(const Word& before, const Word& word) {
    if (std::ranges::contains(word.gap, Kind::comment, &Token::kind))
        return true;
    return !word.gap.empty() &&
           (before.role == opener || before.role == comma || before.role == definer ||
            before.role == spaced_operator || word.role == spaced_operator || word.role == closer);
}

} // namespace

std::vector<Word> words_of(std::span<const Token> statement) {
    std::vector<Word> words = with_gaps(statement);
    find_structure(words);
    space_long_ranges(words);
    for (std::size_t at = 1; at < words.size(); ++at) {
        words[at].spaced = is_spaced(words[at - 1], words[at]);
        words[at].breaks = keeps_break(words[at - 1], words[at]);
    }
    return words;
}

} // namespace bip::grammar
