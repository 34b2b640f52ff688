// The coordinates in which paths run. Each entry x of a latent has one number q: its noise, or else its own
//     q = x · r − scale · (pull − precision · location) / r,   r = √(1 + precision · scale²).
// If x is normal, and the data say of θ = location + scale · x what exp(pull · θ − precision · θ² / 2) does,
// this q is N(0, 1) whatever the location and scale are. No precision leaves x non-centred; much centres it.
// Entries that a factor correlates are treated together, in the same way.
#pragma once

#include "runtime/kernels/hamiltonian/block_graph.hpp"

namespace bip::hamiltonian {

// A view of three numbers for each entry of the block, or of none if it has no choices. They start at 0.
struct Choices {
    static constexpr std::size_t each = 3;

    explicit Choices(std::span<double> numbers)
        : all(numbers), is_own(numbers.first(numbers.size() / each)),
          precision(numbers.subspan(is_own.size(), is_own.size())), pull(numbers.last(is_own.size())) {}

    std::span<double> all;
    std::span<double> is_own;
    std::span<double> precision;
    std::span<double> pull;
};

struct Chart {
    enum Output : std::size_t { entries, log_prior };

    Chart(const BlockGraph& graph, const Choices& choices);

    std::vector<double> chosen; // the choices' numbers
    Buffer is_noise;            // for each entry, 1 or 0
    // From coordinates to the entries, and the log prior density of those coordinates that are not noise.
    // Null if they are the entries and the noise alike.
    ProgramRef forward;
    // Between the block's noise and the coordinates. Null if these are the same.
    ProgramRef from_noise;
    ProgramRef to_noise;
};

using ChartRef = std::shared_ptr<const Chart>;

} // namespace bip::hamiltonian
