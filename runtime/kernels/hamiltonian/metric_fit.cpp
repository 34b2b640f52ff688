// With A and B the second moments of the steps and of the changes, the covariance Σ solves Σ B Σ = A. That is
// solved in the subspace where the scales alone are most wrong, and entry by entry outside it.
#include "runtime/kernels/hamiltonian/metric.hpp"
#include "runtime/operators/factor.hpp"

#include <cmath>
#include <numeric>

namespace bip::hamiltonian {
namespace {

// Of a symmetric matrix, relative to the largest.
constexpr double least_eigenvalue = 1e-14;

Buffer column_products(const Matrix& first, const Matrix& second) {
    Buffer sums(first.columns);
    for (std::size_t k = 0; k < first.rows; ++k)
        for (std::size_t i = 0; i < sums.size(); ++i)
            sums[i] += first(k, i) * second(k, i);
    return sums;
}

// Gram and Schmidt's method, twice over. Rows that add nothing are dropped.
Matrix orthonormal(Matrix rows) {
    std::size_t kept = 0;
    Buffer shares;
    for (std::size_t k = 0; k < rows.rows; ++k) {
        const std::span<double> row = rows.row(k);
        const double before = dot(row, row);
        const MatrixView earlier = MatrixView::of(rows.values, kept, rows.columns);
        for (int pass = 0; pass < 2 && kept > 0; ++pass) {
            shares.assign(kept, 0);
            add_product(shares, earlier, row);
            add_product(row, earlier.transposed(), shares, -1);
        }
        const double after = dot(row, row);
        if (!(after > 1e-24 * before) || !std::isfinite(after))
            continue;
        std::ranges::transform(row, rows.row(kept++).begin(),
                               [factor = 1 / std::sqrt(after)](double entry) { return entry * factor; });
    }
    rows.rows = kept;
    rows.values.resize(kept * rows.columns);
    return rows;
}

// The steps and changes, in units of the scales.
class SecantPairs {
public:
    SecantPairs(Matrix steps, Matrix changes, const Buffer& first_scales)
        : scales(first_scales.size(), 1), steps_(std::move(steps)), changes_(std::move(changes)) {
        rescale(first_scales);
    }

    // Regressing an entry's changes on its steps gives its marginal precision. Each scale moves only as far
    // as that estimate's error demands.
    void follow_marginals() {
        const double errors = 2 + std::sqrt(2 * std::log(static_cast<double>(scales.size())));
        const Buffer squares = column_products(steps_, steps_);
        const Buffer products = column_products(steps_, changes_);
        Buffer factors = column_products(changes_, changes_);
        for (std::size_t i = 0; i < factors.size(); ++i) {
            const double slope = products[i] / squares[i];
            const double error =
                errors * std::sqrt(std::max(factors[i] / squares[i] - slope * slope, 0.0) / count());
            factors[i] = 1 / std::sqrt(std::min(std::max(1.0, slope - error), slope + error));
        }
        rescale(factors);
    }

    // Balances what is left of each entry's steps and changes outside a subspace. False if little was amiss.
    bool balance_outside(const Matrix& basis) {
        const auto squares_outside = [&](const Matrix& rows) {
            Matrix rest = rows;
            if (basis.rows > 0)
                add_product(rest.values, product(rows.view(), basis.transposed()).view(), basis.view(), -1);
            return column_products(rest, rest);
        };
        const Buffer all_steps = column_products(steps_, steps_);
        const Buffer all_changes = column_products(changes_, changes_);
        const Buffer changes = squares_outside(changes_);
        Buffer factors = squares_outside(steps_);
        for (std::size_t i = 0; i < factors.size(); ++i) {
            const double damping = 0.05 * std::min(all_steps[i], all_changes[i]);
            factors[i] = std::sqrt(std::sqrt((factors[i] + damping) / (changes[i] + damping)));
        }
        if (std::ranges::none_of(factors, [](double factor) { return factor > 1.15 || factor < 1 / 1.15; }))
            return false;
        rescale(factors);
        return true;
    }

