#include "runtime/studies/mode/stated_density.hpp"

#include "compiler/builtins/call.hpp"
#include "runtime/plan/affine.hpp"
#include "runtime/program/law_numerics.hpp"
#include "runtime/studies/resolution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bip::studies {
namespace {

Value total_log_size(const Value& values, std::size_t count) {
    return total(spread(entrywise("log", {entrywise("abs", {values})}), count));
}

bool is_placed(const NodeRef& law) {
    return law->type.kind == Type::Kind::array && part_with(law, Trait::no_density) == nullptr;
}

// The log Jacobian from the latents to the stated coordinates, up to a constant. Those are the draws of each
// law of numbers: an unknown itself, a series' ξ, a process's increments, or the cells of `differences`.
Value log_jacobian(Discretiser& discretiser, const NodeRef& law, std::size_t count) {
    if (!law || !law->type.law || law->known())
        return filled(0);
    if (is_placed(law)) {
        const PlacedLaw placed = discretiser.placed(law, count);
        std::vector<std::size_t> diagonal(placed.factor ? placed.count : 0);
        for (std::size_t i = 0; i < diagonal.size(); ++i)
            diagonal[i] = i * (placed.count + 1);
        return add(total_log_size(placed.scale, placed.count),
                   placed.factor ? total_log_size(gathered(placed.factor, diagonal), placed.count)
                                 : filled(0));
    }
    if (law->calls("series")) {
        const auto shared_out = [&](const NodeRef& each, std::size_t entries) {
            return divide(log_jacobian(discretiser, each, entries), filled(static_cast<double>(entries)));
        };
        return total(discretiser.draw_each(law->argument("coefficients"), series_indexes(discretiser, *law),
                                           shared_out));
    }
    if (law->calls("levy") || law->calls("differences"))
        count = std::ranges::fold_left(sides_of(*law), 1UZ, std::multiplies());
    else if (law->type.kind == Type::Kind::field)
        count = 1;
    else if (law->type.shape.rank > 0)
        count = law->type.shape.size();
    if (law->calls("differences") && law->argument("level"))
        return add(count > 1 ? log_jacobian(discretiser, law->argument("law"), count - 1) : filled(0),
                   log_jacobian(discretiser, law->argument("level"), 1));
    Value sum = filled(0);
    for (const NodeRef& part : law->inputs) {
        const bool is_one_constant = part && law->builtin->internal && !law->calls("iid") &&
                                     law->type.shape.rank > part->type.shape.rank;
        sum = add(sum, log_jacobian(discretiser, part, is_one_constant ? 1 : count));
    }
    return sum;
}

class DensityBuilder {
public:
    DensityBuilder(const DiscreteModel& discrete, double epsilon) : discrete_(&discrete), epsilon_(epsilon) {
        for (const Latent& latent : discrete.latents)
            inputs_.insert(latent.input.get());
    }

    StatedDensity build(const Model& model) {
        Discretiser& discretiser = *discrete_->discretiser;
        Value log_prior = filled(0);
        std::vector<std::string> sorted;
        for (const Prior& prior : model.priors) {
            const Value scales = log_jacobian(discretiser, prior.law(), 1);
            result_.is_convex = result_.is_convex && scales->is_constant;
            log_prior = subtract(log_prior, scales);
            if (!is_placed(prior.law()))
                continue;
            // The latents of an `ordered` law are only a chart of its sorted entries.
            if (const PlacedLaw law = discretiser.placed(prior.law()); law.is_sorted) {
                sorted.push_back(prior.name());
                const Value terms =
                    log_densities(law.standard, discretiser.value(prior.unknown), law.location, law.scale);
                log_prior =
                    add(log_prior, smooth_part(terms, terms->size, {prior.span, "`" + prior.name() + "`"}));
            }
        }
        for (const Latent& latent : discrete_->latents)
            log_prior = add(log_prior, own_part(latent, std::ranges::contains(sorted, latent.unknown)));
        for (const Value& terms : discrete_->prior_terms)
            log_prior = add(log_prior, smooth_part(terms, terms->size, {}));
        for (const Value& guard : discrete_->guards)
            log_prior = add(log_prior, total(entrywise("times_log", {filled(0), guard})));
        result_.log_prior = log_prior;

        const bool has_convex_prior = std::exchange(result_.is_convex, true);
        result_.log_likelihood = filled(0);
        for (const Observation& observation : discrete_->observations)
            result_.log_likelihood =
                add(result_.log_likelihood,
                    smooth_part(observation.log_likelihood, observation.log_likelihood->size,
                                {observation.span, "the noise", true}));
        result_.has_convex_likelihood = result_.is_convex;
        result_.is_convex = result_.is_convex && has_convex_prior;
        return std::move(result_);
    }

private:
    struct Source {
        Span span;
        std::string name = "the differences";
        bool is_likelihood = false;
    };

