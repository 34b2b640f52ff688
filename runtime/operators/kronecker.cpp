#include "runtime/operators/kronecker.hpp"

#include <cmath>

namespace bip {
namespace {

constexpr std::size_t most_sparse_entries = std::size_t{1} << 24U;

// In tiles, since a stride of a power of 2 defeats the cache.
void transpose(std::span<const double> in, std::span<double> out, std::size_t columns) {
    constexpr std::size_t tile = 8;
    const std::size_t rows = in.size() / columns;
    for (std::size_t top = 0; top < rows; top += tile)
        for (std::size_t j = 0; j < columns; ++j)
            for (std::size_t i = top; i < std::min(rows, top + tile); ++i)
                out[j * rows + i] = in[i * columns + j];
}

void add_row_product(Sparse& product, const Sparse& first, const Sparse& second, IndexPair rows) {
    for (std::size_t a = first.starts[rows[0]]; a < first.starts[rows[0] + 1]; ++a)
        for (std::size_t b = second.starts[rows[1]]; b < second.starts[rows[1] + 1]; ++b)
            product.add(first.places[a] * second.columns + second.places[b],
                        first.values[a] * second.values[b]);
    product.end_row();
}

// A map, or its adjoint, along one axis of a matrix. A sparse one combines whole rows, on vector
// instructions.
class AxisMap {
public:
    explicit AxisMap(OperatorRef given) : map(std::move(given)), sparse(map->entries()) {
        if (!sparse && map->cost() == dense_cost(map->rows(), map->columns()))
            dense_ = written_out(*map);
    }

    double cost() const {
        return sparse ? static_cast<double>(sparse->values.size()) / 4 + 1
                      : map->cost() + static_cast<double>(map->rows() + map->columns()) / 2;
    }

    void along_first(std::span<const double> in, std::span<double> out, bool adjoint) const {
        const std::size_t width = in.size() / (adjoint ? map->rows() : map->columns());
        if (sparse) {
            combine_rows(in, out, width, adjoint);
            return;
        }
        if (dense_) {
            std::ranges::fill(out, 0);
            add_product(out, adjoint ? dense_->transposed() : dense_->view(),
                        MatrixView::of(in, in.size() / width, width));
            return;
        }
        Buffer turned(in.size());
        Buffer result(out.size());
        transpose(in, turned, width);
        along_second(turned, result, adjoint);
        transpose(result, out, out.size() / width);
    }

    void along_second(std::span<const double> in, std::span<double> out, bool adjoint) const {
        if (!sparse || sparse->values.size() <= 2 * std::max(map->rows(), map->columns())) {
            adjoint ? map->adjoint(in, out) : map->apply(in, out);
            return;
        }
        const std::size_t length = adjoint ? map->rows() : map->columns();
        Buffer turned(in.size());
        Buffer result(out.size());
        transpose(in, turned, length);
        combine_rows(turned, result, in.size() / length, adjoint);
        transpose(result, out, in.size() / length);
    }

    OperatorRef map;
    std::optional<Sparse> sparse;

private:
    void combine_rows(std::span<const double> in, std::span<double> out, std::size_t width,
                      bool adjoint) const {
        std::ranges::fill(out, 0);
        for (std::size_t row = 0; row < sparse->rows(); ++row) {
            for (std::size_t at = sparse->starts[row]; at < sparse->starts[row + 1]; ++at) {
                const std::size_t column = sparse->places[at];
                const double weight = sparse->values[at];
                const double* source = &in[(adjoint ? row : column) * width];
                double* target = &out[(adjoint ? column : row) * width];
#pragma omp simd
                for (std::size_t i = 0; i < width; ++i)
                    target[i] += weight * source[i];
            }
        }
    }

    std::optional<Matrix> dense_;
};

class Kronecker final : public Operator {
public:
    Kronecker(const OperatorRef& first, const OperatorRef& second)
        : Operator(first->rows() * second->rows(), first->columns() * second->columns()), first_(first),
          second_(second), starts_with_first_(cost_of_order(true) <= cost_of_order(false)) {}

    std::array<OperatorRef, 2> factors() const { return {first_.map, second_.map}; }
    double cost() const override { return cost_of_order(starts_with_first_); }

    std::optional<Sparse> entries() const override {
        if (!first_.sparse || !second_.sparse ||
            first_.sparse->values.size() * second_.sparse->values.size() > most_sparse_entries)
            return std::nullopt;
        Sparse product{columns()};
        for (std::size_t i = 0; i < first_.map->rows(); ++i)
            for (std::size_t j = 0; j < second_.map->rows(); ++j)
                add_row_product(product, *first_.sparse, *second_.sparse, {i, j});
        return product;
    }

private:
    double cost_of_order(bool first_first) const {
        return first_.cost() *
                   static_cast<double>(first_first ? second_.map->columns() : second_.map->rows()) +
               second_.cost() * static_cast<double>(first_first ? first_.map->rows() : first_.map->columns());
    }

