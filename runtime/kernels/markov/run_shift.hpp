// Shifts a run of positions by one amount. This is what turns a burst of outliers into two jumps and back,
// and what moves a jump from one end of the run to the other.
//
// The run keeps its shape. The variances of its data and of the steps into and out of it are integrated out,
// and so is the rest of the path, but for the two neighbours. The target is then a density in three numbers:
//
//     behind(left) · f(start + shift − left) · data(shift) · f(right − finish − shift) · ahead(right)
//
// where f is the law of a step. Proposals are independent draws from a mixture, in which the run is joined to
// both neighbours, to the left one, to the right one, or placed among its data.
#pragma once

#include "runtime/kernels/kernel.hpp"
#include "runtime/kernels/markov/collapsed_path.hpp"

namespace bip::markov {

class RunShifter {
public:
    RunShifter(CollapsedPath& collapsed, Random& random) : collapsed_(collapsed), random_(random) {}

    // Acts on x[begin] to x[end − 1]. `behind` is what the data before `begin` say of x[begin − 1].
    void shift(std::size_t begin, std::size_t end, Belief behind);

    void count_shifts(Chain& chain) const;

private:
    // The shift, and the steps into and out of the shifted run.
    struct Placing {
        double shift = 0;
        double step_in = 0;
        double step_out = 0;
    };
    enum Joint { left, neither, right, both };

    bool prepare(Belief behind);
    Placing propose(Joint joint);
    double log_weight(const Placing& placing); // target over proposal
    double step_density(std::size_t t, double difference) const;
    double draw_step(std::size_t t);

    CollapsedPath& collapsed_;
    Random& random_;
    std::uint64_t proposals_ = 0;
    std::uint64_t accepted_ = 0;

    std::size_t begin_ = 0;
    std::size_t end_ = 0;
    std::vector<double> positions_; // the run and its neighbours, before the shift
    std::vector<double> residuals_;
    std::vector<double> noises_;
    // What each says of the shift, if the step to it were 0.
    Belief left_;
    Belief right_;
    Belief data_;
    Belief tethers_;
};

} // namespace bip::markov
