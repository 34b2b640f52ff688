// Restates a model with the cells of its `differences` priors as latents, since a cell's column is sparse.
#include "runtime/plan/large.hpp"
#include "runtime/program/cell_prior.hpp"

namespace bip {
namespace {

std::vector<Lattice::Pair> pairs_of(const CellLattice& lattice) {
    const Sparse differences = lattice.differences();
    std::vector<Lattice::Pair> pairs(differences.rows(), {Lattice::outside, Lattice::outside});
    for (std::size_t row = 0; row < pairs.size(); ++row)
        for (std::size_t at = differences.starts[row]; at < differences.starts[row + 1]; ++at)
            (differences.values[at] > 0 ? pairs[row].after : pairs[row].before) = differences.places[at];
    return pairs;
}

Value mean_of(const Value& cells) {
    return divide(total(cells), filled(static_cast<double>(cells->size)));
}

class Restatement {
public:
    explicit Restatement(const DiscreteModel& stated) : stated_(stated), model_(stated) {}

    // Leaves a prior as it is if its level is more than one draw of a fixed shape.
    void take_cells(const Latent& latent) {
        const CellPrior& prior = *latent.cell_prior;
        const Value input = new_input(prior.cells->size);
        const std::optional<PlacedLaw> level = prior.drawn_level ? take_level(latent, input) : prior.level;
        if (prior.drawn_level && !level)
            return;
        const PlacedLaw of_mean = level.value_or(PlacedLaw{});
        cells_.push_back({input,
                          {.pairs = pairs_of(prior.lattice),
                           .law = prior.steps.standard.fixed.front(),
                           .level = level ? of_mean.standard.fixed.front() : nullptr,
                           .bounds = prior.bounds,
                           .colouring = prior.whitening ? chain(prior.colouring) : nullptr,
                           .whitening = prior.whitening},
                          {prior.steps.location, prior.steps.scale, of_mean.location, of_mean.scale}});
        to_cells_[prior.cells.get()] = input;
        to_stated_[latent.input.get()] = prior.latent_of(input);
        starts_[input.get()] = prior.cells;
        std::erase_if(model_.prior_terms,
                      [&](const Value& term) { return std::ranges::contains(prior.terms, term); });
        // The lattice takes the place of this law.
        *std::ranges::find(model_.latents, latent.input, &Latent::input) = {
            latent.unknown,
            latent.span,
            input,
            {law_family("normal"), {}, {law_family("normal")->standard({})}}};
    }

    // None unless the cells were all that the rest of the model saw of the latents that have gone.
    std::optional<CellModel> finished() {
        std::vector<Value> used = model_.prior_terms;
        const auto restate = [&](Value& value) {
            if (value)
                used.push_back(value = with_replaced(value, to_cells_));
        };
        std::ranges::for_each(model_.guards, restate);
        for (Latent& latent : model_.latents)
            std::ranges::for_each(latent.laws.parameters, restate);
        for (Observation& observation : model_.observations)
            for (Value* value : {&observation.independent.location, &observation.independent.scale,
                                 &observation.log_jacobian})
                restate(*value);
        for (const CellModel::Cells& own : cells_)
            used.append_range(own.parameters);
        const auto has_gone = [&](const Value& vertex) { return to_stated_.contains(vertex.get()); };
        if (cells_.empty() || std::ranges::any_of(vertices_below(used), has_gone))
            return std::nullopt;
        if (!stated_.start.state.empty()) {
            Evaluator evaluator(program_between(stated_, model_, starts_));
            evaluator.run(stated_.start.state);
            model_.start = {Buffer(std::from_range, evaluator.output(0))};
        }
        const ProgramRef to_stated = program_between(model_, stated_, to_stated_);
        return CellModel{std::make_shared<const DiscreteModel>(std::move(model_)), std::move(cells_),
                         to_stated};
    }

private:
    // From one model's state to the other's. `given` has the latents that the first lacks.
    static ProgramRef program_between(const DiscreteModel& from, const DiscreteModel& to,
                                      const Replacements& given) {
        std::vector<Value> parts = inputs_of(to.latents);
        for (Value& part : parts)
            if (const auto found = given.find(part.get()); found != given.end())
                part = found->second;
        return std::make_shared<const Program>(Schedule{
            .varying = inputs_of(from.latents), .wanted = {concatenate(std::move(parts))}, .fuse = false});
    }

    std::optional<PlacedLaw> take_level(const Latent& cells, const Value& input) {
        const Value& level = cells.cell_prior->drawn_level;
        const std::vector<Value> below = vertices_below({&level, 1});
        std::vector<Latent> drawn = stated_.latents;
        std::erase_if(drawn, [&](const Latent& latent) {
            return latent.unknown != cells.unknown || !std::ranges::contains(below, latent.input);
        });
        if (drawn.size() != 1)
            return std::nullopt;
        const Latent& own = drawn.front();
        if (own.input->size != 1 || own.laws.fixed.empty() || own.laws.family->is_count ||
            affine_form(level, {own.input.get()}).kind == AffineForm::Kind::nonlinear)
            return std::nullopt;
        const auto level_at = [&](double value) {
            Replacements fixed{{own.input.get(), filled(value)}};
            return with_replaced(level, fixed);
        };
        PlacedLaw law{
            .standard = own.laws, .location = level_at(0), .scale = subtract(level_at(1), level_at(0))};
        to_stated_[own.input.get()] = divide(subtract(mean_of(input), law.location), law.scale);
        std::erase_if(model_.latents, [&](const Latent& latent) { return latent.input == own.input; });
        return law;
    }

    const DiscreteModel& stated_;
    DiscreteModel model_;
    std::vector<CellModel::Cells> cells_;
    Replacements to_cells_;
    Replacements to_stated_; // for each latent that has gone, its value
    Replacements starts_;    // for each new one, its value in the stated model
};

} // namespace

CellModel with_cells_as_latents(const std::shared_ptr<const DiscreteModel>& stated) {
    Restatement restatement(*stated);
    for (const Latent& latent : stated->latents)
        if (latent.cell_prior)
            restatement.take_cells(latent);
    return restatement.finished().value_or(CellModel{stated});
}

} // namespace bip
