// A kernel's default warm-up, for chains that keep no log.
#pragma once

#include "runtime/kernels/kernel.hpp"

namespace bip {

// `advance` takes all the chains through the Round that it is given. Returns the number of rounds.
std::size_t warm_up(const Kernel& kernel, std::span<Chain> chains, const auto& advance) {
    Round round{.warm_up = true};
    for (const std::size_t length : kernel.warm_up_rounds(std::nullopt)) {
        round.draws = length;
        advance(round);
        kernel.pool(chains, round);
        ++round.number;
    }
    return round.number;
}

} // namespace bip
