// The posterior as a function of the entries of a block's latents, and where each sits in a hierarchy.
#pragma once

#include "runtime/kernels/general/posterior.hpp"

namespace bip::hamiltonian {

// One latent of the block. Its values are functions of the parts' inputs and of the other latents' noise.
struct Part {
    Value input;            // its entries
    Value noise;            // the posterior's input
    Value from_noise;       // its entries, as the posterior computes them
    std::size_t offset = 0; // in the block
    EntryLaws laws;
    // The likelihood sees the entries through location + scale ∘ entries, and these do not depend on them.
    // They are 0 and 1 unless one varies.
    Value location = filled(0);
    Value scale = filled(1);
    // A square matrix that varies, such as a covariance's factor, and multiplies normal entries first; or
    // null.
    Value factor;

    std::size_t size() const { return input->size; }
    bool is_normal() const;
    bool is_in_hierarchy() const { return factor || !location->is_constant || !scale->is_constant; }
    // Whether any coordinates but its noise could serve better.
    bool has_choices() const { return !is_normal() || is_in_hierarchy(); }
};

struct BlockGraph {
    enum Output : std::size_t { log_weight, log_likelihood };

    BlockGraph(PosteriorRef whole, Block moved);

    std::vector<Value> inputs() const;
    bool has_choices() const;
    // That the data can make narrow: at most as many as they are, where they can be counted.
    std::size_t narrow_directions() const;
    // Whether a gradient costs so much that paths are cut short.
    bool is_costly() const { return most_doublings < deepest; }

    static constexpr int deepest = 10;

    PosteriorRef posterior;
    Block block;
    Block others;
    std::size_t size = 0;
    double cost = 0;              // of the height
    int most_doublings = deepest; // of a path
    std::vector<Part> parts;
    std::vector<std::size_t> order;    // each part after those that its values depend on
    std::vector<Value> held;           // the others' noise
    ProgramRef height;                 // of the inputs
    std::vector<ProgramRef> stand_ins; // for the height, the crudest first
    ProgramRef clearances;             // likewise; null if the density has no walls
};

} // namespace bip::hamiltonian
