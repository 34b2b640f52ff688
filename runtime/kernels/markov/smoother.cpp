#include "runtime/kernels/markov/smoother.hpp"

#include "runtime/operators/vector_math.hpp"

#include <numeric>

namespace bip::markov {

Smoother::Smoother(const Path& path)
    : path_(&path), scales_(path.size()), targets_(path.size()), pulls_(path.size()), spreads_(path.size()),
      tie_slopes_(path.first_is_mean || path.returns() ? path.size() : 0), errors_(path.data.size() + 1),
      error_variances_(errors_.size()) {}

double Smoother::condition(const Terms& terms, const Variances& variances) {
    std::ranges::copy(terms.step_scales, scales_.begin());
    if (path_->first_is_mean)
        scales_[0] = std::sqrt(vague / variances.steps[0]);
    const double log_likelihood = filter_backwards(terms, variances);
    return tie_slopes_.empty() ? log_likelihood : log_likelihood + tie(terms, variances);
}

double Smoother::filter_backwards(const Terms& terms, const Variances& variances) {
    const Path& path = *path_;
    const auto predict = [&](std::size_t k, Belief belief) {
        const Belief datum{terms.values[k],
                           terms.noise_scales[k] * terms.noise_scales[k] * variances.data[k]};
        errors_[k] = datum.mean - belief.mean;
        error_variances_[k] = datum.variance + belief.variance;
        return combine(belief, datum);
    };
    for (std::size_t k = path.first_datum.back(); k < path.data.size(); ++k)
        predict(k, {0, 0});

    Belief ahead; // what the data from here on say of x[t]
    for (std::size_t t = path.size(); t-- > 0;) {
        for (std::size_t k = path.first_datum[t]; k < path.first_datum[t + 1]; ++k)
            ahead = predict(k, ahead);
        targets_[t] = ahead.mean;
        spreads_[t] = ahead.variance;
        ahead.variance += scales_[t] * scales_[t] * variances.steps[t];
    }
    errors_.back() = ahead.mean; // the path starts at 0
    error_variances_.back() = ahead.variance;

#pragma omp simd
    for (std::size_t t = 0; t < scales_.size(); ++t) {
        const double share =
            variances.steps[t] / (scales_[t] * scales_[t] * variances.steps[t] + spreads_[t]);
        pulls_[t] = scales_[t] * share;
        spreads_[t] = std::sqrt(spreads_[t] * share);
    }
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t k = 0; k < errors_.size(); ++k)
        sum += std::log(error_variances_[k]) + errors_[k] * errors_[k] / error_variances_[k];
    return -sum / 2;
}

// The mean of x, or the sum of the returning ξ, is linear in z; the chain rule gives its slopes. The
// likelihood gains the density with which the tie holds.
double Smoother::tie(const Terms& terms, const Variances& variances) {
    const Path& path = *path_;
    const double share = 1 / static_cast<double>(path.size());
    double by_position = 0; // the derivative by x[t]
    tie_offset_ = 0;
    for (std::size_t t = path.size(); t-- > 0;) {
        by_position += path.first_is_mean ? share : 0;
        const double by_step = scales_[t] * by_position + (t >= path.return_from ? 1 : 0);
        tie_slopes_[t] = by_step * spreads_[t];
        tie_offset_ += by_step * pulls_[t] * targets_[t];
        by_position -= by_step * pulls_[t];
    }
    mean_deviation_ = std::sqrt(variances.steps[0]);
    mean_spread_ = path.first_is_mean ? terms.step_scales[0] * mean_deviation_ : 0;
    tie_variance_ = dot(tie_slopes_, tie_slopes_) + mean_spread_ * mean_spread_;
    return -(std::log(tie_variance_) + tie_offset_ * tie_offset_ / tie_variance_) / 2;
}

void Smoother::draw(std::span<double> steps, Random& random) const {
    random.fill_normal(steps);
    double mean_normal = 0;
    if (!tie_slopes_.empty()) {
        // Projects the normal variables onto the plane where the tie holds.
        mean_normal = random.normal();
        const double gap = tie_offset_ +
                           std::inner_product(steps.begin(), steps.end(), tie_slopes_.begin(), 0.0) -
                           mean_spread_ * mean_normal;
        add_scaled(steps, -gap / tie_variance_, tie_slopes_);
        mean_normal += mean_spread_ * gap / tie_variance_;
    }
    double position = 0;
    for (std::size_t t = 0; t < steps.size(); ++t) {
        steps[t] = pulls_[t] * (targets_[t] - position) + spreads_[t] * steps[t];
        position += scales_[t] * steps[t];
    }
    if (path_->first_is_mean)
        steps[0] = mean_deviation_ * mean_normal;
}

} // namespace bip::markov
