// One chain's log on disk: its states, and a checkpoint at the end of each round. docs/runs.md has the
// format.
#pragma once

#include "runtime/kernels/kernel.hpp"

#include <filesystem>
#include <functional>

namespace bip {

constexpr std::uint64_t folder_format = 1;

struct Checkpoint {
    std::size_t round = 0;
    std::size_t iterations = 0; // since warm-up ended
    std::size_t thinning = 0;   // of this round; 0 in warm-up
    Chain chain;
};

// `count` states of one size: those after iterations first, first + thinning, and so on.
struct LoggedStates {
    std::size_t first = 0;
    std::size_t thinning = 1;
    std::size_t count = 0;
    std::span<const double> values;
};

struct LoggedRound {
    std::size_t iterations = 0;
    std::size_t thinning = 0;
    std::uint64_t start = 0; // in bytes
    std::uint64_t end = 0;
};

// The path of a chain's log within its run's folder.
std::filesystem::path log_name(std::size_t chain);

// These throw std::runtime_error. No file stays open between calls, so the chains may be many.
void begin_log(const std::filesystem::path& path, std::uint64_t seed, std::size_t chain);
void append_to_log(const std::filesystem::path& path, const LoggedStates& states);
void append_to_log(const std::filesystem::path& path, const Checkpoint& checkpoint);

// The rounds before the first record that is cut short, damaged or out of order. A log that is missing, or
// was not begun for this chain, has none.
std::vector<LoggedRound> whole_rounds(const std::filesystem::path& path, std::uint64_t seed,
                                      std::size_t chain);

// Visits the round's states, and returns the chain as the round left it.
Chain read_round(const std::filesystem::path& path, const LoggedRound& round,
                 const std::function<void(const LoggedStates&)>& visit);

// Visits the states after iterations thinning, 2 · thinning, ... up to `iterations`. Throws if one is missing
// or damaged.
void replay_log(const std::filesystem::path& path, std::size_t thinning, std::size_t iterations,
                const std::function<void(std::span<const double> state)>& visit);

} // namespace bip
