#include "runtime/kernels/markov/sweep.hpp"

namespace bip::markov {
namespace {

constexpr std::size_t longest_aimed_run = 64;
constexpr double aimed_rate = 0.4;     // of the shortest run between fully tense steps
constexpr double typical_length = 8;   // in steps that are seen; the rate halves at it
constexpr double unaimed_spacing = 40; // between the starts of the other runs

} // namespace

std::vector<AimedRun> aimed_runs(const Path& path, std::span<const double> tension) {
    const auto size = static_cast<double>(path.size());
    std::vector<double> appeal(path.size() + 1, 1); // of a boundary; the path's own ends have the most
    std::vector<double> seen_before(path.size() + 1);
    double mean_appeal = 0;
    for (std::size_t t = 0; t < path.size(); ++t) {
        appeal[t] = t == 0 ? 1 : std::sqrt(tension[t]);
        mean_appeal += appeal[t] / size;
        seen_before[t + 1] = seen_before[t] + (path.data_of(t, t + 1).size > 0 ? 1 : 0);
    }

    std::vector<AimedRun> runs;
    const double least = std::max(0.05, mean_appeal * mean_appeal / 2);
    double work = 0;
    for (std::size_t begin = 0; begin < path.size(); ++begin)
        for (std::size_t end = begin + 1; end <= std::min(path.size(), begin + longest_aimed_run); ++end) {
            const double length = seen_before[end] - seen_before[begin];
            const double by_start = appeal[begin] / (1 + std::pow(length / typical_length, 2));
            if (by_start <= least)
                break;
            if (length == 0 || by_start * appeal[end] <= least)
                continue;
            runs.push_back({begin, end, aimed_rate * by_start * appeal[end]});
            work += runs.back().rate * static_cast<double>(16 + end - begin + path.data_of(begin, end).size);
        }

    const double affordable = 500 + 2 * (size + static_cast<double>(path.data.size()));
    for (AimedRun& run : runs)
        run.rate *= std::min(affordable / work, 1.0);
    return runs;
}

Sweep::Sweep(CollapsedPath& collapsed, std::span<const AimedRun> runs, std::span<const double> effort,
             Random& random)
    : collapsed_(collapsed), runs_(runs), effort_(effort), random_(random), step_moves_(collapsed, random),
      shifter_(collapsed, random) {}

void Sweep::run(Chain& chain) {
    cover(0, effort_.size(), {0, 0}, 1 + random_.uniform());
    shifter_.count_shifts(chain);
}

// Passes once over the steps, and first covers again each stretch that deserves more effort.
Belief Sweep::cover(std::size_t begin, std::size_t end, Belief behind, double effort_spent) {
    std::size_t passed = begin;
    for (std::size_t t = begin; t < end; ++t) {
        if (effort_[t] <= effort_spent)
            continue;
        const std::size_t stretch = t;
        while (t < end && effort_[t] > effort_spent)
            ++t;
        behind = pass(passed, stretch, behind);
        passed = stretch;
        cover(stretch, t, behind, effort_spent + 1);
        collapsed_.look_ahead(stretch, t);
        collapsed_.refresh(stretch, t, behind, random_);
    }
    return pass(passed, end, behind);
}

Belief Sweep::pass(std::size_t begin, std::size_t end, Belief behind) {
    choose_runs(begin, end);
    step_moves_.start(begin, end);
    for (const AimedRun& run : chosen_) {
        behind = step_moves_.advance(run.begin, behind);
        shifter_.shift(run.begin, run.end, behind);
    }
    return step_moves_.advance(end, behind);
}

// The runs that start in this stretch: aimed ones by systematic sampling, and a few of any length anywhere.
void Sweep::choose_runs(std::size_t begin, std::size_t end) {
    chosen_.clear();
    double due = random_.uniform();
    for (auto run = std::ranges::lower_bound(runs_, begin, {}, &AimedRun::begin);
         run != runs_.end() && run->begin < end; ++run) {
        due += run->rate;
        if (due >= 1) {
            chosen_.push_back(*run);
            --due;
        }
    }
    const auto next_start = [&](std::size_t from) {
        return from + static_cast<std::size_t>(unaimed_spacing * random_.exponential());
    };
    for (std::size_t start = next_start(begin); start < end; start = next_start(start + 1)) {
        // The median length is 5, and the greatest 245.
        const auto length = static_cast<std::size_t>(1 + 5 * (1 / (0.02 + 0.98 * random_.uniform()) - 1));
        chosen_.push_back({start, std::min(start + length, effort_.size())});
    }
    std::ranges::sort(chosen_, {}, [](const AimedRun& run) { return std::pair(run.begin, run.end); });
}

} // namespace bip::markov
