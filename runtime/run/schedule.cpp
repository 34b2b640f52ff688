#include "runtime/run/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace bip {
namespace {

constexpr std::size_t fewest_iterations = 128;
constexpr double most_in_all = most_draws;
constexpr double comfortable_values = 0x1p25; // 268 MB of draws
constexpr std::size_t values_in_a_batch = 1U << 16U;
constexpr std::size_t predictive_bytes = 100'000'000;

std::string size_text(double bytes) {
    if (bytes >= 1e12)
        return fmt::format("{:.3g} TB", bytes / 1e12);
    return bytes >= 1e9 ? fmt::format("{:.3g} GB", bytes / 1e9) : fmt::format("{:.3g} MB", bytes / 1e6);
}

} // namespace

// Rounds add an eighth or less once there are 512 iterations, and a 32nd or less from 16,384 on.
std::size_t round_length(std::size_t done) {
    const std::size_t power = std::bit_floor(done);
    return std::max({std::clamp(power, 16UZ, 64UZ), std::min(power / 8, 512UZ), power / 32});
}

// A draw takes its state in the log, and its saved entries and lp in posterior.nc.
RunSize least_size(std::size_t entries, std::size_t state_size, const RunOptions& options) {
    const auto chains = static_cast<double>(options.chains);
    const double draws = options.draws ? static_cast<double>(*options.draws)
                                       : std::max<double>(fewest_iterations, std::ceil(options.ess / chains));
    const double bytes = chains * draws * static_cast<double>((entries + state_size + 1) * sizeof(double));
    return {bytes, fmt::format("{} chains of {}{:.10g} draws of {} entries need {}{} of disk", options.chains,
                               options.draws ? "" : "at least ", draws, entries,
                               state_size == 0 ? "over " : "", size_text(bytes))};
}

RunSize least_size(const Target& target, const RunOptions& options) {
    return least_size(entry_count(target.saved), target.state_size, options);
}

Result<void> require_room(const RunSize& size, std::uint64_t free_bytes) {
    if (size.bytes > static_cast<double>(free_bytes))
        return refusal(
            fmt::format("{}, and {} is free", size.text, size_text(static_cast<double>(free_bytes))),
            "ask for fewer draws, or choose a folder on another disk with -o");
    return {};
}

Result<Limits> limits_for(const Target& target, const RunOptions& options, std::uint64_t free_bytes) {
    if (options.chains < 1 || options.chains > most_chains)
        return refusal(fmt::format("a run takes 1 to {} chains, not {}", most_chains, options.chains));
    if (options.draws == 0UZ)
        return refusal("a run needs at least one draw");
    if (!(options.ess > 0))
        return refusal(fmt::format("the ESS to reach must be above 0, not {}", options.ess));

    // However slowly chains mix, thinning makes the kept draws nearly independent. Four times the ESS, and
    // 1024 a chain for R-hat, then leave room for the noise in the worst of many entries' estimates.
    const auto chains = static_cast<double>(options.chains);
    const double ess_each = options.ess / chains;
    const double room =
        options.draws ? static_cast<double>(*options.draws) : std::max({4 * ess_each, 4096 / chains, 1024.0});

    const RunSize size = least_size(target, options);
    if (chains * room > most_in_all)
        return refusal(fmt::format("{}, and a run keeps at most {:.0f} draws in all", size.text, most_in_all),
                       options.draws
                           ? fmt::format("ask for at most --draws {:.0f}", std::floor(most_in_all / chains))
                           : fmt::format("ask for at most --ess {:.0f}", most_in_all / 4));
    if (const Result<void> fits = require_room(size, free_bytes); !fits)
        return std::unexpected(fits.error());
    if (options.draws)
        return Limits{*options.draws, *options.draws, *options.draws};

    // Thinning wastes little while the kept draws are many times the ESS.
    const double ample = std::min(8 * std::max(options.ess, 1000.0), most_in_all) / chains;
    const auto values = static_cast<double>(std::max({entry_count(target.saved), target.state_size, 1UZ}));
    const double affordable = comfortable_values / (chains * values);
    return Limits{.fewest_iterations = fewest_iterations,
                  .most_iterations = static_cast<std::size_t>(10'000 * std::max(ess_each, 100.0)),
                  .most_kept = static_cast<std::size_t>(std::max(room, std::min(ample, affordable)))};
}

void limit_work(Limits& limits, double iteration_cost, const RunOptions& options) {
    constexpr double most_work = 2e12; // for an ESS of 400: 15 to 30 minutes of one core
    const double affordable =
        most_work * std::max(options.ess / 400, 1.0) / (iteration_cost * static_cast<double>(options.chains));
    if (!options.draws && affordable < static_cast<double>(limits.most_iterations))
        limits.most_iterations = std::max(static_cast<std::size_t>(affordable), limits.fewest_iterations);
}

std::optional<std::size_t> predictive_stride(std::size_t chains, std::size_t draws, std::size_t data) {
    const std::size_t most = data == 0 ? 0 : predictive_bytes / (2 * sizeof(double) * chains * data);
    if (most == 0)
        return std::nullopt;
    return (draws + most - 1) / most;
}

std::size_t batch_length(std::size_t row_size) {
    return 16 * std::clamp(values_in_a_batch / 16 / std::max(row_size, 1UZ), 1UZ, 64UZ);
}

std::size_t entry_count(std::span<const Variable> variables) {
    std::size_t count = 0;
    for (const Variable& variable : variables)
        count += variable.size();
    return count;
}

} // namespace bip
