#include "runtime/kernels/tempered/annealer.hpp"

#include <fmt/core.h>

#include <cmath>
#include <stdexcept>
#include <utility>

namespace bip::tempered {
namespace {

constexpr std::size_t most_stages = 5000;
constexpr std::size_t most_steps = 400;
constexpr std::size_t most_kept = 16; // positions of one chain; a longer one is thinned
constexpr double draws_each = 8;      // that are possible, for each ancestor
constexpr Round frozen{.draws = 1};

} // namespace

Leg::Leg(PosteriorRef target, MoveRef its_move)
    : posterior(std::move(target)), move(std::move(its_move)), height(posterior, posterior->all()),
      flips(posterior) {}

void Ladder::pack(Packer packer) const {
    packer.count(stages.size());
    for (const Stage& stage : stages) {
        packer.count(stage.leg);
        packer.number(stage.power);
        packer.count(stage.steps);
        packer.count(stage.tuning);
    }
    packer.count(tunings.size());
    for (const std::vector<double>& tuning : tunings)
        packer.list(tuning);
    packer.count(ancestors);
    packer.number(draws_each);
    packer.number(log_evidence);
}

Ladder Ladder::unpack(Unpacker& packed) {
    Ladder ladder{.stages = std::vector<Stage>(packed.count())};
    for (Stage& stage : ladder.stages)
        stage = {packed.count(), packed.number(), packed.count(), packed.count()};
    ladder.tunings.resize(packed.count());
    for (std::vector<double>& tuning : ladder.tunings)
        tuning.assign_range(packed.list());
    ladder.ancestors = packed.count();
    ladder.draws_each = packed.number();
    ladder.log_evidence = packed.number();
    return ladder;
}

Annealer::Annealer(std::span<const Leg> legs, const Landmarks& landmarks, Random& random, Chain& counts)
    : legs_(legs), landmarks_(landmarks), random_(random), counts_(counts),
      population_(legs.front().posterior->size()), next_(population_) {
    for (const Leg& leg : legs)
        heights_.push_back(leg.height);
}

std::unique_ptr<Mover> Annealer::mover(const Stage& stage, std::span<double> tuning) const {
    std::unique_ptr<Mover> sweep = legs_[stage.leg].move->mover(tuning, frozen);
    return stage.leg + 1 < legs_.size() ? std::move(sweep)
                                        : landmarks_.with_jumps(std::move(sweep), stage.power);
}

// `log_evidence` is at the stage's power.
double Annealer::next_power(const Stage& stage, double log_evidence) {
    const double power = population_.next_power(stage.power);
    if (stage.leg + 1 < legs_.size())
        return power;
    const double level = population_.weigh(stage.power);
    const double slope = (population_.weigh(power) - level) / (power - stage.power);
    return std::min(power, landmarks_.highest_next(stage.power, log_evidence + level, slope));
}

// The move goes through all its own warm-up, passing from one particle to the next. They are in one mirror
// image, so that it tunes to one mode.
void Annealer::tune(const Stage& stage, std::size_t ancestors, std::span<double> tuning) {
    const Leg& leg = legs_[stage.leg];
    Population walkers(leg.posterior->size());
    std::vector<Walk> walks;
    Chain counts;
    for (const std::size_t i : population_.pick(std::min(ancestors, 32UZ), random_))
        walkers.add(population_.position(i), population_.height(i), 0);
    for (std::size_t i = 0; i < walkers.count(); ++i) {
        if (!leg.flips.empty())
            leg.flips.align(walkers.position(i), walkers.position(0), heights_[stage.leg]);
        walks.push_back({walkers.position(i), walkers.height(i), stage.power, &random_, &counts});
    }
    Round round{.warm_up = true};
    std::size_t turn = 0;
    for (const std::size_t length : leg.move->warm_up_rounds()) {
        round.draws = length;
        std::unique_ptr<Mover> mover = leg.move->mover(tuning, round);
        for (std::size_t i = 0; i < length; ++i)
            mover->step(walks[turn++ % walks.size()]);
        mover.reset();
        leg.move->pool({&tuning, 1}, round);
        ++round.number;
    }
    counts_.not_finite += counts.not_finite;
}

// Gives the autocorrelation time of the log likelihood, from its variance and its mean squared step.
double Annealer::spread(const Stage& stage, std::size_t ancestors, Mover& mover) {
    const std::size_t stride = (stage.steps - 1) / most_kept + 1;
    const auto moves = static_cast<double>(ancestors * stage.steps);
    Chain counts;
    Buffer position;
    std::optional<double> origin;
    double mean = 0;
    double mean_square = 0;
    double mean_square_step = 0;
    next_.clear();
    for (const std::size_t ancestor : population_.pick(ancestors, random_)) {
        position.assign_range(population_.position(ancestor));
        Walk walk{position, population_.height(ancestor), stage.power, &random_, &counts};
        origin = origin.value_or(walk.height.log_likelihood);
        for (std::size_t left = stage.steps; left-- > 0;) {
            const double before = walk.height.log_likelihood;
            mover.step(walk);
            if (left % stride == 0)
                next_.add(position, walk.height, walk.height.at(stage.power));
            const double value = stage.power * (walk.height.log_likelihood - *origin);
            mean += value / moves;
            mean_square += value * value / moves;
            mean_square_step += std::pow(stage.power * (walk.height.log_likelihood - before), 2) / moves;
        }
    }
    std::swap(population_, next_);
    counts_.not_finite += counts.not_finite;
    const double time = 4 * (mean_square - mean * mean) / mean_square_step - 1;
    return time > 1 ? std::min(time, 1e3) : 1;
}

// A move is tuned each time the power has doubled, or less often if its tuning would swell the checkpoints.
// Later runs use that tuning for the stages below it, where its steps err on the short side.
Ladder Annealer::make_ladder(std::size_t ancestors, std::size_t most_draws) {
    Ladder ladder{.ancestors = ancestors};
    const auto wanted = static_cast<std::size_t>(2 * draws_each) * ancestors;
    population_.clear();
    for (std::size_t drawn = 0; drawn < most_draws && population_.count() < wanted; drawn += wanted)
        population_.add_draws(wanted, heights_.front(), random_, counts_.not_finite);
    if (population_.count() == 0)
        return ladder;
    ladder.draws_each =
        std::min(draws_each / population_.surviving_share(),
                 std::max(draws_each, static_cast<double>(most_draws) / static_cast<double>(ancestors) / 4));

    for (std::size_t leg = 0; leg < legs_.size(); ++leg) {
        if (leg > 0)
            population_.reassess(heights_[leg], counts_.not_finite);
        if (population_.weigh(0) == -HUGE_VAL)
            return {};
        std::vector<double> tuning = legs_[leg].move->first_tuning();
        const double spacing = std::clamp(static_cast<double>(tuning.size()) / 1e4, 2.0, 8.0);
        double tuned_at = 0;
        double time = 2;
        for (Stage stage{.leg = leg, .steps = 4}; stage.power < 1;) {
            if (ladder.stages.size() == most_stages)
                throw std::runtime_error(fmt::format(
                    "tempering needs over {} stages, since the posterior is so far from the prior",
                    most_stages));
            stage.power = next_power(stage, ladder.log_evidence);
            stage.tuning = ladder.tunings.size();
            ladder.log_evidence += population_.weigh(stage.power);
            if (stage.power >= spacing * tuned_at || stage.power == 1) {
                tune(stage, ancestors, tuning);
                ladder.tunings.push_back(tuning);
                tuned_at = stage.power;
            }
            time = std::sqrt(time * spread(stage, ancestors, *mover(stage, tuning)));
            stage.steps = std::min(static_cast<std::size_t>(std::lround(1.5 * time)), most_steps);
            ladder.stages.push_back(stage);
        }
    }
    population_.weigh(1);
    return ladder;
}

void Annealer::follow(Ladder& ladder) {
    ladder_ = &ladder;
    movers_.clear();
    for (const Stage& stage : ladder.stages)
        if (stage.tuning == movers_.size())
            movers_.push_back(mover(stage, ladder.tunings[stage.tuning]));
}

LogIntegrals Annealer::run() {
    population_.clear();
    population_.add_draws(
        static_cast<std::size_t>(ladder_->draws_each * static_cast<double>(ladder_->ancestors)),
        heights_.front(), random_, counts_.not_finite);
    LogIntegrals integrals;
    std::size_t leg = 0;
    for (const Stage& stage : ladder_->stages) {
        if (stage.leg != std::exchange(leg, stage.leg))
            population_.reassess(heights_[leg], counts_.not_finite);
        integrals.posterior += population_.weigh(stage.power);
        if (leg + 1 < legs_.size())
            integrals.prior = integrals.posterior;
        if (integrals.posterior == -HUGE_VAL || &stage == &ladder_->stages.back())
            break;
        spread(stage, ladder_->ancestors, *movers_[stage.tuning]);
    }
    return integrals;
}

void Annealer::pick(std::span<double> positions) {
    auto next = positions.begin();
    for (const std::size_t i : population_.pick(positions.size() / legs_.back().posterior->size(), random_))
        next = std::ranges::copy(population_.position(i), next).out;
}

// A copy moves. A population with a high estimate lasts longer, so moves that piled up would depend on that.
void Annealer::refresh(std::span<const double> particle, std::span<double> image) {
    Buffer position(std::from_range, particle);
    const Stage& last = ladder_->stages.back();
    Walk walk{position, heights_.back()(position), 1, &random_, &counts_};
    for (std::size_t step = 0; step < 2 * last.steps; ++step)
        movers_[last.tuning]->step(walk);
    legs_.back().flips.write_image(walk, heights_.back(), image);
}

} // namespace bip::tempered
