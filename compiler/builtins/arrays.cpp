// Making, reshaping and indexing vectors and matrices.
#include "compiler/builtins/families.hpp"
#include "compiler/check/values/entries.hpp"

#include <fmt/format.h>

#include <cmath>

namespace bip::builtins {
namespace {

Type stack_type(Call& call) {
    const Shape first = call.inputs.front()->type.shape;
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
        const Type& type = call.inputs[i]->type;
        if (type.shape.rank == 2)
            fail(call.places[i], "an array has at most two axes, so a bracket cannot hold a matrix");
        if (type.shape != first)
            fail(call.places[i],
                 fmt::format("this is {}, but the bracket's first entry is {}", describe(type),
                             describe(Type::array(first))),
                 "`concat` joins vectors end to end");
    }
    const std::size_t count = call.inputs.size();
    return Type::array(first.rank == 0 ? Shape::vector(count) : Shape::matrix(count, first.rows));
}

// Numbers and vectors are joined end to end, and matrices one below another.
Type concat_type(Call& call) {
    const Shape first = call.inputs.front()->type.shape;
    std::size_t rows = 0;
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
        const Shape shape = call.inputs[i]->type.shape;
        if ((shape.rank == 2) != (first.rank == 2) || shape.columns != first.columns)
            fail(call.places[i], fmt::format("`concat` cannot join {} to {}", describe(Type::array(shape)),
                                             describe(Type::array(first))));
        rows += shape.rows;
    }
    return Type::array(first.rank == 2 ? Shape::matrix(rows, first.columns) : Shape::vector(rows));
}

Type reshape_type(Call& call) {
    const Type type = Type::array(Shape::matrix(call.count("rows"), call.count("columns")));
    if (type.shape.size() != call.type_of("v").shape.size())
        call.fail_at("v",
                     fmt::format("{} cannot be reshaped to {}", describe(call.type_of("v")), describe(type)));
    return type;
}

Type transpose_type(Call& call) {
    const Shape shape = call.type_of("A").shape;
    if (shape.rank != 2)
        call.refuse("A", "a matrix",
                    "a vector serves as a row or a column; `reshape(v, n, 1)` makes it a matrix");
    return Type::array(Shape::matrix(shape.columns, shape.rows));
}

// A[rows[i], columns[i]] is entry (rows[i] − 1) · width + columns[i] of the flat matrix.
NodeRef pick(Call& call) {
    const Shape shape = call.type_of("A").shape;
    if (shape.rank != 2)
        call.refuse("A", "a matrix");
    if (call.type_of("rows").shape != call.type_of("columns").shape)
        call.refuse("columns", describe(call.type_of("rows")));
    Array rows = call.values("rows");
    const Array columns = call.values("columns");
    require_indexes(rows, shape.rows, call.places[1]);
    require_indexes(columns, shape.columns, call.places[2]);
    for (std::size_t i = 0; i < rows.values.size(); ++i)
        rows.values[i] = (std::round(rows.values[i]) - 1) * static_cast<double>(shape.columns) +
                         std::round(columns.values[i]);
    return call.make("gather", {call["A"], make_array(std::move(rows), call.span)});
}

Value rearranged(Step& step) {
    const Transfer& transfer = transfer_of(*step.node);
    std::vector<const Value*> inputs = step.inputs();
    if (!step.node->builtin->linearity.in_all) // the others are indexes or counts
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

std::optional<Origin> stacked(Analysis&, const Node& node, std::size_t entry) {
    return Origin{entry / size_of(node.inputs[0]), entry % size_of(node.inputs[0])};
}

std::optional<Origin> in_order(Analysis&, const Node& node, std::size_t entry) {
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

Family arrays() {
    return {
        {{.name = "stack",
          .written = "[…]",
          .internal = true,
          .parameters = {{"entry", Takes::array}},
          .variadic = true,
          .type = stack_type,
          .linearity = {.in_all = true}},
         Transfer{.value = rearranged, .origin = stacked}},
        {{.name = "list",
          .internal = true,
          .parameters = {{"entry"}},
          .variadic = true,
          .type = [](Call&) { return Type{Type::Kind::list}; },
          .linearity = {.in_all = true}}},
        {{.name = "gather",
          .written = "[…]",
          .internal = true,
          .parameters = {{"values", Takes::array}, known("indexes", Takes::array)},
          .type = [](Call& call) { return call.type_of("indexes"); },
          .linearity = linear_in_first()},
         Transfer{.value = rearranged, .origin = gathered, .selects = true}},
        {{.name = "transpose",
          .parameters = {{"A", Takes::array}},
          .manual = "The matrix with rows and columns exchanged.",
          .example = "transpose([[1, 2], [3, 4]])",
          .type = transpose_type,
          .linearity = linear_in_first()},
         Transfer{.value = rearranged, .origin = transposed}},
        {{.name = "concat",
          .parameters = {{"v", Takes::array}},
          .variadic = true,
          .manual = "Numbers and vectors joined end to end, or matrices one below another.",
          .example = "concat([1, 2], 3, [4])",
          .type = concat_type,
          .linearity = {.in_all = true}},
         Transfer{.value = rearranged, .origin = in_order}},
        {{.name = "reshape",
          .parameters = {{"v", Takes::array}, known("rows", Takes::number), known("columns", Takes::number)},
          .manual = "A matrix filled row by row.",
          .example = "reshape([1, 2, 3, 4, 5, 6], 2, 3)",
          .type = reshape_type,
          .linearity = linear_in_first()},
         Transfer{.value = rearranged, .origin = in_order}},
        {{.name = "flatten",
          .parameters = {{"A", Takes::array}},
          .manual = "A matrix's entries, row by row.",
          .example = "flatten([[1, 2], [3, 4]])",
          .type = [](Call& call) { return Type::array(Shape::vector(call.type_of("A").shape.size())); },
          .linearity = linear_in_first()},
         Transfer{.value = rearranged, .origin = in_order}},
        {{.name = "pick",
          .parameters = {{"A", Takes::array}, known("rows", Takes::array), known("columns", Takes::array)},
          .manual = "One entry of a matrix for each pair of a row and a column.",
          .example = "pick([[1, 2], [3, 4]], [1, 2], [2, 1])",
          .rewrite = pick}},
        {{.name = "linspace",
          .parameters = {{"a", Takes::number}, {"b", Takes::number}, known("n", Takes::number)},
          .manual = "n evenly spaced numbers from a to b, both included.",
          .example = "linspace(0, 1, 5)",
          .type = [](Call& call) { return Type::array(Shape::vector(call.count("n"))); },
          .linearity = {.groups = {{0, 1}}}},
         Transfer{.value = linspace}},
        {{.name = "midpoints",
          .parameters = {known("n", Takes::number)},
          .manual = "The centres of n equal cells of [0, 1].",
          .example = "midpoints(4)",
          .type = [](Call& call) { return Type::array(Shape::vector(call.count("n"))); }},
         Transfer{.value = midpoints}},
        {{.name = "grid",
          .parameters = {{"xs", Takes::array}, {"ys", Takes::array}},
          .manual = "All pairs (x, y), one a row, with y running fastest.",
          .example = "grid([1, 2], [3, 4, 5])",
          .type =
              [](Call& call) { return Type::array(Shape::matrix(call.length("xs") * call.length("ys"), 2)); },
          .linearity = {.in_all = true}},
         Transfer{.value = rearranged, .origin = paired}},
    };
}

} // namespace bip::builtins
