// Square brackets and dots. Every index of an array becomes a `gather` of flat indexes.
#include "compiler/limits.hpp"
#include "compiler/lower/lowerer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace bip {

using syntax::Expression;
using syntax::Form;

// What is written for one axis.
struct Lowerer::Subscript {
    NodeRef indexes;
    std::optional<Array> values; // unless they depend on a formula's parameter
    Span span;
};

namespace {

std::string without_case_and_spaces(std::string name) {
    std::erase_if(name, [](char letter) { return letter == ' ' || letter == '\t'; });
    for (char& letter : name)
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    return name;
}

} // namespace

NodeRef table_entry(const NodeRef& table, const syntax::Name& name, Span span) {
    if (!table->type.is(Type::Kind::table))
        fail(name.span,
             fmt::format("this is {}, not a table, so it has no `{}`", describe(table->type), name.text),
             table->kind == Node::Kind::data
                 ? "a file without a header is a vector or matrix: take a column with `d[:, 1]`"
                 : "");
    const auto& entries = std::get<Table>(table->data->content).entries;
    std::vector<std::string> names;
    std::vector<std::size_t> alike;
    for (const auto& [entry, data] : entries) {
        if (without_case_and_spaces(entry) == without_case_and_spaces(name.text))
            alike.push_back(names.size());
        names.push_back(entry);
    }
    if (const auto exact = std::ranges::find(names, name.text); exact != names.end())
        alike = {static_cast<std::size_t>(exact - names.begin())};
    if (alike.size() > 1)
        fail(name.span,
             fmt::format(R"(`{}` could mean the column "{}" or "{}")", name.text, names[alike[0]],
                         names[alike[1]]),
             "write its name exactly");
    if (alike.empty()) {
        constexpr std::size_t most_listed = 20;
        const auto listed = std::span(names).first(std::min(names.size(), most_listed));
        throw Fault({.message = fmt::format("this table has no column `{}`", name.text),
                     .span = name.span,
                     .notes = {fmt::format("it has \"{}\"{}", fmt::join(listed, "\", \""),
                                           names.size() > most_listed ? ", …" : "")},
                     .help = suggestion(name.text, names)});
    }
    const auto& [entry, data] = entries[alike.front()];
    return Builder::data_node(data, fmt::format("{}[\"{}\"]", table->text, entry), span);
}

Lowerer::Subscript Lowerer::subscript(const Expression& expression, std::size_t size, const ScopeRef& scope) {
    const auto checked = [&](const NodeRef& indexes, Span span) {
        if (!indexes->type.is(Type::Kind::array))
            fail(span, fmt::format("an index must be a number or a vector, but this is {}",
                                   describe(indexes->type)));
        if (indexes->known() && !indexes->constant())
            return std::optional<Array>();
        // Missing indexes are left to the pass that drops them with their observations.
        Array values = builder().value(indexes, span, "an index");
        Array present = values;
        if (indexes->kind == Node::Kind::data && indexes->type.shape.rank > 0)
            std::erase_if(present.values, [](double index) { return std::isnan(index); });
        require_indexes(present, size, span);
        return present.values.size() == values.values.size() ? std::optional(std::move(values))
                                                             : std::nullopt;
    };
    if (expression.form != Form::range) {
        const NodeRef indexes = node(expression, scope);
        return {indexes, checked(indexes, expression.span), expression.span};
    }
    std::array<double, 2> ends{1, static_cast<double>(size)};
    for (std::size_t i = 0; i < expression.children.size(); ++i) {
        const Expression& end = expression.children[i];
        const std::optional<Array> value = checked(node(end, scope), end.span);
        if (!value || value->shape.rank != 0)
            fail(end.span, "the end of a range must be a fixed number");
        ends[i] = std::round(value->values.front());
    }
    if (ends[1] < ends[0])
        fail(expression.span, fmt::format("the range {}:{} is empty", ends[0], ends[1]));
    Array values{Shape::vector(static_cast<std::size_t>(ends[1] - ends[0]) + 1)};
    for (std::size_t i = 0; i < values.shape.rows; ++i)
        values.values.push_back(ends[0] + static_cast<double>(i));
    return {make_array(values, expression.span), values, expression.span};
}

