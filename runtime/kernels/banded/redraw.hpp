// A new rung for one step in each of four chains, given the data and all other variances.
#pragma once

#include "runtime/kernels/banded/factor.hpp"

namespace bip::banded {

using Randoms = std::array<Random*, lanes>;

// The likelihood of a latent's variance V is exp(−squared_pull / (2 · slope · t)) / √t, where
// t = base + slope · V. At the present variance, t = 1.
struct Evidences {
    Quad base;
    Quad slope;
    Quad squared_pull;
};

// For |power| ≤ 5, to 1e-7.
inline Quad small_exp(Quad power) {
    Quad sum = everywhere(1);
    for (int term = 7; term > 0; --term)
        sum = 1 + sum * (power * (1.0 / 16 / term));
    for (int squarings = 0; squarings < 4; ++squarings)
        sum *= sum;
    return sum;
}

[[gnu::noinline]] inline std::uint32_t exact_rung(const Step& step, double base, double slope,
                                                  double squared_pull, Random& random) {
    const double surprise = squared_pull / (2 * slope);
    const bool is_seen = slope > 0 && std::isfinite(surprise + base);
    return static_cast<std::uint32_t>(step.mixture->rungs.draw(
        is_seen ? collapsed::Evidence{std::max(base, 1e-16), slope, surprise} : collapsed::Evidence{},
        random));
}

// Where the data neither call for a large variance nor rule out a typical one, a rung from the lottery is
// proposed. Elsewhere it is drawn from its conditional law. The choice does not depend on the present rung.
inline void redraw_rungs(const Step& step, const Evidences& evidences, Quad& variances,
                         std::array<std::uint32_t, lanes>& rungs, const Randoms& randoms) {
    constexpr double most_squared_score = 5;
    const auto& [base, slope, squared_pull] = evidences;
    const Lottery& lottery = *step.lottery;
    const auto is_quiet =
        squared_pull < most_squared_score * slope * base && slope * lottery.median_variance < 2 * base;
    std::array<std::uint64_t, lanes> bits;
    std::array<std::uint32_t, lanes> drawn;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        bits[lane] = randoms[lane]->bits();
        drawn[lane] = lottery.tickets[bits[lane] >> (64 - Lottery::ticket_bits)];
    }
    const Quad level = each_lane([&](std::size_t lane) {
                           return static_cast<double>(static_cast<std::int32_t>(bits[lane] & 0x7FFF'FFFFU));
                       }) *
                       0x1p-31;
    const Quad proposed = each_lane([&](std::size_t lane) { return lottery.rungs[drawn[lane]].variance; });
    const Quad needed = level * each_lane([&](std::size_t lane) { return lottery.rungs[rungs[lane]].odds; });
    const Quad offered = each_lane([&](std::size_t lane) { return lottery.rungs[drawn[lane]].odds; });
    const Quad growth = base + slope * proposed;
    const auto is_taken = needed * needed * growth <
                          offered * offered * small_exp((proposed - variances) * squared_pull / growth);
    variances = is_taken ? proposed : variances;
    for (std::size_t lane = 0; lane < lanes; ++lane)
        rungs[lane] += (drawn[lane] - rungs[lane]) & static_cast<std::uint32_t>(is_taken[lane]); // true is −1
    if ((is_quiet[0] & is_quiet[1] & is_quiet[2] & is_quiet[3]) != 0)
        return;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        if (is_quiet[lane] != 0)
            continue;
        rungs[lane] = exact_rung(step, base[lane], slope[lane], squared_pull[lane], *randoms[lane]);
        variances[lane] = lottery.rungs[rungs[lane]].variance;
    }
}

} // namespace bip::banded
