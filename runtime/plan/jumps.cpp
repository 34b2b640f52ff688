#include "runtime/plan/jumps.hpp"

#include "runtime/kernels/jumps/jump_moves.hpp"
#include "runtime/kernels/jumps/rescale_move.hpp"
#include "runtime/plan/affine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace bip {
namespace {

constexpr std::size_t few_parameters = 8;

// The misfit of the data in units of their noise, in a form that smooth latents may be affine in.
struct Residuals {
    std::vector<Value> values;
    std::vector<Value> affine_parts; // the values are about affine in what these are affine in
};

// The arguments of the exponentials through which jumps reach the prediction.
std::vector<Value> exponents_in(const Value& prediction, const DiscreteModel& model) {
    std::vector<Value> exponents;
    for (const Value& vertex : vertices_below({&prediction, 1})) {
        if (vertex->step != scalar_function("exp"))
            continue;
        const Block below = latents_below(model.latents, {vertex});
        if (std::ranges::any_of(model.jump_terms, [&](const JumpTermRef& term) {
                return std::ranges::contains(below, term->counts);
            }))
            exponents.push_back(vertex->inputs.front());
    }
    return exponents;
}

// A count is taken as its law's first parameter, give or take its root. An exponential is undone by a
// logarithm.
Residuals residuals_of(const Posterior& posterior) {
    Residuals residuals;
    Replacements from_noise = posterior.from_noise;
    for (const Observation& observation : posterior.model->observations) {
        if (observation.variable.has_potential)
            continue;
        auto [data, prediction, scale] = observation.independent;
        if (!observation.has_noise_form()) {
            data = add(entrywise("abs", {data}), filled(0.5));
            prediction = observation.laws.parameters.front();
            scale = power(data, 0.5);
        }
        std::vector<Value> parts = exponents_in(prediction, *posterior.model);
        const Value misfit =
            parts.empty() ? subtract(prediction, data) : multiply(data, entrywise("log", {prediction}));
        const Value value = divide(misfit, scale);
        parts.push_back(parts.empty() ? value : scale);
        residuals.values.push_back(with_replaced(value, from_noise));
        for (const Value& part : parts)
            residuals.affine_parts.push_back(with_replaced(part, from_noise));
    }
    return residuals;
}

// The normal latents that the residuals are jointly affine in, the longest first, as far as their matrix fits
// in the cache.
Block absorbing_latents(const Posterior& posterior, const Value& affine, std::size_t data) {
    constexpr std::size_t most_entries = std::size_t{1} << 20U;
    const DiscreteModel& model = *posterior.model;
    Block candidates = posterior.all();
    for (const JumpTermRef& term : model.jump_terms)
        for (const Block& taken : {latents_of(*term), parameters_of(model, *term)})
            std::erase_if(candidates,
                          [&](std::size_t latent) { return std::ranges::contains(taken, latent); });
    std::ranges::stable_sort(candidates, std::greater<>(),
                             [&](std::size_t latent) { return posterior.noise[latent]->size; });
    Block chosen;
    InputSet inputs;
    for (const std::size_t latent : candidates) {
        const Vertex* noise = posterior.noise[latent].get();
        if ((posterior.size_of(chosen) + noise->size) * data > most_entries)
            continue;
        inputs.insert(noise);
        if (const AffineForm form = affine_form(affine, inputs);
            form.kind != AffineForm::Kind::nonlinear && form.terms.contains(noise))
            chosen.push_back(latent);
        else
            inputs.erase(noise);
    }
    std::ranges::sort(chosen);
    return chosen;
}

// Null unless a few unknowns scale some of these latents in a saved quantity.
MoveRef move_of_scales(const PosteriorRef& posterior, const Block& normal) {
    Replacements from_noise = posterior->from_noise;
    std::vector<ScaledLatent> terms;
    std::vector<Value> factors;
    for (const std::size_t latent : normal) {
        const Vertex* noise = posterior->noise[latent].get();
        for (const Quantity& saved : posterior->model->saved) {
            const AffineForm form = affine_form(with_replaced(saved.value, from_noise), {noise});
            if (form.kind != AffineForm::Kind::fixed_maps || !form.depends() ||
                form.terms.at(noise).factors.empty())
                continue;
            factors.push_back(std::ranges::fold_left(form.terms.at(noise).factors, filled(1), multiply));
            terms.push_back({latent, factors.back()});
            break;
        }
    }
    const std::vector<Value> below = vertices_below(factors);
    Block scales = posterior->all();
    std::erase_if(
        scales, [&](std::size_t latent) { return !std::ranges::contains(below, posterior->noise[latent]); });
    if (scales.empty() || posterior->size_of(scales) > few_parameters ||
        std::ranges::find_first_of(scales, normal) != scales.end())
        return nullptr;
    return rescale_move(posterior, std::move(scales), std::move(terms));
}

std::span<const double> counts_in(const DiscreteModel& model, const JumpTerm& term,
                                  std::span<const double> state) {
    for (const Latent& earlier : std::span(model.latents).first(term.counts))
        state = state.subspan(earlier.input->size);
    return state.first(model.latents[term.counts].input->size);
}

} // namespace

