#include "runtime/run/convergence.hpp"

#include "runtime/operators/not_finite.hpp"
#include "runtime/run/cautions.hpp"
#include "runtime/run/schedule.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip {
namespace {

constexpr std::size_t suspects = 4;               // entries that are tried singly, before any tile
constexpr std::size_t values_in_tile = 1U << 17U; // 1 MB
constexpr std::size_t most_tiles_in_wave = 32;
constexpr std::size_t draws_in_memory = 4'000'000; // over all threads, at about 80 bytes each

// ESS grows in proportion to a run's length, and R-hat² − 1 falls in proportion.
double growth_needed(const EntrySummary& summary, double ess) {
    if (summary.movement == Movement::constant || summary.movement == Movement::undefined)
        return 0;
    if (summary.movement == Movement::frozen || std::isnan(summary.ess_bulk))
        return infinity;
    return std::max(ess / summary.ess_bulk,
                    (summary.r_hat * summary.r_hat - 1) / (r_hat_limit * r_hat_limit - 1));
}

void blank_missing_moments(std::span<const Variable> variables, std::span<EntrySummary> summaries) {
    for (const Variable& variable : variables) {
        for (EntrySummary& summary : summaries.first(variable.size())) {
            if (variable.lacks_mean)
                summary.mean = EntrySummary::none;
            if (variable.lacks_mean || variable.lacks_variance)
                summary.sd = EntrySummary::none;
        }
        summaries = summaries.subspan(variable.size());
    }
}

std::string entry_name(std::span<const Variable> variables, std::size_t entry) {
    auto variable = variables.begin();
    for (; entry >= variable->size(); ++variable)
        entry -= variable->size();
    return entry_label(*variable, entry);
}

} // namespace

// An entry not yet seen ranks between those that failed and those that passed.
Convergence::Convergence(const Target& target, double ess, const DrawTable& store, Workers& workers)
    : target_(target), ess_(ess), store_(store), workers_(workers), summaries_(store.entries()),
      growths_(store.entries(), 1.0), fresh_(store.entries()) {}

std::vector<Convergence::Tile> Convergence::worst_first(std::size_t width, std::size_t most) const {
    std::vector<Tile> tiles;
    for (std::size_t first = 0; first < growths_.size(); first += width) {
        const std::size_t count = std::min(width, growths_.size() - first);
        if (std::ranges::contains(std::span(fresh_).subspan(first, count), 0))
            tiles.push_back({first, count, std::ranges::max(std::span(growths_).subspan(first, count))});
    }
    const std::size_t kept = std::min(most, tiles.size());
    std::ranges::partial_sort(tiles, tiles.begin() + static_cast<std::ptrdiff_t>(kept), {},
                              [](const Tile& tile) { return std::pair(-tile.growth, tile.first); });
    tiles.resize(kept);
    return tiles;
}

// Tiles go in waves of fixed sizes, and a check leaves only between waves.
Standing Convergence::survey(bool leave_early) {
    if (!std::ranges::contains(fresh_, 0))
        return standing();
    const std::size_t size = store_.chains() * store_.draws();
    std::vector<std::optional<Summariser>> summarisers(
        std::clamp(draws_in_memory / size, 1UZ, workers_.size()));
    std::vector<Buffer> buffers(summarisers.size());
    summarisers.front().emplace(store_.chains(), store_.draws());
    const auto summarise_tiles = [&](std::span<const Tile> tiles, std::size_t threads) {
        for (std::size_t worker = 1; worker < std::min(threads, tiles.size()); ++worker)
            if (!summarisers[worker])
                summarisers[worker] = summarisers.front();
        const auto task = [&](std::size_t index, std::size_t worker) {
            const Tile& tile = tiles[index];
            Buffer& draws = buffers[worker];
            draws.resize(tile.count * size);
            store_.read_entries(tile.first, draws);
            for (std::size_t i = 0; i < tile.count; ++i) {
                const std::size_t entry = tile.first + i;
                summaries_[entry] = (*summarisers[worker])(std::span(draws).subspan(i * size, size));
                growths_[entry] = growth_needed(summaries_[entry], ess_);
                fresh_[entry] = 1;
            }
        };
        workers_.each(tiles.size(), task, threads);
    };

    if (leave_early)
        summarise_tiles(worst_first(1, suspects), 1);
    const std::vector<Tile> tiles = worst_first(std::clamp(values_in_tile / size, 1UZ, 16UZ), -1UZ);
    std::span<const Tile> left = tiles;
    for (std::size_t wave = 1; !left.empty() && (!leave_early || standing().passed);
         wave = std::min(2 * wave, most_tiles_in_wave)) {
        const std::size_t count = leave_early ? std::min(wave, left.size()) : left.size();
        summarise_tiles(left.first(count), summarisers.size());
        left = left.subspan(count);
    }
    return standing();
}

