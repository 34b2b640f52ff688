// The version of bip, as the build gives it.
#pragma once

#include <string>

namespace bip {

std::string version();

// Lines that name the compiler, the instructions and the libraries.
std::string built_with();

} // namespace bip
