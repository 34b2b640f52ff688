// A path turns back when most coordinates do, which may be long before the slowest has moved. Warm-up watches
// for such a coordinate, tries longer paths on it, and keeps them if they pay.
#pragma once

#include <span>
#include <vector>

namespace bip::hamiltonian {

// A view of one chain's sums over paths of two kinds: usual, and longer.
class Mixing {
public:
    static std::size_t length_for(std::size_t size) { return 4 + 5 * size; }

    explicit Mixing(std::span<double> sums) : sums_(sums) {}

    void add(std::span<const double> from, std::span<const double> to, std::size_t steps,
             bool is_longer) const;
    void clear() const;

    double paths(bool are_longer) const { return sums_[are_longer ? 1 : 0]; }
    double steps(bool are_longer) const { return sums_[are_longer ? 3 : 2]; }

    // About the greatest ratio of a coordinate's variance to half its mean squared move: 1 for independent
    // draws.
    static double slowness(std::span<const Mixing> chains, bool are_longer);

private:
    enum Row : std::size_t { origins, offsets, squares, usual_moves, longer_moves };

    std::span<double> row(Row which) const;

    std::span<double> sums_;
};

} // namespace bip::hamiltonian
