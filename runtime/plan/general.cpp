#include "runtime/plan/general.hpp"

#include "runtime/equations/roughness.hpp"
#include "runtime/kernels/general/slices.hpp"
#include "runtime/kernels/general/sweep_kernel.hpp"
#include "runtime/kernels/hamiltonian/hamiltonian.hpp"
#include "runtime/plan/affine.hpp"
#include "runtime/plan/exchanges.hpp"
#include "runtime/plan/jumps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace bip {
namespace {

// Noise on a bounded interval walls the prediction in on both sides, at each datum.
bool is_bounded(const Observation& observation) {
    return observation.has_noise_form() && std::ranges::any_of(observation.laws.fixed, [](const LawRef& law) {
               return std::isfinite(law->support().lower) && std::isfinite(law->support().upper);
           });
}

// Those that the roots depend on, with the roots themselves.
std::unordered_set<const Vertex*> all_below(std::span<const Value> roots) {
    std::unordered_set<const Vertex*> below;
    for (const Value& vertex : vertices_below(roots))
        below.insert(vertex.get());
    return below;
}

Sweep by_slices(const PosteriorRef& posterior, std::string reason) {
    Moves moves{slice_move(posterior, posterior->all())};
    moves.append_range(exchange_moves(posterior));
    return {"slice", std::move(reason), in_turn(std::move(moves))};
}

// Entries with no variance go so far out that the likelihood becomes a wall, where paths stall and slices do
// not. A path's increments have their exchanges instead.
Block heavy_tailed_in(const Posterior& posterior, Block block) {
    const Block increments = increments_of(*posterior.model);
    std::erase_if(block, [&](std::size_t i) {
        const Latent& latent = posterior.model->latents[i];
        const auto lacks_variance = [](const LawRef& law) {
            return law->survival(1e9) > law->survival(1e8) / 99;
        };
        return latent.input->size < 5 || latent.input->size > 512 || std::ranges::contains(increments, i) ||
               std::ranges::none_of(latent.laws.fixed, lacks_variance);
    });
    return block;
}

// Under normal noise, the likelihood then has no plateau on which a path could lose its way.
bool is_seen_linearly(const DiscreteModel& model, const Block& block) {
    InputSet inputs;
    for (const std::size_t latent : block)
        inputs.insert(model.latents[latent].input.get());
    return std::ranges::all_of(model.observations, [&](const Observation& observation) {
        return observation.laws.family == law_family("normal") &&
               observation.independent.scale->is_constant &&
               affine_form(observation.independent.location, inputs).kind != AffineForm::Kind::nonlinear;
    });
}

// The latents that have no gradient are moved by slices.
SweepOrReason by_gradients(const PosteriorRef& posterior, std::string name,
                           MoveRef (*make)(PosteriorRef, Block)) {
    const Blocks blocks = blocks_of(*posterior);
    if (blocks.smooth.empty())
        return std::unexpected(fmt::format("it needs a gradient, but {}", blocks.why_rough));
    Moves moves{make(posterior, blocks.smooth)};
    if (const Block heavy = heavy_tailed_in(*posterior, blocks.smooth); !heavy.empty())
        moves.push_back(extra_slice_move(posterior, heavy, is_seen_linearly(*posterior->model, heavy)));
    if (!blocks.rough.empty())
        moves.push_back(slice_move(posterior, blocks.rough));
    moves.append_range(exchange_moves(posterior));
    return Sweep{std::move(name),
                 fmt::format("the density has a gradient in {}", unknowns_in(*posterior, blocks.smooth)),
                 in_turn(std::move(moves))};
}

// Adds the moves that the other latents would have by themselves.
MoveRef with_the_rest(const PosteriorRef& posterior, Moves moves, const Block& moved) {
    Blocks blocks = blocks_of(*posterior);
    for (Block* block : {&blocks.smooth, &blocks.rough})
        std::erase_if(*block, [&](std::size_t latent) { return std::ranges::contains(moved, latent); });
    if (!blocks.smooth.empty())
        moves.push_back(hmc_move(posterior, blocks.smooth));
    if (!blocks.rough.empty())
        moves.push_back(slice_move(posterior, blocks.rough));
    moves.append_range(exchange_moves(posterior));
    return in_turn(std::move(moves));
}

SweepOrReason by_jumps(const PosteriorRef& posterior) {
    if (posterior->model->jump_terms.empty())
        return std::unexpected("no prior has a `compound_poisson` term whose jumps are kept one by one");
    auto [moves, moved] = jump_moves(posterior);
    return Sweep{"jumps", "the number of jumps is unknown",
                 with_the_rest(posterior, std::move(moves), moved)};
}

SweepOrReason by_exchanges(const PosteriorRef& posterior) {
    const Block served = served_by_exchanges(*posterior);
    if (served.empty())
        return std::unexpected("it needs a path with a few large increments, whose law and scale are known, "
                               "and no other term beside it");
    return Sweep{
        "exchange",
        fmt::format("a few increments of {} are far larger than the rest", unknowns_in(*posterior, served)),
        with_the_rest(posterior, {}, served), true};
}

struct NamedSweep {
    std::string_view name;
    SweepOrReason (*make)(const PosteriorRef&);
};

constexpr std::string_view asked_for = "it was asked for, and needs no gradient";

constexpr std::array named_samplers{
    NamedSweep{"nuts",
               [](const PosteriorRef& posterior) { return by_gradients(posterior, "nuts", nuts_move); }},
    NamedSweep{"hmc", [](const PosteriorRef& posterior) { return by_gradients(posterior, "hmc", hmc_move); }},
    NamedSweep{"jumps", by_jumps},
    NamedSweep{"exchange", by_exchanges},
    NamedSweep{"slice",
               [](const PosteriorRef& posterior) -> SweepOrReason {
                   return by_slices(posterior, std::string(asked_for));
               }},
    NamedSweep{"pcn",
               [](const PosteriorRef& posterior) -> SweepOrReason {
                   return Sweep{"pcn", std::string(asked_for), pcn_move(posterior, posterior->all())};
               }},
    NamedSweep{"direct",
               [](const PosteriorRef& posterior) {
                   return direct_move(posterior).transform([](MoveRef move) {
                       return Sweep{"direct", "there are no data to fit", std::move(move)};
                   });
               }},
};

} // namespace

