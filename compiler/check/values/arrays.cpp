// Making, rearranging and reducing arrays.
#include "compiler/check/priors/law.hpp"
#include "compiler/check/values/forms.hpp"
#include "compiler/check/values/transfer.hpp"

#include <algorithm>
#include <cmath>

namespace bip::checking {
namespace {

Real count_of(std::size_t count) {
    return static_cast<int>(count);
}

std::size_t size_of(const NodeRef& node) {
    return node->type.shape.size();
}

// What holds of every entry of every input.
Value any_entry(std::span<const Value* const> inputs) {
    Value result = function_of(inputs);
    chain(result, inputs, std::vector(inputs.size(), Growth::bounded(1)));
    result.entries = {inputs.front()->range()};
    result.above = result.below = result.inverse = Growth::bounded(0);
    result.moments = result.inverse_moments = infinity;
    result.regularity.inverse = Integrability::uniform();
    result.diffuse = result.full = ~Unknowns{0};
    result.local = 0;
    for (const Value* input : inputs) {
        result.entries.front() = hull(result.entries.front(), input->range());
        result.above = max(result.above, input->above);
        result.below = max(result.below, input->below);
        result.inverse = max(result.inverse, input->inverse);
        result.moments = min(result.moments, input->moments);
        result.inverse_moments = min(result.inverse_moments, input->inverse_moments);
        result.diffuse &= input->diffuse;
        result.full &= input->full;
        if (!input->regularity.inverse.bounded)
            result.regularity.inverse = {};
    }
    return result;
}

Value rearranged(Step& step) {
    const Transfer& transfer = *transfer_of(*step.node->builtin);
    std::vector<const Value*> inputs = step.inputs();
    if (!step.node->builtin->variadic && !step.node->calls("grid"))
        inputs.resize(1);
    Value result = any_entry(inputs);
    if (step.node->free_levels != 0 && transfer.selects && !step[1].regularity.flat)
        result.regularity = meet(result.regularity, Regularity::smooth()).roughened(false);
    std::vector<Range> entries;
    for (std::size_t i = 0; i < size_of(step.node) && size_of(step.node) <= most_entries; ++i) {
        const auto origin = transfer.origin(step.analysis, *step.node, i);
        if (!origin)
            return result;
        entries.push_back(step[origin->input].entry(origin->entry));
    }
    if (!entries.empty())
        result.entries = std::move(entries);
    return result;
}

std::optional<Origin> in_order(Analysis&, const Node& node, std::size_t entry) {
    if (node.calls("stack"))
        return Origin{entry / size_of(node.inputs[0]), entry % size_of(node.inputs[0])};
    std::size_t input = 0;
    for (; entry >= size_of(node.inputs[input]); ++input)
        entry -= size_of(node.inputs[input]);
    return Origin{input, entry};
}

std::optional<Origin> gathered(Analysis& analysis, const Node& node, std::size_t entry) {
    const Range index = analysis.value(node.inputs[1]).entry(entry);
    const Array* indexes = index.thin() ? nullptr : analysis.array(node.inputs[1]);
    const double place = std::round(indexes ? indexes->values[entry] : index.low.nearest());
    const bool inside = place >= 1 && place <= static_cast<double>(size_of(node.inputs[0]));
    if ((!index.thin() && indexes == nullptr) || !inside)
        return std::nullopt;
    return Origin{0, static_cast<std::size_t>(place) - 1};
}

std::optional<Origin> transposed(Analysis&, const Node& node, std::size_t entry) {
    const Shape& shape = node.type.shape;
    return Origin{0, entry % shape.columns * shape.rows + entry / shape.columns};
}

std::optional<Origin> paired(Analysis&, const Node& node, std::size_t entry) {
    const std::size_t across = size_of(node.inputs[1]);
    return entry % 2 == 0 ? Origin{0, entry / 2 / across} : Origin{1, entry / 2 % across};
}

// Σ|u_i|^p ≤ n^(1 − p/2)·‖u‖^p, where each term is bounded through its own entry of u.
Growth summed(Growth growth, const Real& count, bool local) {
    if (growth.level == Growth::Level::power && local)
        return growth * Growth::bounded(pow(count, max(1 - growth.exponent * half, 0)));
    return growth * Growth::bounded(count);
}

// Any sum of between 1 and `count` of the entries; of all of them, if `all`.
Value sum_of(const Value& terms, std::size_t count, bool all) {
    Value result = any_entry(std::array{&terms});
    const Range range = terms.range();
    result.entries = {Range{all ? count_of(count) : 1, count_of(count)} * range};
    if (all && terms.entries.size() == count)
        result.entries = {std::ranges::fold_left(terms.entries, Range::point(0), std::plus{})};
    result.above = summed(terms.above, count_of(count), terms.local != 0);
    result.below = summed(terms.below, count_of(count), terms.local != 0);
    if (!(range.low >= 0) && !(range.high <= 0)) {
        result.entries.front().avoids_zero = false;
        result.inverse = {};
        result.inverse_moments = 0;
        result.regularity.inverse = {};
    }
    result.diffuse = result.full = 0;
    return result;
}

Value sum_of_input(Step& step, bool all) {
    Value result = sum_of(step[0], size_of(step.node->inputs[0]), all);
    combine_entries(step.analysis, step.node->inputs[0], result);
    return result;
}

std::optional<Form> partial_sum(Forms& forms, const NodeRef& terms, std::size_t count, const Real& factor) {
    Form result;
    for (std::size_t i = 0; i < count; ++i) {
        if (forms.exhausted())
            return std::nullopt;
        result.add(forms.of(terms, i), factor);
    }
    return result;
}

// The entries of the two sides whose products make up one entry of `@` or `dot`.
struct Pairing {
    std::size_t count;
    std::size_t columns;

