#include "runtime/plan/exchanges.hpp"

#include "runtime/kernels/general/increments.hpp"
#include "runtime/kernels/general/reflections.hpp"
#include "runtime/plan/affine.hpp"

#include <algorithm>

namespace bip {
namespace {

// The value, and whatever it is made of entry by entry. A free border's differences are padded with one 0.
void collect_terms(const Value& value, std::unordered_set<const Vertex*>& terms) {
    const bool by_step =
        value->step && (value->step->role == Step::Role::sum || value->step->role == Step::Role::product);
    const bool by_map = value->map && (value->map->form() == Operator::Form::diagonal ||
                                       value->map->rows() == value->map->columns() + 1);
    if (terms.insert(value.get()).second && (by_step || by_map))
        for (const Value& input : value->inputs)
            collect_terms(input, terms);
}

bool has_one_law_with_density(const EntryLaws& laws) {
    if (laws.fixed.empty())
        return !laws.family->is_count && std::ranges::all_of(laws.parameters, [](const Value& parameter) {
            return parameter->size == 1;
        });
    const StandardLaw& law = *laws.fixed.front();
    return laws.fixed.size() == 1 && !law.is_normal() && !law.is_count() && law.mass_at_zero() == 0;
}

bool is_mostly_tiny(const EntryLaws& laws) {
    if (laws.fixed.empty())
        return false;
    const StandardLaw& law = *laws.fixed.front();
    const double middle = law.from_normal(0);
    return law.from_normal(3) - middle > 8 * (law.from_normal(1) - middle);
}

Value unconstrained_entries(const Posterior& posterior, std::size_t latent) {
    const std::vector<Value> below = vertices_below({&posterior.entries[latent], 1});
    return *std::ranges::find_if(below, [&](const Value& vertex) {
        return std::ranges::contains(vertex->inputs, posterior.noise[latent]);
    });
}

// A last vertex, on the way from the entries to the height, that is a fixed linear map of them.
struct LastLinear {
    Value vertex;
    AffineTerm term;
};

std::vector<LastLinear> last_linear(const Posterior& posterior, const Value& entries) {
    const std::array roots{posterior.log_weight, posterior.log_likelihood};
    const AffineForms forms = affine_forms(roots, {entries.get()});
    std::vector<LastLinear> found;
    const auto note = [&](const Value& vertex) {
        const AffineForm& form = forms.at(vertex.get());
        if (form.depends() && form.kind == AffineForm::Kind::fixed_maps &&
            !std::ranges::contains(found, vertex, &LastLinear::vertex))
            found.push_back({vertex, form.terms.begin()->second});
    };
    std::ranges::for_each(roots, note);
    for (const Value& vertex : vertices_below(roots))
        if (forms.at(vertex.get()).kind != AffineForm::Kind::fixed_maps)
            std::ranges::for_each(vertex->inputs, note);
    return found;
}

// Each last linear vertex becomes its value at 0, plus its factors times a part of the image.
LinearImage image_of(const Posterior& posterior, std::size_t latent) {
    constexpr std::size_t most_entries = 1UZ << 22U;
    LinearImage image{.latent = latent, .entries = unconstrained_entries(posterior, latent)};
    const std::size_t size = image.entries->size;
    const std::vector<LastLinear> lasts = last_linear(posterior, image.entries);
    std::size_t length = 0;
    bool has_columns = !lasts.empty();
    for (const auto& [vertex, term] : lasts) {
        length += vertex->size;
        has_columns =
            has_columns && length * size <= most_entries &&
            std::ranges::all_of(term.factors, [](const Value& factor) { return factor->size == 1; });
    }
    Replacements cut;
    if (has_columns) {
        image.columns = Matrix(size, length);
        Replacements at_zero{{image.entries.get(), filled(0, size)}};
        std::size_t first = 0;
        for (const auto& [vertex, term] : lasts) {
            const Matrix block = written_out(*chained(term.maps, size));
            for (std::size_t row = 0; row < block.rows; ++row)
                for (std::size_t entry = 0; entry < size; ++entry)
                    image.columns(entry, first + row) = block(row, entry);
            first += block.rows;
            image.parts.push_back(new_input(block.rows));
            cut[vertex.get()] = add(with_replaced(vertex, at_zero),
                                    std::ranges::fold_left(term.factors, image.parts.back(), multiply));
        }
    } else {
        image.parts.push_back(cut[image.entries.get()] = new_input(size));
    }
    image.log_weight = with_replaced(posterior.log_weight, cut);
    image.log_likelihood = with_replaced(posterior.log_likelihood, cut);
    return image;
}

} // namespace

Block increments_of(const DiscreteModel& model) {
    std::vector<Value> unknowns;
    for (const Quantity& quantity : model.saved)
        if (!quantity.variable.is_report)
            unknowns.push_back(quantity.value);
    std::unordered_set<const Vertex*> summed;
    for (const Value& vertex : vertices_below(unknowns))
        if (vertex->map && vertex->map->form() == Operator::Form::running_sum)
            collect_terms(vertex->inputs.front(), summed);
    Block block;
    for (std::size_t i = 0; i < model.latents.size(); ++i)
        if (const Latent& latent = model.latents[i]; latent.input->size > 1 &&
                                                     summed.contains(latent.input.get()) &&
                                                     has_one_law_with_density(latent.laws))
            block.push_back(i);
    return block;
}

Moves exchange_moves(const PosteriorRef& posterior) {
    const DiscreteModel& model = *posterior->model;
    Moves moves;
    for (const std::size_t latent : increments_of(model))
        moves.push_back(increment_move(posterior, image_of(*posterior, latent)));
    const std::vector<Value> tied = vertices_below(model.prior_terms);
    for (const std::size_t i : posterior->all())
        if (const Latent& latent = model.latents[i]; latent.input->size > 2 &&
                                                     latent.laws.fixed.size() == 1 && !latent.cell_prior &&
                                                     std::ranges::contains(tied, latent.input))
            moves.push_back(reflection_move(posterior, i));
    return moves;
}

// Beyond a nonlinear map, a few numbers such as the noise's scale do no harm.
Block served_by_exchanges(const Posterior& posterior) {
    constexpr std::size_t most_others = 4;
    Block served = increments_of(*posterior.model);
    std::erase_if(served, [&](std::size_t i) { return !is_mostly_tiny(posterior.model->latents[i].laws); });
    std::vector<Value> images;
    for (const std::size_t latent : served)
        for (const LastLinear& last : last_linear(posterior, unconstrained_entries(posterior, latent)))
            images.push_back(last.vertex);
    const std::vector<Value> entangled = vertices_below(images);
    const bool stands_alone = std::ranges::all_of(posterior.all(), [&](std::size_t latent) {
        return std::ranges::contains(served, latent) ||
               !std::ranges::contains(entangled, posterior.noise[latent]);
    });
    return stands_alone && posterior.size() <= posterior.size_of(served) + most_others ? served : Block{};
}

} // namespace bip
