// Whether the data lie where the noise has a density.
#include "compiler/check/posterior/feasible.hpp"
#include "compiler/check/posterior/noise.hpp"
#include "compiler/check/posterior/reading.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

// The predictions from which the noise can reach one datum.
std::optional<Range> predictions_for(Forms& forms, const Noise& noise, const Range& support,
                                     std::size_t entry) {
    const Form& datum = forms.of(noise.data, entry);
    const Form& scale = forms.of(noise.scale, entry);
    if (!datum.terms.empty() || !scale.terms.empty())
        return std::nullopt;
    return Range::point(datum.constant) - Range::point(scale.constant) * support;
}

bool overlap(const Range& a, const Range& b) {
    return max(a.low, b.low) < min(a.high, b.high);
}

// Where every prediction is affine in one quantity, each datum confines it to an interval.
bool one_value_serves(Forms& forms, const Noise& noise, const Range& support) {
    const std::vector<Form> rows = forms.leading(noise.location, noise.count());
    if (rows.size() < noise.count() || rows.front().terms.size() != 1)
        return false;
    const std::size_t index = rows.front().terms.begin()->first;
    const Atom atom = forms.atom(index);
    const auto reach = joint_reach(forms, atom.node);
    if (!reach)
        return false;
    Range left = (*reach)[atom.entry % reach->size()];
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const auto wanted = predictions_for(forms, noise, support, i);
        if (!wanted || rows[i].terms.size() != 1 || !rows[i].terms.contains(index) ||
            !(abs(rows[i].terms.at(index)) > 0))
            return false;
        const Range allowed =
            (*wanted - Range::point(rows[i].constant)) / Range::point(rows[i].terms.at(index));
        left = {max(left.low, allowed.low), min(left.high, allowed.high)};
    }
    return left.low < left.high;
}

// Whether two predictions differ by a constant, and their data by more than the noise can make up.
bool data_too_far_apart(Forms& forms, const Noise& noise, const Range& support) {
    const std::vector<Form> rows = forms.leading(noise.location, std::min(noise.count(), most_entries));
    for (std::size_t i = 1; i < rows.size(); ++i) {
        const auto wanted = predictions_for(forms, noise, support, i);
        for (std::size_t j = 0; wanted && j < i; ++j) {
            Form gap = rows[i];
            gap.add(rows[j], -1);
            const auto other = gap.terms.empty() ? predictions_for(forms, noise, support, j) : std::nullopt;
            if (other && Range::point(gap.constant).misses((*wanted - *other).closure()))
                return true;
        }
    }
    return false;
}

// Several quantities that together take every value may serve where one does not.
bool some_values_serve(Forms& forms, const Noise& noise, const Range& support) {
    const std::vector<Form> rows = forms.leading(noise.location, noise.count());
    std::vector<Range> wanted;
    for (std::size_t i = 0; i < rows.size(); ++i)
        if (const auto range = predictions_for(forms, noise, support, i))
            wanted.push_back(*range);
    return wanted.size() == noise.count() && reach_together(forms, rows, wanted);
}

// Whether some draws put every residual inside the noise's support.
bool residuals_reachable(Forms& forms, const Noise& noise, const Range& support) {
    const auto reach = noise.scale->known() && noise.location->type.shape.size() == noise.count()
                           ? joint_reach(forms, noise.location)
                           : std::nullopt;
    for (std::size_t i = 0; reach && i < noise.count(); ++i) {
        const auto wanted = predictions_for(forms, noise, support, i);
        const Range& box = (*reach)[i % reach->size()];
        const bool anywhere = box.low == -infinity && box.high == infinity;
        if (!anywhere && !(wanted && overlap(*wanted, box)))
            return false;
    }
    return reach.has_value();
}

} // namespace

void judge_positivity(Forms& forms, const Noise& noise, const Law& law, Factor& factor) {
    Analysis& analysis = forms.analysis;
    const NodeRef residual = noise.residuals();
    const Value& value = analysis.value(residual);
    factor.requirements.push_back(
        {noise.scale, [](std::size_t) { return Range{.avoids_zero = true}; }, "the noise's scale is not 0"});
    if (!law.unconstrained()) {
        factor.positive = {Status::unproved, &rules::bounded_support,
                           "the data are not shown to be in an order that the law allows",
                           noise.likelihood->span};
        return;
    }
    if (law.reaches(Range{}) && (law.density.positive || value.range().nonzero()))
        return;
    const bool simulated = noise.data->kind == Node::Kind::simulation;
    for (std::size_t i = 0; i < std::max(value.entries.size(), law.support.size()) && !simulated; ++i) {
        const Range& support = law.support[i % law.support.size()];
        // On the very end of the support, only a continuous density is surely 0.
        if (value.entry(i).defined &&
            value.entry(i).misses(law.density.continuous ? support : support.closure())) {
            factor.positive = {
                Status::refuted, &rules::bounded_support,
                fmt::format(
                    "no prediction can give the data: the noise would have to lie in {}, and it lies in {}",
                    value.entry(i).text(), support.text()),
                noise.likelihood->span};
            factor.positive.edits = {
                {noise.likelihood->stated_law->span, "normal(0, 1)", "use noise that can reach any data"}};
            return;
        }
    }
    if (!simulated && law.range().bounded() && data_too_far_apart(forms, noise, law.range())) {
        factor.positive = {
            Status::refuted, &rules::bounded_support,
            "no prediction can give the data: two of them lie further apart than the noise allows",
            noise.likelihood->span};
        return;
    }
    if (!law.reach) {
        factor.positive = {Status::unproved, &rules::bounded_support,
                           "the data are not shown to lie where the noise has a density",
                           noise.likelihood->span};
        return;
    }
    Range need = *law.reach;
    need.avoids_zero = !law.density.positive;
    if (need.low == 0 && law.zero_density == 1 && noise.location->known())
        need.low_open = false;
    factor.requirements.push_back(
        {residual, [need](std::size_t) { return need; }, "the data lie where the noise has a density"});
    factor.reachable =
        analysis.value(noise.scale).range().nonzero() &&
        (residuals_reachable(forms, noise, *law.reach) || one_value_serves(forms, noise, *law.reach) ||
         some_values_serve(forms, noise, *law.reach));
}

} // namespace bip::checking
