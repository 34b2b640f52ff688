// Compound Poisson laws of numbers, of functions and of a path's increments: see jump_term.hpp.
#include "compiler/builtins/call.hpp"
#include "compiler/limits.hpp"
#include "runtime/fields/moving.hpp"
#include "runtime/fields/plane/quadrants.hpp"
#include "runtime/program/jump_term.hpp"
#include "runtime/program/law_numerics.hpp"
#include "runtime/program/plane_numerics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace bip {
namespace {

// The independent parts that add up to a law, or none if one of them is not a location and a scale.
std::vector<PlacedLaw> parts_of(Discretiser& discretiser, const NodeRef& law, std::size_t count) {
    if (!part_with(law, Trait::no_density)) {
        const PlacedLaw whole = discretiser.placed(law, count);
        return whole.is_sorted ? std::vector<PlacedLaw>() : std::vector{whole};
    }
    if (law->calls("compound_poisson"))
        return {};
    std::vector<PlacedLaw> parts =
        parts_of(discretiser, law->inputs[0], law->calls("iid") ? law->type.shape.size() : count);
    if (parts.empty() || law->calls("iid"))
        return parts;
    if (law->calls("law_sum")) {
        const std::vector<PlacedLaw> others = parts_of(discretiser, law->inputs[1], count);
        parts.append_range(others);
        return others.empty() ? others : parts;
    }
    const Value value = discretiser.value(law->inputs[1]);
    if (law->calls("law_shifted")) {
        parts.front().location = add(parts.front().location, value);
        return parts;
    }
    for (PlacedLaw& part : parts) {
        part.location = multiply(value, part.location);
        part.scale = multiply(value, part.scale);
    }
    return parts;
}

// The law of so many slots, one after another.
PlacedLaw repeated(PlacedLaw law, std::size_t slots) {
    std::vector<std::size_t> entries(law.count * slots);
    for (std::size_t i = 0; i < entries.size(); ++i)
        entries[i] = i % law.count;
    for (Value& parameter : law.standard.parameters)
        parameter = parameter->size == 1 ? parameter : gathered(parameter, entries);
    if (const std::vector<LawRef> own = law.standard.fixed; own.size() > 1)
        for (std::size_t slot = 1; slot < slots; ++slot)
            law.standard.fixed.append_range(own);
    law.count = entries.size();
    return law;
}

PlacedLaw standard_law(std::string_view name, std::vector<Value> shapes, std::size_t count) {
    PlacedLaw law{.standard = {law_family(name), std::move(shapes)}, .count = count};
    law.standard.fixed = constant_laws(law.standard);
    return law;
}

Value rate_of(Discretiser& discretiser, const Node& law, double length) {
    const NodeRef& written = law.argument("rate");
    const Value rate = discretiser.value(written);
    discretiser.require_not_negative(rate, written->span, "the rate of `compound_poisson`");
    return multiply(filled(length), rate);
}

// Draws the counts, then the sums of that many jumps, and records the term.
class TermBuilder {
public:
    TermBuilder(Discretiser& discretiser, Span span, Value rate, std::size_t count)
        : discretiser_(&discretiser), span_(span), rate_(std::move(rate)),
          counts_(discretiser.new_latent(standard_law("poisson", {rate_}, count), span)) {
        term_->counts = last_latent();
        if (!counts_->is_constant)
            discretiser.jump_terms.push_back(term_);
    }

    Value sum_of(const NodeRef& law, std::size_t count) {
        std::vector<PlacedLaw> parts = parts_of(*discretiser_, law, count);
        // Entries that are correlated cannot be summed before their own counts cut them off.
        if (counts_->size > 1 &&
            std::ranges::any_of(parts, [](const PlacedLaw& part) { return !!part.factor; }))
            parts.clear();
        Value sum = filled(0);
        for (const PlacedLaw& part : parts) {
            Value standard = standard_sum(part);
            if (part.factor)
                standard = matrix_product(part.factor, standard, part.count);
            sum = add(sum, add(multiply(counts_, part.location), multiply(part.scale, standard)));
        }
        for (std::size_t slot = 0; parts.empty() && slot < slots(count); ++slot)
            sum = add(sum, multiply(whether_active(slot), discretiser_->draw(law, {count})));
        return sum;
    }

