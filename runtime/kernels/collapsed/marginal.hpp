// The approximate model, given θ and all variances. It is normal, so the latents integrate out:
//
//     y = Σ column[j] · z[j],    z[j] ~ N(0, variance[j]),    y ~ N(0, K),    P = K⁻¹
//
// y holds a 0 for each zero sum and then the kept data. z holds the latents and then the kept data's noises.
#pragma once

#include "runtime/kernels/collapsed/likelihood.hpp"
#include "runtime/kernels/collapsed/precision.hpp"

namespace bip::collapsed {

// Each `variances` is the latents' alone. What is known of K and P is kept until it is said to be stale.
class Marginal {
public:
    void set(const Problem& problem, const Likelihood& likelihood);

    // Of y; −∞ if K is beyond the range or the precision of doubles.
    double log_density(std::span<const double> variances);
    // Makes P, unless it is up to date; false where `log_density` is −∞.
    bool invert(std::span<const double> variances);
    // From their law given y.
    bool draw_latents(std::span<const double> variances, Random& random, std::span<double> latents);

    // These hold from `invert` on, and are padded.
    std::span<const double> column(std::size_t latent) const { return columns_.row(latent); }
    std::span<const double> data() const { return columns_.row(columns_.rows - 1); }
    const Precision& precision() const { return precision_; }

    // For a change of variances: the caller brings P up to date, or leaves it to be made afresh.
    Precision& updated_precision();
    void mark_stale();

private:
    bool factorise(std::span<const double> variances);
    Matrix covariance(std::span<const double> variances) const;
    void whiten(const Matrix& lower);
    double close_gap(std::span<const double> variances, std::span<double> values) const;

    std::size_t size_ = 0; // of y
    Matrix columns_;       // a row for each z, and then y
    double log_jacobian_ = 0;
    Matrix factor_;
    Precision precision_;
    bool factored_ = false;
    bool inverted_ = false;
};

} // namespace bip::collapsed
