#include "runtime/plan/split.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace bip {
namespace {

bool is_mixture(const EntryLaws& laws) {
    return !laws.fixed.empty() && std::ranges::all_of(laws.fixed, &StandardLaw::is_scale_mixture);
}

// Everything but the prediction: a latent that any of these depends on cannot be integrated out.
std::vector<Value> conditions_of(const DiscreteModel& model) {
    std::vector<Value> conditions = model.guards;
    for (const Latent& latent : model.latents)
        conditions.append_range(latent.laws.parameters);
    for (const Observation& observation : model.observations)
        conditions.insert(conditions.end(), {observation.independent.scale, observation.log_jacobian});
    return vertices_below(conditions);
}

AffineForm form_of(const Split& split) {
    return split.prediction ? affine_form(split.prediction, split.linear_inputs()) : AffineForm{};
}

std::string why_not_linear(const Split& split, const Latent& latent) {
    if (latent.laws.fixed.empty())
        return fmt::format("the shape of the law of `{}` is unknown", latent.unknown);
    if (!is_mixture(latent.laws))
        return fmt::format("the law of `{}` is not a scale mixture of normals", latent.unknown);
    if (std::ranges::contains(conditions_of(*split.model), latent.input))
        return fmt::format("a scale or shape depends on `{}`", latent.unknown);
    return fmt::format("the prediction is not a fixed linear map of `{}`", latent.unknown);
}

// Numbers the common factors from 1.
class Groups {
public:
    int of(const Value& value) {
        const std::optional<CommonFactor> factor = common_factor(value);
        if (!factor)
            return LinearModel::ungrouped;
        return factor->empty() ? LinearModel::fixed
                               : numbers_.try_emplace(*factor, numbers_.size() + 1).first->second;
    }

private:
    std::map<CommonFactor, int> numbers_;
};

void append_laws(std::vector<LawRef>& all, std::span<const LawRef> laws, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
        all.push_back(law_of_entry(laws, i));
}

std::optional<std::string> obstacle(const Split& split) {
    if (!split.model->prior_terms.empty())
        return "a `differences` prior ties its cells together";
    for (const Latent& latent : split.model->latents)
        if (latent.laws.family->is_count)
            return fmt::format("`{}` has a random number of jumps", latent.unknown);
    for (const Observation& observation : split.model->observations) {
        if (!observation.has_noise_form() || observation.is_sorted)
            return fmt::format("`{}` is not a prediction plus independent or normal noise",
                               observation.variable.name);
        if (observation.laws.fixed.empty())
            return fmt::format("the shape of the noise's law is unknown, for `{}`",
                               observation.variable.name);
        if (!is_mixture(observation.laws))
            return fmt::format("the noise of `{}` is not a scale mixture of normals",
                               observation.variable.name);
    }
    std::vector<Latent> hyper = split.latents(false);
    if (const auto tied = std::ranges::find_if(hyper, &Latent::sums_to_zero); tied != hyper.end())
        return why_not_linear(split, *tied);
    for (const Latent& latent : hyper)
        if (latent.input->size > longest_nonlinear && split.prediction &&
            affine_form(split.prediction, {latent.input.get()}).kind == AffineForm::Kind::nonlinear)
            return fmt::format("the prediction is not linear in `{}`, which has more than {} entries",
                               latent.unknown, longest_nonlinear);
    if (split.count(false) <= most_hyperparameters)
        return std::nullopt;
    const Latent& longest =
        *std::ranges::max_element(hyper, {}, [](const Latent& latent) { return latent.input->size; });
    return fmt::format("{}, which leaves {} hyperparameters; the most is {}", why_not_linear(split, longest),
                       split.count(false), most_hyperparameters);
}

} // namespace

std::vector<Latent> Split::latents(bool linear) const {
    std::vector<Latent> chosen;
    for (std::size_t i = 0; i < is_linear.size(); ++i)
        if (is_linear[i] == linear)
            chosen.push_back(model->latents[i]);
    return chosen;
}

InputSet Split::linear_inputs() const {
    InputSet inputs;
    for (const Latent& latent : latents(true))
        inputs.insert(latent.input.get());
    return inputs;
}

