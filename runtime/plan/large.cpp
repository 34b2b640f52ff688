#include "runtime/plan/large.hpp"

#include "runtime/kernels/gaussian/large.hpp"
#include "runtime/operators/parts.hpp"
#include "runtime/program/cell_prior.hpp"

#include <ranges>

namespace bip {
namespace {

// One linear latent's columns of A.
struct Term {
    Latent latent;
    IndexRange range; // among the linear latents
    std::vector<OperatorRef> maps;
};

std::vector<Term> terms_of(const Split& split) {
    std::vector<Term> terms;
    std::size_t next = 0;
    for (const Latent& latent : split.latents(true)) {
        const std::size_t size = latent.input->size;
        const auto found = split.form.terms.find(latent.input.get());
        terms.push_back(
            {latent,
             {std::exchange(next, next + size), size},
             found != split.form.terms.end()
                 ? found->second.maps
                 : std::vector{window(split.prediction->size, size, static_cast<std::ptrdiff_t>(size))}});
    }
    return terms;
}

OperatorRef from_map(const Term& term, std::size_t first) {
    const std::span maps(term.maps);
    return merged(chained(maps.subspan(first), first == 0 ? term.range.size : maps[first - 1]->rows()));
}

bool is_diagonal(const OperatorRef& map) {
    return map->form() == Operator::Form::diagonal;
}

// The product of the diagonal maps that it begins with, and their count.
std::pair<Buffer, std::size_t> leading_scales(const Term& term) {
    Buffer scales(term.range.size, 1);
    std::size_t count = 0;
    for (; count < term.maps.size() && is_diagonal(term.maps[count]); ++count)
        term.maps[count]->apply(Buffer(scales), scales);
    return {std::move(scales), count};
}

// The inverse of a running sum of these multiples.
Sparse scaled_differences(std::span<const double> scales) {
    Sparse matrix{scales.size()};
    for (std::size_t i = 0; i < scales.size(); ++i) {
        if (i > 0)
            matrix.add(i - 1, -1 / scales[i]);
        matrix.add(i, 1 / scales[i]);
        matrix.end_row();
    }
    return matrix;
}

// The cells of a lattice and the values of a path have a sparse precision. Any other latent stands for
// itself.
gaussian::SparseForm sparse_form(const Term& term) {
    const auto [begin, size] = term.range;
    const std::vector<std::size_t> own_scales(std::from_range, std::views::iota(begin, begin + size));
    if (const auto& prior = term.latent.cell_prior;
        prior && prior->whitening && std::ranges::starts_with(term.maps, prior->colouring)) {
        Sparse rough = prior->lattice.differences();
        if (prior->drawn_level) { // nothing else would hold the cells' mean
            rough.add(0, 1);
            rough.end_row();
        }
        return {from_map(term, prior->colouring.size()), sparse_operator(std::move(rough)), prior->whitening,
                std::vector(prior->cells->size, begin)};
    }
    const auto [scales, count] = leading_scales(term);
    if (count < term.maps.size() && term.maps[count]->form() == Operator::Form::running_sum &&
        !std::ranges::contains(scales, 0)) {
        const OperatorRef differences = sparse_operator(scaled_differences(scales));
        return {from_map(term, count + 1), differences, differences, own_scales};
    }
    return {from_map(term, 0), window(size, size, 0), window(size, size, 0), own_scales};
}

gaussian::SparseForm sparse_form(std::span<const Term> terms) {
    std::vector<OperatorRef> seen;
    std::vector<OperatorRef> rough;
    std::vector<OperatorRef> to_latents;
    std::vector<std::size_t> scaled_as;
    for (const Term& term : terms) {
        const gaussian::SparseForm own = sparse_form(term);
        seen.push_back(own.seen);
        rough.push_back(own.rough);
        to_latents.push_back(own.to_latents);
        scaled_as.append_range(own.scaled_as);
    }
    return {side_by_side(seen), block_diagonal(rough), block_diagonal(to_latents), std::move(scaled_as)};
}

// A lattice's parameters are among the conditions of its sites. Under counts, only cells are sites.
Split site_split(const CellModel& cells, bool has_counts) {
    std::vector<Value> parameters;
    for (const CellModel::Cells& own : cells.cells)
        parameters.append_range(own.parameters);
    const std::vector<Value> below = vertices_below(parameters);
    const auto has_density = [](const StandardLaw& law) { return !law.is_count(); };
    return narrowed(
        split_latents(cells.model, AffineForm::Kind::fixed_maps, has_density), [&](const Latent& latent) {
            return has_counts ? std::ranges::contains(cells.cells, latent.input, &CellModel::Cells::input)
                              : !std::ranges::contains(below, latent.input);
        });
}

// Its prior is white noise to the samplers with gradients.
bool is_plain_normal(const CellModel::Cells& cells) {
    const Lattice& lattice = cells.lattice;
    return lattice.law->is_normal() && std::isinf(lattice.bounds.lower) && std::isinf(lattice.bounds.upper);
}

} // namespace

KernelOrReason gaussian_kernel(const Split& split, const LinearModelRef& linear) {
    constexpr std::size_t longest_in_border = 16;
    if (!gaussian::is_large(*linear))
        return gaussian_kernel(linear);
    const std::vector<Term> terms = terms_of(split);
    gaussian::LargeModel model{.linear = linear, .sparse = sparse_form(terms)};
    std::vector<OperatorRef> maps;
    for (const Term& term : terms) {
        const auto [scales, count] = leading_scales(term);
        model.fixed_scales.append_range(scales);
        maps.push_back(from_map(term, count));
        if (const auto [begin, size] = term.range; size <= longest_in_border)
            model.border.append_range(std::views::iota(begin, begin + size));
        else
            model.long_unknowns.push_back(term.range);
    }
    model.map = side_by_side(maps);
    return gaussian::large_kernel(model);
}

std::expected<SiteChoice, std::string> site_choice(const std::shared_ptr<const DiscreteModel>& model,
                                                   SiteStanding standing) {
    // Unless it is asked for, or they are cells.
    const std::size_t fewest_sites = standing == SiteStanding::rivalled ? 32 : many_sites;
    if (model->observations.empty())
        return std::unexpected("there are no data");
    const std::optional<CountModel> counted = with_counts_as_normal(*model);
    const CellModel cells = with_cells_as_latents(counted ? counted->likeness : model);
    if (counted && cells.cells.empty())
        return std::unexpected("the data are counts, and there is no `differences` prior in the plane");
    if (counted && standing != SiteStanding::asked_for && std::ranges::all_of(cells.cells, is_plain_normal))
        return std::unexpected("the data are counts, and the prior is normal");
    if (standing != SiteStanding::asked_for && cells.cells.empty() &&
        std::ranges::none_of(model->latents,
                             [&](const Latent& own) { return own.input->size >= fewest_sites; }))
        return std::unexpected("the unknowns are few");

    const Split split = site_split(cells, counted.has_value());
    const std::vector<Term> terms = terms_of(split);
    SiteModel sites{.to_stated = cells.to_stated,
                    .counts = counted.transform([](const CountModel& own) { return own.counts; })};
    std::vector<Value> parameters;
    for (const CellModel::Cells& own : cells.cells) {
        const auto term =
            std::ranges::find(terms, own.input, [](const Term& one) { return one.latent.input; });
        if (term == terms.end())
            return std::unexpected(
                "the prediction is not a fixed linear map of the cells of a `differences` prior");
        sites.lattices.push_back(own.lattice);
        sites.lattices.back().sites = term->range;
        parameters.append_range(own.parameters);
    }
    return linear_model(split, parameters)
        .and_then([&](LinearModelRef linear) -> std::expected<SiteChoice, std::string> {
            if (terms.empty())
                return std::unexpected("the prediction is not a fixed linear map of any unknown");
            if (!linear->zero_sums.empty())
                return std::unexpected("the differences of a path must add up to 0");
            std::vector<OperatorRef> maps;
            maps.reserve(terms.size());
            for (const Term& term : terms)
                maps.push_back(from_map(term, 0));
            sites.linear = std::move(linear);
            sites.map = side_by_side(maps);
            return site_kernel(std::move(sites), standing).transform([&](KernelRef kernel) {
                return SiteChoice{std::move(kernel), split};
            });
        });
}

} // namespace bip