    void transform(std::span<const double> in, std::span<double> out, std::size_t count, bool adjoint) const {
        Buffer between(starts_with_first_ ? first_.map->rows() * second_.map->columns()
                                          : first_.map->columns() * second_.map->rows());
        for (std::size_t i = 0; i < count; ++i) {
            const std::span<const double> source = in.subspan(i * in.size() / count, in.size() / count);
            const std::span<double> target = out.subspan(i * out.size() / count, out.size() / count);
            if (starts_with_first_ != adjoint) {
                first_.along_first(source, between, adjoint);
                second_.along_second(between, target, adjoint);
            } else {
                second_.along_second(source, between, adjoint);
                first_.along_first(between, target, adjoint);
            }
        }
    }
    void apply_each(std::span<const double> in, std::span<double> out, std::size_t count) const override {
        transform(in, out, count, false);
    }
    void adjoint_each(std::span<const double> in, std::span<double> out, std::size_t count) const override {
        transform(in, out, count, true);
    }

    AxisMap first_;
    AxisMap second_;
    bool starts_with_first_;
};

// For each pair (i, j), row i of the input times row j of a fixed matrix.
class RowProducts final : public VectorOperator {
public:
    RowProducts(std::size_t input_rows, Matrix fixed, std::span<const IndexPair> pairs)
        : VectorOperator(pairs.size(), input_rows * fixed.columns), fixed_(std::move(fixed)),
          pairs_(std::from_range, pairs) {}

    double cost() const override { return 2 * dense_cost(rows(), fixed_.columns + 16); }

private:
    void add_applied(std::span<const double> in, std::span<double> out) const override {
        for (std::size_t k = 0; k < rows(); ++k)
            out[k] = dot(in.subspan(pairs_[k][0] * fixed_.columns, fixed_.columns), fixed_.row(pairs_[k][1]));
    }
    void add_adjoint(std::span<const double> in, std::span<double> out) const override {
        for (std::size_t k = 0; k < rows(); ++k)
            add_scaled(out.subspan(pairs_[k][0] * fixed_.columns, fixed_.columns), in[k],
                       fixed_.row(pairs_[k][1]));
    }

    Matrix fixed_;
    std::vector<IndexPair> pairs_;
};

} // namespace

OperatorRef kronecker(const OperatorRef& first, const OperatorRef& second) {
    return std::make_shared<Kronecker>(first, second);
}

std::optional<std::array<OperatorRef, 2>> kronecker_factors(const Operator& map) {
    const auto* product = dynamic_cast<const Kronecker*>(&map);
    return product ? std::optional(product->factors()) : std::nullopt;
}

OperatorRef kronecker_entries(const OperatorRef& first, const OperatorRef& second,
                              std::span<const IndexPair> pairs) {
    const std::optional<Sparse> left = first->entries();
    const std::optional<Sparse> right = left ? second->entries() : std::nullopt;
    if (right && left->values.size() / left->rows() * (right->values.size() / right->rows()) * pairs.size() <=
                     most_sparse_entries) {
        Sparse product{left->columns * right->columns};
        for (const IndexPair& pair : pairs)
            add_row_product(product, *left, *right, pair);
        return sparse_operator(std::move(product));
    }
    if (const std::size_t all = first->rows() * second->rows(); all <= 4 * pairs.size()) {
        std::vector<std::size_t> picks;
        picks.reserve(pairs.size());
        for (const auto& [i, j] : pairs)
            picks.push_back(i * second->rows() + j);
        return chain({kronecker(first, second), selection(picks, all)});
    }
    return chain({kronecker(first, window(second->columns(), second->columns(), 0)),
                  std::make_shared<RowProducts>(first->rows(), written_out(*second), pairs)});
}

// Entries that rounding would hide are dropped, which keeps a blur's band narrow.
OperatorRef cheapest_form(const OperatorRef& map) {
    constexpr std::size_t most_entries = std::size_t{1} << 22U;
    if (const std::optional<Sparse> own = map->entries(); own && own->values.size() <= 2 * own->rows())
        return map;
    if (map->rows() * map->columns() > most_entries)
        return map;
    Matrix dense = written_out(*map);
    Sparse sparse{dense.columns};
    for (std::size_t i = 0; i < dense.rows; ++i) {
        const double least = 1e-16 * std::sqrt(dot(dense.row(i), dense.row(i)));
        for (std::size_t j = 0; j < dense.columns; ++j)
            if (!(std::abs(dense(i, j)) <= least))
                sparse.add(j, dense(i, j));
        sparse.end_row();
    }
    if (4 * sparse.values.size() <= dense.values.size() || sparse.values.size() <= dense.rows)
        return sparse_operator(std::move(sparse));
    return dense_cost(dense.rows, dense.columns) < 2 * map->cost() ? dense_operator(std::move(dense)) : map;
}

} // namespace bip
