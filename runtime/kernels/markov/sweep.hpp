// A pass along the path, which updates the variances with the path integrated out. Which moves it makes, and
// where, is random but independent of the state, so each move leaves the posterior invariant.
#pragma once

#include "runtime/kernels/markov/aim.hpp"
#include "runtime/kernels/markov/run_shift.hpp"
#include "runtime/kernels/markov/step_moves.hpp"

namespace bip::markov {

// A run of steps to shift, and how often in one sweep, on average.
struct AimedRun {
    std::size_t begin = 0;
    std::size_t end = 0;
    double rate = 0;
};

// Favours short runs whose ends are both tense. In order of `begin`.
std::vector<AimedRun> aimed_runs(const Path& path, std::span<const double> tension);

class Sweep {
public:
    Sweep(CollapsedPath& collapsed, std::span<const AimedRun> runs, std::span<const double> effort,
          Random& random);

    // Adds the shifts that it proposes and accepts to the chain's counts.
    void run(Chain& chain);

private:
    Belief cover(std::size_t begin, std::size_t end, Belief behind, double effort_spent);
    Belief pass(std::size_t begin, std::size_t end, Belief behind);
    void choose_runs(std::size_t begin, std::size_t end);

    CollapsedPath& collapsed_;
    std::span<const AimedRun> runs_;
    std::span<const double> effort_;
    Random& random_;
    StepMoves step_moves_;
    RunShifter shifter_;
    std::vector<AimedRun> chosen_;
};

} // namespace bip::markov
