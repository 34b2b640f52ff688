#include "runtime/statistics/split_chains.hpp"

#include <bit>
#include <cmath>
#include <mutex>
#include <numeric>
#include <optional>

namespace bip {
namespace {

// An FFT costs about as much as this many lags summed directly.
constexpr std::size_t most_direct_lags = 96;

double sum_about(std::span<const double> values, double origin) {
    const std::size_t size = values.size();
    double sum = 0;
#pragma omp simd simdlen(16) reduction(+ : sum)
    for (std::size_t i = 0; i < size; ++i)
        sum += values[i] - origin;
    return sum;
}

} // namespace

// Made on first use: most runs never need it.
struct SplitChains::Plan {
    std::once_flag made;
    std::optional<RealFft> fft;
};

SplitChains::SplitChains(std::size_t pieces, std::size_t length)
    : pieces_(pieces), length_(length), plan_(std::make_shared<Plan>()), means_(pieces) {}

void SplitChains::centre(std::span<double> series) {
    const auto length = static_cast<double>(length_);
    const auto pieces = static_cast<double>(pieces_);
    double squares = 0;
    for (std::size_t piece = 0; piece < pieces_; ++piece) {
        // Summing about the first value leaves a constant piece exactly zero.
        const auto values = series.subspan(piece * length_, length_);
        const std::size_t size = values.size();
        const double mean = values[0] + sum_about(values, values[0]) / length;
        means_[piece] = mean;
#pragma omp simd simdlen(8) reduction(+ : squares)
        for (std::size_t i = 0; i < size; ++i) {
            values[i] -= mean;
            squares += values[i] * values[i];
        }
    }
    const double grand_mean = means_[0] + sum_about(means_, means_[0]) / pieces;
    double between = 0;
    for (const double mean : means_)
        between += (mean - grand_mean) * (mean - grand_mean);
    within_ = squares / (pieces * (length - 1));
    pooled_ = squares / (pieces * length) + between / (pieces - 1);
    lag_sums_.clear();
}

double SplitChains::r_hat() const {
    return std::sqrt(pooled_ / within_);
}

// Geyer's initial monotone sequence: sums of two neighbouring correlations count while they stay positive,
// and may not rise. As in Stan, the even lag at the cut counts once, and ESS is at most N·log₁₀ N.
double SplitChains::ess(std::span<const double> centred) {
    if (pooled_ == 0)
        return std::numeric_limits<double>::quiet_NaN();
    double even = 1;
    double pair = even + correlation(centred, 1);
    double least = pair;
    double sum = 0;
    for (std::size_t lag = 2; lag + 2 < length_ && pair > 0; lag += 2) {
        least = std::min(least, pair);
        sum += least;
        even = correlation(centred, lag);
        pair = even + correlation(centred, lag + 1);
    }
    const auto size = static_cast<double>(centred.size());
    const double time = 2 * sum - 1 + (pair >= 0 || even > 0 ? even : 0);
    return size / std::max(time, 1 / std::log10(size));
}

double SplitChains::correlation(std::span<const double> centred, std::size_t lag) {
    if (lag >= lag_sums_.size()) {
        if (lag < most_direct_lags)
            add_four_lags(centred);
        else
            add_all_lags(centred);
    }
    return 1 - (within_ - lag_sums_[lag] / static_cast<double>(centred.size())) / pooled_;
}

void SplitChains::add_four_lags(std::span<const double> centred) {
    const std::size_t lag = lag_sums_.size();
    const std::size_t shared = length_ - std::min(length_, lag + 3); // terms that all four lags have
    lag_sums_.resize(lag + 4);
    for (std::size_t piece = 0; piece < pieces_; ++piece) {
        const double* x = centred.data() + piece * length_;
        double first = 0;
        double second = 0;
        double third = 0;
        double fourth = 0;
#pragma omp simd simdlen(8) reduction(+ : first, second, third, fourth)
        for (std::size_t i = 0; i < shared; ++i) {
            first += x[i] * x[i + lag];
            second += x[i] * x[i + lag + 1];
            third += x[i] * x[i + lag + 2];
            fourth += x[i] * x[i + lag + 3];
        }
        lag_sums_[lag] += first;
        lag_sums_[lag + 1] += second;
        lag_sums_[lag + 2] += third;
        lag_sums_[lag + 3] += fourth;
        for (std::size_t i = shared; i + lag < length_; ++i)
            for (std::size_t j = i + lag; j < length_; ++j)
                lag_sums_[j - i] += x[i] * x[j];
    }
}

// The pieces' power spectra are added, so one inverse transform serves them all.
void SplitChains::add_all_lags(std::span<const double> centred) {
    std::call_once(plan_->made, [&] { plan_->fft.emplace(std::bit_ceil(2 * length_)); });
    const RealFft& fft = *plan_->fft;
    Buffer padded(fft.size());
    Spectrum spectrum(fft.frequencies());
    Spectrum power(fft.frequencies());
    for (std::size_t piece = 0; piece < pieces_; ++piece) {
        std::ranges::copy(centred.subspan(piece * length_, length_), padded.begin());
        fft.forward(padded, spectrum);
        for (std::size_t k = 0; k < power.size(); ++k)
            power[k] += std::norm(spectrum[k]);
    }
    fft.backward(power, padded);
    lag_sums_.resize(length_);
    for (std::size_t lag = 0; lag < length_; ++lag)
        lag_sums_[lag] = padded[lag] / static_cast<double>(fft.size());
}

} // namespace bip
