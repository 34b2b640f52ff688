#include "runtime/operators/matrix.hpp"

#include <Eigen/Core>

namespace bip {
namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Stored = Eigen::Map<const RowMajor, Eigen::Unaligned, Eigen::OuterStride<>>;

Eigen::Index index(std::size_t size) {
    return static_cast<Eigen::Index>(size);
}

// Calls `use` with the view as an Eigen expression.
void visit(MatrixView view, auto use) {
    const Eigen::OuterStride<> stride(index(view.stride));
    if (view.flipped)
        use(Stored(view.data, index(view.columns), index(view.rows), stride).transpose());
    else
        use(Stored(view.data, index(view.rows), index(view.columns), stride));
}

} // namespace

Matrix::Matrix(MatrixView view) : Matrix(view.rows, view.columns) {
    for (std::size_t i = 0; i < rows; ++i)
        for (std::size_t j = 0; j < columns; ++j)
            (*this)(i, j) = view(i, j);
}

double dot(std::span<const double> first, std::span<const double> second) {
    using Vector = Eigen::Map<const Eigen::VectorXd>;
    return Vector(first.data(), index(first.size())).dot(Vector(second.data(), index(first.size())));
}

void add_scaled(std::span<double> sum, double factor, std::span<const double> term) {
    for (std::size_t i = 0; i < term.size(); ++i)
        sum[i] += factor * term[i];
}

void add_product(std::span<double> out, MatrixView left, MatrixView right, double factor) {
    Eigen::Map<RowMajor> sum(out.data(), index(left.rows), index(right.columns));
    visit(left,
          [&](const auto& a) { visit(right, [&](const auto& b) { sum.noalias() += factor * a * b; }); });
}

void add_product(std::span<double> out, MatrixView matrix, std::span<const double> vector, double factor) {
    // A number times a column, such as an unknown scale times a pattern, is slow as one dot product a row.
    if (matrix.columns == 1 && (matrix.flipped || matrix.stride == 1)) {
        add_scaled(out, factor * vector[0], {matrix.data, matrix.rows});
        return;
    }
    Eigen::Map<Eigen::VectorXd> sum(out.data(), index(matrix.rows));
    const Eigen::Map<const Eigen::VectorXd> x(vector.data(), index(matrix.columns));
    visit(matrix, [&](const auto& a) { sum.noalias() += factor * a * x; });
}

Matrix product(MatrixView left, MatrixView right) {
    Matrix result(left.rows, right.columns);
    add_product(result.values, left, right);
    return result;
}

} // namespace bip
