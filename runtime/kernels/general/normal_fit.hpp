// A normal law fitted to the positions that chains visit in warm-up. It is a view of a move's tuning.
#pragma once

#include "runtime/operators/matrix.hpp"

namespace bip {

// The leading entries, where a series has its best-known coefficients, get a full covariance, and the others
// a variance each. Until it is first fitted, it is N(0, I).
class NormalFit {
public:
    static std::vector<double> first_tuning(std::size_t size, std::size_t correlated);
    NormalFit(std::span<double> tuning, std::size_t size, std::size_t correlated);

    void observe(std::span<const double> point);
    // Refits each to all that they have observed since the last time.
    static void pool(std::span<NormalFit> fits);

    std::span<const double> mean() const { return mean_; }
    std::span<const double> sds() const { return sds_; }
    // With L Lᵀ the covariance, vector ← L · vector, and its inverse.
    void colour(std::span<double> vector) const;
    void whiten(std::span<double> vector) const;

private:
    static std::span<double> row(std::span<double> triangle, std::size_t i) {
        return triangle.subspan(i * (i + 1) / 2, i + 1);
    }
    void refit(std::span<const NormalFit> fits);

    std::size_t correlated_;
    std::span<double> mean_;
    std::span<double> sds_;
    std::span<double> factor_; // of the correlations: a lower triangle, row by row
    // Welford's sums of what has been observed.
    std::span<double> count_;
    std::span<double> seen_mean_;
    std::span<double> squares_;
    std::span<double> products_; // a lower triangle
    Buffer offsets_;
};

} // namespace bip
