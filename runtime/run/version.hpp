// The version of bip, as the build gives it.
#pragma once

#include <string>

namespace bip {

std::string version();

} // namespace bip