std::size_t Split::count(bool linear) const {
    return std::ranges::fold_left(latents(linear), std::size_t{0}, [](std::size_t sum, const Latent& latent) {
        return sum + latent.input->size;
    });
}

Buffer Split::start(bool linear) const {
    Buffer part;
    std::span<const double> rest = model->start.state;
    for (std::size_t i = 0; !rest.empty(); rest = rest.subspan(model->latents[i++].input->size))
        if (is_linear[i] == linear)
            part.append_range(rest.first(model->latents[i].input->size));
    return part;
}

Split split_latents(std::shared_ptr<const DiscreteModel> model, AffineForm::Kind allowed,
                    const std::function<bool(const StandardLaw&)>& admits) {
    std::vector<Value> locations;
    for (const Observation& observation : model->observations)
        locations.push_back(observation.independent.location);
    const std::vector<Latent>& latents = model->latents;
    const std::vector<Value> conditions = conditions_of(*model);
    Split split{std::move(model), locations.empty() ? nullptr : concatenate(locations),
                std::vector(latents.size(), false)};
    std::vector<std::size_t> candidates(latents.size());
    std::ranges::iota(candidates, std::size_t{0});
    std::erase_if(candidates, [&](std::size_t i) {
        const std::vector<LawRef>& laws = latents[i].laws.fixed;
        return laws.empty() || !std::ranges::all_of(laws, [&](const LawRef& law) { return admits(*law); }) ||
               std::ranges::contains(conditions, latents[i].input);
    });
    std::ranges::stable_sort(candidates, std::greater<>(),
                             [&](std::size_t i) { return latents[i].input->size; });
    const auto accepts = [&](std::span<const std::size_t> more) {
        Split trial = split;
        for (const std::size_t i : more)
            trial.is_linear[i] = true;
        trial.form = form_of(trial);
        const bool fits = trial.form.kind <= allowed;
        if (fits)
            split = std::move(trial);
        return fits;
    };
    if (!accepts(candidates))
        for (const std::size_t candidate : candidates)
            accepts({&candidate, 1});
    return split;
}

Split narrowed(Split split, const std::function<bool(const Latent&)>& keep) {
    for (std::size_t i = 0; i < split.is_linear.size(); ++i)
        split.is_linear[i] = split.is_linear[i] && keep(split.model->latents[i]);
    split.form = form_of(split);
    return split;
}

std::expected<LinearModelRef, std::string> linear_model(const Split& split, std::span<const Value> more) {
    if (std::optional<std::string> reason = obstacle(split))
        return std::unexpected(std::move(*reason));
    LinearModel model{.hyper_count = split.count(false),
                      .state_size = split.count(false) + split.count(true)};
    model.matrix_varies = split.form.kind == AffineForm::Kind::varying_maps;
    model.start = split.start(true);
    Groups groups;
    std::vector<Value> scales;
    Replacements zeros;
    for (const Latent& latent : split.latents(true)) {
        const std::size_t size = latent.input->size;
        const auto term = split.form.terms.find(latent.input.get());
        Value scale = filled(1);
        if (term != split.form.terms.end() && !model.matrix_varies)
            scale = std::ranges::fold_left(term->second.factors, scale, multiply);
        if (latent.sums_to_zero)
            model.zero_sums.push_back({model.laws.size(), size});
        append_laws(model.laws, latent.laws.fixed, size);
        model.scale_groups.resize(model.laws.size(), groups.of(scale));
        scales.push_back(spread(scale, size));
        zeros[latent.input.get()] = filled(0, size);
    }
    for (const Observation& observation : split.model->observations) {
        model.data.append_range(observation.independent.data->entries);
        append_laws(model.noise_laws, observation.laws.fixed, observation.independent.data->size);
        model.noise_groups.resize(model.data.size(), groups.of(observation.independent.scale));
    }
    scales.append_range(more);
    const Value offsets = split.prediction ? with_replaced(split.prediction, zeros) : constant(Buffer());
    model.offsets_vary = !offsets->is_constant;
    model.conditioner = conditioners(split, concatenate(std::move(scales)), offsets);
    return std::make_shared<const LinearModel>(std::move(model));
}

} // namespace bip
