#include "runtime/run/sampling.hpp"

#include "compiler/fault.hpp"
#include "runtime/kernels/costed.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

namespace bip {
namespace {

std::size_t length_after(std::size_t done, std::optional<std::size_t> draws) {
    return draws ? std::min(round_length(done), *draws - done) : round_length(done);
}

} // namespace

Sampling::Sampling(const Target& target, const RunOptions& options, const Limits& limits,
                   const std::filesystem::path& folder, Workers& workers)
    : target_(target), options_(options), limits_(limits),
      log_(folder, options.seed, options.chains, target.state_size), workers_(workers),
      rounds_(options.rounds != nullptr ? options.rounds->rounds(target, options.seed, workers, meter_)
                                        : rounds_on_threads(target, options.seed, workers, meter_)),
      store_(folder / "draws", options.chains, entry_count(target.saved)),
      convergence_(target, options.ess, store_, workers), savers_(workers.size()),
      tally_{.chains = std::vector<Chain>(options.chains)}, next_check_(limits.fewest_iterations),
      expected_iterations_(options.draws
                               ? static_cast<double>(*options.draws)
                               : std::max(1000.0, 4 * options.ess / static_cast<double>(options.chains))) {
    adopt_log(target.kernel->warm_up_rounds(options.warm_up).size());
}

RunOutcome Sampling::run(const std::function<void(const Progress&)>& progress, const std::stop_token& stop) {
    const std::vector<std::size_t> lengths = target_.kernel->warm_up_rounds(options_.warm_up);
    const std::size_t planned_warm_up = std::reduce(lengths.begin(), lengths.end());
    const auto report = [&] {
        if (progress)
            progress(estimate(planned_warm_up));
    };
    if (!is_logged())
        rounds_->start(tally_.chains);

    restart_clock();
    for (const std::size_t length : lengths) {
        report();
        if (stop.stop_requested())
            throw std::runtime_error("the run was stopped in warm-up, so there are no draws to write");
        warm_up_round(length);
    }
    if (const auto* costed = dynamic_cast<const CostedKernel*>(target_.kernel.get()))
        limit_work(limits_, costed->iteration_cost(tally_.chains.front()), options_);

    restart_clock();
    std::optional<std::string> reason;
    while (!reason || tally_.iterations < earlier_iterations_) {
        sampling_round();
        reason = reason_to_end();
        report();
        if (!reason && stop.stop_requested())
            reason = "it was stopped on request";
    }
    log_.record_seconds(cpu_seconds());
    RunOutcome outcome = convergence_.conclude(*reason);
    for (const Chain& chain : tally_.chains) {
        outcome.divergences += chain.divergences;
        outcome.not_finite += chain.not_finite;
    }
    outcome.iterations = tally_.iterations;
    return outcome;
}

// The last round of a run with --draws may be short. If the run is to go on, that round is drawn again in
// full.
void Sampling::adopt_log(std::size_t warm_up_rounds) {
    const std::span<const LoggedRound> earlier = log_.earlier_rounds();
    if (!earlier.empty()) {
        earlier_iterations_ = earlier.back().iterations;
        earlier_seconds_ = log_.recorded_seconds();
    }
    if (options_.draws && !earlier.empty() && earlier.back().thinning > 1)
        fail("the run's draws are thinned, so it cannot go on to a number of unthinned ones",
             "extend it with a higher --ess");
    if (options_.draws && earlier_iterations_ > *options_.draws)
        fail(fmt::format("the run has {} draws a chain already, more than the {} asked for",
                         earlier_iterations_, *options_.draws));

    std::size_t kept = 0;
    for (LoggedRound before{.thinning = 1}; kept < earlier.size(); ++kept) {
        const LoggedRound& round = earlier[kept];
        if (kept < warm_up_rounds) {
            if (round.thinning != 0)
                break;
            continue;
        }
        const std::size_t length = length_after(before.iterations, options_.draws);
        if (length == 0 || round.iterations != before.iterations + length ||
            (round.thinning != before.thinning && round.thinning != 2 * before.thinning) ||
            length % round.thinning != 0)
            break;
        before = round;
    }
    log_.keep_rounds(kept);
}

void Sampling::warm_up_round(std::size_t length) {
    const Round round{.number = tally_.rounds, .draws = length, .warm_up = true};
    tally_.warm_up += length;
    is_logged() ? replay(round) : draw(round);
    ++tally_.rounds;
}

std::size_t Sampling::next_length() const {
    return length_after(tally_.iterations, options_.draws);
}

bool Sampling::is_full() const {
    return (tally_.iterations + next_length()) / tally_.thinning > limits_.most_kept;
}

void Sampling::sampling_round() {
    if (is_logged() ? log_.earlier_rounds()[tally_.rounds].thinning > tally_.thinning : is_full()) {
        workers_.each(options_.chains, [&](std::size_t chain, std::size_t) { store_.halve(chain); });
        tally_.thinning *= 2;
    }
    const std::size_t length = next_length();
    const Round round{
        .number = tally_.rounds, .draws = length / tally_.thinning, .thinning = tally_.thinning};
    tally_.iterations += length;
    is_logged() ? replay(round) : draw(round);
    ++tally_.rounds;
    convergence_.forget();
}

// The tally counts this round's iterations already.
void Sampling::draw(const Round& round) {
    rounds_->advance(tally_.chains, round, [&](const Delivery& delivery, std::size_t worker) {
        const std::size_t first = tally_.iterations - (round.draws - delivery.first - 1) * round.thinning;
        log_.append(delivery.chain, LoggedStates{first, round.thinning, delivery.count, delivery.states});
        save(delivery, savers_[worker]);
    });
    if (round.warm_up) {
        meter_.measure([&] { target_.kernel->pool(tally_.chains, round); });
        for (Chain& chain : tally_.chains)
            chain.proposals = chain.accepted = chain.divergences = 0;
    }
    for (std::size_t chain = 0; chain < options_.chains; ++chain)
        log_.append(chain, Checkpoint{round.number, tally_.iterations, round.warm_up ? 0 : round.thinning,
                                      tally_.chains[chain]});
    if (meter_.seconds() > recorded_seconds_ + 1) {
        recorded_seconds_ = meter_.seconds();
        log_.record_seconds(cpu_seconds());
    }
}

void Sampling::replay(const Round& round) {
    workers_.each(options_.chains, [&](std::size_t chain, std::size_t worker) {
        tally_.chains[chain] =
            log_.replay(chain, round, [&](const Delivery& delivery) { save(delivery, savers_[worker]); });
    });
    restart_clock();
}

void Sampling::save(const Delivery& delivery, Saver& saver) {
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

void Sampling::restart_clock() {
    clock_start_ = std::chrono::steady_clock::now();
    done_at_clock_start_ = tally_.warm_up + tally_.iterations;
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
    const double timed = done - static_cast<double>(done_at_clock_start_);
    if (timed > 0 && (options_.draws || min_ess_)) {
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - clock_start_;
        progress.seconds_left = elapsed.count() / timed * (total - done);
    }
    return progress;
}

} // namespace bip
