// bip(1), made from the same description as `bip --help`.
#pragma once

#include "cli/assist/shell.hpp"

namespace bip {

// In the markup of man(7).
std::string manual_page(const CommandDescription& program);

} // namespace bip
