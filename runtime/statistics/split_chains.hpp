// R-hat and effective sample size of a series made of pieces of equal length: the halves of the chains.
#pragma once

#include "runtime/operators/fft.hpp"

namespace bip {

// Copies share one plan of the FFT.
class SplitChains {
public:
    SplitChains(std::size_t pieces, std::size_t length);

    // Takes each piece's mean from it. The other calls refer to the series last centred, and give NaN if it
    // was constant.
    void centre(std::span<double> series);
    double r_hat() const;
    double ess(std::span<const double> centred);

private:
    double correlation(std::span<const double> centred, std::size_t lag);
    void add_four_lags(std::span<const double> centred);
    void add_all_lags(std::span<const double> centred);

    struct Plan;
    std::size_t pieces_;
    std::size_t length_;
    std::shared_ptr<Plan> plan_;
    double within_ = 0; // the mean of the pieces' variances
    double pooled_ = 0; // the estimate of the variance that includes the spread of their means
    std::vector<double> means_;
    std::vector<double> lag_sums_; // Σ x[i] · x[i + lag] over all pieces, for the lags known so far
};

} // namespace bip
