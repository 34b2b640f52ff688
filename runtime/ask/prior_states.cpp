#include "runtime/ask/prior_states.hpp"

#include <algorithm>
#include <numeric>

namespace bip {
namespace {

constexpr std::uint64_t most_tries = 2048;

// Far from a run's chains, whose streams have the same seed.
constexpr std::uint64_t first_stream = std::uint64_t{1} << 32U;

PosteriorRef fresh_part(const DiscreteModel& model, std::size_t given) {
    const auto part = std::make_shared<DiscreteModel>();
    part->latents.assign_range(std::span(model.latents).subspan(given));
    part->guards = model.guards;
    part->prior_terms = model.prior_terms;
    return posterior_of(part);
}

Schedule schedule_of(const DiscreteModel& model, std::size_t given, const Posterior& fresh) {
    Schedule schedule{
        .varying = inputs_of(std::span(model.latents).first(given)), .wanted = fresh.entries, .fuse = false};
    schedule.varying.append_range(fresh.noise);
    schedule.wanted.push_back(fresh.log_weight);
    return schedule;
}

} // namespace

PriorStates::PriorStates(const DiscreteModel& model, std::size_t given, std::uint64_t seed)
    : fresh_(fresh_part(model, given)), evaluator_(evaluator_of(schedule_of(model, given, *fresh_))),
      seed_(seed), streams_(fresh_->noise.size()) {
    std::ranges::iota(streams_, 0UZ);
}

double PriorStates::acceptance() {
    constexpr std::uint64_t trials = 200;
    if (fresh_->model->guards.empty())
        return 1;
    double passed = 0;
    for (std::uint64_t trial = 0; trial < trials; ++trial)
        passed += attempt(trial * most_tries, {}) ? 1 : 0;
    return passed / trials;
}

// A greedy colouring. The longest latents come first, so that the fields being compared share the first
// stream.
void PriorStates::share_noise(std::span<const NodeRef> quantities) {
    const std::vector<Latent>& latents = fresh_->model->latents;
    const auto meet = [&](std::size_t first, std::size_t second) {
        return std::ranges::any_of(quantities, [&](const NodeRef& quantity) {
            return quantity->depends_on(latents[first].unknown) &&
                   quantity->depends_on(latents[second].unknown);
        });
    };
    Block order = fresh_->all();
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t latent) { return latents[latent].input->size; });
    for (std::size_t place = 0; place < order.size(); ++place) {
        std::vector<bool> taken(place + 1);
        for (const std::size_t earlier : std::span(order).first(place))
            if (meet(earlier, order[place]))
                taken[streams_[earlier]] = true;
        streams_[order[place]] = static_cast<std::size_t>(std::ranges::find(taken, false) - taken.begin());
    }
}

// Entry by entry, so that a longer latent starts with the noise of a shorter one.
bool PriorStates::attempt(std::uint64_t round, std::span<const double> given) {
    position_.assign_range(given);
    for (std::size_t latent = 0; latent < streams_.size(); ++latent) {
        Random random(seed_, first_stream + streams_[latent], round);
        std::generate_n(std::back_inserter(position_), fresh_->noise[latent]->size,
                        [&] { return random.normal(); });
    }
    evaluator_.run(position_);
    return evaluator_.output(streams_.size()).front() == 0;
}

bool PriorStates::draw(std::size_t number, std::span<double> state) {
    const std::span<const double> given = state.first(state.size() - fresh_->size());
    for (std::uint64_t tries = 0; tries < most_tries; ++tries) {
        if (!attempt(number * most_tries + tries, given))
            continue;
        for (std::size_t latent = 0; latent < streams_.size(); ++latent)
            std::ranges::copy(evaluator_.output(latent),
                              state.subspan(given.size() + fresh_->offsets[latent]).begin());
        return true;
    }
    return false;
}

} // namespace bip
