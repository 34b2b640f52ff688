#include "runtime/kernels/sites/dice.hpp"

#include <algorithm>

namespace bip::sites {

Dice::Dice(std::span<Random* const> randoms)
    : uniforms_{[](Random& random, std::span<double> out) { random.fill_uniform(out); }},
      normals_{[](Random& random, std::span<double> out) { random.fill_normal(out); }},
      exponentials_{[](Random& random, std::span<double> out) { random.fill_gamma(1, out); }} {
    randoms_.fill(&spare_);
    std::ranges::copy(randoms, randoms_.begin());
}

void Dice::refill(Supply& supply) {
    std::array<std::array<double, batch>, lanes> numbers;
    for (std::size_t lane = 0; lane < lanes; ++lane)
        supply.fill(*randoms_[lane], numbers[lane]);
    for (std::size_t i = 0; i < batch; ++i)
        supply.numbers[i] = each_lane([&](std::size_t lane) { return numbers[lane][i]; });
    supply.left = batch;
}

} // namespace bip::sites
