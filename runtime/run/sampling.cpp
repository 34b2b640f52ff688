#include "runtime/run/sampling.hpp"

#include "runtime/run/chain_log.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

namespace bip {

Sampling::Sampling(const Target& target, const RunOptions& options, const Limits& limits,
                   std::filesystem::path folder, Workers& workers)
    : target_(target), options_(options), limits_(limits), folder_(std::move(folder)), workers_(workers),
      rounds_(rounds_on_threads(target, options.seed, workers, meter_)),
      store_(folder_ / "draws", options.chains, entry_count(target.saved)),
      convergence_(target, options.ess, store_, workers), savers_(workers.size()),
      tally_{.chains = std::vector<Chain>(options.chains)}, next_check_(limits.fewest_iterations),
      expected_iterations_(options.draws
                               ? static_cast<double>(*options.draws)
                               : std::max(1000.0, 4 * options.ess / static_cast<double>(options.chains))) {}

RunOutcome Sampling::run(const std::function<void(const Progress&)>& progress, const std::stop_token& stop) {
    const std::vector<std::size_t> lengths = target_.kernel->warm_up_rounds(options_.warm_up);
    const std::size_t planned_warm_up = std::reduce(lengths.begin(), lengths.end());
    const auto report = [&] {
        if (progress)
            progress(estimate(planned_warm_up));
    };
    for (std::size_t chain = 0; chain < options_.chains; ++chain)
        begin_log(folder_ / log_name(chain), options_.seed, chain);
    rounds_->start(tally_.chains);

    phase_start_ = std::chrono::steady_clock::now();
    for (const std::size_t length : lengths) {
        report();
        if (stop.stop_requested())
            throw std::runtime_error("the run was stopped in warm-up, so there are no draws to write");
        warm_up_round(length);
    }

    phase_start_ = std::chrono::steady_clock::now();
    std::optional<std::string> reason;
    while (!reason) {
        sampling_round();
        reason = reason_to_end();
        report();
        if (!reason && stop.stop_requested())
            reason = "it was stopped on request";
    }
    RunOutcome outcome = convergence_.conclude(*reason);
    for (const Chain& chain : tally_.chains) {
        outcome.divergences += chain.divergences;
        outcome.not_finite += chain.not_finite;
    }
    outcome.iterations = tally_.iterations;
    return outcome;
}

void Sampling::warm_up_round(std::size_t length) {
    const Round round{.number = tally_.rounds, .draws = length, .warm_up = true};
    rounds_->advance(tally_.chains, round, {});
    meter_.measure([&] { target_.kernel->pool(tally_.chains, round); });
    for (Chain& chain : tally_.chains)
        chain.proposals = chain.accepted = chain.divergences = 0;
    tally_.warm_up += length;
    write_checkpoints(0);
    ++tally_.rounds;
}

std::size_t Sampling::next_length() const {
    const std::size_t length = round_length(tally_.iterations);
    return options_.draws ? std::min(length, *options_.draws - tally_.iterations) : length;
}

bool Sampling::is_full() const {
    return (tally_.iterations + next_length()) / tally_.thinning > limits_.most_kept;
}

void Sampling::sampling_round() {
    if (is_full()) {
        workers_.each(options_.chains, [&](std::size_t chain, std::size_t) { store_.halve(chain); });
        tally_.thinning *= 2;
    }
    const std::size_t length = next_length();
    const Round round{
        .number = tally_.rounds, .draws = length / tally_.thinning, .thinning = tally_.thinning};
    rounds_->advance(tally_.chains, round,
                     [&](const Delivery& delivery, std::size_t worker) { save(delivery, savers_[worker]); });
    tally_.iterations += length;
    write_checkpoints(tally_.thinning);
    ++tally_.rounds;
    convergence_.forget();
}

void Sampling::save(const Delivery& delivery, Saver& saver) {
    const std::size_t first = tally_.iterations + (delivery.first + 1) * tally_.thinning;
    append_to_log(folder_ / log_name(delivery.chain),
                  {first, tally_.thinning, delivery.count, delivery.states});

    const std::size_t batch = batch_length(store_.entries());
    for (std::size_t done = 0; done < delivery.count; done += batch) {
        const std::size_t count = std::min(batch, delivery.count - done);
        saver.rows.resize(count * store_.entries());
        meter_.measure([&] {
            if (!saver.replay)
                saver.replay = target_.replay();
            saver.replay->saved_entries(
                delivery.states.subspan(done * target_.state_size, count * target_.state_size), saver.rows);
        });
        store_.append(delivery.chain, saver.rows, count);
    }
}

void Sampling::write_checkpoints(std::size_t thinning) const {
    for (std::size_t chain = 0; chain < options_.chains; ++chain)
        append_to_log(folder_ / log_name(chain),
                      Checkpoint{tally_.rounds, tally_.iterations, thinning, tally_.chains[chain]});
}

// The rule is always tried before the draws are halved, when they are most.
std::optional<std::string> Sampling::reason_to_end() {
    const bool at_cap = tally_.iterations >= limits_.most_iterations;
    if (options_.draws)
        return at_cap ? std::optional(fmt::format("the {} draws asked for are too few", *options_.draws))
                      : std::nullopt;
    if (at_cap)
        return fmt::format("it reached the cap of {} iterations a chain", limits_.most_iterations);
    if (tally_.iterations < next_check_ && !is_full())
        return std::nullopt;

    const Standing standing = convergence_.check();
    const auto done = static_cast<double>(tally_.iterations);
    const auto cap = static_cast<double>(limits_.most_iterations);
    expected_iterations_ = standing.passed ? done : std::min(done * standing.growth, cap);
    if (!std::isnan(standing.min_ess))
        min_ess_ = standing.min_ess;
    if (standing.passed)
        return "it converged";
    // Estimates are noisy, so the next check comes half way, on a log scale, to where the rule should hold.
    next_check_ = static_cast<std::size_t>(done * std::min(std::sqrt(standing.growth), 2.0));

    // Thinning holds ESS down to the number kept, so a low ESS counts only if it is far below that.
    const auto kept = static_cast<double>(options_.chains * store_.draws());
    const bool hopeless = std::isinf(standing.growth) ||
                          (standing.min_ess * cap / done < options_.ess / 2 && standing.min_ess < kept / 16);
    if (8 * done >= cap && hopeless)
        return fmt::format("after {} iterations a chain, it was too slow to converge within the cap of {}",
                           tally_.iterations, limits_.most_iterations);
    return std::nullopt;
}

Progress Sampling::estimate(std::size_t planned_warm_up) const {
    const auto iterations = static_cast<double>(tally_.iterations);
    const double done = static_cast<double>(tally_.warm_up) + iterations;
    const double total = static_cast<double>(planned_warm_up) + std::max(expected_iterations_, iterations);
    Progress progress{.warming_up = tally_.iterations == 0,
                      .draws = store_.draws(),
                      .fraction = done / total,
                      .min_ess = min_ess_};
    const double timed = progress.warming_up ? done : iterations;
    if (timed > 0 && (options_.draws || min_ess_)) {
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - phase_start_;
        progress.seconds_left = elapsed.count() / timed * (total - done);
    }
    return progress;
}

} // namespace bip
