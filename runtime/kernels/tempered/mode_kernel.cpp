// The general kernel, with a search for modes before its warm-up and trials of the jumps after it.
#include "runtime/kernels/exploring.hpp"
#include "runtime/kernels/general/sweep_kernel.hpp"
#include "runtime/kernels/tempered/crossing.hpp"
#include "runtime/kernels/tempered/tempered.hpp"

#include <cmath>
#include <ranges>

namespace bip {
namespace tempered {
namespace {

constexpr std::size_t trial_rounds = 2;

// A move whose tuning may be followed by an atlas. The jumps begin once it is tuned, so that it tunes to one
// mode and not to the distance between them.
class WithJumps final : public Move {
public:
    WithJumps(PosteriorRef posterior, MoveRef move, bool is_smooth)
        : posterior_(std::move(posterior)), move_(std::move(move)), terrain_(posterior_, is_smooth),
          own_size_(move_->first_tuning().size()) {}

    const Terrain& terrain() const { return terrain_; }
    std::size_t own_size() const { return own_size_; }

    std::unique_ptr<Crossing> crossing(std::span<double> tuning, const Round& round) const {
        return std::make_unique<Crossing>(*posterior_, terrain_, Atlas::unpack(tuning.subspan(own_size_)),
                                          move_->mover(tuning.first(own_size_), round));
    }

    std::unique_ptr<Mover> mover(std::span<double> tuning, const Round& round) const override {
        if (round.warm_up || tuning.size() == own_size_)
            return move_->mover(tuning.first(own_size_), round);
        return crossing(tuning, round);
    }

    void pool(std::span<const std::span<double>> tunings, const Round& finished) const override {
        std::vector<std::span<double>> own;
        for (const std::span<double> tuning : tunings)
            own.push_back(tuning.first(own_size_));
        move_->pool(own, finished);
    }

    std::vector<double> first_tuning() const override { return move_->first_tuning(); }
    std::vector<std::size_t> warm_up_rounds() const override { return move_->warm_up_rounds(); }
    std::string description() const override { return move_->description(); }

private:
    PosteriorRef posterior_;
    MoveRef move_;
    Terrain terrain_;
    std::size_t own_size_;
};

// A chain carries what the sweep's does, and then an atlas if there are several modes. Between the first
// round and its pooling, the summits that it found are in that place.
class ModeKernel final : public ExploringKernel {
public:
    ModeKernel(const PosteriorRef& posterior, std::shared_ptr<const WithJumps> move)
        : move_(std::move(move)), sweep_(sweep_kernel(posterior, move_)), size_(posterior->size()),
          atlas_place_(size_ + move_->own_size()),
          first_trial_(1 + sweep_->warm_up_rounds(std::nullopt).size()) {}

    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t> total) const override {
        return rounds_around(*sweep_, total, 1, trial_rounds);
    }

    Chain start(Random& random) const override { return sweep_->start(random); }

    void advance(std::span<Lane> group, const Round& round) const override {
        if (round.draws == 0)
            return;
        if (!round.warm_up || is_the_sweeps(round)) {
            sweep_->advance(group, for_the_sweep(round));
            return;
        }
        for (Lane& lane : group) {
            if (round.number == 0)
                search(lane);
            else if (has_atlas(*lane.chain) && atlas_of(*lane.chain).needs_jumps())
                try_jumps(lane, round.number == first_trial_);
        }
    }

    void pool(std::span<Chain> chains, const Round& finished) const override {
        if (finished.draws == 0)
            return;
        if (finished.number == 0)
            share_modes(chains);
        else if (is_the_sweeps(finished))
            sweep_->pool(chains, for_the_sweep(finished));
        else if (has_atlas(chains.front()) && atlas_of(chains.front()).needs_jumps())
            share_trials(chains, finished.number != first_trial_);
        if (finished.number == first_trial_ / 2 && !has_atlas(chains.front()) && has_laggard(chains))
            search_where_they_are(chains);
    }

    // A costly model is left with its chains in different modes, for R-hat to report.
    bool needs_tempering(const Chain& chain) const override {
        return has_atlas(chain) && move_->terrain().cost() < 3e5 && !atlas_of(chain).is_connected();
    }

    std::string description() const override { return sweep_->description(); }

private:
    bool is_the_sweeps(const Round& round) const { return round.number > 0 && round.number < first_trial_; }
    static Round for_the_sweep(Round round) {
        round.number -= round.warm_up ? 1 : 0;
        return round;
    }

    bool has_atlas(const Chain& chain) const { return chain.carried.size() > atlas_place_; }
    std::span<const double> tail_of(const Chain& chain) const {
        return std::span(chain.carried).subspan(atlas_place_);
    }
    Atlas atlas_of(const Chain& chain) const { return Atlas::unpack(tail_of(chain)); }
    void save(const Atlas& atlas, Chain& chain) const {
        chain.carried.resize(atlas_place_);
        atlas.pack(chain.carried);
    }