Blocks blocks_of(const Posterior& posterior) {
    const DiscreteModel& model = *posterior.model;
    std::vector<Value> density = model.prior_terms;
    std::vector<Value> walls;
    for (const Observation& observation : model.observations) {
        density.push_back(observation.log_likelihood);
        if (is_bounded(observation))
            walls.push_back(observation.stated.location);
    }
    std::vector<Value> jumps;
    for (const Value& vertex : vertices_below(density))
        jumps.append_range(rough_inputs(*vertex));
    for (const Latent& latent : model.latents)
        if (latent.laws.family->is_count)
            jumps.append_range(latent.laws.parameters);
    const auto under_jumps = all_below(jumps);
    const auto under_walls = all_below(walls);

    Blocks blocks;
    for (const std::size_t i : posterior.all()) {
        const Latent& latent = model.latents[i];
        std::string why;
        if (latent.laws.family->is_count)
            why = fmt::format("the law of `{}` draws a count", latent.unknown);
        else if (under_jumps.contains(latent.input.get()))
            why = fmt::format("the likelihood jumps as `{}` changes", latent.unknown);
        else if (under_walls.contains(latent.input.get()))
            why = fmt::format("bounded noise rules out most values of `{}`", latent.unknown);
        (why.empty() ? blocks.smooth : blocks.rough).push_back(i);
        if (blocks.why_rough.empty())
            blocks.why_rough = why;
    }
    return blocks;
}

Sweep best_sweep(const PosteriorRef& posterior) {
    for (const auto make : {by_jumps, by_exchanges})
        if (SweepOrReason sweep = make(posterior))
            return *std::move(sweep);
    SweepOrReason sweep = by_gradients(posterior, "hmc", hmc_move);
    return sweep ? *std::move(sweep) : by_slices(posterior, blocks_of(*posterior).why_rough);
}

std::vector<std::string_view> sweep_names() {
    std::vector<std::string_view> names(named_samplers.size());
    std::ranges::transform(named_samplers, names.begin(), &NamedSweep::name);
    return names;
}

SweepOrReason named_sweep(const PosteriorRef& posterior, std::string_view name) {
    return std::ranges::find(named_samplers, name, &NamedSweep::name)->make(posterior);
}

} // namespace bip
