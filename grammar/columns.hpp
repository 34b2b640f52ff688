// Fitting text to a width, counted in characters.
#pragma once

#include <string>
#include <string_view>

namespace bip {

std::size_t characters_in(std::string_view text);

// For a text that starts at the column `indent`: broken at spaces, with later lines under the first.
std::string wrapped(std::string_view text, std::size_t indent, std::size_t width);

} // namespace bip
