// Text to syntax tree. Parsing never stops at an error: each faulty statement gets one diagnostic.
#pragma once

#include "grammar/diagnostic.hpp"
#include "grammar/syntax.hpp"

namespace bip {

// No expression's tree is deeper than this, so later stages may recurse.
inline constexpr int deepest_expression = 500;

syntax::File parse_file(const Sources& sources, std::uint32_t source, Diagnostics& diagnostics);

syntax::Expression parse_expression(const Sources& sources, std::uint32_t source, Diagnostics& diagnostics);

// NAME=EXPR, as a `let` statement.
syntax::Statement parse_assignment(const Sources& sources, std::uint32_t source, Diagnostics& diagnostics);

} // namespace bip
