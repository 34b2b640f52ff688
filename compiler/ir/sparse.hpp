// A data file's sparse matrix. It is a table of its parts, led by a shape without values, which no other
// table holds.
#pragma once

#include "compiler/ir/data.hpp"

#include <optional>

namespace bip {

// The entries that are not 0, each once. Rows and columns count from 0.
inline Data sparse_data(Shape shape, std::vector<double> rows, std::vector<double> columns,
                        std::vector<double> values) {
    const Shape part = Shape::vector(values.size());
    const auto numbers = [](Array array) { return std::make_shared<const Data>(Numbers{std::move(array)}); };
    return {Table{{{"shape", numbers({shape})},
                   {"rows", numbers({part, std::move(rows)})},
                   {"columns", numbers({part, std::move(columns)})},
                   {"values", numbers({part, std::move(values)})}}}};
}

// Nothing unless the data are a sparse matrix.
inline std::optional<Shape> sparse_shape(const Data& data) {
    const auto* table = std::get_if<Table>(&data.content);
    if (table == nullptr || table->entries.empty())
        return std::nullopt;
    const auto* first = std::get_if<Numbers>(&table->entries.front().second->content);
    if (first == nullptr || first->array.shape.size() == first->array.values.size())
        return std::nullopt;
    return first->array.shape;
}

} // namespace bip
