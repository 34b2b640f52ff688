// Sampling in memory, for values of graphs at nearly independent states.
#pragma once

#include "runtime/graph/program.hpp"
#include "runtime/run/rounds.hpp"

namespace bip::studies {

// Values to compute from a state. Graphs whose inputs are laid out alike can read the same states.
struct Reading {
    std::vector<Value> inputs;
    std::vector<Value> wanted;
};

struct Table {
    // A row for each entry of each wanted value, in order; a column for each draw, one chain after another.
    Matrix rows;
    double least_ess = 0; // bulk, of the rows that vary
    bool has_mixed = false;
};

class Chains {
public:
    // Starts them and warms them up. `poll` is called between rounds.
    Chains(Target target, std::size_t count, std::uint64_t seed, Workers& workers,
           std::function<void()> poll);

    const Target& target() const { return target_; }

    // The next states of each chain, one a row.
    Matrix states(std::size_t each);

    // The thinning is doubled, up to a cap, until every row's ESS is a fifth of the draws.
    Table tabulate(std::span<const Reading> readings, std::size_t each);

private:
    // `first` counts a chain's draws in this call.
    using Receiver = std::function<void(const Delivery&, std::size_t first, std::size_t worker)>;
    void advance(std::size_t draws, const Receiver& receive);

    Target target_;
    Workers* workers_;
    std::function<void()> poll_;
    CpuMeter meter_;
    std::unique_ptr<Rounds> rounds_;
    std::vector<Chain> chains_;
    std::size_t round_ = 0;
    std::size_t thinning_ = 1;
};

// As Table::rows, for states that are given one a row.
Matrix read_at(const Reading& reading, const Matrix& states);

} // namespace bip::studies
