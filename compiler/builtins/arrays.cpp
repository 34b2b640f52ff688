// Making, reshaping, indexing and reducing vectors and matrices.
#include "compiler/builtins/families.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip {
namespace {

Type a_number(Call&) {
    return Type::array();
}

Type stack(Call& call) {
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
Type concat(Call& call) {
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

Type reshape(Call& call) {
    const Type type = Type::array(Shape::matrix(call.count("rows"), call.count("columns")));
    if (type.shape.size() != call.type_of("v").shape.size())
        call.fail_at("v",
                     fmt::format("{} cannot be reshaped to {}", describe(call.type_of("v")), describe(type)));
    return type;
}

Type transpose(Call& call) {
    const Shape shape = call.type_of("A").shape;
    if (shape.rank != 2)
        call.refuse("A", "a matrix",
                    "a vector serves as a row or a column; `reshape(v, n, 1)` makes it a matrix");
    return Type::array(Shape::matrix(shape.columns, shape.rows));
}

Type dot(Call& call) {
    if (call.type_of("a").shape != call.type_of("b").shape)
        call.refuse("b", describe(call.type_of("a")));
    return Type::array();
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

Builtin reduction(std::string_view name, std::string_view written, std::string_view manual,
                  std::string_view example, Linearity linearity = {}) {
    return {.name = name,
            .written = written,
            .parameters = {{"v", Takes::array}},
            .manual = manual,
            .example = example,
            .type = a_number,
            .linearity = std::move(linearity)};
}

} // namespace

void require_indexes(const Array& indexes, std::size_t size, Span span) {
    for (const double index : indexes.values) {
        const bool whole = std::abs(index - std::round(index)) <= 1e-9;
        if (!whole)
            fail(span, fmt::format("an index must be a whole number, but this is {}", index));
        if (std::round(index) < 1 || std::round(index) > static_cast<double>(size))
            fail(span, fmt::format("index {} is outside 1 to {}", index, size),
                 index < 1 ? "indexes start at 1" : "");
    }
}

Family array_builtins() {
    return {
        {.name = "stack",
         .written = "[…]",
         .internal = true,
         .parameters = {{"entry", Takes::array}},
         .variadic = true,
         .type = stack,
         .linearity = {.in_all = true}},
        {.name = "list",
         .internal = true,
         .parameters = {{"entry"}},
         .variadic = true,
         .type = [](Call&) { return Type{Type::Kind::list}; },
         .linearity = {.in_all = true}},
        {.name = "gather",
         .written = "[…]",
         .internal = true,
         .parameters = {{"values", Takes::array}, known("indexes", Takes::array)},
         .type = [](Call& call) { return call.type_of("indexes"); },
         .linearity = linear_in_first()},
        reduction("sum", {}, "The sum of all entries.", "sum([1, 2, 3])", linear_in_first()),
        reduction("mean", {}, "The mean of all entries.", "mean([1, 2, 3])", linear_in_first()),
        reduction("least", "min", "The least entry.", "min([4, 2, 3])"),
        reduction("greatest", "max", "The greatest entry.", "max([4, 2, 3])"),
        {.name = "length",
         .parameters = {{"v", Takes::array}},
         .manual = "The number of entries.",
         .example = "length([4, 2, 3])",
         .rewrite = [](Call& call) { return call.literal(std::to_string(call.type_of("v").shape.size())); }},
        {.name = "dot",
         .parameters = {{"a", Takes::array}, {"b", Takes::array}},
         .manual = "The sum of the products of matching entries.",
         .example = "dot([1, 2], [3, 4])",
         .type = dot,
         .linearity = bilinear()},
        {.name = "cumsum",
         .parameters = {{"v", Takes::array}},
         .manual = "The running sums of a vector.",
         .example = "cumsum([1, 2, 3])",
         .type = [](Call& call) { return Type::array(Shape::vector(call.length("v"))); },
         .linearity = linear_in_first()},
        {.name = "transpose",
         .parameters = {{"A", Takes::array}},
         .manual = "The matrix with rows and columns exchanged.",
         .example = "transpose([[1, 2], [3, 4]])",
         .type = transpose,
         .linearity = linear_in_first()},
        {.name = "concat",
         .parameters = {{"v", Takes::array}},
         .variadic = true,
         .manual = "Numbers and vectors joined end to end, or matrices one below another.",
         .example = "concat([1, 2], 3, [4])",
         .type = concat,
         .linearity = {.in_all = true}},
        {.name = "reshape",
         .parameters = {{"v", Takes::array}, known("rows", Takes::number), known("columns", Takes::number)},
         .manual = "A matrix filled row by row.",
         .example = "reshape([1, 2, 3, 4, 5, 6], 2, 3)",
         .type = reshape,
         .linearity = linear_in_first()},
        {.name = "flatten",
         .parameters = {{"A", Takes::array}},
         .manual = "A matrix's entries, row by row.",
         .example = "flatten([[1, 2], [3, 4]])",
         .type = [](Call& call) { return Type::array(Shape::vector(call.type_of("A").shape.size())); },
         .linearity = linear_in_first()},
        {.name = "pick",
         .parameters = {{"A", Takes::array}, known("rows", Takes::array), known("columns", Takes::array)},
         .manual = "One entry of a matrix for each pair of a row and a column.",
         .example = "pick([[1, 2], [3, 4]], [1, 2], [2, 1])",
         .rewrite = pick},
        {.name = "linspace",
         .parameters = {{"a", Takes::number}, {"b", Takes::number}, known("n", Takes::number)},
         .manual = "n evenly spaced numbers from a to b, both included.",
         .example = "linspace(0, 1, 5)",
         .type = [](Call& call) { return Type::array(Shape::vector(call.count("n"))); },
         .linearity = {.groups = {{0, 1}}}},
        {.name = "midpoints",
         .parameters = {known("n", Takes::number)},
         .manual = "The centres of n equal cells of [0, 1].",
         .example = "midpoints(4)",
         .type = [](Call& call) { return Type::array(Shape::vector(call.count("n"))); }},
        {.name = "grid",
         .parameters = {{"xs", Takes::array}, {"ys", Takes::array}},
         .manual = "All pairs (x, y), one a row, with y running fastest.",
         .example = "grid([1, 2], [3, 4, 5])",
         .type =
             [](Call& call) { return Type::array(Shape::matrix(call.length("xs") * call.length("ys"), 2)); },
         .linearity = {.in_all = true}},
    };
}

} // namespace bip
