// The size of the processor's vector registers.
#pragma once

#include <cstddef>

namespace bip {

#ifdef __AVX512F__
inline constexpr std::size_t pack_bytes = 64;
#elifdef __AVX__
inline constexpr std::size_t pack_bytes = 32;
#else
inline constexpr std::size_t pack_bytes = 16;
#endif

} // namespace bip
