#include "grammar/tokens.hpp"

#include "grammar/rules.hpp"

namespace bip {
namespace {

namespace rules = grammar::rules;
using rules::ahead;

Token first_token(std::string_view text) {
    using enum Token::Kind;
    if (text.front() == '\r' || text.front() == '\n')
        return {line_break, text.substr(0, text.starts_with("\r\n") ? 2 : 1)};
    if (text.front() == '#')
        return {comment, ahead<rules::Comment>(text)};
    const std::string_view token = ahead<rules::AnyToken>(text);
    if (token.empty())
        return {symbol, text.substr(0, 1)};
    if (token.front() == '"')
        return {ahead<rules::String>(token).empty() ? open_string : string, token};
    if (!ahead<rules::Number>(token).empty())
        return {number, token};
    return {is_name(token) ? name : symbol, token};
}

} // namespace

std::vector<Token> tokens_of(std::string_view text) {
    std::vector<Token> tokens;
    while (true) {
        text.remove_prefix(ahead<rules::star<rules::Blank>>(text).size());
        if (text.empty())
            return tokens;
        tokens.push_back(first_token(text));
        text.remove_prefix(tokens.back().text.size());
    }
}

bool unfinished(std::string_view text) {
    std::size_t open_brackets = 0;
    bool joins = false;
    for (const Token& token : tokens_of(text)) {
        if (token.opens())
            ++open_brackets;
        else if (token.closes() && open_brackets > 0)
            --open_brackets;
        if (token.kind != Token::Kind::comment && token.kind != Token::Kind::line_break)
            joins = token.joins();
    }
    return open_brackets > 0 || joins;
}

bool is_name(std::string_view text) {
    return !text.empty() && ahead<rules::Name>(text).size() == text.size();
}

} // namespace bip