    Field field_sum_of(const Domain& domain, const NodeRef& law) {
        if (!law->type.law)
            return counts_ * discretiser_->field_on(domain, law);
        if (law->type.kind != Type::Kind::field)
            return Field::of(uniform_field(domain, sum_of(law, 1)));
        if (law->calls("law_sum") || law->calls("law_shifted")) {
            const Field first = field_sum_of(domain, law->inputs[0]);
            return first + field_sum_of(domain, law->inputs[1]);
        }
        if (law->calls("law_scaled")) {
            const Value factor = discretiser_->value(law->inputs[1]);
            return factor * field_sum_of(domain, law->inputs[0]);
        }
        if (law->calls("series"))
            return series_sum(*discretiser_, *law, counts_,
                              [this](const NodeRef& each, std::size_t count) { return sum_of(each, count); });
        Field sum = whether_active(0) * discretiser_->field_on(domain, law);
        for (std::size_t slot = 1; slot < slots(sum.resolution()); ++slot)
            sum = std::move(sum) + whether_active(slot) * discretiser_->field_on(domain, law);
        return sum;
    }

    // Data often call for more jumps than the prior does, and a path's spare slots cost little.
    Field path_of(const NodeRef& law, const Domain& domain, std::size_t cells) {
        const std::size_t count = slots(1, 32);
        const Value fractions = discretiser_->new_latent(standard_law("uniform", {}, count), span_);
        term_->places = last_latent();
        const Value sizes = sizes_of(law, count);
        const Value places = add(filled(domain.low[0]), multiply(filled(domain.length()), fractions));
        return Field::of(staircase(domain, active_slots(counts_, places, domain.high[0]), sizes, cells,
                                   discretiser_->quadrature));
    }

    Field sheet_of(const NodeRef& law, const Domain& domain, CellGrid cells) {
        const std::size_t count = slots(cells.x + cells.y);
        const Value fractions = discretiser_->new_latent(standard_law("uniform", {}, 2 * count), span_);
        term_->places = last_latent();
        std::array<Value, 2> corners;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            const std::vector picks(std::from_range,
                                    std::views::iota(axis, 2 * count) | std::views::stride(2));
            corners[axis] = add(filled(domain.low[axis]),
                                multiply(filled(domain.length(axis)), gathered(fractions, picks)));
        }
        return quadrants(domain, corners, active_slots(counts_, sizes_of(law, count), 0), cells,
                         discretiser_->quadrature);
    }

private:
    std::size_t last_latent() const { return discretiser_->latents.size() - 1; }

    // Of jumps that have places.
    Value sizes_of(const NodeRef& law, std::size_t count) {
        const std::vector<PlacedLaw> parts = parts_of(*discretiser_, law, count);
        Value sizes = parts.empty() ? discretiser_->draw(law, {count}) : filled(0);
        for (const PlacedLaw& part : parts) {
            sizes =
                add(sizes, add(part.location, multiply(part.scale, discretiser_->new_latent(part, span_))));
            term_->marks.push_back({{last_latent()}, 1, part.location, part.scale});
        }
        return sizes;
    }

    Value whether_active(std::size_t slot) const {
        return sum_of_active(counts_, filled(1, counts_->size), counts_->size, slot);
    }

    // Counts that are already drawn need no spare slots.
    std::size_t slots(std::size_t width, std::size_t least = 1) {
        if (!term_->slots && counts_->is_constant) {
            const double most = std::min(std::ranges::max(counts_->entries), 2.0 * limits::count);
            term_->slots = std::max(static_cast<std::size_t>(most), 1UZ);
        } else if (!term_->slots) {
            term_->slots = discretiser_->jump_room *
                           std::max(least, slots_for(rate_, counts_->size, discretiser_->latents));
            discretiser_->guards.push_back(subtract(filled(static_cast<double>(*term_->slots)), counts_));
        }
        if (*term_->slots * width > limits::count)
            fail(span_, fmt::format("these jumps take more than the limit of {} numbers", limits::count),
                 "lower the rate; a sum of very many jumps is close to a `normal` or `stable` law");
        return *term_->slots;
    }

