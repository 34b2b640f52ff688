// Exact jumps between known modes.
#pragma once

#include "runtime/kernels/hyper_moves.hpp"
#include "runtime/kernels/tempered/terrain.hpp"

namespace bip::tempered {

// What a chain knows of the modes. It is packed after the move's tuning, if there are several.
struct Atlas {
    Matrix centres; // a row for each mode, the heaviest first
    std::size_t heavy = 0;
    bool is_crowded = false;
    bool needs_sweeps = true; // false once the mixture is known to do the work alone
    // The changes of mode in the last trial: by sweeps, and by jumps.
    std::array<std::size_t, 2> passages{};
    bool is_tried = false; // those of all the chains are added up

    // For the trials in warm-up: the chain's number, and that of all chains.
    std::size_t chain = 0;
    std::size_t chains = 0;
    // For each mode, the first of those that chains have been seen to pass between.
    std::vector<double> regions;

    std::optional<HyperMoves> mixture; // if the modes have shapes

    static Atlas of(const ModeMap& map);
    // It appends, with the mixture last.
    void pack(std::vector<double>& out) const;
    static Atlas unpack(std::span<const double> numbers);

    std::size_t nearest(std::span<const double> position) const;
    void join(std::size_t first, std::size_t second);
    bool is_connected() const;
    // In many dimensions jumps are seldom accepted. They get little effort if sweeps make most passages.
    bool needs_jumps() const;
};

// Makes the move's steps, and jumps between them.
class Crossing final : public Mover {
public:
    Crossing(const Posterior& posterior, Terrain terrain, Atlas atlas, std::unique_ptr<Mover> sweep);

    void step(Walk& walk) override;

    // Starts at each of this chain's share of the heavy modes, and records the passages between modes.
    void try_each_mode(Walk& walk);
    // Goes on recording them, and records the draws for the mixture.
    void roam(Walk& walk);
    const Atlas& atlas() const { return atlas_; }

private:
    void reflect(Walk& walk);
    void draw_from_mixture(Walk& walk);
    std::size_t mode_of(const Walk& walk);
    void record(const Walk& walk, std::size_t& mode, bool has_jumped);
    void recorded_step(Walk& walk, std::size_t& mode, bool may_jump);
    void jump(Walk& walk);
    void place(Walk& walk, std::span<const double> position);

    const Posterior& posterior_;
    Terrain terrain_;
    Atlas atlas_;
    std::unique_ptr<Mover> sweep_;
    Buffer trial_;
    HyperPoint point_;
};

} // namespace bip::tempered
