// The standard layout of a model.
#pragma once

#include "grammar/diagnostic.hpp"

namespace bip {

// The first source laid out afresh, or its first syntax error. The syntax tree, the comments, the kind of
// line end and a byte-order mark stay as they are, and laying out the result again changes nothing.
Result<std::string> format_model(const Sources& sources);

} // namespace bip
