// Sign flips that change neither prior nor likelihood, as of u where the data see only u²; and exchanges of
// entries that do not, as of the places and sizes of unordered peaks.
//
// A chain stays in one of the mirror images, so that its moves can tune to one mode. Only the position that
// it reports is flipped, by a Metropolis step, which is exact even where the symmetry turns out not to be.
#pragma once

#include "runtime/kernels/general/move.hpp"

namespace bip {

class Flips {
public:
    // Tries each unknown, latent and entry, pairs of unknowns, and all at once, at some draws from the prior.
    explicit Flips(const PosteriorRef& posterior);

    bool empty() const { return sets_.empty() && exchanges_.empty(); }
    bool has_exchanges() const { return !exchanges_.empty(); }

    // Writes the walk's position or, at random, one of its images. `height` is of all the latents.
    void write_image(Walk& walk, BlockHeight& height, std::span<double> image) const;

    // Replaces a position by a random image of the same height.
    void shuffle(std::span<double> position, Random& random, BlockHeight& height) const;

    // Replaces a position by its image on the reference's side.
    void align(std::span<double> position, std::span<const double> reference, BlockHeight& height) const;

    // "exact sign flips of u"
    std::string description() const;

private:
    // False if that changes nothing.
    bool to_random_image(std::span<double> position, Random& random) const;

    std::vector<Block> exchanges_; // each of latents of one size, whose entries are permuted alike
    std::vector<std::vector<std::size_t>> sets_; // of places in a position; each flips as one
    Block latents_;                              // that they touch
    PosteriorRef posterior_;
};

} // namespace bip
