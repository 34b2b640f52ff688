#include "runtime/kernels/general/normal_fit.hpp"

#include "runtime/operators/factor.hpp"

#include <cmath>

namespace bip {

std::vector<double> NormalFit::first_tuning(std::size_t size, std::size_t correlated) {
    std::vector<double> tuning(4 * size + 1 + correlated * (correlated + 1));
    const NormalFit fit(tuning, size, correlated);
    std::ranges::fill(fit.sds_, 1);
    for (std::size_t i = 0; i < correlated; ++i)
        row(fit.factor_, i).back() = 1;
    return tuning;
}

NormalFit::NormalFit(std::span<double> tuning, std::size_t size, std::size_t correlated)
    : correlated_(correlated), offsets_(size) {
    const auto take = [&](std::size_t count) {
        const std::span<double> part = tuning.first(count);
        tuning = tuning.subspan(count);
        return part;
    };
    const std::size_t triangle = correlated * (correlated + 1) / 2;
    mean_ = take(size);
    sds_ = take(size);
    factor_ = take(triangle);
    count_ = take(1);
    seen_mean_ = take(size);
    squares_ = take(size);
    products_ = take(triangle);
}

void NormalFit::observe(std::span<const double> point) {
    const double share = 1 / ++count_[0];
    for (std::size_t i = 0; i < point.size(); ++i) {
        offsets_[i] = point[i] - seen_mean_[i];
        seen_mean_[i] += share * offsets_[i];
        squares_[i] += (1 - share) * offsets_[i] * offsets_[i];
    }
    for (std::size_t i = 0; i < correlated_; ++i)
        add_scaled(row(products_, i), (1 - share) * offsets_[i], std::span(offsets_).first(i + 1));
}

// The spread between chains counts too, so a fit errs on the wide side.
void NormalFit::refit(std::span<const NormalFit> fits) {
    double count = 0;
    for (const NormalFit& fit : fits)
        count += fit.count_[0];
    if (count < 8)
        return;
    std::ranges::fill(mean_, 0);
    for (const NormalFit& fit : fits)
        add_scaled(mean_, fit.count_[0] / count, fit.seen_mean_);
    Buffer variances(mean_.size());
    Matrix covariance(correlated_, correlated_);
    for (const NormalFit& fit : fits) {
        for (std::size_t i = 0; i < mean_.size(); ++i) {
            offsets_[i] = fit.seen_mean_[i] - mean_[i];
            variances[i] += (fit.squares_[i] + fit.count_[0] * offsets_[i] * offsets_[i]) / count;
        }
        for (std::size_t i = 0; i < correlated_; ++i)
            for (std::size_t j = 0; j <= i; ++j)
                covariance(i, j) +=
                    (row(fit.products_, i)[j] + fit.count_[0] * offsets_[i] * offsets_[j]) / count;
    }
    for (std::size_t i = 0; i < sds_.size(); ++i)
        sds_[i] = variances[i] > 0 ? std::sqrt(variances[i]) : sds_[i];
    // Correlations are shrunk the more, the fewer the draws for each entry.
    const double trust = 1 - 1 / (1 + std::pow(count / static_cast<double>(4 * correlated_ + 1), 2));
    for (std::size_t i = 0; i < correlated_; ++i)
        for (std::size_t j = 0; j <= i; ++j)
            covariance(i, j) = i == j ? 1 : trust * covariance(i, j) / (sds_[i] * sds_[j]);
    if (cholesky(covariance))
        for (std::size_t i = 0; i < correlated_; ++i)
            std::ranges::copy(covariance.row(i).first(i + 1), row(factor_, i).begin());
}

void NormalFit::pool(std::span<NormalFit> fits) {
    const NormalFit& first = fits.front();
    fits.front().refit(fits);
    for (const NormalFit& fit : fits.subspan(1)) {
        std::ranges::copy(first.mean_, fit.mean_.begin());
        std::ranges::copy(first.sds_, fit.sds_.begin());
        std::ranges::copy(first.factor_, fit.factor_.begin());
    }
    for (const NormalFit& fit : fits)
        for (const std::span<double> sums : {fit.count_, fit.seen_mean_, fit.squares_, fit.products_})
            std::ranges::fill(sums, 0);
}

void NormalFit::colour(std::span<double> vector) const {
    for (std::size_t i = correlated_; i-- > 0;)
        vector[i] = dot(row(factor_, i), vector.first(i + 1));
    for (std::size_t i = 0; i < vector.size(); ++i)
        vector[i] *= sds_[i];
}

void NormalFit::whiten(std::span<double> vector) const {
    for (std::size_t i = 0; i < vector.size(); ++i)
        vector[i] /= sds_[i];
    for (std::size_t i = 0; i < correlated_; ++i)
        vector[i] = (vector[i] - dot(row(factor_, i).first(i), vector.first(i))) / row(factor_, i).back();
}

} // namespace bip
