#include "runtime/program/jump_term.hpp"

#include "compiler/limits.hpp"
#include "runtime/laws/special.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <unordered_set>

namespace bip {
namespace {

// Three times the 99% quantile of its largest entry, under the prior.
double high_rate(const Value& rate, std::span<const Latent> all) {
    constexpr std::size_t draws = 400;
    std::vector<Latent> latents;
    for (const std::size_t i : latents_below(all, {rate})) {
        latents.push_back(all[i]);
        latents.back().sums_to_zero = false;
    }
    Evaluator evaluator = evaluator_of({.varying = inputs_of(latents), .wanted = {rate}, .fuse = false});
    std::vector<double> rates{0};
    Random random(0);
    for (std::size_t i = 0; i < draws; ++i) {
        if (const std::optional<Buffer> state = draw_state(latents, random)) {
            evaluator.run(*state);
            if (const double largest = std::ranges::max(evaluator.output(0)); largest >= 0)
                rates.push_back(largest);
        }
    }
    std::ranges::sort(rates);
    return 3 * rates[rates.size() * 99 / 100];
}

} // namespace

std::vector<std::size_t> latents_below(std::span<const Latent> latents, std::vector<Value> values) {
    std::unordered_set<const Vertex*> below;
    std::vector<std::size_t> found;
    for (std::size_t i = latents.size(); i-- > 0;) {
        for (const Value& vertex : vertices_below(values))
            below.insert(vertex.get());
        values.clear();
        if (below.contains(latents[i].input.get())) {
            found.push_back(i);
            values = latents[i].laws.parameters;
        }
    }
    std::ranges::reverse(found);
    return found;
}

double chance_of_filling(std::size_t slots, double rate) {
    return rate > 0 ? std::exp(log_gamma_cdf(static_cast<double>(slots), rate)) : 0;
}

// A vague prior of the rate says little of the slots that the posterior needs, so it calls for a moderate
// number at most.
std::size_t slots_for(const Value& rate, std::size_t counts, std::span<const Latent> latents) {
    constexpr double negligible = 1e-9;
    constexpr double moderate_rate = 512;
    constexpr double moderate_jumps = 1 << 16;
    const auto many = static_cast<double>(counts);
    const double high = rate->is_constant ? std::ranges::max(rate->entries)
                                          : std::min(high_rate(rate, latents),
                                                     std::clamp(moderate_jumps / many, 4.0, moderate_rate));
    return *std::ranges::partition_point(std::views::iota(4UZ, limits::count + 1), [&](std::size_t slots) {
        return many * chance_of_filling(slots, high) > negligible;
    });
}

} // namespace bip
