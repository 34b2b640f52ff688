// The `differences` priors, whole and truncated.
#include "runtime/laws/standard.hpp"
#include "runtime/program/cell_prior.hpp"
#include "runtime/program/law_numerics.hpp"

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

// n cells have n + 1 differences between two zeros, and n round a circle; both sets add up to 0.
// With a free border they have n − 1, which are independent.
struct Layout {
    std::size_t cells;
    NodeRef level;
    bool is_closed;
    std::size_t count; // of differences
    std::optional<CellLattice> plane;

    Layout(Discretiser& discretiser, const Node& node)
        : cells(count_of(discretiser, node.argument("modes"))), level(node.argument("level")),
          is_closed(!level || node.type.domain.periodic()),
          count(cells + (level ? 0 : 1) - (is_closed ? 0 : 1)) {
        if (node.type.domain.dimension() == 1)
            return;
        using enum CellLattice::Border;
        const CellLattice::Border with_level = is_closed ? periodic : open;
        plane = {grid_of(discretiser, node.argument("modes"), true), level ? with_level : zero};
        cells = plane->grid.size();
        count = plane->differences().rows();
    }

    Field field_of(const Domain& domain, const Value& values) const {
        return plane ? on_cells(domain, plane->grid, values) : Field::of(on_cells(domain, values));
    }

    bool is_one_level() const { return level && cells == 1; }

    Value path_of(const Value& steps) const {
        const Value path = mapped(running_sum(is_closed ? count : cells),
                                  is_closed ? steps : mapped(window(cells, count, -1), steps));
        return mapped(level ? centring(cells) : window(cells, count, 0), path);
    }

    // A place past the last cell reads 0.
    Value differences_of(const Value& values) const {
        if (plane)
            return mapped(sparse_operator(plane->differences()), values);
        std::vector<std::size_t> after(count);
        std::vector<std::size_t> before(count);
        for (std::size_t i = 0; i < count; ++i) {
            after[i] = is_closed ? i : i + 1;
            before[i] = after[i] > 0 ? after[i] - 1 : count - 1;
        }
        return subtract(gathered(values, after), gathered(values, before));
    }
};

// The law of differences that add up to 0, with its location moved into the standard law.
PlacedLaw closed_law(Discretiser& discretiser, const NodeRef& written, std::size_t count) {
    if (written->calls("law_scaled")) {
        const Value factor = discretiser.value(written->argument("factor"));
        PlacedLaw law = closed_law(discretiser, written->argument("law"), count);
        law.scale = multiply(factor, law.scale);
        return law;
    }
    PlacedLaw law = discretiser.placed(written, count);
    LawRef& standard = law.standard.fixed.front();
    // The mean of normals has no effect, once their sum is given.
    if (!is_all(law.location, 0) && !standard->is_normal()) {
        const Value offset = divide(law.location, law.scale);
        if (!offset->is_constant || !std::isfinite(offset->entries.front()))
            fail(written->span, "differences that add up to 0 need a location of 0, or a fixed scale above 0",
                 "for an unknown scale b, write `b * LAW`");
        standard = shifted_law(standard, offset->entries.front());
    }
    law.location = filled(0);
    if (standard->support().lower >= 0 || standard->support().upper <= 0)
        fail(written->span, "these differences must add up to 0, but their law gives them all one sign",
             "on an interval or box, `level` frees the border");
    return law;
}

Value cell_values(Discretiser& discretiser, const Node& node) {
    const Layout layout(discretiser, node);
    Value mean = layout.level ? discretiser.draw(layout.level) : filled(0);
    if (layout.is_one_level())
        return mean;
    const NodeRef& written = node.argument("law");
    const PlacedLaw law = layout.is_closed ? closed_law(discretiser, written, layout.count)
                                           : discretiser.placed(written, layout.count);
    if (layout.plane)
        return lattice_cells(discretiser, *layout.plane, law, mean, written->span);
    const Value latent = discretiser.new_latent(law, written->span, layout.is_closed);
    return add(mean, layout.path_of(add(law.location, multiply(law.scale, latent))));
}

Value drawn_between(Discretiser& discretiser, const Node& node, Support bounds, Span span) {
    constexpr std::size_t most_cells = 20'000'000;
    const auto is_inside = [&](double value) { return value >= bounds.lower && value <= bounds.upper; };
    for (std::size_t drawn = 0; drawn < most_cells;) {
        Value values = cell_values(discretiser, node);
        if (std::ranges::all_of(values->entries, is_inside))
            return values;
        drawn += values->size + 200; // a try has a fixed cost too
    }
    fail(span, "bip cannot draw from this prior, since almost all its draws leave the bounds",
         "give the unknown a value");
}

