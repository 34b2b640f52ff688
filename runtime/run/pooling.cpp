// Several runs of one model as one.
#include "compiler/fault.hpp"
#include "runtime/run/cautions.hpp"
#include "runtime/run/convergence.hpp"
#include "runtime/run/saved_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace bip {
namespace {

// The chains of all the runs, thinned evenly to one length; or, with no length, all the draws as one chain.
class PooledDraws final : public DrawTable {
public:
    PooledDraws(std::span<const SavedRun> runs, std::optional<std::size_t> length)
        : runs_(runs), length_(length) {
        for (const SavedRun& run : runs) {
            chains_ += run.draws->chains();
            total_ += run.draws->chains() * length.value_or(run.draws->draws());
        }
    }

    std::size_t chains() const override { return length_ ? chains_ : 1; }
    std::size_t entries() const override { return runs_.front().draws->entries(); }
    std::size_t draws() const override { return length_.value_or(total_); }

    void read_entries(std::size_t first, std::span<double> out) const override {
        const std::size_t width = out.size() / total_;
        std::size_t offset = 0;
        Buffer own;
        for (const SavedRun& run : runs_) {
            const std::size_t chains = run.draws->chains();
            const std::size_t draws = run.draws->draws();
            const std::size_t kept = length_.value_or(draws);
            own.resize(width * chains * draws);
            run.draws->read_entries(first, own);
            for (std::size_t entry = 0; entry < width; ++entry)
                for (std::size_t chain = 0; chain < chains; ++chain)
                    for (std::size_t i = 0; i < kept; ++i)
                        out[entry * total_ + offset + chain * kept + i] =
                            own[(entry * chains + chain) * draws + i * draws / kept];
            offset += chains * kept;
        }
    }

private:
    std::span<const SavedRun> runs_;
    std::optional<std::size_t> length_;
    std::size_t chains_ = 0;
    std::size_t total_ = 0;
};

// Nothing if they sample one law. Comments and spacing may differ.
std::optional<std::string_view> difference(const SavedRun& first, const SavedRun& second) {
    const auto same_shape = [](const Variable& a, const Variable& b) {
        return a.name == b.name && a.size() == b.size();
    };
    if (first.prior_only != second.prior_only)
        return "one samples the prior, and the other the posterior";
    if (first.model_hash == second.model_hash &&
        std::ranges::equal(first.variables, second.variables, same_shape))
        return std::nullopt;
    if (first.subject.model_text != second.subject.model_text)
        return "their models differ";
    return first.subject.assignments == second.subject.assignments ? "their data differ"
                                                                   : "their --set options differ";
}

void require_poolable(const SavedRun& first, const SavedRun& second) {
    const std::string start =
        fmt::format("cannot pool {} and {}", first.outcome.folder.string(), second.outcome.folder.string());
    if (const std::optional<std::string_view> cause = difference(first, second))
        fail(fmt::format("{}: {}", start, *cause), "summarise them one at a time");
    if (first.options.seed == second.options.seed)
        fail(fmt::format("{}: both have the seed {}, so their draws are not independent", start,
                         first.options.seed),
             "give each run a --seed of its own");
}

RunOutcome judged(const SavedRun& first, const DrawTable& draws, double ess) {
    const Target target{.state_size = 1, .saved = first.variables};
    Workers workers(1);
    return Convergence(target, ess, draws, workers).conclude("the pooled chains miss the stopping rule");
}

// Each estimate is averaged over the runs that have it.
std::vector<KernelEstimate> pooled_estimates(std::span<const SavedRun> runs) {
    std::map<std::string, std::vector<KernelEstimate>> by_name;
    for (const SavedRun& run : runs)
        for (const KernelEstimate& estimate : run.outcome.estimates)
            by_name[estimate.name].push_back(estimate);
    std::vector<KernelEstimate> pooled;
    for (const auto& [name, estimates] : by_name) {
        KernelEstimate& mean = pooled.emplace_back(name, 0, 0);
        const auto count = static_cast<double>(estimates.size());
        for (const KernelEstimate& estimate : estimates) {
            mean.value += estimate.value / count;
            mean.standard_error = std::hypot(mean.standard_error, estimate.standard_error / count);
        }
    }
    return pooled;
}

RunOutcome pool(std::span<const SavedRun> runs) {
    double ess = 0;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        for (const SavedRun& earlier : runs.first(i))
            require_poolable(earlier, runs[i]);
        ess = std::max(ess, runs[i].options.ess);
    }
    // R-hat and ESS need chains of one length. The estimates take every draw.
    const auto [shortest, longest] = std::ranges::minmax(
        runs | std::views::transform([](const SavedRun& run) { return run.outcome.draws; }));
    RunOutcome outcome = judged(runs.front(), PooledDraws(runs, shortest), ess);
    if (shortest < longest) {
        const RunOutcome whole = judged(runs.front(), PooledDraws(runs, std::nullopt), ess);
        for (auto&& [summary, better] : std::views::zip(outcome.summaries, whole.summaries)) {
            const EntrySummary diagnosed = std::exchange(summary, better);
            summary.ess_bulk = diagnosed.ess_bulk;
            summary.ess_tail = diagnosed.ess_tail;
            summary.r_hat = diagnosed.r_hat;
        }
    }
    for (const SavedRun& run : runs) {
        outcome.divergences += run.outcome.divergences;
        outcome.not_finite += run.outcome.not_finite;
        outcome.wall_seconds += run.outcome.wall_seconds;
    }
    judge_meshes(runs.front().subject.meshes, outcome);
    outcome.estimates = pooled_estimates(runs);
    return outcome;
}

} // namespace

Result<RunOutcome> pooled_outcome(std::span<const SavedRun> runs) {
    try {
        return catching([&] { return pool(runs); });
    } catch (const std::runtime_error& error) {
        return refusal(error.what());
    }
}

} // namespace bip
