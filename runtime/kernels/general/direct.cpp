// Independent draws from a prior.
#include "runtime/kernels/general/block_mover.hpp"
#include "runtime/kernels/general/slices.hpp"

namespace bip {
namespace {

class DirectMover final : public BlockMover {
public:
    using BlockMover::BlockMover;

private:
    // Staying put after a fixed number of failures leaves the prior invariant too.
    void move_part(Walk& walk) override {
        constexpr int most_draws = 1000;
        for (int draw = 0; draw < most_draws; ++draw) {
            walk.random->fill_normal(trial);
            if (moves_if_above(std::numeric_limits<double>::lowest(), walk))
                return;
        }
    }
};

class DirectMove final : public Move {
public:
    explicit DirectMove(PosteriorRef posterior)
        : posterior_(std::move(posterior)), block_(posterior_->all()), height_(posterior_, block_) {}

    std::unique_ptr<Mover> mover(std::span<double>, const Round&) const override {
        return std::make_unique<DirectMover>(*posterior_, block_, height_);
    }
    std::vector<std::size_t> warm_up_rounds() const override { return {1}; }
    std::string description() const override {
        return "independent draws of " + unknowns_in(*posterior_, block_);
    }

private:
    PosteriorRef posterior_;
    Block block_;
    BlockHeight height_;
};

} // namespace

MoveOrReason direct_move(PosteriorRef posterior) {
    if (!posterior->model->observations.empty())
        return std::unexpected("it draws from the prior alone, so it needs --prior");
    if (!posterior->is_normalised)
        return std::unexpected("the prior ties its entries together, so they cannot be drawn one by one");
    return std::make_shared<DirectMove>(std::move(posterior));
}

} // namespace bip
