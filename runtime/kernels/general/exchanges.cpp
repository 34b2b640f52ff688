#include "runtime/kernels/general/exchanges.hpp"

#include "runtime/kernels/general/block_mover.hpp"

#include <algorithm>
#include <bit>
#include <unordered_set>

namespace bip {
namespace {

// About as much work as a long Hamiltonian path.
std::size_t evaluations_for(std::size_t size) {
    return std::min(8 * size, 512UZ);
}

// What the two kinds of mover share: the entries' law at the present values of its parameters.
class PathMover : public BlockMover {
public:
    PathMover(const Posterior& posterior, const Block& block, BlockHeight height, ProgramRef parameters)
        : BlockMover(posterior, block, std::move(height)),
          laws_(&posterior.model->latents[block.front()].laws), parameters_(std::move(parameters)) {}

protected:
    LawRef law_at(const Walk& walk) {
        if (!laws_->fixed.empty())
            return laws_->fixed.front();
        parameters_.run(walk.position);
        std::vector<double> values(laws_->parameters.size());
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = parameters_.output(i).front();
        return laws_->one(values);
    }

    // A Metropolis step that sets two entries. `log_ratio` holds every factor but the height.
    void propose(Walk& walk, std::array<std::size_t, 2> places, std::array<double, 2> noise,
                 double log_ratio) {
        if (!(log_ratio > -std::numeric_limits<double>::infinity()))
            return;
        trial = part;
        trial[places[0]] = noise[0];
        trial[places[1]] = noise[1];
        moves_if_above(walk.height.at(walk.power) - walk.random->exponential() - log_ratio, walk);
    }

private:
    const EntryLaws* laws_;
    Evaluator parameters_;
};

// Many cheap trials pick an entry at random, and go on with a chance that is high only for a large one.
class IncrementMover final : public PathMover {
public:
    using PathMover::PathMover;

private:
    void move_part(Walk& walk) override {
        const LawRef law = law_at(walk);
        Random& random = *walk.random;
        const auto size = static_cast<double>(part.size());
        is_positive_ = law->support().lower >= 0;
        sure_power_ = std::max(16.0, std::pow(1.5 * std::log(size), 2));
        const double mean_chance = (is_positive_ ? 1.6 : 3.1) / sure_power_;
        const auto trials =
            static_cast<std::size_t>(static_cast<double>(evaluations_for(part.size())) / mean_chance);
        for (std::size_t tried = 0; tried < trials; ++tried) {
            const std::size_t place = random.below(part.size());
            if (random.uniform() > chance_of(part[place]))
                continue;
            const std::size_t other = near(place, random);
            const std::size_t kind = random.below(5);
            if (kind == 0)
                redraw(walk, place);
            else if (other < part.size() && kind <= 2)
                propose(walk, {place, other}, {part[other], part[place]}, 0);
            else if (other < part.size())
                transfer(walk, *law, place, other);
        }
    }

    double chance_of(double noise) const {
        const double square = is_positive_ && noise < 0 ? 0 : noise * noise;
        return std::min(1.0, (0.1 + square * square) / sure_power_);
    }

    // At a distance that is uniform on a log scale, with short ones favoured. It may be out of range.
    std::size_t near(std::size_t place, Random& random) const {
        const auto octaves = static_cast<std::size_t>(std::bit_width(part.size()));
        const std::size_t distance =
            1 + random.below(1UZ << std::min(random.below(octaves), random.below(octaves)));
        return random.below(2) == 0 ? place + distance : place - distance;
    }

    void redraw(Walk& walk, std::size_t place) {
        const double fresh = walk.random->normal();
        propose(walk, {place, place}, {fresh, fresh}, std::log(chance_of(fresh) / chance_of(part[place])));
    }

    // The other entry is drawn from the prior, and this one keeps their sum: a jump splits, or two merge.
    void transfer(Walk& walk, const StandardLaw& law, std::size_t place, std::size_t other) {
        const double fresh = walk.random->normal();
        const double before = law.from_normal(part[place]);
        const double after = before + (law.from_normal(part[other]) - law.from_normal(fresh));
        // Near the ends of the doubles, the map from noise has no inverse.
        const auto is_resolved = [](double value) {
            return std::abs(value) > 1e-290 && std::abs(value) < 1e290;
        };
        const double log_prior_ratio = law.log_density(after) - law.log_density(before);
        if (!is_resolved(before) || !is_resolved(after) || !std::isfinite(log_prior_ratio))
            return;
        const double noise = law.to_normal(after);
        if (std::isfinite(noise))
            propose(walk, {place, other}, {noise, fresh},
                    log_prior_ratio + std::log(chance_of(noise) / chance_of(part[place])));
    }

