#include "runtime/kernels/general/reflections.hpp"

#include "runtime/kernels/general/block_mover.hpp"

namespace bip {
namespace {

class ReflectionMover final : public BlockMover {
public:
    ReflectionMover(const Posterior& posterior, const Block& block, BlockHeight height)
        : BlockMover(posterior, block, std::move(height)),
          law_(posterior.model->latents[block.front()].laws.fixed.front()), values_(part.size()) {}

private:
    void move_part(Walk& walk) override {
        law_->from_normals(part, values_);
        for (std::size_t tried = 0; tried < std::min(2 * part.size(), 128UZ); ++tried) {
            const std::size_t cell = 1 + walk.random->below(part.size() - 2);
            const double reflected = values_[cell - 1] + values_[cell + 1] - values_[cell];
            const double log_ratio = law_->log_density(reflected) - law_->log_density(values_[cell]);
            const double noise = std::isfinite(log_ratio) ? law_->to_normal(reflected) : log_ratio;
            if (!std::isfinite(noise))
                continue;
            trial = part;
            trial[cell] = noise;
            if (moves_if_above(walk.height.at(walk.power) - walk.random->exponential() - log_ratio, walk))
                values_[cell] = reflected;
        }
    }

    LawRef law_;
    Buffer values_;
};

class ReflectionMove final : public Move {
public:
    ReflectionMove(PosteriorRef posterior, std::size_t latent)
        : posterior_(std::move(posterior)), block_{latent}, height_(posterior_, block_) {}

    std::unique_ptr<Mover> mover(std::span<double>, const Round&) const override {
        return std::make_unique<ReflectionMover>(*posterior_, block_, height_);
    }
    std::string description() const override {
        return "exchanges between the cells of " + unknowns_in(*posterior_, block_);
    }

private:
    PosteriorRef posterior_;
    Block block_;
    BlockHeight height_;
};

} // namespace

MoveRef reflection_move(PosteriorRef posterior, std::size_t latent) {
    return std::make_shared<ReflectionMove>(std::move(posterior), latent);
}

} // namespace bip
