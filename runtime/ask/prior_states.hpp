// Independent draws of a model's last latents from their prior, given the latents before them.
#pragma once

#include "runtime/kernels/general/posterior.hpp"

namespace bip {

class PriorStates {
public:
    // The model's guards and prior terms must be those of the latents past the first `given`.
    PriorStates(const DiscreteModel& model, std::size_t given, std::uint64_t seed);

    // False if the prior ties latents together. Nothing can then be drawn.
    bool is_direct() const { return fresh_->is_normalised; }

    // The share of some trial draws that pass the guards. No latent may be given.
    double acceptance();

    // Two latents get the same noise unless one of the quantities needs both. Each quantity keeps its law, if
    // no guard fails.
    void share_noise(std::span<const NodeRef> quantities);

    // Fills in the state past its given entries. False if the guards fail at every try.
    bool draw(std::size_t number, std::span<double> state);

private:
    bool attempt(std::uint64_t round, std::span<const double> given);

    PosteriorRef fresh_;
    Evaluator evaluator_;
    std::uint64_t seed_;
    std::vector<std::size_t> streams_; // of each latent that is drawn
    Buffer position_;
};

} // namespace bip
