// Users' text in pictures and pages.
#pragma once

#include <string>
#include <string_view>

namespace bip::plot {

// In a terminal, where some characters take two columns and accents none.
std::size_t columns_of(std::string_view text);

// Printable, and cut short with an ellipsis if it is wider than this.
std::string shortened(std::string_view text, std::size_t columns);

// Printable, and inert in the content or the attributes of HTML and SVG.
std::string escaped(std::string_view text);

} // namespace bip::plot
