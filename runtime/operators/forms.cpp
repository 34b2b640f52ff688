// The plain forms of operator: dense, sparse, diagonal, running sums and centring.
#include "runtime/operators/runs.hpp"

#include <array>
#include <numeric>

namespace bip {
namespace {

class DenseOperator final : public Operator {
public:
    explicit DenseOperator(Matrix matrix)
        : Operator(matrix.rows, matrix.columns), matrix_(std::move(matrix)) {}

    double cost() const override { return dense_cost(rows(), columns()); }
    void write_rows(std::size_t first, std::span<double> out) const override {
        std::ranges::copy(std::span(matrix_.values).subspan(first * columns(), out.size()), out.begin());
    }

private:
    static void multiply(MatrixView matrix, std::span<const double> in, std::span<double> out,
                         std::size_t count) {
        std::ranges::fill(out, 0);
        if (count == 1)
            add_product(out, matrix, in);
        else
            add_product(out, MatrixView::of(in, count, matrix.columns), matrix.transposed());
    }
    void apply_each(std::span<const double> in, std::span<double> out, std::size_t count) const override {
        multiply(matrix_.view(), in, out, count);
    }
    void adjoint_each(std::span<const double> in, std::span<double> out, std::size_t count) const override {
        multiply(matrix_.transposed(), in, out, count);
    }

    Matrix matrix_;
};

class SparseOperator final : public VectorOperator {
public:
    explicit SparseOperator(Sparse matrix)
        : VectorOperator(matrix.rows(), matrix.columns), matrix_(std::move(matrix)) {}

    double cost() const override { return static_cast<double>(matrix_.values.size() + rows()); }
    std::optional<Sparse> entries() const override { return matrix_; }
    void write_rows(std::size_t first, std::span<double> out) const override {
        for (std::size_t i = 0; i < out.size() / columns(); ++i)
            for (std::size_t at = matrix_.starts[first + i]; at < matrix_.starts[first + i + 1]; ++at)
                out[i * columns() + matrix_.places[at]] += matrix_.values[at];
    }

private:
    // Four sums hide the latency of addition.
    void add_applied(std::span<const double> in, std::span<double> out) const override {
        const double* const values = matrix_.values.data();
        const std::uint32_t* const places = matrix_.places.data();
        std::size_t at = 0;
        for (std::size_t i = 0; i < rows(); ++i) {
            const std::size_t end = matrix_.starts[i + 1];
            std::array<double, 4> sums{};
            for (; at + sums.size() <= end; at += sums.size())
                for (std::size_t k = 0; k < sums.size(); ++k)
                    sums[k] += values[at + k] * in[places[at + k]];
            double sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
            for (; at < end; ++at)
                sum += values[at] * in[places[at]];
            out[i] = sum;
        }
    }
    void add_adjoint(std::span<const double> in, std::span<double> out) const override {
        const double* const values = matrix_.values.data();
        const std::uint32_t* const places = matrix_.places.data();
        for (std::size_t i = 0; i < rows(); ++i) {
            const double weight = in[i];
            const std::size_t end = matrix_.starts[i + 1];
#pragma GCC unroll 4
            for (std::size_t at = matrix_.starts[i]; at < end; ++at)
                out[places[at]] += values[at] * weight;
        }
    }

    Sparse matrix_;
};

class DiagonalOperator final : public Operator {
public:
    explicit DiagonalOperator(std::span<const double> diagonal)
        : Operator(diagonal.size(), diagonal.size()), diagonal_(diagonal.begin(), diagonal.end()) {}

    double cost() const override { return dense_cost(rows(), 1); }
    Form form() const override { return Form::diagonal; }
    std::optional<Sparse> entries() const override {
        Sparse matrix{columns()};
        for (std::size_t i = 0; i < rows(); ++i) {
            matrix.add(i, diagonal_[i]);
            matrix.end_row();
        }
        return matrix;
    }

private:
    void apply_each(std::span<const double> in, std::span<double> out, std::size_t) const override {
        for (std::size_t first = 0; first < out.size(); first += rows())
            for (std::size_t i = 0; i < diagonal_.size(); ++i)
                out[first + i] = diagonal_[i] * in[first + i];
    }
    void adjoint_each(std::span<const double> in, std::span<double> out, std::size_t count) const override {
        apply_each(in, out, count);
    }

    Buffer diagonal_;
};

class RunningSum final : public VectorOperator {
public:
    using VectorOperator::VectorOperator;
    double cost() const override { return static_cast<double>(rows()); }
    Form form() const override { return Form::running_sum; }

private:
    void add_applied(std::span<const double> in, std::span<double> out) const override {
        std::partial_sum(in.begin(), in.end(), out.begin());
    }
    void add_adjoint(std::span<const double> in, std::span<double> out) const override {
        std::partial_sum(in.rbegin(), in.rend(), out.rbegin());
    }
};

class Centring final : public VectorOperator {
public:
    using VectorOperator::VectorOperator;
    double cost() const override { return static_cast<double>(rows()); }
    Form form() const override { return Form::centring; }

private:
    void add_applied(std::span<const double> in, std::span<double> out) const override {
        const double mean = std::reduce(in.begin(), in.end()) / static_cast<double>(in.size());
        std::ranges::transform(in, out.begin(), [mean](double value) { return value - mean; });
    }
    void add_adjoint(std::span<const double> in, std::span<double> out) const override {
        add_applied(in, out);
    }
};

} // namespace

double dense_cost(std::size_t rows, std::size_t columns) {
    return static_cast<double>(rows) * static_cast<double>(columns) / 8;
}

OperatorRef dense_operator(Matrix matrix) {
    return std::make_shared<DenseOperator>(std::move(matrix));
}

// A matrix with one entry a row stays sparse, since the plan looks for those.
OperatorRef sparse_operator(Sparse matrix) {
    const bool full =
        matrix.values.size() > matrix.rows() && 4 * matrix.values.size() > matrix.rows() * matrix.columns;
    if (OperatorRef in_runs = full ? nullptr : run_operator(matrix))
        return in_runs;
    OperatorRef sparse = std::make_shared<SparseOperator>(std::move(matrix));
    if (!full)
        return sparse;
    Matrix dense(sparse->rows(), sparse->columns());
    sparse->write_rows(0, dense.values);
    return dense_operator(std::move(dense));
}

OperatorRef diagonal_operator(std::span<const double> diagonal) {
    return std::make_shared<DiagonalOperator>(diagonal);
}

OperatorRef running_sum(std::size_t size) {
    return std::make_shared<RunningSum>(size, size);
}

OperatorRef centring(std::size_t size) {
    return std::make_shared<Centring>(size, size);
}

OperatorRef selection(std::span<const std::size_t> picks, std::size_t columns) {
    Sparse matrix{columns};
    for (const std::size_t pick : picks) {
        if (pick < columns)
            matrix.add(pick, 1);
        matrix.end_row();
    }
    return sparse_operator(std::move(matrix));
}

OperatorRef window(std::size_t rows, std::size_t columns, std::ptrdiff_t offset) {
    std::vector<std::size_t> picks(rows);
    std::ranges::iota(picks, static_cast<std::size_t>(offset)); // below 0 wraps to past the end
    return selection(picks, columns);
}

} // namespace bip
