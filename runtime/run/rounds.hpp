// The one interface through which sampling advances chains, and its implementation on threads.
#pragma once

#include "runtime/kernels/target.hpp"
#include "runtime/run/workers.hpp"

namespace bip {

// The last part of a stream's key is a round's number, or one of these.
constexpr std::uint64_t start_stream = 1ULL << 63U;
constexpr std::uint64_t predictive_stream = start_stream + 1;

// Consecutive draws of one chain in one round.
struct Delivery {
    std::size_t chain = 0;
    std::size_t first = 0; // among the round's draws
    std::size_t count = 0;
    std::span<const double> states;
};

// What comes out depends on the seed, the chains and the round, never on where the work is done.
class Rounds {
public:
    // Each chain's deliveries come in order. Those of different chains may come at once, on different
    // workers.
    using Receiver = std::function<void(const Delivery&, std::size_t worker)>;

    virtual ~Rounds() = default;
    virtual void start(std::span<Chain> chains) = 0;
    virtual void advance(std::span<Chain> chains, const Round& round, const Receiver& receive) = 0;
};

// `meter` gets the time spent in the kernel. The chains given to it are numbered from `first_chain`.
std::unique_ptr<Rounds> rounds_on_threads(const Target& target, std::uint64_t seed, Workers& workers,
                                          CpuMeter& meter, std::size_t first_chain = 0);

class RoundsMaker {
public:
    virtual ~RoundsMaker() = default;
    virtual std::unique_ptr<Rounds> rounds(const Target& target, std::uint64_t seed, Workers& workers,
                                           CpuMeter& meter) = 0;
};

} // namespace bip
