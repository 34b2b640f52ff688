#include "runtime/plan/plan.hpp"

#include "compiler/fault.hpp"
#include "compiler/limits.hpp"
#include "runtime/equations/roughness.hpp"
#include "runtime/fields/level_sets.hpp"
#include "runtime/graph/cost.hpp"
#include "runtime/kernels/banded/banded.hpp"
#include "runtime/kernels/collapsed/ladder.hpp"
#include "runtime/kernels/costed.hpp"
#include "runtime/kernels/exploring.hpp"
#include "runtime/kernels/tuned.hpp"
#include "runtime/plan/exchanges.hpp"
#include "runtime/plan/large.hpp"
#include "runtime/plan/modes.hpp"
#include "runtime/plan/replay.hpp"
#include "runtime/plan/split.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip {
namespace {

using ModelRef = std::shared_ptr<const DiscreteModel>;

struct Choice {
    KernelRef kernel;
    Split split;
    bool may_miss_modes = false; // that the general sampler would find
};
using ChoiceOrReason = std::expected<Choice, std::string>;

ChoiceOrReason with_kernel(Split split, const std::function<KernelOrReason(const LinearModelRef&)>& make) {
    return linear_model(split).and_then([&](const LinearModelRef& linear) {
        return make(linear).transform([&](const KernelRef& kernel) {
            const bool explores = dynamic_cast<const ExploringKernel*>(kernel.get()) != nullptr;
            return Choice{guarded(kernel, split.model), split,
                          (!explores && is_better_explored(*linear)) ||
                              has_unordered_entries(split.model, *linear)};
        });
    });
}

// For the kernels that write the forward map out as a matrix.
ChoiceOrReason with_matrix(Split split, KernelOrReason (*make)(const LinearModelRef&)) {
    const std::size_t data = split.prediction ? split.prediction->size : 0;
    if (data * split.count(true) > limits::entries)
        return std::unexpected(
            fmt::format("the forward map is a {} × {} matrix, past the limit of {} entries", data,
                        split.count(true), limits::entries));
    return with_kernel(std::move(split), make);
}

// Latents beside the path become hyperparameters, which mix more slowly. `eagerly` accepts that however short
// it is.
ChoiceOrReason markov(const ModelRef& model, bool eagerly) {
    constexpr std::size_t long_path = 300;
    const Split split = split_latents(model, AffineForm::Kind::fixed_maps);
    return find_path(split).and_then([&](const PathSplit& found) -> ChoiceOrReason {
        if (!eagerly && found.split.is_linear != split.is_linear &&
            std::min(found.path.latents.size(), found.path.seen.size()) < long_path)
            return std::unexpected("the path is short, and the prediction has other terms");
        return with_kernel(found.split,
                           [&](const LinearModelRef& linear) { return markov_kernel(linear, found.path); });
    });
}

template <bool is_wanted>
ChoiceOrReason blurred_path(const ModelRef& model) {
    const Split split = split_latents(model, AffineForm::Kind::fixed_maps);
    return find_path(split, Sight::blurred).and_then([&](const PathSplit& found) {
        return with_kernel(found.split, [&](const LinearModelRef& linear) {
            return banded_kernel(linear, found.path, found.sight, is_wanted);
        });
    });
}

// Latents whose law turns out to have no ladder may still be few enough to be hyperparameters.
ChoiceOrReason collapsed_choice(const ModelRef& model) {
    const Split wide = split_latents(model, AffineForm::Kind::fixed_maps, collapsed::may_have_ladder);
    const Split narrow = split_latents(model, AffineForm::Kind::fixed_maps);
    ChoiceOrReason first = with_matrix(wide, collapsed_kernel);
    if (first || wide.is_linear == narrow.is_linear)
        return first;
    ChoiceOrReason second = with_matrix(narrow, collapsed_kernel);
    return second ? second : first;
}

// A matrix that varies is factorised at each step.
ChoiceOrReason gaussian_on(const Split& split) {
    constexpr double most_factorisation = 2e10;
    if (split.form.kind == AffineForm::Kind::fixed_maps)
        return with_kernel(split,
                           [&](const LinearModelRef& linear) { return gaussian_kernel(split, linear); });
    const auto data = static_cast<double>(split.prediction->size);
    const auto latents = static_cast<double>(split.count(true));
    if (data * latents * std::min(data, latents) > most_factorisation)
        return std::unexpected(fmt::format("the forward map is a {} × {} matrix that changes with other "
                                           "unknowns, too large to factorise at each step",
                                           data, latents));
    return with_matrix(split, gaussian_kernel);
}

// A few latents that would make the matrix vary are cheaper as hyperparameters than a new matrix at each
// step.
ChoiceOrReason gaussian(const ModelRef& model) {
    Split fixed = split_latents(model, AffineForm::Kind::fixed_maps);
    Split widest = split_latents(model, AffineForm::Kind::varying_maps);
    const bool gains = widest.count(true) > fixed.count(true) &&
                       (fixed.count(true) < 16 || widest.count(true) > fixed.count(true) + 4);
    ChoiceOrReason first = gaussian_on(gains ? widest : fixed);
    if (first || !gains)
        return first;
    ChoiceOrReason second = gaussian_on(fixed);
    return second ? second : first;
}

template <SiteStanding standing>
ChoiceOrReason sites(const ModelRef& model) {
    return site_choice(model, standing).transform([](const SiteChoice& choice) {
        return Choice{choice.kernel, choice.split};
    });
}

struct Tuned {
    std::string_view name;
    std::string_view because;
    ChoiceOrReason (*choose)(const ModelRef&);
    ChoiceOrReason (*choose_on_request)(const ModelRef&) = choose;
};

constexpr std::string_view on_a_path = "the prior is a Markov path, and each datum sees one of its cells";
constexpr std::string_view on_a_blurred_path =
    "the prior is a Markov path, and each datum sees a short stretch of it";
constexpr std::string_view sparse =
    "the prediction is linear, and is cheap to update when one coefficient or cell moves";

// The best first.
constexpr std::array ranked{
    Tuned{"markov", on_a_path, [](const ModelRef& model) { return markov(model, false); }},
    Tuned{"gaussian", "the prediction is linear, and the laws of its terms and of the noise are normal",
          gaussian},
    Tuned{"banded", on_a_blurred_path, blurred_path<false>, blurred_path<true>},
    Tuned{"sites", sparse, sites<SiteStanding::rivalled>, sites<SiteStanding::asked_for>},
    Tuned{"collapsed",
          "the prediction is linear, and the laws of its terms and of the noise are mixtures of normals",
          collapsed_choice},
    Tuned{"markov", on_a_path, [](const ModelRef& model) { return markov(model, true); }},
    Tuned{"banded", on_a_blurred_path, blurred_path<true>},
    Tuned{"sites", sparse, sites<SiteStanding::last_tuned>, sites<SiteStanding::asked_for>},
};

std::string reason_for(const Tuned& sampler, const Split& split) {
    std::vector<std::string> given;
    for (const Latent& latent : split.latents(false))
        if (!std::ranges::contains(given, latent.unknown))
            given.push_back(latent.unknown);
    if (split.count(true) == 0)
        return "the unknowns are few, so all are moved as hyperparameters";
    return given.empty() ? std::string(sampler.because)
                         : fmt::format("given {}, {}", fmt::join(given, ", "), sampler.because);
}

struct Chosen {
    std::string name;
    std::string reason;
    KernelRef kernel;
};
using ChosenOrReason = std::expected<Chosen, std::string>;

Target target_of(const ModelRef& model, const Chosen& chosen) {
    Target target{
        .kernel = chosen.kernel, .sampler = chosen.name, .reason = chosen.reason, .replay = replays(model)};
    for (const Latent& latent : model->latents)
        target.state_size += latent.input->size;
    for (const Quantity& quantity : model->saved)
        target.saved.push_back(quantity.variable);
    for (const Observation& observation : model->observations) {
        target.observed.push_back(observation.variable);
        target.data.append_range(observation.stated.data->entries);
    }
    return target;
}

// As hyperparameters, a path's increments mix far more slowly than under exchanges and gradients.
bool leaves_out_a_path(const Split& split) {
    constexpr std::size_t few_cells = 4;
    return std::ranges::any_of(increments_of(*split.model), [&](std::size_t latent) {
        return !split.is_linear[latent] && split.model->latents[latent].input->size > few_cells;
    });
}

// Each value of a solver is dear, so its hyperparameters move by gradients, unless many latents would then
// lose their exact draws.
bool wastes_solves(const Split& split) {
    constexpr std::size_t few_latents = 16;
    return split.count(false) > 1 && split.count(true) <= few_latents && has_smooth_solver(split.prediction);
}

// Hyperparameters move without gradients, which pays only if they are few, or far fewer than the latents that
// are then integrated out.
bool has_many_hyperparameters(const Split& split) {
    const std::size_t few = split.count(true) == 0 ? 2 : 6;
    return split.count(false) > std::max(few, split.count(true)) &&
           blocks_of(*posterior_of(split.model)).rough.empty();
}

// Noise that is not normal takes a variance for each datum, and then a product over the data for each pair
// of latents. A gradient takes one for each latent.
bool has_many_more_data(const Split& split) {
    constexpr std::size_t data_a_latent = 16;
    const auto is_normal = [](const Observation& observation) {
        return std::ranges::all_of(observation.laws.fixed, &StandardLaw::is_normal);
    };
    return split.prediction && split.prediction->size > data_a_latent * split.count(true) &&
           split.count(true) <= 64 && !std::ranges::all_of(split.model->observations, is_normal) &&
           increments_of(*split.model).empty() && blocks_of(*posterior_of(split.model)).rough.empty();
}

// A level set stays as it is when its field is scaled, so a search for modes ends at the tip of a cone.
bool has_level_sets(const Split& split) {
    return std::ranges::any_of(vertices_below({&split.prediction, 1}),
                               [](const Value& vertex) { return takes_shares(*vertex); });
}

bool is_better_swept(const Choice& choice) {
    constexpr std::array reasons{leaves_out_a_path, wastes_solves, has_many_hyperparameters,
                                 has_many_more_data, has_level_sets};
    return choice.may_miss_modes ||
           std::ranges::any_of(reasons, [&](auto holds) { return holds(choice.split); });
}

// The best tuned sampler that applies, or the one of this name.
ChosenOrReason tuned(const ModelRef& model, std::optional<std::string_view> name) {
    std::string reason;
    for (const Tuned& sampler : ranked) {
        if (name && *name != sampler.name)
            continue;
        const ChoiceOrReason choice = (name ? sampler.choose_on_request : sampler.choose)(model);
        if (choice && !name && is_better_swept(*choice))
            break;
        if (choice)
            return Chosen{std::string(sampler.name), reason_for(sampler, choice->split), choice->kernel};
        reason = choice.error();
    }
    return std::unexpected(reason);
}

Chosen swept(const PosteriorRef& posterior, const Sweep& sweep) {
    constexpr double evaluations_an_iteration = 64; // a path of 32 steps, each with its adjoint
    const double cost = evaluations_an_iteration * counted_cost(std::array{posterior->log_likelihood});
    return {sweep.name, sweep.reason, with_cost(exploring_sweep(posterior, sweep), cost)};
}

ChosenOrReason named(const ModelRef& model, std::string_view name) {
    if (std::ranges::contains(ranked, name, &Tuned::name))
        return tuned(model, name);
    const PosteriorRef posterior = posterior_of(model);
    if (name == "smc")
        return tempered_kernel(posterior).transform([](KernelRef kernel) {
            return Chosen{"smc", "it was asked for, and estimates the evidence", std::move(kernel)};
        });
    return named_sweep(posterior, name).transform([&](const Sweep& sweep) {
        return swept(posterior, sweep);
    });
}

Chosen best(const ModelRef& model) {
    if (model->observations.empty())
        if (ChosenOrReason direct = named(model, "direct"))
            return *std::move(direct);
    if (ChosenOrReason chosen = tuned(model, std::nullopt))
        return *std::move(chosen);
    const PosteriorRef posterior = posterior_of(model);
    return swept(posterior, best_sweep(posterior));
}

ModelRef without_data(DiscreteModel model) {
    model.observations.clear();
    return std::make_shared<const DiscreteModel>(std::move(model));
}

} // namespace

std::vector<std::string> sampler_names() {
    std::vector<std::string> names;
    for (const Tuned& sampler : ranked)
        if (!std::ranges::contains(names, sampler.name))
            names.emplace_back(sampler.name);
    for (const std::string_view name : sweep_names())
        names.emplace_back(name);
    names.emplace_back("smc");
    return names;
}

Target choose_sampler(const ModelRef& model, std::optional<std::string_view> sampler) {
    const ModelRef sampled = model->ignores_data ? without_data(*model) : model;
    const ChosenOrReason chosen = sampler ? named(sampled, *sampler) : best(sampled);
    if (!chosen)
        throw Fault(
            {.message = fmt::format("the sampler `{}` does not apply to this model", sampler.value_or("")),
             .notes = {chosen.error()},
             .help = "without --sampler, bip chooses one that does"});
    return target_of(model, *chosen);
}

} // namespace bip
