// A compound Poisson term is made of ordinary latents: Poisson counts, and slots for the jumps. Only the
// first `count` slots are active; the others change nothing, and follow their prior.
#pragma once

#include "runtime/program/latents.hpp"

namespace bip {

// One of the independent parts of a jump: location + scale · ξ, entry by entry.
struct Marks {
    // They hold ξ, slot after slot. A sum keeps its first slot apart from the others.
    std::vector<std::size_t> latents;
    std::size_t width = 1; // the entries of a slot: one for each count, or all for the only count
    Value location;
    Value scale;
    // Of a strictly stable law. One slot then stands for all: N jumps add up to N^(1/α) · ξ.
    std::optional<double> stability;
};

struct JumpTerm {
    std::size_t counts = 0;            // the latent
    std::optional<std::size_t> slots;  // for each count; none if any count will do
    std::optional<std::size_t> places; // the latent of a path's places, as fractions of its domain
    // What the jumps are made of, as far as it has this form.
    std::vector<Marks> marks;
};

// The latents that these values depend on, in rising order, with those that their laws depend on.
std::vector<std::size_t> latents_below(std::span<const Latent> latents, std::vector<Value> values);

// Enough slots that the prior hardly ever fills them, for Poisson counts of this rate.
std::size_t slots_for(const Value& rate, std::size_t counts, std::span<const Latent> latents);

// The chance that a Poisson count is at least this.
double chance_of_filling(std::size_t slots, double rate);

// jump_steps.cpp
// The first `count` values, then `otherwise` in the place of each of the others.
Value active_slots(const Value& count, const Value& values, double otherwise);
// For each of `width` entries, the sum of its active slots among these, which follow `skipped` others.
Value sum_of_active(const Value& counts, const Value& slots, std::size_t width, std::size_t skipped);

} // namespace bip
