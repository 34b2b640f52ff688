// A text as tokens, for the tools that must see what the syntax tree leaves out, or text that does not parse.
#pragma once

#include <string_view>
#include <vector>

namespace bip {

struct Token {
    enum class Kind { name, number, string, open_string, symbol, comment, line_break };

    Kind kind = Kind::symbol;
    std::string_view text; // a view into the whole

    bool is(std::string_view symbol) const { return kind == Kind::symbol && text == symbol; }
    bool opens() const { return is("(") || is("["); }
    bool closes() const { return is(")") || is("]"); }
    // Whether a statement goes on past a line that ends in this token.
    bool joins() const {
        return kind == Kind::symbol && std::string_view("+-*/@^<>=~").contains(text.back());
    }
};

// All but the blanks. Any text has tokens: a stray character or byte is a symbol.
std::vector<Token> tokens_of(std::string_view text);

// Whether a bracket is open at the end, or the last token needs another after it.
bool unfinished(std::string_view text);

// Whether the whole text is one name.
bool is_name(std::string_view text);

} // namespace bip
