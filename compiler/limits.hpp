// The stated limits on a model's size. Past one, the model is refused at once.
#pragma once

#include <cstddef>

namespace bip::limits {

inline constexpr std::size_t count = std::size_t{1} << 24U;   // modes, cells, bins, entries of iid
inline constexpr std::size_t entries = std::size_t{1} << 27U; // of one array
inline constexpr int depth = 1000;                            // of an expression, with all names written out
inline constexpr int inlined_calls = 100'000;
inline constexpr int function_levels = 32; // formulas inside formulas

} // namespace bip::limits
