// The numerics of products of matrices, and of a data file's sparse matrix.
#include "compiler/fault.hpp"
#include "compiler/limits.hpp"
#include "runtime/program/numerics.hpp"

#include <fmt/core.h>

#include <numeric>

namespace bip {
namespace {

// A counting sort by row.
Sparse by_rows(Discretiser& discretiser, const Node& matrix, bool transposed) {
    const Shape shape = matrix.type.shape;
    const Value rows = discretiser.value(matrix.inputs[transposed ? 1 : 0]);
    const Value columns = discretiser.value(matrix.inputs[transposed ? 0 : 1]);
    const Value values = discretiser.value(matrix.inputs[2]);
    Sparse sorted{.columns = transposed ? shape.rows : shape.columns,
                  .starts = std::vector<std::size_t>((transposed ? shape.columns : shape.rows) + 1),
                  .places = std::vector<std::uint32_t>(values->size),
                  .values = std::vector<double>(values->size)};
    for (const double row : rows->entries)
        ++sorted.starts[static_cast<std::size_t>(row)];
    std::partial_sum(sorted.starts.begin(), sorted.starts.end(), sorted.starts.begin());
    for (std::size_t i = values->size; i-- > 0;) {
        const std::size_t place = --sorted.starts[static_cast<std::size_t>(rows->entries[i])];
        sorted.places[place] = static_cast<std::uint32_t>(columns->entries[i]);
        sorted.values[place] = values->entries[i];
    }
    return sorted;
}

Value written_out_sparse(Discretiser& discretiser, const Node& matrix) {
    if (matrix.type.shape.size() > limits::entries)
        fail(matrix.span,
             fmt::format("this is {}, past the limit of {} entries", describe(matrix.type), limits::entries),
             "a sparse matrix of this size can only multiply a vector");
    Buffer entries(matrix.type.shape.size());
    sparse_operator(by_rows(discretiser, matrix, false))->write_rows(0, entries);
    return constant(std::move(entries));
}

Value product_of_matrices(Discretiser& discretiser, const Node& product) {
    for (std::size_t side = 0; side < 2; ++side) {
        const NodeRef& vector = product.inputs[1 - side];
        if (product.inputs[side]->calls("sparse") && vector->type.shape.rank == 1)
            return mapped(sparse_operator(by_rows(discretiser, *product.inputs[side], side == 1)),
                          discretiser.value(vector));
    }
    const Value left = discretiser.value(product.inputs[0]);
    return matrix_product(left, discretiser.value(product.inputs[1]), product.inputs[1]->type.shape.rows);
}

} // namespace

extern std::vector<Numerics> product_numerics() {
    return {{"sparse", written_out_sparse}, {"@", product_of_matrices}};
}

} // namespace bip
