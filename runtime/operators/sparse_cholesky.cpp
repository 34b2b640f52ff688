#include "runtime/operators/sparse_cholesky.hpp"

#include <Eigen/SparseCholesky>

namespace bip {
namespace {

using EigenSparse = Eigen::SparseMatrix<double>;

// Eigen counts the entries of each column of the factor, but keeps the counts to itself.
class Factor : public Eigen::SimplicialLDLT<EigenSparse> {
public:
    CholeskyCost cost() const {
        const Eigen::ArrayXd counts = m_nonZerosPerCol.cast<double>();
        return {counts.sum(), counts.square().sum()};
    }
};

EigenSparse gram_of(const Sparse& matrix) {
    std::vector<Eigen::Triplet<double>> entries;
    entries.reserve(matrix.values.size());
    for (std::size_t row = 0; row < matrix.rows(); ++row)
        for (std::size_t at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at)
            entries.emplace_back(row, matrix.places[at], matrix.values[at]);
    EigenSparse own(static_cast<Eigen::Index>(matrix.rows()), static_cast<Eigen::Index>(matrix.columns));
    own.setFromTriplets(entries.begin(), entries.end());
    return EigenSparse(own.transpose()) * own;
}

class InverseGram final : public VectorOperator {
public:
    explicit InverseGram(const Sparse& matrix) : VectorOperator(matrix.columns, matrix.columns) {
        factor_.compute(gram_of(matrix));
    }

    bool exists() const { return factor_.info() == Eigen::Success && (factor_.vectorD().array() > 0).all(); }
    double cost() const override { return 2 * factor_.cost().entries + 4 * static_cast<double>(rows()); }

private:
    void add_applied(std::span<const double> in, std::span<double> out) const override {
        const Eigen::VectorXd right = Eigen::Map<const Eigen::VectorXd>(in.data(), factor_.rows());
        const Eigen::VectorXd solution = factor_.solve(right);
        std::ranges::copy(solution, out.begin());
    }
    void add_adjoint(std::span<const double> in, std::span<double> out) const override {
        add_applied(in, out);
    }

    Factor factor_;
};

} // namespace

CholeskyCost cholesky_cost(const Sparse& matrix) {
    Factor factor;
    factor.analyzePattern(gram_of(matrix));
    return factor.cost();
}

OperatorRef inverse_gram(const Sparse& matrix) {
    auto inverse = std::make_shared<InverseGram>(matrix);
    return inverse->exists() ? std::move(inverse) : nullptr;
}

} // namespace bip
