#include "runtime/kernels/banded/lottery.hpp"

#include <algorithm>
#include <cmath>

namespace bip::banded {

Lottery::Lottery(const collapsed::Ladder& ladder) {
    const std::size_t count = ladder.variances.size();
    const auto spare = static_cast<double>(tickets.size() - count);
    double below = 0;
    std::size_t first = 0;
    for (std::size_t rung = 0; rung < count; ++rung) {
        const double weight = std::exp(ladder.log_weights[rung]);
        below = rung + 1 == count ? 1 : std::min(below + weight, 1.0);
        const std::size_t end = static_cast<std::size_t>(below * spare) + rung + 1;
        std::ranges::fill(std::span(tickets).subspan(first, end - first), static_cast<std::uint16_t>(rung));
        rungs.push_back({ladder.variances[rung], weight / static_cast<double>(end - first)});
        first = end;
    }
    median_variance = rungs[tickets[tickets.size() / 2]].variance;
}

} // namespace bip::banded