    explicit Pairing(const Node& node)
        : count(node.calls("dot") ? size_of(node.inputs[0]) : node.inputs[1]->type.shape.rows),
          columns(node.calls("dot") ? 1 : node.inputs[1]->type.shape.columns) {}
    std::size_t left(std::size_t entry, std::size_t term) const { return entry / columns * count + term; }
    std::size_t right(std::size_t entry, std::size_t term) const { return term * columns + entry % columns; }
};

// Whether each row (axis 0) or column (axis 1) of a sparse matrix has an entry that is not 0.
bool fills_each_line(Analysis& analysis, const Node& matrix, std::size_t axis) {
    const Array* lines = analysis.array(matrix.inputs[axis]);
    const Array* values = analysis.array(matrix.argument("values"));
    std::vector<bool> filled(axis == 0 ? matrix.type.shape.rows : matrix.type.shape.columns);
    for (std::size_t i = 0; values != nullptr && i < values->values.size(); ++i)
        if (values->values[i] != 0)
            filled[static_cast<std::size_t>(lines->values[i])] = true;
    return !std::ranges::contains(filled, false);
}

// Whether a known side gives each entry of the product a term that is not 0.
bool reaches_each_entry(Step& step, std::size_t side) {
    if (step.node->calls("@") && step.node->inputs[side]->calls("sparse"))
        return fills_each_line(step.analysis, *step.node->inputs[side], side);
    const Array* known = step.analysis.array(step.node->inputs[side]);
    const Pairing pairing(*step.node);
    for (std::size_t entry = 0; known && entry < size_of(step.node); ++entry) {
        std::size_t term = 0;
        while (term < pairing.count &&
               known->values[side == 0 ? pairing.left(entry, term) : pairing.right(entry, term)] == 0)
            ++term;
        if (term == pairing.count)
            return false;
    }
    return known != nullptr;
}

Value inner_products(Step& step) {
    const Pairing pairing(*step.node);
    const bool matched = size_of(step.node) == 1;
    const bool square = matched && step.node->inputs[0]->hash == step.node->inputs[1]->hash;
    const auto side = [&](std::size_t index) {
        return matched ? step[index] : any_entry(std::array{&step[index]}).tighten();
    };
    Value result =
        sum_of(square ? pow(step[0], Value::of(Range::point(2))) : side(0) * side(1), pairing.count, true);
    if (size_of(step.node) * pairing.count <= most_entries * 4 && size_of(step.node) <= most_entries &&
        !matched) {
        result.entries.assign(size_of(step.node), Range::point(0));
        for (std::size_t entry = 0; entry < result.entries.size(); ++entry)
            for (std::size_t term = 0; term < pairing.count; ++term)
                result.entries[entry] = result.entries[entry] + step[0].entry(pairing.left(entry, term)) *
                                                                    step[1].entry(pairing.right(entry, term));
    }
    for (std::size_t known = 0; known < 2; ++known) {
        const NodeRef& other = step.node->inputs[1 - known];
        const bool entries = other->kind == Node::Kind::unknown;
        const bool positive = step[known].range().low >= 0 && step[1 - known].range().positive();
        if ((!entries && !positive) || !reaches_each_entry(step, known))
            continue;
        for (Range& entry : result.entries)
            entry.avoids_zero = entry.avoids_zero || positive;
        combine_entries(step.analysis, other, result);
    }
    return result;
}

std::optional<Form> inner_product_form(Forms& forms, const Node& node, std::size_t entry) {
    const Pairing pairing(node);
    Form result;
    for (std::size_t term = 0; term < pairing.count; ++term) {
        const auto one = product(forms.of(node.inputs[0], pairing.left(entry, term)),
                                 forms.of(node.inputs[1], pairing.right(entry, term)));
        if (!one || forms.exhausted())
            return std::nullopt;
        result.add(*one, 1);
    }
    return result;
}

template <bool greatest>
Value extreme(Step& step) {
    Value result = any_entry(std::array{&step[0]});
    result.entries = {
        std::ranges::fold_left(step[0].entries, step[0].entries.front(), [](const Range& a, const Range& b) {
            return greatest ? max(a, b) : min(a, b);
        })};
    result.regularity = result.regularity.kinked();
    result.full = 0;
    return result;
}

Range evenly_spaced(std::size_t entry, std::size_t count, bool centres) {
    const auto place = static_cast<std::int64_t>(entry);
    const auto total = static_cast<std::int64_t>(count);
    return Range::point(centres ? Real::fraction(2 * place + 1, 2 * total)
                                : Real::fraction(place, std::max<std::int64_t>(total - 1, 1)));
}

Value linspace(Step& step) {
    Value result = any_entry(std::array{&step[0], &step[1]});
    result = function_of(std::array<const Value*, 1>{&result});
    result.above = max(step[0].above, step[1].above);
    result.below = max(step[0].below, step[1].below);
    Range between = hull(step[0].range(), step[1].range());
    between.avoids_zero = false;
    result.entries = {between};
    return result;
}

Value midpoints(Step& step) {
    const std::size_t count = size_of(step.node);
    return Value::of(hull(evenly_spaced(0, count, true), evenly_spaced(count - 1, count, true)));
}

} // namespace

void combine_entries(Analysis& analysis, const NodeRef& array, Value& result) {
    if (array->kind != Node::Kind::unknown)
        return;
    const Law& law = analysis.law(array->inputs[0]);
    result.diffuse = law.density.exists ? analysis.value(array).diffuse : 0;
    result.full = law.unconstrained() ? analysis.value(array).full : 0;
}

std::vector<Transfer> array_transfers() {
    return {
        {.name = "stack", .value = rearranged, .origin = in_order},
        {.name = "concat", .value = rearranged, .origin = in_order},
        {.name = "reshape", .value = rearranged, .origin = in_order},
        {.name = "flatten", .value = rearranged, .origin = in_order},
        {.name = "transpose", .value = rearranged, .origin = transposed},
        {.name = "grid", .value = rearranged, .origin = paired},
        {.name = "gather", .value = rearranged, .origin = gathered, .selects = true},
        {.name = "sum",
         .value = [](Step& step) { return sum_of_input(step, true); },
         .form = [](Forms& forms, const Node& node,
                    std::size_t) { return partial_sum(forms, node.inputs[0], size_of(node.inputs[0]), 1); }},
        {.name = "mean",
         .value =
             [](Step& step) {
                 return sum_of_input(step, true) *
                        Value::of(Range::point(reciprocal(count_of(size_of(step.node->inputs[0])))));
             },
         .form =
             [](Forms& forms, const Node& node, std::size_t) {
                 return partial_sum(forms, node.inputs[0], size_of(node.inputs[0]),
                                    reciprocal(count_of(size_of(node.inputs[0]))));
             },
         .averages = true},
        {.name = "cumsum",
         .value = [](Step& step) { return sum_of_input(step, false); },
         .form = [](Forms& forms, const Node& node,
                    std::size_t entry) { return partial_sum(forms, node.inputs[0], entry + 1, 1); }},
        {.name = "dot", .value = inner_products, .form = inner_product_form},
        {.name = "@", .value = inner_products, .form = inner_product_form},
        {.name = "sparse",
         .value = [](Step& step) { return Value::of(hull(step["values"].range(), Range::point(0))); }},
        {.name = "least", .value = extreme<false>, .averages = true},
        {.name = "greatest", .value = extreme<true>, .averages = true},
        {.name = "linspace", .value = linspace},
        {.name = "midpoints", .value = midpoints},
    };
}

} // namespace bip::checking
