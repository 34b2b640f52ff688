#include "runtime/sketch/sketcher.hpp"

#include "runtime/program/discretiser.hpp"
#include "runtime/sketch/drawn_form.hpp"
#include "runtime/sketch/predictions.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace bip {
namespace {

constexpr std::size_t draws_shown = 4;
constexpr std::size_t most_places = 8192; // of a field, off its saved grid
constexpr std::size_t most_pixels = 1U << 16U;
constexpr std::size_t most_values = 1U << 22U; // kept of all the draws: 32 MB

std::size_t most_draws(std::size_t width) {
    constexpr std::size_t fewest = 40;
    return std::max(most_values / std::max(width, 1UZ), fewest);
}

// The default stopping rule's ESS, or an eighth of a long run.
std::size_t draws_for_bands(std::size_t kept, std::size_t width) {
    constexpr std::size_t usual = 400;
    return std::min({kept, std::max(usual, kept / 8), most_draws(width)});
}

bool is_saved_grid(const Places& places, const Variable& variable) {
    const std::vector<double>& saved = variable.axes.front().coordinates;
    if (places.is_image())
        return places.size() == variable.size() && places.x.size() == saved.size() + 1;
    if (places.size() != saved.size() || places.kind == Places::Kind::entries)
        return places.size() == saved.size();
    const auto is_centre = [&](std::size_t i) {
        const double width = places.x[i + 1] - places.x[i];
        return std::abs(places.x[i] + width / 2 - saved[i]) < 1e-6 * width;
    };
    return places.kind == Places::Kind::cells
               ? std::ranges::all_of(std::views::iota(0UZ, saved.size()), is_centre)
               : places.x == saved;
}

// Two programs: one for the few draws that are shown, and one for the many that make bands.
class Sketching {
public:
    Sketching(const Sources& sources, const Model& model, const DiscreteModel& discrete)
        : discrete_(&discrete) {
        std::vector<NodeRef> nodes =
            model.priors | std::views::transform(&Prior::unknown) | std::ranges::to<std::vector>();
        nodes.append_range(model.reports | std::views::transform(&Named::value));
        for (const auto& [node, quantity] : std::views::zip(nodes, discrete.saved)) {
            Places& places = sketch_.spreads.emplace_back(Places::indexes(quantity.variable.size())).places;
            if (node->type.is(Type::Kind::field))
                add_field(node, quantity);
            else if (Places shown = places_of(node, model, sources); std::ranges::is_sorted(shown.x))
                places = std::move(shown);
        }
        first_prediction_ = banded_.size();
        for (const auto& [likelihood, observation] :
             std::views::zip(model.likelihoods, discrete.observations))
            if (!observation.variable.has_potential && observation.stated.data->size > 0)
                predictions_.emplace_back(observation, places_of(likelihood, model, sources), banded_);
    }

    Sketch finish(const StateSource& states, std::size_t kept) && {
        std::size_t width = 0;
        for (std::size_t i = 0; i < first_prediction_; ++i)
            width += banded_[i]->size;
        for (const Predictions& predictions : predictions_)
            width += std::min(predictions.width(), 2 * most_places);
        const std::size_t count = draws_for_bands(kept, width);

        Evaluator few = evaluator_for(shown_);
        Evaluator many = evaluator_for(banded_);
        constexpr std::size_t values_in_a_batch = 1U << 15U;
        Buffer batch;
        std::size_t members = 0;
        std::size_t visited = 0;
        states(count, [&](std::span<const double> state) {
            if (visited * draws_shown % count < draws_shown)
                show(few, state);
            batch.append_range(state);
            ++members;
            if (++visited == count || members == 64 || batch.size() >= values_in_a_batch) {
                gather(many, batch, std::exchange(members, 0), count);
                batch.clear();
            }
        });

        for (const Drawn& drawn : fields_)
            if (const std::size_t size = shown_[drawn.shown]->size; drawn.banded)
                sketch_.spreads[drawn.variable].band =
                    band_of(MatrixView::of(drawn.rows, drawn.rows.size() / size, size));
        for (const Predictions& predictions : predictions_)
            sketch_.fits.push_back(predictions.fit());
        return std::move(sketch_);
    }

private:
    struct Drawn {
        std::size_t variable;
        std::size_t shown;                 // its output in each program
        std::optional<std::size_t> banded; // none if the summary has its quantiles
        Buffer rows;
    };

    void add_field(const NodeRef& node, const Quantity& quantity) {
        Result<DrawnForm> form = catching([&] { return drawn_form(*discrete_->discretiser, node); });
        Drawn& drawn = fields_.emplace_back(sketch_.spreads.size() - 1, shown_.size());
        const std::size_t most = quantity.variable.axes.size() == 2 ? most_pixels : most_places;
        if (!form || (form->places.size() > most && !is_saved_grid(form->places, quantity.variable))) {
            form = DrawnForm{saved_places(quantity.variable), quantity.value};
        } else if (!is_saved_grid(form->places, quantity.variable)) {
            drawn.banded = banded_.size();
            banded_.push_back(form->values);
        }
        shown_.push_back(form->values);
        sketch_.spreads.back().places = std::move(form->places);
    }

    // So few runs do not repay multiplying out the linear maps.
    Evaluator evaluator_for(const std::vector<Value>& wanted) const {
        return evaluator_of({.varying = inputs_of(discrete_->latents), .wanted = wanted, .fuse = false});
    }

    void show(Evaluator& few, std::span<const double> state) {
        few.run(state);
        for (const Drawn& drawn : fields_)
            sketch_.spreads[drawn.variable].draws.emplace_back(std::from_range, few.output(drawn.shown));
    }

    void gather(Evaluator& many, const Buffer& states, std::size_t members, std::size_t count) {
        many.run(states, members);
        for (std::size_t member = 0; member < members; ++member) {
            for (Drawn& drawn : fields_) {
                if (!drawn.banded)
                    continue;
                const std::span<const double> row = many.output(*drawn.banded, member);
                drawn.rows.reserve(count * row.size());
                drawn.rows.append_range(row);
            }
            // A large image of data takes an even share of the draws.
            for (Predictions& predictions : predictions_)
                if (const std::size_t share = std::min(count, most_draws(predictions.width()));
                    gathered_ * share % count < share)
                    predictions.add(many, member, share);
            ++gathered_;
        }
    }

    const DiscreteModel* discrete_;
    Sketch sketch_;
    std::vector<Value> shown_;
    std::vector<Value> banded_; // the fields', then the predictions'
    std::size_t first_prediction_ = 0;
    std::size_t gathered_ = 0;
    std::vector<Drawn> fields_;
    std::vector<Predictions> predictions_;
};

} // namespace

Sketcher sketcher_of(const Request& request, const RuntimeHost& host, const Model& model,
                     const std::shared_ptr<const DiscreteModel>& discrete) {
    return [=](const StateSource& states, std::size_t draws) {
        Sketch sketch = Sketching(request.sources, model, *discrete).finish(states, draws);
        RuntimeHost own_host = host;
        std::map<std::string, Curve> truths = simulated_truths(request, own_host, model);
        for (const auto& [spread, quantity] : std::views::zip(sketch.spreads, discrete->saved)) {
            const auto found = truths.find(quantity.variable.name);
            if (found == truths.end())
                continue;
            Curve& truth = spread.truth.emplace(std::move(found->second));
            // An array's truth lies where the array does.
            if (truth.places.kind == Places::Kind::entries && truth.values.size() == spread.places.size())
                truth.places = spread.places;
            if (truth.places.is_image() != spread.places.is_image())
                spread.truth.reset();
        }
        return sketch;
    };
}

} // namespace bip
