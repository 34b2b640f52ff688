// The moves of compound Poisson terms.
#pragma once

#include "runtime/kernels/jumps/jump_state.hpp"

namespace bip {

// Births, deaths, splits, merges and slices of a path's jumps.
MoveRef path_move(JumpState state, std::string unknown);

// Births, deaths and fresh draws of the jumps that add up to numbers or to a function.
MoveRef sum_move(JumpState state, std::string unknown);

// Slices of the rate and of the jumps' parameters, which are the state's companions, with the jumps held.
MoveRef parameter_move(JumpState state, std::string unknowns);

// A move whose movers each take a copy of the state.
template <typename OwnMover>
class JumpMove final : public Move {
public:
    JumpMove(JumpState state, std::vector<double> tuning, std::string description)
        : state_(std::move(state)), tuning_(std::move(tuning)), description_(std::move(description)) {}

    std::vector<double> first_tuning() const override { return tuning_; }
    std::unique_ptr<Mover> mover(std::span<double> tuning, const Round& round) const override {
        return std::make_unique<OwnMover>(state_, tuning, round.warm_up);
    }
    std::vector<std::size_t> warm_up_rounds() const override { return {50, 150}; }
    std::string description() const override { return description_; }

private:
    JumpState state_;
    std::vector<double> tuning_;
    std::string description_;
};

} // namespace bip
