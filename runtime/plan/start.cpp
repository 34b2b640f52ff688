#include "runtime/plan/start.hpp"

#include "runtime/kernels/general/sweep_kernel.hpp"
#include "runtime/kernels/quasi_newton.hpp"
#include "runtime/program/discretiser.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip {
namespace {

// log(1 + the mean square of the relative errors), which stays gentle far from the answer.
Value misfit_of(const DiscreteModel& model, const GivenStart& given) {
    const Quantity& saved = *std::ranges::find(
        model.saved, given.unknown, [](const Quantity& quantity) { return quantity.variable.name; });
    Discretiser discretiser;
    const Value wanted = given.value->type.is(Type::Kind::field)
                             ? discretiser.field(given.value).at(saved.variable.axes.front().coordinates)
                             : discretiser.value(given.value);
    const double size = std::sqrt(dot(wanted->entries, wanted->entries) / static_cast<double>(wanted->size));
    if (!wanted->is_constant || !std::isfinite(size))
        fail(given.span, fmt::format("the start of `{}` must be known and finite", given.unknown));
    const Value errors = divide(subtract(saved.value, wanted), filled(size > 0 ? size : 1));
    return entrywise("log1p", {divide(total(power(errors, 2)), filled(static_cast<double>(errors->size)))});
}

} // namespace

Start start_at(const std::shared_ptr<const DiscreteModel>& model, std::span<const GivenStart> given) {
    constexpr std::size_t most_steps = 5000;
    constexpr double most_misfit = 1e-6; // a relative error of 1e-3
    const PosteriorRef posterior = posterior_of(model);
    Replacements from_noise = posterior->from_noise;
    std::vector<Value> misfits;
    for (const GivenStart& start : given)
        misfits.push_back(with_replaced(misfit_of(*model, start), from_noise));

    // Not from 0, where a product of latents is flat and a map with a pole has no slope.
    Buffer position(posterior->size(), 0.1);
    descend(position, objective_of(posterior->noise, total(concatenate(misfits))), most_steps, 1e-18);
    Evaluator left = evaluator_of({.varying = posterior->noise, .wanted = misfits});
    left.run(position);
    for (std::size_t i = 0; i < given.size(); ++i)
        if (!given[i].value->type.is(Type::Kind::field) && !(left.output(i).front() < most_misfit))
            fail(given[i].span,
                 fmt::format("bip finds no draw of the prior of `{}` with this value", given[i].unknown),
                 "a start must lie inside the prior's support");

    Start start{position, position};
    StateWriter write_state(*posterior);
    write_state(start.state);
    const std::vector<Value> used = vertices_below(misfits);
    for (const std::size_t latent : posterior->all())
        for (std::size_t i = posterior->offsets[latent];
             i < posterior->offsets[latent + 1] && !std::ranges::contains(used, posterior->noise[latent]);
             ++i)
            start.position[i] = start.state[i] = NAN;
    return start;
}

} // namespace bip