// More draws cannot mend a NaN, so it does not hold the run up; `conclude` reports it.
bool Convergence::passes(const EntrySummary& summary) const {
    if (summary.movement == Movement::varies)
        return summary.ess_bulk >= ess_ && summary.r_hat < r_hat_limit;
    return summary.movement != Movement::frozen;
}

Standing Convergence::standing() const {
    Standing result;
    std::size_t constants = 0;
    for (std::size_t entry = 0; entry < summaries_.size(); ++entry) {
        if (fresh_[entry] == 0)
            continue;
        result.passed = result.passed && passes(summaries_[entry]);
        result.growth = std::max(result.growth, growths_[entry]);
        result.min_ess = std::fmin(result.min_ess, summaries_[entry].ess_bulk);
        constants += static_cast<std::size_t>(summaries_[entry].movement == Movement::constant);
    }
    // Chains that are all stuck at one point agree perfectly.
    if (constants == summaries_.size() && constants > 0 && target_.state_size > 0)
        return {.passed = false, .growth = infinity};
    return result;
}

std::string Convergence::describe(std::size_t entry) const {
    const EntrySummary& summary = summaries_[entry];
    const std::string name = entry_name(target_.saved, entry);
    if (summary.movement == Movement::constant)
        return "no chain has moved";
    if (summary.movement == Movement::frozen)
        return fmt::format("{} does not move in at least one chain", name);
    if (std::isnan(summary.ess_bulk))
        return "there are too few draws to judge";
    return fmt::format("the worst entry is {}, with bulk ESS {:.0f} (asked: {}) and R-hat {:.3f} (limit: {})",
                       name, std::floor(summary.ess_bulk), ess_, summary.r_hat, r_hat_limit);
}

RunOutcome Convergence::conclude(const std::string& reason) {
    const Standing all = survey(false);
    RunOutcome outcome{.summaries = summaries_,
                       .draws = store_.draws(),
                       .min_ess = all.min_ess,
                       .max_r_hat = EntrySummary::none};
    for (const EntrySummary& summary : summaries_)
        outcome.max_r_hat = std::fmax(outcome.max_r_hat, summary.r_hat);
    blank_missing_moments(target_.saved, outcome.summaries);

    const auto undefined = std::ranges::find(summaries_, Movement::undefined, &EntrySummary::movement);
    outcome.converged = all.passed && undefined == summaries_.end();
    if (undefined != summaries_.end()) {
        const auto entry = static_cast<std::size_t>(undefined - summaries_.begin());
        outcome.shortfall = entry_name(target_.saved, entry) + " is not a number in some draws";
    }
    if (!all.passed) {
        const auto worst = static_cast<std::size_t>(std::ranges::max_element(growths_) - growths_.begin());
        outcome.shortfall +=
            fmt::format("{}{}; {}", outcome.shortfall.empty() ? "" : "; ", reason, describe(worst));
    }
    return outcome;
}

} // namespace bip
