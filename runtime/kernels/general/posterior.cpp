#include "runtime/kernels/general/posterior.hpp"

#include "runtime/operators/not_finite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bip {
namespace {

// 0 where `term` is 0 for every entry. It is flat, so it has no adjoint.
class Wall final : public Step {
public:
    explicit Wall(double (*term)(double)) : term_(term) {}
    void forward(StepInputs inputs, std::span<double> out) const override {
        out[0] = std::transform_reduce(inputs[0].begin(), inputs[0].end(), 0.0, std::plus<>(), term_);
    }
    void adjoint(StepInputs, std::span<const double>, std::span<const double>, std::size_t,
                 std::span<double>) const override {}

private:
    double (*term_)(double);
};

Value unless_negative(const Value& guard) {
    const auto term = [](double entry) { return entry < 0 ? -infinity : std::min(entry, 0.0); };
    return stepped(std::make_shared<Wall>(term), {guard}, 1);
}

Value unless_undefined(const Value& entries) {
    const auto term = [](double entry) { return std::isnan(entry) ? -infinity : 0; };
    return stepped(std::make_shared<Wall>(term), {entries}, 1);
}

Value sum_of(const Value& terms) {
    return terms->size == 1 ? terms : total(terms);
}

// Normal entries are centred. Otherwise the last is minus the sum of the others, and its density a weight.
Value summing_to_zero(const EntryLaws& laws, const Value& entries, Posterior& posterior) {
    const std::size_t size = entries->size;
    if (!laws.fixed.empty() && laws.fixed.front()->is_normal())
        return mapped(centring(size), entries);
    const Value free = mapped(window(size - 1, size, 0), entries);
    const Value last = multiply(filled(-1), total(free));
    posterior.log_weight = add(posterior.log_weight, log_densities(laws, last));
    posterior.is_normalised = false;
    return concatenate({free, last});
}

std::vector<Value> noise_of(const Posterior& posterior, const Block& block) {
    std::vector<Value> inputs;
    for (const std::size_t latent : block)
        inputs.push_back(posterior.noise[latent]);
    return inputs;
}

} // namespace

Block Posterior::all() const {
    Block block(noise.size());
    std::ranges::iota(block, 0UZ);
    return block;
}

std::size_t Posterior::size_of(const Block& block) const {
    std::size_t size = 0;
    for (const std::size_t latent : block)
        size += noise[latent]->size;
    return size;
}

void Posterior::gather(const Block& block, std::span<const double> position, std::span<double> part) const {
    auto next = part.begin();
    for (const std::size_t latent : block)
        next = std::ranges::copy(position.subspan(offsets[latent], noise[latent]->size), next).out;
}

void Posterior::scatter(const Block& block, std::span<const double> part, std::span<double> position) const {
    for (const std::size_t latent : block) {
        std::ranges::copy(part.first(noise[latent]->size), position.subspan(offsets[latent]).begin());
        part = part.subspan(noise[latent]->size);
    }
}

PosteriorRef posterior_of(std::shared_ptr<const DiscreteModel> model) {
    Posterior posterior{.offsets = {0},
                        .log_weight = filled(0),
                        .log_likelihood = filled(0),
                        .is_normalised = model->prior_terms.empty()};
    const auto of_noise = [&](const Value& value) { return with_replaced(value, posterior.from_noise); };
    for (const Latent& latent : model->latents) {
        EntryLaws laws = latent.laws;
        std::ranges::transform(laws.parameters, laws.parameters.begin(), of_noise);
        posterior.noise.push_back(new_input(latent.input->size));
        posterior.offsets.push_back(posterior.size() + latent.input->size);
        Value entries = from_normal(laws, posterior.noise.back());
        if (laws.fixed.empty())
            posterior.log_weight = add(posterior.log_weight, unless_undefined(entries));
        if (latent.sums_to_zero)
            entries = summing_to_zero(laws, entries, posterior);
        posterior.entries.push_back(entries);
        posterior.from_noise[latent.input.get()] = entries;
    }
    for (const Value& guard : model->guards)
        posterior.log_weight = add(posterior.log_weight, unless_negative(of_noise(guard)));
    for (const Value& terms : model->prior_terms)
        posterior.log_weight = add(posterior.log_weight, sum_of(of_noise(terms)));
    for (const Observation& observation : model->observations)
        posterior.log_likelihood =
            add(posterior.log_likelihood, sum_of(of_noise(observation.log_likelihood)));
    posterior.model = std::move(model);
    return std::make_shared<const Posterior>(std::move(posterior));
}

std::string unknowns_in(const Posterior& posterior, const Block& block) {
    std::vector<std::string_view> names;
    for (const std::size_t latent : block)
        if (const std::string& name = posterior.model->latents[latent].unknown;
            !std::ranges::contains(names, name))
            names.emplace_back(name);
    return fmt::format("{}", fmt::join(names, ", "));
}

BlockHeight::BlockHeight(PosteriorRef posterior, Block block)
    : posterior_(std::move(posterior)), others_([&] {
          Block others;
          std::ranges::set_difference(posterior_->all(), block, std::back_inserter(others));
          return others;
      }()),
      held_(posterior_->size_of(others_)),
      evaluator_(evaluator_of({.varying = noise_of(*posterior_, block),
                               .wanted = {posterior_->log_weight, posterior_->log_likelihood},
                               .held = noise_of(*posterior_, others_)})) {}

void BlockHeight::hold(std::span<const double> position) {
    posterior_->gather(others_, position, held_);
    evaluator_.hold(held_);
}

Height BlockHeight::operator()(std::span<const double> part) {
    Height height;
    (*this)(part, {&height, 1});
    return height;
}

void BlockHeight::operator()(std::span<const double> parts, std::span<Height> heights) {
    evaluator_.run(parts, heights.size());
    for (std::size_t i = 0; i < heights.size(); ++i)
        heights[i] = {evaluator_.output(0, i).front(), evaluator_.output(1, i).front()};
}

} // namespace bip
