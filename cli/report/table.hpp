// Tables of text.
#pragma once

#include <string>
#include <vector>

namespace bip {

using TextTable = std::vector<std::vector<std::string>>;

// Indented lines, with the first column aligned on the left and the others on the right.
std::string aligned(const TextTable& rows);

} // namespace bip
