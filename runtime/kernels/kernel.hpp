// A kernel advances chains by one round at a time, and leaves the posterior exactly invariant.
// It is immutable and shared between threads: all that changes is in the chains.
#pragma once

#include "runtime/laws/random.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bip {

// All that a chain carries from one round to the next, so a checkpoint is a copy of this.
// Caches are rebuilt from it at the start of each round.
struct Chain {
    std::vector<double> carried; // position and tuning, in the kernel's own layout
    std::uint64_t proposals = 0; // of the kernel's Metropolis steps, since warm-up ended
    std::uint64_t accepted = 0;
    std::uint64_t divergences = 0; // of Hamiltonian paths, since warm-up ended
    std::uint64_t not_finite = 0;  // proposals rejected because the density was NaN, warm-up included
};

// A number that a kernel estimates beside the draws. run.json holds it under its name.
struct KernelEstimate {
    std::string name;
    double value = 0;
    double standard_error = 0;
};

struct Round {
    std::size_t number = 0; // from 0, warm-up included
    std::size_t draws = 0;  // iterations in warm-up, when nothing is kept
    std::size_t thinning = 1;
    bool warm_up = false; // tuning may change only in these rounds
};

// One chain's part in a round.
struct Lane {
    Chain* chain = nullptr;
    Random random;
    std::span<double> states; // receives `draws` states, one after another; empty in warm-up
};

class Kernel {
public:
    virtual ~Kernel() = default;

    // The iterations of each warm-up round. `total` is the user's --warmup.
    virtual std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t> total) const = 0;

    // A chain at a dispersed start. Throws std::runtime_error, with a message for the user, if none is found.
    virtual Chain start(Random& random) const = 0;

    // No chain's arithmetic depends on the others in its group.
    virtual void advance(std::span<Lane> group, const Round& round) const = 0;
    virtual std::size_t widest_group() const { return 1; }

    // After each warm-up round, all the chains in their order, to share what they have learnt.
    virtual void pool(std::span<Chain> /*chains*/, const Round& /*finished*/) const {}

    // From all the chains, once the run has ended.
    virtual std::vector<KernelEstimate> estimates(std::span<const Chain> /*chains*/) const { return {}; }

    // How it works on this model, with the sizes that it chose: one sentence for the user.
    virtual std::string description() const = 0;
};

using KernelRef = std::shared_ptr<const Kernel>;

} // namespace bip
