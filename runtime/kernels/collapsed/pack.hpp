// Vectors of numbers as wide as the processor's registers, and the few operations that C++ lacks for them.
#pragma once

#include "runtime/operators/vector_width.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

namespace bip::collapsed {

using Pack [[gnu::vector_size(pack_bytes)]] = double;
using FloatPack [[gnu::vector_size(pack_bytes)]] = float;
using IntegerPack [[gnu::vector_size(pack_bytes)]] = std::uint32_t;

template <typename Vector>
inline constexpr std::size_t width_of = sizeof(Vector) / sizeof(Vector{}[0]);

inline Pack load(const double* place) {
    Pack pack;
    std::memcpy(&pack, place, sizeof pack);
    return pack;
}

inline void store(double* place, Pack pack) {
    std::memcpy(place, &pack, sizeof pack);
}

// Lane i of the result is lane source(i) of `first` followed by `second`.
template <auto source, typename Vector>
Vector shuffled(Vector first, Vector second) {
    return [&]<std::size_t... lane>(std::index_sequence<lane...>) {
        return __builtin_shufflevector(first, second, source(lane)...);
    }(std::make_index_sequence<width_of<Vector>>());
}

// The sum of all lanes, in every lane.
template <std::size_t step = 1, typename Vector>
Vector total(Vector pack) {
    if constexpr (step >= width_of<Vector>)
        return pack;
    else
        return total<2 * step>(pack + shuffled<[](std::size_t lane) { return lane ^ step; }>(pack, pack));
}

// Lane i of the result is the sum of the lanes of packs[i]. With a smaller `count`, each of that many packs
// is summed only down to its share of the lanes.
template <std::size_t count = width_of<Pack>>
Pack totals(const Pack* packs) {
    if constexpr (count == 1)
        return packs[0];
    else {
        const Pack first = totals<count / 2>(packs);
        const Pack second = totals<count / 2>(packs + count / 2);
        return shuffled<[](std::size_t lane) { return 2 * lane; }>(first, second) +
               shuffled<[](std::size_t lane) { return 2 * lane + 1; }>(first, second);
    }
}

// Exchanges the rows and the columns of a square.
template <std::size_t step = 1>
void transpose(std::array<Pack, width_of<Pack>>& rows) {
    constexpr std::size_t width = width_of<Pack>;
    if constexpr (step < width) {
        constexpr auto low = [](std::size_t lane) { return (lane & step) != 0 ? width + lane - step : lane; };
        constexpr auto high = [](std::size_t lane) {
            return (lane & step) != 0 ? width + lane : lane + step;
        };
        for (std::size_t i = 0; i < width; ++i)
            if ((i & step) == 0) {
                const Pack first = rows[i];
                rows[i] = shuffled<low>(first, rows[i + step]);
                rows[i + step] = shuffled<high>(first, rows[i + step]);
            }
        transpose<2 * step>(rows);
    }
}

// In each lane, the sum of the lanes up to it.
template <std::size_t step = 1, typename Vector>
Vector running_total(Vector pack) {
    constexpr auto earlier = [](std::size_t lane) {
        return lane < step ? width_of<Vector> + lane : lane - step;
    };
    if constexpr (step >= width_of<Vector>)
        return pack;
    else
        return running_total<2 * step>(pack + shuffled<earlier>(pack, Vector{}));
}

} // namespace bip::collapsed
