#include "runtime/studies/mode/survey.hpp"

#include "compiler/fault.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip::studies {
namespace {

// Of each latent, at this state.
std::vector<std::vector<LawRef>> laws_at(std::span<const Latent> latents, std::span<const double> state) {
    std::vector<std::vector<LawRef>> laws;
    Replacements given;
    for (const Latent& latent : latents) {
        std::vector<std::span<const double>> values;
        values.reserve(latent.laws.parameters.size());
        for (const Value& parameter : latent.laws.parameters)
            values.emplace_back(with_replaced(parameter, given)->entries);
        laws.push_back(latent.laws.fixed.empty() ? latent.laws.at(values) : latent.laws.fixed);
        given[latent.input.get()] = constant(state.first(latent.input->size));
        state = state.subspan(latent.input->size);
    }
    return laws;
}

[[noreturn]] void refuse_funnel(const Latent& latent) {
    throw Fault(
        {.message = fmt::format("there is no mode: the density grows without bound as `{}` nears its bound",
                                latent.unknown),
         .span = latent.span,
         .notes = {"a scale can shrink to 0 while what it scales is fitted exactly"},
         .help = "give it a law that vanishes there, such as `lognormal`, or pin it with --set"});
}

// How much the function rises as an entry goes from very near a place to nearer still.
double rise_towards(Landscape& landscape, Buffer state, std::size_t entry, double place, double side) {
    const double size = std::abs(place);
    state[entry] = place + side * (place == 0 ? 1e-20 : 1e-11 * size);
    const double near = landscape.value(state);
    state[entry] = place + side * (place == 0 ? 1e-40 : 1e-15 * size);
    const double nearer = landscape.value(state);
    const double rounding = 1e-6 + 1e-12 * std::abs(near);
    if (std::isinf(nearer))
        return nearer;
    return std::abs(nearer - near) > rounding ? nearer - near : 0;
}

// A pole does no harm if the likelihood vanishes there, as it does when a noise's precision is 0.
bool survey_entry(Landscape& landscape, const Latent& latent, const StandardLaw& law, std::size_t entry,
                  const Buffer& state) {
    const PenaltyRef& penalty = landscape.density().penalties[entry];
    const Support support = law.support();
    if (const std::optional<double> pole = penalty ? penalty->pole() : pole_of(law))
        if (rise_towards(landscape, state, entry, *pole, *pole < support.upper ? 1 : -1) <= 0)
            refuse_pole(latent.span, fmt::format("`{}`", latent.unknown), penalty && *pole == 0);
    if (!std::isfinite(support.lower))
        return false;
    const double rise = rise_towards(landscape, state, entry, support.lower, 1);
    if (rise < -0.5)
        refuse_funnel(latent);
    return rise > 0.5 && support.lower == 0;
}

} // namespace

// In a long latent, the last entry that was surveyed stands for those that share its law.
void survey_edges(Landscape& landscape, std::span<const Latent> latents, const Buffer& state) {
    constexpr std::size_t most_surveyed = 32;
    const std::vector<std::vector<LawRef>> laws = laws_at(latents, state);
    std::size_t entry = 0;
    for (std::size_t which = 0; which < latents.size(); ++which) {
        const Latent& latent = latents[which];
        const bool has_fixed_bounds = !latent.laws.fixed.empty() || !latent.laws.is_truncated();
        bool avoids_zero = false;
        for (std::size_t i = 0; i < latent.input->size; ++i, ++entry) {
            const LawRef& law = law_of_entry(laws[which], i);
            if (i < most_surveyed || law != law_of_entry(laws[which], i - 1))
                avoids_zero = survey_entry(landscape, latent, *law, entry, state);
            if (has_fixed_bounds)
                landscape.bound(entry, law->support());
            if (has_fixed_bounds && avoids_zero)
                landscape.take_logarithm(entry);
        }
    }
}

void refuse_runaway(const Landscape& landscape, std::span<const Latent> latents, const Buffer& state) {
    constexpr double near = 1e-6;
    const std::vector<std::vector<LawRef>> laws = laws_at(latents, state);
    std::size_t entry = 0;
    for (std::size_t which = 0; which < latents.size(); ++which) {
        const Latent& latent = latents[which];
        for (std::size_t i = 0; i < latent.input->size; ++i, ++entry) {
            if (latent.laws.fixed.empty() && !laws[which].empty() && pole_of(*law_of_entry(laws[which], i)))
                refuse_pole(latent.span, fmt::format("`{}`", latent.unknown), false);
            const PenaltyRef& penalty = landscape.density().penalties[entry];
            const bool vanishes = penalty && penalty->value(near * near) > penalty->value(near) + 100;
            if (landscape.is_logarithmic(entry) && state[entry] < near && !vanishes)
                refuse_funnel(latent);
        }
    }
}

} // namespace bip::studies
