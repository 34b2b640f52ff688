// Random numbers for four chains, made many at a time. Each lane draws from its own stream, and all lanes
// draw alike, so no chain's numbers depend on the others.
#pragma once

#include "runtime/kernels/sites/lanes.hpp"
#include "runtime/laws/random.hpp"

namespace bip::sites {

class Dice {
public:
    // Lanes past the last stream are thrown away.
    explicit Dice(std::span<Random* const> randoms);
    Dice(const Dice&) = delete;
    Dice& operator=(const Dice&) = delete;

    Quad uniform() { return take(uniforms_); }
    Quad normal() { return take(normals_); }
    Quad exponential() { return take(exponentials_); }
    // For what one lane alone draws.
    Random& of(std::size_t lane) { return *randoms_[lane]; }

private:
    static constexpr std::size_t batch = 64;

    struct Supply {
        void (*fill)(Random&, std::span<double>);
        std::size_t left = 0;
        std::array<Quad, batch> numbers{};
    };

    Quad take(Supply& supply) {
        if (supply.left == 0)
            refill(supply);
        return supply.numbers[--supply.left];
    }
    [[gnu::noinline]] void refill(Supply& supply);

    Supply uniforms_;
    Supply normals_;
    Supply exponentials_;
    Random spare_{0};
    std::array<Random*, lanes> randoms_{};
};

} // namespace bip::sites