NodeRef Lowerer::index_matrix(const NodeRef& matrix, const Subscript& row, const Subscript& column,
                              Span span) {
    const Shape whole = matrix->type.shape;
    const Shape rows = row.indexes->type.shape;
    const Shape columns = column.indexes->type.shape;
    if (rows.rank == 2 || columns.rank == 2)
        fail(span, "an index of a matrix must be a number or a vector",
             "`pick` takes one entry for each pair");
    const Shape shape = rows.rank + columns.rank == 2
                            ? Shape::matrix(rows.rows, columns.rows)
                            : Shape{rows.rank + columns.rank, rows.rows * columns.rows};
    if (shape.size() > limits::entries)
        fail(span, fmt::format("this submatrix is past the limit of {} entries", limits::entries));
    const auto width = static_cast<double>(whole.columns);
    if (row.values && column.values) {
        Array flat{shape};
        for (const double i : row.values->values)
            for (const double j : column.values->values)
                flat.values.push_back((std::round(i) - 1) * width + std::round(j));
        return builder().call("gather", {matrix, make_array(std::move(flat), span)}, span);
    }
    if (shape.rank == 2)
        fail(span, "the indexes of a submatrix must be fixed numbers");
    // Each axis is looked up in a table of its own, so that an index out of range is refused, not wrapped.
    const auto offsets = [&](std::size_t count, double first, double step, const Subscript& axis) {
        Array table{Shape::vector(count)};
        for (std::size_t i = 0; i < count; ++i)
            table.values.push_back(first + step * static_cast<double>(i));
        return builder().call("gather", {make_array(std::move(table), span), axis.indexes}, axis.span);
    };
    const NodeRef flat =
        builder().call("+", {offsets(whole.rows, 0, width, row), offsets(whole.columns, 1, 1, column)}, span);
    return builder().call("gather", {matrix, flat}, span);
}

NodeRef Lowerer::index(const Expression& expression, const ScopeRef& scope) {
    const NodeRef indexed = node(expression.children.front(), scope);
    const auto subscripts = std::span(expression.children).subspan(1);
    const Type& type = indexed->type;
    const Span span = expression.span;
    if (type.is(Type::Kind::table)) {
        const bool single = subscripts.size() == 1 && subscripts.front().form != Form::range;
        const NodeRef name = single ? node(subscripts.front(), scope) : nullptr;
        if (!name || name->kind != Node::Kind::string)
            fail(span, "a table is indexed by the name of a column", "write `d.y`, or `d[\"a name\"]`");
        return table_entry(indexed, {name->text, subscripts.front().span}, span);
    }
    if (type.is(Type::Kind::field) && type.domain.kind == Domain::Kind::naturals) {
        if (subscripts.size() != 1 ||
            (subscripts.front().form == Form::range && subscripts.front().children.empty()))
            fail(span, "a sequence takes one index, with both ends of a range", "write `u[1:5]`");
        return builder().call("terms", {indexed, subscript(subscripts.front(), limits::count, scope).indexes},
                              span);
    }
    if (!type.is(Type::Kind::array) || type.is_number())
        fail(expression.children.front().span,
             fmt::format("this is {}, which cannot be indexed", describe(type)),
             type.is(Type::Kind::field) ? "a field is read at points, with round brackets: `u(0.5)`" : "");
    if (std::cmp_not_equal(subscripts.size(), type.shape.rank))
        fail(span,
             fmt::format("{} takes {}", describe(type), type.shape.rank == 1 ? "one index" : "two indexes"),
             type.shape.rank == 2 ? "a whole row is `A[i, :]`" : "");
    const Subscript row = subscript(subscripts.front(), type.shape.rows, scope);
    if (type.shape.rank == 1)
        return builder().call("gather", {indexed, row.indexes}, span);
    return index_matrix(indexed, row, subscript(subscripts.back(), type.shape.columns, scope), span);
}

} // namespace bip