    // The leading directions of changes − steps, by subspace iteration from the newest rows.
    Matrix worst_subspace(std::size_t rank) const {
        Matrix misfits = changes_;
        add_scaled(misfits.values, -1, steps_.values);
        Matrix images = product(MatrixView::of(misfits.values, rank, misfits.columns), misfits.transposed());
        images = orthonormal(std::move(images));
        return images.rows == 0 ? Matrix(0, misfits.columns)
                                : orthonormal(product(images.view(), misfits.view()));
    }

    // With A = P Pᵀ, B = Q Qᵀ and (QᵀP)ᵀ QᵀP = V D² Vᵀ, the solution is P V D⁻¹ Vᵀ Pᵀ.
    Ellipsoid ellipsoid_within(const Matrix& basis) const {
        Ellipsoid ellipsoid{.scales = scales, .directions = Matrix(0, basis.columns)};
        if (basis.rows == 0)
            return ellipsoid;
        const Matrix steps = product(basis.view(), steps_.transposed());
        const Matrix changes = product(basis.view(), changes_.transposed());
        const Matrix step_factor = gram_factor(steps);
        const Matrix joint = product(gram_factor(changes).transposed(), step_factor.view());
        const Matrix gram = product(joint.transposed(), joint.view());
        if (const double size = dot(gram.values, gram.values); !(size > 0) || !std::isfinite(size))
            return ellipsoid;
        SymmetricEigen inner = symmetric_eigen(gram);
        double best_product = 0;
        for (std::size_t k = 0; k < basis.rows; ++k) {
            const double value = std::sqrt(std::max(inner.values[k], least_eigenvalue * inner.values[0]));
            best_product += value;
            for (double& entry : inner.vectors.row(k))
                entry /= std::sqrt(value);
        }
        const Matrix root = product(inner.vectors.view(), step_factor.transposed());
        const SymmetricEigen covariance = symmetric_eigen(product(root.transposed(), root.view()));
        const Matrix directions = product(covariance.vectors.view(), basis.view());

        // A direction is left out if chance explains it. The further from normal the density, the more it
        // does.
        const double agreement = std::min(dot(steps.values, changes.values) / best_product, 1.0);
        const double chance =
            std::sqrt(static_cast<double>(basis.rows) / count() * (1 - agreement * agreement));
        for (std::size_t k = 0; k < basis.rows; ++k) {
            const double variance = std::max(covariance.values[k], least_eigenvalue * covariance.values[0]);
            if (std::abs(std::log(variance)) < std::max(0.1, 1.5 * chance))
                continue;
            ellipsoid.stretches.push_back(std::sqrt(variance));
            ellipsoid.directions.values.append_range(directions.row(k));
            ++ellipsoid.directions.rows;
        }
        return ellipsoid;
    }

    Buffer scales;

private:
    double count() const { return static_cast<double>(steps_.rows); }

    void rescale(Buffer factors) {
        Buffer inverses(factors.size());
        for (std::size_t i = 0; i < factors.size(); ++i) {
            factors[i] = std::isnormal(factors[i]) ? factors[i] : 1;
            inverses[i] = 1 / factors[i];
            scales[i] *= factors[i];
        }
        for (std::size_t k = 0; k < steps_.rows; ++k) {
            for (std::size_t i = 0; i < factors.size(); ++i) {
                steps_(k, i) *= inverses[i];
                changes_(k, i) *= factors[i];
            }
        }
    }

    Matrix steps_;
    Matrix changes_;
};

Matrix identity(std::size_t size) {
    Matrix matrix(size, size);
    for (std::size_t i = 0; i < size; ++i)
        matrix(i, i) = 1;
    return matrix;
}

} // namespace

Ellipsoid fitted_ellipsoid(Matrix steps, Matrix changes, const Buffer& scales, std::size_t most_directions) {
    const std::size_t size = scales.size();
    const std::size_t rank = std::min({size, steps.rows / 2, most_directions});
    SecantPairs secants(std::move(steps), std::move(changes), scales);
    secants.follow_marginals();
    if (rank == size)
        return secants.ellipsoid_within(identity(size));
    Matrix basis = secants.worst_subspace(rank);
    if (secants.balance_outside(basis))
        basis = secants.worst_subspace(rank);
    return secants.ellipsoid_within(basis);
}

} // namespace bip::hamiltonian