    std::vector<PenaltyRef> penalties_of(std::span<const LawRef> laws, std::size_t count) {
        std::vector<PenaltyRef> penalties;
        for (std::size_t i = 0; i < count; ++i) {
            const LawRef& law = law_of_entry(laws, i);
            PenaltyRef& penalty = known_[law];
            if (!penalty)
                penalty = std::make_shared<const Penalty>(law, epsilon_);
            result_.is_convex = result_.is_convex && penalty->is_convex();
            penalties.push_back(penalty);
        }
        return penalties;
    }

    Value own_part(const Latent& latent, bool is_chart) {
        const std::size_t size = latent.input->size;
        if (latent.sums_to_zero)
            result_.rough_terms.push_back({total(latent.input)});
        if (!is_chart && !latent.laws.fixed.empty()) {
            result_.penalties.append_range(penalties_of(latent.laws.fixed, size));
            return filled(0);
        }
        result_.penalties.resize(result_.penalties.size() + size);
        result_.is_convex = false;
        return is_chart ? filled(0) : total(log_densities(latent.laws, latent.input));
    }

    // The sum of so many entries, less the log densities that become rough terms. What else a prior's terms
    // hold only cancels its latents' own laws.
    Value smooth_part(const Value& terms, std::size_t count, const Source& source) {
        if (terms->step && terms->step->role == Step::Role::sum) {
            const Value first = smooth_part(terms->inputs[0], count, source);
            return add(first, smooth_part(terms->inputs[1], count, source));
        }
        Value whole = total(spread(terms, count));
        const EntryLaws* laws = laws_of_density(*terms);
        if (laws == nullptr || laws->fixed.empty() || laws->family->is_count || terms->size != count) {
            result_.is_convex =
                result_.is_convex && (terms->is_constant || (laws == nullptr && !source.is_likelihood));
            return whole;
        }
        RoughTerm term{divide(subtract(terms->inputs[0], terms->inputs[1]), terms->inputs[2]),
                       penalties_of(laws->fixed, count), source.is_likelihood ? "residuals" : "differences"};
        result_.is_convex =
            result_.is_convex && affine_form(term.values, inputs_).kind == AffineForm::Kind::fixed_maps;
        const auto is_rough = [](const PenaltyRef& penalty) {
            return penalty->kink() > 0 || penalty->has_wall();
        };
        for (const PenaltyRef& penalty : term.penalties)
            if (penalty->pole())
                refuse_pole(source.span, source.name, penalty->pole() == 0.0);
        if (std::ranges::none_of(term.penalties, is_rough))
            return whole;
        result_.rough_terms.push_back(std::move(term));
        return filled(0);
    }

    const DiscreteModel* discrete_;
    double epsilon_;
    InputSet inputs_;
    std::map<LawRef, PenaltyRef> known_;
    StatedDensity result_;
};

void refuse_atoms(const DiscreteModel& discrete) {
    const auto has_atom = [](const LawRef& law) { return law->mass_at_zero() > 0; };
    for (const Latent& latent : discrete.latents)
        if (latent.laws.family->is_count || std::ranges::any_of(latent.laws.fixed, has_atom))
            throw Fault(
                {.message = fmt::format("there is no mode: the law of `{}` has an atom", latent.unknown),
                 .span = latent.span,
                 .notes = {"having no jump has a positive probability, so there is no density to maximise"},
                 .help = "read the medians of a run; or state a sparse law with a pole, such as `wp(0.5)`, "
                         "and take "
                         "Hosseini's ε-regularised estimate with --epsilon"});
}

} // namespace

void refuse_pole(Span span, std::string_view whose, bool has_estimate) {
    throw Fault({.message = fmt::format("there is no mode: the density of {} has a pole", whose),
                 .span = span,
                 .notes = {"the posterior's density is infinite there, whatever the data say"},
                 .help = has_estimate
                             ? "`--epsilon 0.01` gives Hosseini's ε-regularised estimate, in which "
                               "log(ε + |ξ|) takes the place of log |ξ|"
                             : "read the medians of a run; Hosseini's ε-regularised estimate needs a "
                               "pole at 0, in a law of fixed shape"});
}

StatedDensity stated_density(const Model& model, const DiscreteModel& discrete, double epsilon) {
    refuse_atoms(discrete);
    return DensityBuilder(discrete, epsilon).build(model);
}

} // namespace bip::studies
