#include "runtime/kernels/general/sweep_kernel.hpp"

#include "runtime/kernels/general/flips.hpp"

#include <numeric>

namespace bip {
namespace {

class SweepKernel final : public Kernel {
public:
    SweepKernel(PosteriorRef posterior, MoveRef move)
        : posterior_(std::move(posterior)), move_(std::move(move)), height_(posterior_, posterior_->all()),
          writer_(*posterior_), flips_(posterior_) {}

    // --warmup stretches the move's own rounds.
    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t> total) const override {
        std::vector<std::size_t> rounds = move_->warm_up_rounds();
        if (rounds.empty())
            rounds = {50, 150};
        const std::size_t own = std::reduce(rounds.begin(), rounds.end());
        std::size_t before = 0;
        for (std::size_t& length : rounds) {
            const std::size_t after = before + length;
            length = after * total.value_or(own) / own - before * total.value_or(own) / own;
            before = after;
        }
        std::erase(rounds, 0);
        return rounds;
    }

    Chain start(Random& random) const override {
        BlockHeight height = height_;
        Chain chain;
        chain.carried.append_range(possible_position(*posterior_, height, random));
        chain.carried.append_range(move_->first_tuning());
        return chain;
    }

    void advance(std::span<Lane> group, const Round& round) const override {
        const std::size_t size = posterior_->size();
        BlockHeight height = height_;
        StateWriter write_states = writer_;
        for (Lane& lane : group) {
            Walk walk{position_of(*lane.chain), height(position_of(*lane.chain)), 1, &lane.random,
                      lane.chain};
            const std::unique_ptr<Mover> mover = move_->mover(tuning_of(*lane.chain), round);
            for (std::size_t draw = 0; draw < round.draws; ++draw) {
                for (std::size_t i = 0; i < round.thinning; ++i)
                    mover->step(walk);
                if (!round.warm_up)
                    flips_.write_image(walk, height, lane.states.subspan(draw * size, size));
            }
            write_states(lane.states);
        }
    }

    void pool(std::span<Chain> chains, const Round& finished) const override {
        BlockHeight height = height_;
        std::vector<std::span<double>> tunings;
        for (Chain& chain : chains) {
            if (!flips_.empty())
                flips_.align(position_of(chain), position_of(chains.front()), height);
            tunings.push_back(tuning_of(chain));
        }
        move_->pool(tunings, finished);
    }

    std::string description() const override {
        return move_->description() + (flips_.empty() ? "" : "; " + flips_.description());
    }

private:
    std::span<double> position_of(Chain& chain) const {
        return std::span(chain.carried).first(posterior_->size());
    }
    std::span<double> tuning_of(Chain& chain) const {
        return std::span(chain.carried).subspan(posterior_->size());
    }

    PosteriorRef posterior_;
    MoveRef move_;
    BlockHeight height_;
    StateWriter writer_;
    Flips flips_;
};

} // namespace

StateWriter::StateWriter(const Posterior& posterior)
    : size_(posterior.size()),
      evaluator_(evaluator_of({.varying = posterior.noise, .wanted = {concatenate(posterior.entries)}})) {}

void StateWriter::operator()(std::span<double> positions) {
    for (; !positions.empty(); positions = positions.subspan(size_)) {
        evaluator_.run(positions.first(size_));
        std::ranges::copy(evaluator_.output(0), positions.begin());
    }
}

KernelRef sweep_kernel(PosteriorRef posterior, MoveRef move) {
    return std::make_shared<SweepKernel>(std::move(posterior), std::move(move));
}

} // namespace bip
