// Four chains go side by side, one in each lane of a vector.
#pragma once

#include <cmath>

// Without AVX a Quad is passed in memory, which matters only between builds with different flags.
#pragma GCC diagnostic ignored "-Wpsabi"

namespace bip::sites {

inline constexpr std::size_t lanes = 4;

using Quad [[gnu::vector_size(lanes * sizeof(double))]] = double;

inline Quad everywhere(double value) {
    return Quad{value, value, value, value};
}

Quad each_lane(const auto& formula) {
    return Quad{formula(0UZ), formula(1UZ), formula(2UZ), formula(3UZ)};
}

inline Quad lesser(Quad first, Quad second) {
    return first < second ? first : second;
}

inline Quad greater(Quad first, Quad second) {
    return first > second ? first : second;
}

inline Quad magnitude(Quad value) {
    return greater(value, -value);
}

inline Quad root(Quad value) {
    return each_lane([&](std::size_t lane) { return std::sqrt(value[lane]); });
}

} // namespace bip::sites
