#include "compiler/check/posterior/range_conditions.hpp"

#include "compiler/check/posterior/reading.hpp"
#include "compiler/check/posterior/scenarios.hpp"
#include "compiler/check/priors/law.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

// Whether a form is a constant plus a multiple of the gap between two entries of an ordered vector.
std::optional<Range> ordered_gap(const Forms& forms, const Form& row) {
    if (row.terms.size() != 2)
        return std::nullopt;
    const auto& [first, weight] = *row.terms.begin();
    const auto& [second, other_weight] = *row.terms.rbegin();
    const Atom& a = forms.atom(first);
    const Atom& b = forms.atom(second);
    if (a.node->hash != b.node->hash || a.node->kind != Node::Kind::unknown ||
        !a.node->inputs[0]->calls("ordered") || weight != -other_weight)
        return std::nullopt;
    const Range gap = forms.analysis.law(a.node->inputs[0]).diffuse ? Range::above(0) : Range::from(0);
    return Range::point(row.constant) + Range::point(a.entry > b.entry ? weight : other_weight) * gap;
}

// Affine forms see what ranges cannot: terms that cancel, and sums of independent terms.
bool shown_by_forms(Forms& forms, const Condition& condition) {
    const NodeRef& subject = condition.subject;
    if (!subject->type.is(Type::Kind::array) || subject->free_levels != 0)
        return false;
    const std::vector<Form> rows = forms.leading(subject, subject->type.shape.size());
    const auto holds = [&](const Form& row) {
        Range range = Range::point(row.constant);
        for (const auto& [index, coefficient] : row.terms) {
            const Atom& atom = forms.atom(index);
            range = range + Range::point(coefficient) * forms.analysis.value(atom.node).entry(atom.entry);
        }
        if (const auto gap = ordered_gap(forms, row))
            range = intersection(range, *gap);
        range.avoids_zero = range.avoids_zero || (!range.within(condition.need) && is_diffuse(forms, row));
        return range.within(condition.need);
    };
    return rows.size() == subject->type.shape.size() && std::ranges::all_of(rows, holds);
}

// A pole may be harmless, as in exp(−1/x²), so for a scalar function only a value beyond the closed range
// fails.
bool fails(Analysis& analysis, const Condition& condition, bool every_entry) {
    const Range need =
        condition.call->builtin->linearity.entry_by_entry ? condition.need.closure() : condition.need;
    const auto misses = [&](const Range& entry) { return entry.defined && entry.misses(need); };
    const std::vector<Range>& entries = analysis.value(condition.subject).entries;
    return condition.all_used && !every_entry ? std::ranges::any_of(entries, misses)
                                              : std::ranges::all_of(entries, misses);
}

// The nodes that reach the subject entry by entry, and in no other way.
std::vector<NodeRef> entrywise_inputs(const NodeRef& subject) {
    std::vector<NodeRef> chain{subject};
    std::vector<NodeRef> hidden;
    std::unordered_set<Hash> seen{subject->hash};
    for (std::size_t i = 0; i < chain.size(); ++i) {
        const NodeRef node = chain[i];
        for (const NodeRef& input : node->inputs) {
            if (!node->builtin || !node->builtin->linearity.entry_by_entry)
                hidden.push_back(input);
            else if (!input->known() && seen.insert(input->hash).second)
                chain.push_back(input);
        }
    }
    for (const NodeRef& node : nodes_below(hidden))
        std::erase_if(chain, [&](const NodeRef& link) { return link->hash == node->hash; });
    return chain;
}

// Cuts the line at the known numbers that a quantity is compared with, and shows the condition on each piece.
bool shown_by_cases(Analysis& analysis, const Condition& condition) {
    if (condition.subject->free_levels != 0)
        return false;
    const std::vector<NodeRef> chain = entrywise_inputs(condition.subject);
    std::vector<Real> cuts{0};
    for (const NodeRef& node : chain)
        for (const NodeRef& input :
             node->builtin && node->builtin->linearity.entry_by_entry ? node->inputs : std::vector<NodeRef>{})
            if (const Range range = analysis.value(input).range();
                input->constant() && range.is(range.low) && range.finite)
                cuts.append_range(std::array{range.low, -range.low});
    std::ranges::sort(cuts, {}, &Real::low);
    cuts.erase(std::ranges::unique(cuts, std::equal_to{}).begin(), cuts.end());
    std::vector<Range> pieces;
    pieces.reserve(2 * cuts.size() + 1);
    pieces.push_back(-Range::above(-cuts.front()));
    for (std::size_t i = 0; i < cuts.size(); ++i)
        pieces.append_range(std::array{Range::point(cuts[i]),
                                       Range::open(cuts[i], i + 1 < cuts.size() ? cuts[i + 1] : infinity)});
    return pieces.size() < 40 && chain.size() < 40 &&
           std::ranges::any_of(
               chain,
               [&](const NodeRef& pivot) {
                   const Range whole = analysis.value(pivot).range();
                   const bool leaf = !pivot->builtin || !pivot->builtin->linearity.entry_by_entry;
                   return leaf && whole.finite && whole.defined &&
                          std::ranges::all_of(pieces, [&](const Range& piece) {
                              return piece.misses(whole.closure()) ||
                                     analysis.given({{pivot->hash, intersection(piece, whole.closure())}})
                                         .value(condition.subject)
                                         .range()
                                         .within(condition.need);
                          });
               });
}

} // namespace

bool is_shown(Forms& forms, const Condition& condition) {
    return shown_by_forms(forms, condition) || shown_by_cases(forms.analysis, condition);
}

std::optional<std::string> failure(Forms& forms, const Condition& condition) {
    Analysis& analysis = forms.analysis;
    if (condition.subject->free_levels != 0)
        return std::nullopt;
    if (fails(analysis, condition, false))
        return fmt::format("it lies in {}", analysis.value(condition.subject).range().text());
    for (const NodeRef& pivot : entrywise_inputs(condition.subject)) {
        const bool array = pivot->type.is(Type::Kind::array) && condition.all_used;
        const auto some_entry = [&] {
            return std::ranges::any_of(forms.leading(pivot, std::min(pivot->type.shape.size(), most_entries)),
                                       [&](const Form& form) { return is_full(forms, form); });
        };
        const bool each_entry = analysis.value(pivot).full != 0;
        if (!each_entry && !(array && some_entry()))
            continue;
        for (const Real& centre : {Real(-1'000'000'000), Real(1'000'000'000), -half, half * 5}) {
            Analysis scenario = analysis.given({{pivot->hash, Range::open(centre, centre + sliver)}});
            if (fails(scenario, condition, !each_entry))
                return "it depends on a quantity that can take any real value";
        }
    }
    std::optional<std::string> event;
    any_scenario(analysis, std::array{condition.subject}, [&](const Pins& pins) {
        Analysis scenario = analysis.given(pins);
        if (fails(scenario, condition, false))
            event = fmt::format("it lies in {} when {}", scenario.value(condition.subject).range().text(),
                                describe(analysis, pins));
        return event.has_value();
    });
    return event;
}

} // namespace bip::checking
