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

void add_scaled(std::span<double> sum, double factor, std::span<const double> term) {
    for (std::size_t i = 0; i < term.size(); ++i)
        sum[i] += factor * term[i];
}

void add_product(std::span<double> out, MatrixView left, MatrixView right, double factor) {
    Eigen::Map<RowMajor> sum(out.data(), index(left.rows), index(right.columns));
    visit(left,
          [&](const auto& a) { visit(right, [&](const auto& b) { sum.noalias() += factor * a * b; }); });
}

Matrix product(MatrixView left, MatrixView right) {
    Matrix result(left.rows, right.columns);
    add_product(result.values, left, right);
    return result;
}

} // namespace bip