    Value standard_sum(const PlacedLaw& part) {
        const std::vector<LawRef>& laws = part.standard.fixed;
        const Value first = discretiser_->new_latent(part, span_);
        Marks marks{{last_latent()},
                    part.count,
                    part.location,
                    part.scale,
                    laws.size() == 1 ? laws.front()->stability() : std::nullopt};
        Value sum = marks.stability ? multiply(power(counts_, 1 / *marks.stability), first)
                                    : sum_of_active(counts_, first, part.count, 0);
        if (!marks.stability && slots(part.count) > 1) {
            const Value others = discretiser_->new_latent(repeated(part, slots(part.count) - 1), span_);
            marks.latents.push_back(last_latent());
            sum = add(sum, sum_of_active(counts_, others, part.count, 1));
        }
        term_->marks.push_back(std::move(marks));
        return sum;
    }

    Discretiser* discretiser_;
    Span span_;
    Value rate_;
    Value counts_;
    std::shared_ptr<JumpTerm> term_ = std::make_shared<JumpTerm>();
};

// Centred normal jumps at a known rate add up to a scale mixture of normals, which is one latent.
Value as_normal_mixture(Discretiser& discretiser, const Node& law, const Value& rate, std::size_t count) {
    constexpr double highest_rate = 100;
    if (!rate->is_constant || std::ranges::max(rate->entries) > highest_rate)
        return nullptr;
    const std::vector<PlacedLaw> parts = parts_of(discretiser, law.argument("jumps"), count);
    if (parts.size() != 1)
        return nullptr;
    const PlacedLaw& jumps = parts.front();
    const std::vector<LawRef>& laws = jumps.standard.fixed;
    if (jumps.count != count || jumps.factor || !is_all(jumps.location, 0) || laws.size() != 1 ||
        !laws.front()->is_normal())
        return nullptr;
    const PlacedLaw mixture = standard_law("poisson_normal", {rate}, count);
    return mixture.standard.fixed.empty() ? nullptr
                                          : multiply(jumps.scale, discretiser.new_latent(mixture, law.span));
}

// One rate with jumps that are vectors makes one count, and a vector of rates a count for each entry.
Value draw_compound(Discretiser& discretiser, const Node& law, Draws draws) {
    const Value rate = rate_of(discretiser, law, draws.power);
    const std::size_t count = law.type.shape.rank == 0 ? draws.count : rate->size;
    if (Value mixture = as_normal_mixture(discretiser, law, rate, count))
        return mixture;
    return TermBuilder(discretiser, law.span, rate, count).sum_of(law.argument("jumps"), count);
}

Field compound_field(Discretiser& discretiser, const Node& law) {
    return TermBuilder(discretiser, law.span, rate_of(discretiser, law, 1), 1)
        .field_sum_of(law.type.domain, law.argument("jumps"));
}

} // namespace

Field jump_path(Discretiser& discretiser, const Node& law, const Domain& domain, std::size_t cells) {
    return TermBuilder(discretiser, law.span, rate_of(discretiser, law, domain.length()), 1)
        .path_of(law.argument("jumps"), domain, cells);
}

Field jump_sheet(Discretiser& discretiser, const Node& law, const Domain& domain, CellGrid cells) {
    return TermBuilder(discretiser, law.span, rate_of(discretiser, law, domain.length(0) * domain.length(1)),
                       1)
        .sheet_of(law.argument("jumps"), domain, cells);
}

extern std::vector<Numerics> jump_law_numerics() {
    return {{.name = "compound_poisson", .field = compound_field, .draw = draw_compound}};
}

} // namespace bip
