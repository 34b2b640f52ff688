// A statement's tokens as the formatter sees them: what each does, and the space around it.
#pragma once

#include "grammar/tokens.hpp"

#include <optional>
#include <span>

namespace bip::grammar {

enum class Role {
    operand,
    keyword,
    opener,
    closer,
    comma,
    definer, // `=`, `~` or `->`
    spaced_operator,
    tight_operator, // `^`, the bar of a fraction, a dot, or the colon of a plain range
    sign,
};

struct Word {
    Token token;
    std::span<const Token> gap; // the comments and line breaks before it
    Role role = Role::operand;
    bool spaced = false;               // from the word before
    bool breaks = false;               // it starts a line
    std::optional<std::size_t> opener; // of the bracket that it is in, or closes
    std::size_t depth = 0;             // of brackets
    std::size_t anchor = 0;            // the first word of the expression that it is part of, in this bracket
};

// The author's line breaks are kept wherever the formatter might make one, and before operators and closers.
// A trailing comma is kept only before such a break.
std::vector<Word> words_of(std::span<const Token> statement);

} // namespace bip::grammar
