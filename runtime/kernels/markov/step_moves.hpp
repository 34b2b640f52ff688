// Metropolis moves on the variances of single steps, with the path integrated out (Gerlach, Carter and Kohn).
#pragma once

#include "runtime/kernels/markov/collapsed_path.hpp"

namespace bip::markov {

class StepMoves {
public:
    StepMoves(CollapsedPath& collapsed, Random& random) : collapsed_(collapsed), random_(random) {}

    // Draws the proposals for a pass over these steps.
    void start(std::size_t begin, std::size_t end);

    // Updates each step up to `stop`, and carries `behind` along. A step's variance is proposed afresh from
    // its prior, which makes and removes jumps; then exchanged with a later step's, which moves them.
    Belief advance(std::size_t stop, Belief behind);

private:
    void try_exchange(std::size_t first, std::size_t second, Belief behind);

    CollapsedPath& collapsed_;
    Random& random_;
    std::size_t begin_ = 0;
    std::size_t next_ = 0;
    std::vector<double> proposals_;
    std::vector<double> uniforms_; // two for each step
};

} // namespace bip::markov