// The middle of a fixed law, and about its sd.
std::pair<double, double> middle_and_width(const PlacedLaw& law) {
    const StandardLaw& standard = *law.standard.fixed.front();
    const double scale = law.scale->entries.front();
    return {law.location->entries.front() + scale * standard.from_normal(0),
            std::abs(scale) * (standard.from_normal(1) - standard.from_normal(-1)) / 2};
}

// The cells are the latents, so that no move can leave the bounds. Their own law is a cut normal about as
// wide as the prior; the prior's terms take its density away, and add the true one.
Value latent_between(Discretiser& discretiser, const Node& node, Support bounds, Span span) {
    const Layout layout(discretiser, node);
    const PlacedLaw steps = discretiser.placed(node.argument("law"), layout.count);
    const std::optional<PlacedLaw> level =
        layout.level ? std::optional(discretiser.placed(layout.level)) : std::nullopt;
    if (layout.is_closed && !layout.is_one_level())
        closed_law(discretiser, node.argument("law"), layout.count); // for its faults
    const auto [middle, level_width] = level ? middle_and_width(*level) : std::pair(0.0, 0.0);
    const double step_width = middle_and_width(steps).second;
    if (is_all(steps.scale, 0) || (level && is_all(level->scale, 0)))
        fail(span, "`truncated` needs a law with a density, and a scale of 0 leaves none");
    const Value centre = filled(std::max(bounds.lower, std::min(middle, bounds.upper)));
    const double across = layout.plane ? std::sqrt(layout.cells) : static_cast<double>(layout.cells);
    const Value width = filled(std::hypot(level_width, step_width * std::sqrt(across) / 2));

    PlacedLaw own{.standard = {law_family("normal"),
                               {standardised(filled(bounds.lower), centre, width),
                                standardised(filled(bounds.upper), centre, width)}},
                  .count = layout.cells};
    fix_if_constant(own.standard, node, "the law has no probability between these bounds");
    const Value latent = discretiser.new_latent(own, span);
    Value values = add(centre, multiply(width, latent));
    std::vector<Value> terms{without_stand_in(own.standard, latent)};
    if (!layout.is_one_level())
        terms.push_back(
            log_densities(steps.standard, layout.differences_of(values), steps.location, steps.scale));
    if (level) {
        const Value mean = divide(total(values), filled(static_cast<double>(layout.cells)));
        terms.push_back(log_densities(level->standard, mean, level->location, level->scale));
    }
    discretiser.prior_terms.append_range(terms);
    if (layout.plane && !layout.is_one_level())
        discretiser.latents.back().cell_prior = std::make_shared<const CellPrior>(
            CellPrior{.lattice = *layout.plane,
                      .steps = steps,
                      .bounds = bounds,
                      .cells = values,
                      .terms = terms,
                      .level = level,
                      .latent_of = [=](const Value& cells) { return standardised(cells, centre, width); }});
    return values;
}

// Of a `differences` prior that may be scaled, shifted or cut already. The compiler has found it fixed.
Value cells_between(Discretiser& discretiser, const Node& law, Support bounds, Span span) {
    if (law.calls("differences"))
        return (discretiser.drawing() != nullptr ? drawn_between : latent_between)(discretiser, law, bounds,
                                                                                   span);
    const auto number = [&](std::string_view name) {
        return discretiser.value(law.argument(name))->entries.front();
    };
    const auto inner = [&](double lower, double upper) {
        if (!(lower < upper))
            fail(span, "the law has no probability between these bounds");
        return cells_between(discretiser, *law.argument("law"), {lower, upper}, span);
    };
    if (law.calls("truncated"))
        return inner(std::max(number("lower"), bounds.lower), std::min(number("upper"), bounds.upper));
    if (law.calls("law_shifted")) {
        const double offset = number("offset");
        return add(filled(offset), inner(bounds.lower - offset, bounds.upper - offset));
    }
    const double factor = number("factor");
    const auto [lower, upper] = std::minmax({bounds.lower / factor, bounds.upper / factor});
    return multiply(filled(factor), inner(lower, upper));
}

} // namespace

// Far out, the true density would be lost in the rounding of the two that cancel, and a chain that landed
// there would stay. So past a million standard deviations, the normal tail is kept.
Value without_stand_in(const EntryLaws& laws, const Value& latent) {
    constexpr double farthest = 1e6;
    return entrywise("min",
                     {multiply(filled(-1), log_densities(laws, latent)), filled(farthest * farthest / 2)});
}

Field differences(Discretiser& discretiser, const Node& node) {
    return Layout(discretiser, node).field_of(node.type.domain, cell_values(discretiser, node));
}

Field truncated_differences(Discretiser& discretiser, const Node& node) {
    const Node* whole = &node;
    while (!whole->calls("differences"))
        whole = whole->argument("law").get();
    return Layout(discretiser, *whole)
        .field_of(node.type.domain, cells_between(discretiser, node, {}, node.span));
}

} // namespace bip
