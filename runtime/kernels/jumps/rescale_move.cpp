#include "runtime/kernels/jumps/rescale_move.hpp"

#include "runtime/kernels/general/block_mover.hpp"
#include "runtime/kernels/jumps/line_slice.hpp"

#include <cmath>

namespace bip {
namespace {

struct Rescaling {
    PosteriorRef posterior;
    Block scales;
    std::vector<ScaledLatent> terms;
    Block block; // of both
    ProgramRef factors;

    std::size_t start_of(std::size_t latent) const {
        return posterior->size_of({block.begin(), std::ranges::find(block, latent)});
    }
};

class RescaleMover final : public BlockMover {
public:
    RescaleMover(const Rescaling& rescaling, BlockHeight height)
        : BlockMover(*rescaling.posterior, rescaling.block, std::move(height)), before_(rescaling.factors),
          after_(rescaling.factors) {
        for (const std::size_t latent : rescaling.scales)
            for (std::size_t i = 0; i < rescaling.posterior->noise[latent]->size; ++i)
                scales_.push_back(rescaling.start_of(latent) + i);
        for (const ScaledLatent& term : rescaling.terms)
            starts_.push_back(rescaling.start_of(term.latent));
    }

private:
    // A series' later coefficients are little known, so the second slice holds only some leading ones.
    void move_part(Walk& walk) override {
        for (const std::size_t scale : scales_) {
            for (const double share : {1.0, walk.random->uniform()}) {
                find_factors(before_, part);
                const double level =
                    walk.height.at(walk.power) - dot(part, part) / 2 - walk.random->exponential();
                slice_line(2, *walk.random, [&](double offset) {
                    const double log_jacobian = propose(scale, offset, share);
                    const double least = level + dot(trial, trial) / 2 - log_jacobian;
                    return std::isfinite(least) && moves_if_above(least, walk);
                });
            }
        }
    }

    void find_factors(Evaluator& factors, std::span<const double> entries) const {
        Buffer noise;
        for (const std::size_t scale : scales_)
            noise.push_back(entries[scale]);
        factors.run(noise);
    }

    // Of a term with n entries, the first n^share keep their values.
    double propose(std::size_t scale, double offset, double share) {
        trial = part;
        trial[scale] += offset;
        find_factors(after_, trial);
        double log_jacobian = 0;
        for (std::size_t term = 0; term < starts_.size(); ++term) {
            const std::span<const double> before = before_.output(term);
            const std::span<const double> after = after_.output(term);
            const auto held = static_cast<std::size_t>(std::pow(static_cast<double>(before.size()), share));
            for (std::size_t i = 0; i < held; ++i) {
                const double ratio = before[i] == after[i] ? 1 : before[i] / after[i];
                trial[starts_[term] + i] *= ratio;
                log_jacobian += std::log(std::abs(ratio));
            }
        }
        return log_jacobian;
    }

    std::vector<std::size_t> scales_; // their places in the part
    std::vector<std::size_t> starts_; // of the terms
    Evaluator before_;
    Evaluator after_;
};

class RescaleMove final : public Move {
public:
    explicit RescaleMove(Rescaling rescaling)
        : rescaling_(std::move(rescaling)), height_(rescaling_.posterior, rescaling_.block) {}

    std::unique_ptr<Mover> mover(std::span<double>, const Round&) const override {
        return std::make_unique<RescaleMover>(rescaling_, height_);
    }
    std::string description() const override {
        return "slices of " + unknowns_in(*rescaling_.posterior, rescaling_.scales) +
               " given the normal terms";
    }

private:
    Rescaling rescaling_;
    BlockHeight height_;
};

} // namespace

MoveRef rescale_move(PosteriorRef posterior, Block scales, std::vector<ScaledLatent> terms) {
    Schedule schedule;
    Block block = scales;
    for (const std::size_t latent : scales)
        schedule.varying.push_back(posterior->noise[latent]);
    for (const auto& [latent, factor] : terms) {
        block.push_back(latent);
        schedule.wanted.push_back(spread(factor, posterior->noise[latent]->size));
    }
    std::ranges::sort(block);
    return std::make_shared<RescaleMove>(Rescaling{std::move(posterior), std::move(scales), std::move(terms),
                                                   std::move(block),
                                                   std::make_shared<const Program>(schedule)});
}

} // namespace bip