    void search(Lane& lane) const {
        Terrain terrain = move_->terrain();
        const Summits summits = terrain.survey_from(std::span(lane.chain->carried).first(size_), lane.random);
        pack(summits, Packer(lane.chain->carried));
    }

    // Where there is one maximum, the chains keep their dispersed starts. Otherwise some would stick at a
    // slight one, so all go to the heaviest, and tune there.
    void share_modes(std::span<Chain> chains) const {
        Summits all;
        for (Chain& chain : chains) {
            all.append_range(unpack_summits(tail_of(chain)));
            chain.carried.resize(atlas_place_);
        }
        Terrain terrain = move_->terrain();
        const ModeMap map = merge_surveys(terrain.landscape(), std::move(all));
        if (map.maxima <= 1)
            return;
        for (Chain& chain : chains)
            std::ranges::copy(map.modes.front().top.hyper, chain.carried.begin());
        if (map.modes.size() == 1)
            return;
        Atlas atlas = Atlas::of(map);
        atlas.chains = chains.size();
        for (; atlas.chain < chains.size(); ++atlas.chain)
            save(atlas, chains[atlas.chain]);
    }

    // Within one mode, log likelihoods differ by about the root of the dimension.
    bool has_laggard(std::span<const Chain> chains) const {
        Terrain terrain = move_->terrain();
        if (!terrain.landscape().shape)
            return false;
        const auto fit_of = [&](const Chain& chain) {
            return terrain.height(std::span(chain.carried).first(size_)).log_likelihood;
        };
        const auto [worst, best] = std::ranges::minmax(chains | std::views::transform(fit_of));
        return best - worst > 2 + 2 * std::sqrt(static_cast<double>(size_));
    }

    // A chain can settle at a maximum that no climb of the first search reached.
    void search_where_they_are(std::span<Chain> chains) const {
        Terrain terrain = move_->terrain();
        for (Chain& chain : chains)
            pack(terrain.summit_above(std::span(chain.carried).first(size_)), Packer(chain.carried));
        share_modes(chains);
    }

    void try_jumps(Lane& lane, bool from_each_mode) const {
        const std::span<double> carried = lane.chain->carried;
        const std::span<double> position = carried.first(size_);
        Terrain terrain = move_->terrain();
        Chain counts;
        Walk walk{position, terrain.height(position), 1, &lane.random, &counts};
        std::unique_ptr<Crossing> crossing = move_->crossing(carried.subspan(size_), {.draws = 1});
        if (from_each_mode)
            crossing->try_each_mode(walk);
        else
            crossing->roam(walk);
        lane.chain->not_finite += counts.not_finite;
        const Atlas atlas = crossing->atlas();
        crossing.reset();
        save(atlas, *lane.chain);
    }

    // A move that is tuned to one mode may diverge in another, so it is dropped where the mixture fits well.
    void share_trials(std::span<Chain> chains, bool is_last) const {
        if (const Atlas first = atlas_of(chains.front()); first.mixture)
            HyperMoves::pool(chains, size_, chains.front().carried.size() - first.mixture->saved_size());
        Atlas atlas = atlas_of(chains.front());
        atlas.passages = {};
        atlas.is_tried = true;
        for (const Chain& chain : chains) {
            const Atlas own = atlas_of(chain);
            for (std::size_t mode = 0; mode < own.regions.size(); ++mode)
                atlas.join(mode, static_cast<std::size_t>(own.regions[mode]));
            std::ranges::transform(atlas.passages, own.passages, atlas.passages.begin(), std::plus{});
        }
        atlas.needs_sweeps =
            !(is_last && size_ <= few_dimensions && atlas.mixture && atlas.mixture->acceptance() > 0.25);
        for (atlas.chain = 0; atlas.chain < chains.size(); ++atlas.chain)
            save(atlas, chains[atlas.chain]);
    }

    std::shared_ptr<const WithJumps> move_;
    KernelRef sweep_;
    std::size_t size_;
    std::size_t atlas_place_;
    std::size_t first_trial_; // a round's number
};

} // namespace
} // namespace tempered

KernelRef mode_kernel(const PosteriorRef& posterior, MoveRef move, bool is_smooth) {
    auto with_jumps = std::make_shared<const tempered::WithJumps>(posterior, move, is_smooth);
    if (!with_jumps->terrain().effort())
        return is_smooth && posterior->model->jump_terms.empty()
                   ? sweep_kernel(posterior, std::move(move))
                   : restarting_kernel(posterior, std::move(move));
    return std::make_shared<tempered::ModeKernel>(posterior, std::move(with_jumps));
}

} // namespace bip