// The first slot of a sum, and what the jumps' sizes depend on, are left to the moves of smooth latents as
// well.
JumpMoves jump_moves(const PosteriorRef& posterior) {
    const DiscreteModel& model = *posterior->model;
    const auto [misfits, affine_parts] = residuals_of(*posterior);
    const Value residuals = misfits.empty() ? nullptr : concatenate(misfits);
    const Block absorbing =
        residuals ? absorbing_latents(*posterior, concatenate(affine_parts), residuals->size) : Block();
    JumpMoves result;
    for (const JumpTermRef& term : model.jump_terms) {
        const Latent& counts = model.latents[term->counts];
        JumpState state(posterior, *term, absorbing, absorbing.empty() ? nullptr : residuals);
        result.moves.push_back((term->places ? path_move : sum_move)(std::move(state), counts.unknown));
        Block moved = latents_of(*term);
        for (const Marks& marks : term->marks)
            if (!term->places)
                std::erase(moved, marks.latents.front());
        result.moved.append_range(moved);

        const Block parameters = parameters_of(model, *term);
        if (parameters.empty())
            continue;
        result.moves.push_back(
            parameter_move(JumpState(posterior, *term, parameters), unknowns_in(*posterior, parameters)));
        if (posterior->size_of(parameters) <= few_parameters)
            result.moved.append_range(latents_below(model.latents, counts.laws.parameters));
    }
    if (MoveRef scales = move_of_scales(posterior, absorbing))
        result.moves.push_back(std::move(scales));
    return result;
}

std::optional<Span> crowded_term(const DiscreteModel& model, std::span<const Buffer> states) {
    for (const JumpTermRef& term : model.jump_terms) {
        const std::optional<std::size_t> slots = term->slots;
        if (!slots)
            continue;
        const Latent& latent = model.latents[term->counts];
        Buffer means(latent.input->size);
        double most = 0;
        for (const Buffer& state : states) {
            const std::span<const double> counts = counts_in(model, *term, state);
            add_scaled(means, 1 / static_cast<double>(states.size()), counts);
            most = std::max(most, std::ranges::max(counts));
        }
        if (most >= static_cast<double>(*slots) || chance_of_filling(*slots, std::ranges::max(means)) > 1e-6)
            return latent.span;
    }
    return std::nullopt;
}

void require_spare_slots(const DiscreteModel& model, std::span<const double> state) {
    for (const JumpTermRef& term : model.jump_terms)
        if (const std::optional<std::size_t> slots = term->slots;
            slots && std::ranges::max(counts_in(model, *term, state)) >= static_cast<double>(*slots))
            throw std::runtime_error(fmt::format(
                "a draw of `{}` has {} jumps, all that were provided for from its prior and a pilot chain, "
                "so "
                "the run stops rather than cut the posterior off. Raise the rate of `compound_poisson` if it "
                "is known, and give it a prior with a lighter tail if it is not",
                model.latents[term->counts].unknown, *slots));
}

} // namespace bip
