// The numbers that are not finite.
#pragma once

#include <limits>

namespace bip {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double impossible = -infinity; // a log density

} // namespace bip
