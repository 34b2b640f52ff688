// Preconditioned Crank–Nicolson: z′ = √(1 − b²) z + b ξ is reversible for N(0, 1), so only the height
// decides.
#include "runtime/kernels/general/block_mover.hpp"
#include "runtime/kernels/general/normal_fit.hpp"
#include "runtime/kernels/general/slices.hpp"

namespace bip {
namespace {

constexpr std::size_t proposals_in_a_step = 16;
constexpr double wanted_acceptance = 0.3;

// The tuning is the logarithm of a common step, then a fit. An entry's b is that step times its sd.
class PcnMover final : public BlockMover {
public:
    PcnMover(const Posterior& posterior, const Block& block, BlockHeight height, std::span<double> tuning,
             bool learns)
        : BlockMover(posterior, block, std::move(height)), log_step_(tuning.data()),
          fit_(tuning.subspan(1), part.size(), 0), learns_(learns) {}

private:
    void move_part(Walk& walk) override {
        for (std::size_t i = 0; i < proposals_in_a_step; ++i) {
            const bool accepted = propose(walk);
            ++walk.counts->proposals;
            walk.counts->accepted += accepted ? 1 : 0;
            if (learns_)
                *log_step_ = std::min(
                    *log_step_ + ((accepted ? 1 : 0) - wanted_acceptance) / std::sqrt(++tried_), 3.0);
        }
        if (learns_)
            fit_.observe(part);
    }

    // Steps vary at random, and one in 16 is a fresh draw from the prior, which may reach another mode.
    bool propose(Walk& walk) {
        Random& random = *walk.random;
        const double step = random.below(16) == 0 ? 1e300 : std::exp(*log_step_ + 0.5 * random.normal());
        random.fill_normal(trial);
        for (std::size_t i = 0; i < part.size(); ++i) {
            const double own = std::min(step * fit_.sds()[i], 1.0);
            trial[i] = std::sqrt(1 - own * own) * part[i] + own * trial[i];
        }
        return moves_if_above(walk.height.at(walk.power) - random.exponential(), walk);
    }

    double* log_step_;
    NormalFit fit_;
    bool learns_;
    double tried_ = 0;
};

class PcnMove final : public Move {
public:
    PcnMove(PosteriorRef posterior, Block block)
        : posterior_(std::move(posterior)), block_(std::move(block)), height_(posterior_, block_),
          size_(posterior_->size_of(block_)) {}

    std::vector<double> first_tuning() const override {
        std::vector<double> tuning{-1};
        tuning.append_range(NormalFit::first_tuning(size_, 0));
        return tuning;
    }

    std::unique_ptr<Mover> mover(std::span<double> tuning, const Round& round) const override {
        return std::make_unique<PcnMover>(*posterior_, block_, height_, tuning, round.warm_up);
    }

    // The last round tunes only the step, to the sds that it will be used with.
    void pool(std::span<const std::span<double>> tunings, const Round& finished) const override {
        std::vector<NormalFit> fits;
        double log_step = 0;
        for (const std::span<double> tuning : tunings) {
            fits.emplace_back(tuning.subspan(1), size_, 0);
            log_step += tuning.front() / static_cast<double>(tunings.size());
        }
        if (finished.number + 1 < warm_up_rounds().size())
            NormalFit::pool(fits);
        for (const std::span<double> tuning : tunings)
            tuning.front() = log_step;
    }

    std::vector<std::size_t> warm_up_rounds() const override { return {50, 50, 100, 200, 400, 50}; }

    std::string description() const override {
        return "preconditioned Crank–Nicolson steps of " + unknowns_in(*posterior_, block_);
    }

private:
    PosteriorRef posterior_;
    Block block_;
    BlockHeight height_;
    std::size_t size_;
};

} // namespace

MoveRef pcn_move(PosteriorRef posterior, Block block) {
    return std::make_shared<PcnMove>(std::move(posterior), std::move(block));
}

} // namespace bip
