// A posterior as the run sees it: a kernel that makes states, and what to save of each state.
#pragma once

#include "runtime/kernels/kernel.hpp"

#include <functional>

namespace bip {

struct Axis {
    std::string name; // a hint, such as "x"; empty for a plain index
    std::vector<double> coordinates;
};

struct Variable {
    std::string name;       // users' text: an unknown, a report, or the left side of an `observe`
    std::vector<Axis> axes; // none for a number; the last runs fastest
    bool is_report = false;
    bool lacks_mean = false; // proved for every entry, so the summary leaves the column empty
    bool lacks_variance = false;
    bool moments_proved = true; // if not, the printed summary leads with medians
    // Of data: their log likelihood is one number, in the first datum's place, and their predictions are NaN.
    bool has_potential = false;

    std::size_t size() const {
        std::size_t entries = 1;
        for (const Axis& axis : axes)
            entries *= axis.coordinates.size();
        return entries;
    }
};

// One thread's means of computing from states. Each takes any number of states, one after another, and
// writes a row for each. It is fastest on 16 or more; the last bits may depend on how states are batched.
class Replay {
public:
    virtual ~Replay() = default;

    // A row holds the entries of Target::saved, in order.
    virtual void saved_entries(std::span<const double> states, std::span<double> rows) = 0;

    // A row of the last two holds an entry for each datum of Target::observed; either may be empty, to skip
    // it.
    virtual void assess(std::span<const double> states, Random& random, std::span<double> log_posterior,
                        std::span<double> log_likelihood, std::span<double> predictive) = 0;
};

struct Target {
    KernelRef kernel;
    std::string sampler; // its name
    std::string reason;  // why it was chosen
    std::size_t state_size = 0;
    std::vector<Variable> saved;
    std::vector<Variable> observed;
    std::vector<double> data; // the entries of `observed`, in order
    std::function<std::unique_ptr<Replay>()> replay;
};

} // namespace bip