    bool is_positive_ = false;
    double sure_power_ = 1; // the fourth power of the noise from which a trial always goes on
};

// A cell is reflected between its neighbours, which swaps its two differences.
class CellMover final : public PathMover {
public:
    using PathMover::PathMover;

private:
    void move_part(Walk& walk) override {
        const LawRef law = law_at(walk);
        values_.resize(part.size());
        law->from_normals(part, values_);
        for (std::size_t tried = 0; tried < evaluations_for(part.size()) / 4; ++tried) {
            const std::size_t cell = 1 + walk.random->below(part.size() - 2);
            const double reflected = values_[cell - 1] + values_[cell + 1] - values_[cell];
            const double log_ratio = law->log_density(reflected) - law->log_density(values_[cell]);
            const double noise = std::isfinite(log_ratio) ? law->to_normal(reflected) : log_ratio;
            if (!std::isfinite(noise))
                continue;
            propose(walk, {cell, cell}, {noise, noise}, log_ratio);
            if (part[cell] == noise)
                values_[cell] = reflected;
        }
    }

    Buffer values_;
};

template <typename OwnMover>
class ExchangeMove final : public Move {
public:
    ExchangeMove(PosteriorRef posterior, std::size_t latent)
        : posterior_(std::move(posterior)), block_{latent}, height_(posterior_, block_) {
        Schedule schedule{.varying = posterior_->noise};
        Replacements from_noise = posterior_->from_noise;
        for (const Value& parameter : posterior_->model->latents[latent].laws.parameters)
            schedule.wanted.push_back(with_replaced(parameter, from_noise));
        parameters_ = std::make_shared<const Program>(schedule);
    }

    std::unique_ptr<Mover> mover(std::span<double>, const Round&) const override {
        return std::make_unique<OwnMover>(*posterior_, block_, height_, parameters_);
    }
    std::string description() const override {
        return "exchanges between the cells of " + unknowns_in(*posterior_, block_);
    }

private:
    PosteriorRef posterior_;
    Block block_;
    BlockHeight height_;
    ProgramRef parameters_;
};

// The value, and whatever it is made of entry by entry. A free border's differences are padded with one 0.
void collect_terms(const Value& value, std::unordered_set<const Vertex*>& terms) {
    const bool by_step =
        value->step && (value->step->role == Step::Role::sum || value->step->role == Step::Role::product);
    const bool by_map = value->map && (value->map->form() == Operator::Form::diagonal ||
                                       value->map->rows() == value->map->columns() + 1);
    if (terms.insert(value.get()).second && (by_step || by_map))
        for (const Value& input : value->inputs)
            collect_terms(input, terms);
}

bool has_one_law_with_density(const EntryLaws& laws) {
    if (laws.fixed.empty())
        return !laws.family->is_count && std::ranges::all_of(laws.parameters, [](const Value& parameter) {
            return parameter->size == 1;
        });
    const StandardLaw& law = *laws.fixed.front();
    return laws.fixed.size() == 1 && !law.is_normal() && !law.is_count() && law.mass_at_zero() == 0;
}

} // namespace

Block increments_of(const DiscreteModel& model) {
    std::vector<Value> unknowns;
    for (const Quantity& quantity : model.saved)
        if (!quantity.variable.is_report)
            unknowns.push_back(quantity.value);
    std::unordered_set<const Vertex*> summed;
    for (const Value& vertex : vertices_below(unknowns))
        if (vertex->map && vertex->map->form() == Operator::Form::running_sum)
            collect_terms(vertex->inputs.front(), summed);
    Block block;
    for (std::size_t i = 0; i < model.latents.size(); ++i)
        if (const Latent& latent = model.latents[i]; latent.input->size > 1 &&
                                                     summed.contains(latent.input.get()) &&
                                                     has_one_law_with_density(latent.laws))
            block.push_back(i);
    return block;
}

Moves exchange_moves(const PosteriorRef& posterior) {
    const DiscreteModel& model = *posterior->model;
    Moves moves;
    for (const std::size_t latent : increments_of(model))
        moves.push_back(std::make_shared<ExchangeMove<IncrementMover>>(posterior, latent));
    const std::vector<Value> tied = vertices_below(model.prior_terms);
    for (const std::size_t i : posterior->all())
        if (const Latent& latent = model.latents[i]; latent.input->size > 2 &&
                                                     latent.laws.fixed.size() == 1 &&
                                                     std::ranges::contains(tied, latent.input))
            moves.push_back(std::make_shared<ExchangeMove<CellMover>>(posterior, i));
    return moves;
}

} // namespace bip
