// The lengths of a run's rounds, and the limits on its size.
#pragma once

#include "runtime/run/run.hpp"

namespace bip {

constexpr double r_hat_limit = 1.01;
constexpr std::size_t most_chains = 4096;
constexpr std::size_t most_draws = 20'000'000; // of all chains: one entry's are sorted in memory

// The iterations of the sampling round that follows `done` of them. It is a power of two that divides `done`,
// so any thinning that leaves 32 draws or more divides both.
std::size_t round_length(std::size_t done);

// All are for each chain, and leave out warm-up.
struct Limits {
    std::size_t fewest_iterations = 0;
    std::size_t most_iterations = 0;
    std::size_t most_kept = 0;
};

struct RunSize {
    double bytes = 0;
    std::string text; // a clause for the user
};
RunSize least_size(std::size_t entries, std::size_t state_size, const RunOptions& options);
RunSize least_size(const Target& target, const RunOptions& options);
Result<void> require_room(const RunSize& size, std::uint64_t free_bytes);

// Refuses a request past the stated limits, or one whose files would not fit in `free_bytes`.
Result<Limits> limits_for(const Target& target, const RunOptions& options, std::uint64_t free_bytes);

// Lowers the cap on iterations to what a run may spend, if one of a chain has this counted cost.
void limit_work(Limits& limits, double iteration_cost, const RunOptions& options);

// posterior_predictive and log_likelihood hold one kept draw in this many; none if a single one is too large.
std::optional<std::size_t> predictive_stride(std::size_t chains, std::size_t draws, std::size_t data);

// How many states to give a Replay at once, if each makes a row of this size.
std::size_t batch_length(std::size_t row_size);

std::size_t entry_count(std::span<const Variable> variables);

} // namespace bip
