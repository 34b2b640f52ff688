#include "runtime/plan/plan.hpp"

#include "compiler/fault.hpp"
#include "compiler/limits.hpp"
#include "runtime/kernels/tuned.hpp"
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
};
using ChoiceOrReason = std::expected<Choice, std::string>;

ChoiceOrReason with_kernel(Split split, const std::function<KernelOrReason(const LinearModelRef&)>& make) {
    return linear_model(split).and_then(make).transform(
        [&](KernelRef kernel) { return Choice{std::move(kernel), std::move(split)}; });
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

// A few latents that would make the matrix vary are cheaper as hyperparameters than a new matrix at each
// step.
ChoiceOrReason gaussian(const ModelRef& model) {
    Split fixed = split_latents(model, AffineForm::Kind::fixed_maps);
    Split widest = split_latents(model, AffineForm::Kind::varying_maps);
    const bool gains = widest.count(true) > fixed.count(true) &&
                       (fixed.count(true) < 16 || widest.count(true) > fixed.count(true) + 4);
    ChoiceOrReason first = with_matrix(gains ? widest : fixed, gaussian_kernel);
    if (first || !gains)
        return first;
    ChoiceOrReason second = with_matrix(fixed, gaussian_kernel);
    return second ? second : first;
}

struct Sampler {
    std::string_view name;
    std::string_view because;
    ChoiceOrReason (*choose)(const ModelRef&);
};

constexpr std::string_view on_a_path = "the prior is a Markov path, and each datum sees one of its cells";

// The best first.
constexpr std::array ranked{
    Sampler{"markov", on_a_path, [](const ModelRef& model) { return markov(model, false); }},
    Sampler{"gaussian", "the prediction is linear, and the laws of its terms and of the noise are normal",
            gaussian},
    Sampler{
        "collapsed",
        "the prediction is linear, and the laws of its terms and of the noise are scale mixtures of normals",
        [](const ModelRef& model) {
            return with_matrix(split_latents(model, AffineForm::Kind::fixed_maps), collapsed_kernel);
        }},
    Sampler{"markov", on_a_path, [](const ModelRef& model) { return markov(model, true); }},
};

std::string reason_for(const Sampler& sampler, const Split& split) {
    std::vector<std::string> given;
    for (const Latent& latent : split.latents(false))
        if (!std::ranges::contains(given, latent.unknown))
            given.push_back(latent.unknown);
    if (split.count(true) == 0)
        return "the unknowns are few, so all are moved as hyperparameters";
    return given.empty() ? std::string(sampler.because)
                         : fmt::format("given {}, {}", fmt::join(given, ", "), sampler.because);
}

Target target_of(const ModelRef& model, const Sampler& sampler, const Choice& choice) {
    Target target{.kernel = choice.kernel,
                  .sampler = std::string(sampler.name),
                  .reason = reason_for(sampler, choice.split),
                  .state_size = choice.split.count(true) + choice.split.count(false),
                  .replay = replays(model)};
    for (const Quantity& quantity : model->saved)
        target.saved.push_back(quantity.variable);
    for (const Observation& observation : model->observations) {
        target.observed.push_back(observation.variable);
        target.data.append_range(observation.stated.data->entries);
    }
    return target;
}

} // namespace

std::vector<std::string> sampler_names() {
    std::vector<std::string> names;
    for (const Sampler& sampler : ranked)
        if (!std::ranges::contains(names, sampler.name))
            names.emplace_back(sampler.name);
    return names;
}

Target choose_sampler(const ModelRef& model, std::optional<std::string_view> sampler) {
    std::map<std::string_view, std::string> reasons;
    for (const Sampler& candidate : ranked) {
        if (sampler && *sampler != candidate.name)
            continue;
        const ChoiceOrReason choice = candidate.choose(model);
        if (choice)
            return target_of(model, candidate, *choice);
        reasons[candidate.name] = choice.error();
    }
    Diagnostic refusal{.message = sampler
                                      ? fmt::format("the sampler `{}` does not apply to this model", *sampler)
                                      : "this version of bip has no sampler for this model"};
    for (const auto& [name, reason] : reasons)
        refusal.notes.push_back(fmt::format("{}: {}", name, reason));
    throw Fault(std::move(refusal));
}

} // namespace bip
