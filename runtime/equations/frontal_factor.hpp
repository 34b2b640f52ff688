// The arithmetic of a Dissection.
#pragma once

#include "runtime/equations/dissection.hpp"

namespace bip {

// Each thread has its own.
class FrontalFactor {
public:
    using Lanes [[gnu::vector_size(4 * sizeof(double))]] = double;

    explicit FrontalFactor(const Dissection& plan);

    // False unless the matrix is finite and positive definite.
    bool factorise(std::span<const double> sources);
    // The solution is 0 at the nodes that are not unknowns.
    void solve(std::span<const double> right, std::span<double> solution);

private:
    using LaneBuffer = std::vector<Lanes, CacheAligned<Lanes>>;

    void with_block(const Dissection::Front& front, std::size_t first, const auto& work);
    void assemble(const Dissection::Front& front, const double* sources);
    void join_lanes(std::span<const std::uint32_t> rows, const Dissection::Child& image);

    const Dissection* plan_;
    LaneBuffer room_;
    LaneBuffer freedoms_;
    LaneBuffer inverses_;
    LaneBuffer values_;
    LaneBuffer passed_;
};

} // namespace bip
