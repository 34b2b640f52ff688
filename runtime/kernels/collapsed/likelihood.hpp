// The likelihood, given θ and the noises' variances, and its approximation of low rank. With x = scales ∘ ξ,
// the approximation keeps the first `rank` rows of `rotated`:
//
//     kept data = rotated[:rank] · x + normal noise,    and the rest of the data are noise alone.
#pragma once

#include "runtime/kernels/collapsed/problem.hpp"

#include <cmath>

namespace bip::collapsed {

inline bool same_to_rounding(double first, double second) {
    return std::abs(first - second) <= 1e-14 * first;
}

class Likelihood {
public:
    explicit Likelihood(const Problem& problem) : problem_(&problem) {}

    // False if the numbers leave the range of doubles.
    bool set(const Conditions& conditions, std::span<const double> noise_variances, std::size_t rank);

    std::span<const double> scales() const { return scales_; }
    std::span<const double> kept_data() const { return kept_data_; }
    // The noise in the kept data is noise_size() · Σ N(0, 1) · row, over the rows of noise_shape().
    const Matrix& noise_shape() const { return noise_shape_; }
    const Matrix& noise_covariance() const { return noise_covariance_; } // of that sum
    double noise_size() const;
    // The logarithm of the approximate likelihood, less the log density of the kept data.
    double log_remainder() const;

    // log(exact / approximate) at these latents.
    double log_correction(std::span<const double> latents) const;

    // The rest describe the fit of these latents to all of the data.
    // Each datum's residual, over its noise scale.
    std::vector<double> standard_residuals(std::span<const double> latents) const;

    struct Rows {
        std::vector<double> signal; // for each row of `rotated`, in units of the noise
        std::vector<double> residual;
        double noise = 0; // its size in the units of `rotated`
    };
    Rows by_row(std::span<const double> latents) const;

private:
    bool set_noise_shape(std::size_t rank);
    void project_data();
    std::vector<double> signal(std::span<const double> latents, std::size_t first_row) const;
    std::vector<double> residuals(std::span<const double> signal) const;
    double misfit(std::span<const double> residuals) const;

    const Problem* problem_;
    std::vector<double> scales_;
    std::vector<double> noise_scales_; // these and the data are in the problem's noise units
    std::vector<double> data_;         // less the offsets

    // The data's precisions are level_ · weights_. All that follows from the weights is kept while they last.
    double level_ = 1;
    std::vector<double> weights_;
    bool equal_weights_ = false;
    Matrix noise_factor_; // L, with L Lᵀ the weight of the kept data
    Matrix noise_shape_;  // L⁻¹
    Matrix noise_covariance_;
    double log_determinant_ = 0;
    std::vector<double> kept_data_;
    std::vector<double> dropped_data_; // only for equal weights
    double rest_misfit_ = 0;
};

} // namespace bip::collapsed
