// The standard normal regression: data = design · ξ + ε, where ξ and ε are N(0, I).
#pragma once

#include "runtime/laws/random.hpp"
#include "runtime/operators/factor.hpp"

#include <optional>

namespace bip::gaussian {

// Which Gram matrix is factorised: designᵀ · design, or design · designᵀ.
enum class Side { latents, data };

class Regression {
public:
    Regression(Matrix design, std::vector<double> data); // on the smaller side
    Regression(Matrix design, std::vector<double> data, Side side, Matrix gram);

    // Of the data, with ξ integrated out, up to a constant. −∞ if the numbers are out of range.
    double log_likelihood() const { return -(log_determinant_ + misfit_) / 2; }

    // Independent draws of ξ from its posterior, one in each row.
    Matrix draw(std::size_t count, Random& random) const;

    // data − design · latents
    std::vector<double> residuals(std::span<const double> latents) const;

private:
    void fit(Matrix gram);
    bool fit_by_cholesky(Matrix gram);
    void fit_by_svd();

    Matrix design_;
    std::vector<double> data_;
    Side side_;

    double log_determinant_ = 0; // of I + Gram
    double misfit_ = 0;          // dataᵀ (I + design · designᵀ)⁻¹ data
    std::vector<double> mean_;
    Matrix lower_;           // Cholesky factor of I + Gram
    std::optional<Svd> svd_; // of the design, where that factor would have lost too many digits
};

} // namespace bip::gaussian
