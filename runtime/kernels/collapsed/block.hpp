// Moves of the rungs of a few sites. With C their columns, the moves need only M = Cᵀ P C and
// q = Cᵀ P (y − E y), and P itself is brought up to date once, at the end.
#pragma once

#include "runtime/kernels/collapsed/marginal.hpp"

namespace bip::collapsed {

class Block {
public:
    Block(const Problem& problem, Rungs& rungs) : problem_(&problem), rungs_(&rungs) {}

    // Up to `block_size` distinct sites, which the moves name by their places here. P must be up to date.
    void open(std::span<const std::size_t> sites, const Marginal& marginal);
    // Each of these two is reversible. A swap needs sites of one law.
    void redraw(std::size_t place, Random& random);
    void try_swap(std::size_t first, std::size_t second, Random& random);
    void close(Marginal& marginal);

    double variance(std::size_t place) const { return now_.variances[place]; }
    // The share of the site's prior variance that the data remove.
    double leverage(std::size_t place) const;

private:
    using Row = std::array<double, block_size>;

    struct alignas(64) Local {
        std::array<Row, block_size> products; // M
        Row pulls;                            // q
        Row variances;
        Row means;

        double base(std::size_t place) const;
        double pivot(std::size_t place, double variance) const;
        void change(std::size_t place, double variance);
        void shift(std::size_t place, double mean);
    };

    Local now_{};
    Local opened_{};
    const Problem* problem_;
    Rungs* rungs_;
    std::span<const std::size_t> sites_;
    Matrix images_; // P · column, for each site
};

} // namespace bip::collapsed
