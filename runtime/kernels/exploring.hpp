// Kernels whose warm-up looks for separated modes, and can tell when their moves do not cross between them.
#pragma once

#include "runtime/kernels/kernel.hpp"

namespace bip {

class ExploringKernel : public Kernel {
public:
    // After warm-up. The answer is the same for all the chains.
    virtual bool needs_tempering(const Chain& chain) const = 0;
};

// The warm-up of a kernel that wraps another, and adds rounds of one iteration before and after its rounds.
// Those are padded to their usual number with empty ones, so a round's number tells its job. The added rounds
// count towards `total`, and are empty if it is too small.
inline std::vector<std::size_t> rounds_around(const Kernel& inner, std::optional<std::size_t> total,
                                              std::size_t before, std::size_t after) {
    constexpr std::size_t least_total = 20;
    const std::size_t length = total.value_or(least_total) < least_total ? 0 : 1;
    std::vector<std::size_t> rounds(before, length);
    rounds.append_range(inner.warm_up_rounds(
        total.transform([&](std::size_t iterations) { return iterations - length * (before + after); })));
    rounds.resize(before + inner.warm_up_rounds(std::nullopt).size(), 0);
    rounds.resize(rounds.size() + after, length);
    return rounds;
}

} // namespace bip
