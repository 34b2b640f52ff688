// The formatter's lines, and the layout of one statement on them.
#pragma once

#include "grammar/tokens.hpp"

#include <span>
#include <string>

namespace bip::grammar {

struct Line {
    std::string code;         // with its indent; a comment that has the line to itself counts as code
    std::string_view comment; // beside the code, or under another such comment
};

using Lines = std::vector<Line>;

// Adds the comments among these comments and line breaks, and one empty line for each run of them.
void add_gap(Lines& lines, std::span<const Token> gap, std::size_t indent);

// Adds a statement that parses. What follows its keyword starts at the column `margin`.
void add_statement(Lines& lines, std::span<const Token> tokens, std::size_t margin);

} // namespace bip::grammar
