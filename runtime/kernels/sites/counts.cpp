#include "runtime/kernels/sites/counts.hpp"

#include "runtime/operators/vector_math.hpp"

namespace bip::sites {
namespace {

// A count of 0 allows a rate of 0, which floats may put a little below that.
double least_rate(double count, double centre) {
    return count > 0 ? 0 : -1e-5 * centre;
}

double rate_at(const Problem& problem, std::size_t datum, double residual) {
    const double prediction = problem.model->data[datum] - residual;
    return problem.counts->is_logarithmic ? std::exp(prediction) : prediction;
}

// count · log(1 + rise / rate) − rise, with the rounding of that sum undone. A rate that starts out of its
// range is driven into it, and then never leaves.
[[gnu::always_inline]] inline float gain_in_rate(float count, float rate, float rise, float least) {
    const float ratio = rise / (count > 0 ? rate : HUGE_VALF);
    const float growth = 1 + ratio;
    const float gain = count * (logf(std::abs(growth)) + (ratio - (growth - 1))) - rise;
    const float room = rate - least;
    const float outside = room > 0 ? -1e30F : 1e6F * (rise < -room ? rise : -room);
    return (rise < 0 ? room + rise : room) > 0 ? gain : outside;
}

// count · rise − rate · (exp(rise) − 1)
[[gnu::always_inline]] inline float gain_in_log_rate(float count, float log_rate, float rise) {
    const float series =
        rise * (1 + rise * (1.F / 2 + rise * (1.F / 6 + rise * (1.F / 24 + rise * (1.F / 120)))));
    const float direct = expf(rise) - 1;
    return count * rise - expf(log_rate) * (std::abs(rise) < 0.1F ? series : direct);
}

} // namespace

double log_likelihood_of_counts(const Problem& problem, std::span<const double> centres,
                                std::span<const double> residuals) {
    double sum = 0;
    for (std::size_t i = 0; i < residuals.size(); ++i) {
        const double count = problem.counts->values[i];
        const double rate = rate_at(problem, i, residuals[i]);
        if (rate < least_rate(count, centres[i]))
            return -HUGE_VAL;
        sum += (count > 0 ? count * std::log(rate) : 0) - rate;
    }
    return sum;
}

void follow_rates(const Problem& problem, std::span<double> centres, std::span<const double> residuals) {
    for (std::size_t i = 0; i < centres.size(); ++i) {
        const double least = std::max(problem.counts->values[i] / 20, 1e-20);
        const double rate = std::clamp(std::abs(rate_at(problem, i, residuals[i])), least, 1e30);
        centres[i] *= std::pow(rate / centres[i], 0.2);
    }
}

CountLikeness::CountLikeness(const Problem& problem, std::size_t size)
    : problem_(&problem), counts_(size), aims_(size), least_rates_(size) {}

// It has the likelihood's slope at the centre, and about its curvature, but never none.
void CountLikeness::load(std::size_t lane, std::span<const double> centres, Rows& weights) {
    const bool is_logarithmic = problem_->counts->is_logarithmic;
    for (std::size_t i = 0; i < centres.size(); ++i) {
        const double count = problem_->counts->values[i];
        const double centre = centres[i];
        const double slope = is_logarithmic ? count - centre : count / centre - 1;
        const double curvature = is_logarithmic ? centre : (0.9 * count / centre + 0.1) / centre;
        const std::size_t place = lanes * i + lane;
        counts_[place] = static_cast<float>(count);
        weights[place] = static_cast<float>(curvature);
        aims_[place] = static_cast<float>((is_logarithmic ? std::log(centre) : centre) + slope / curvature);
        least_rates_[place] = static_cast<float>(least_rate(count, centre));
    }
}

[[gnu::flatten]] Quad CountLikeness::gain(std::size_t site, Quad factors, const Rows& residuals) const {
    const float* const counts = counts_.data();
    const float* const aims = aims_.data();
    const float* const least = least_rates_.data();
    const float* const gaps = residuals.data();
    if (problem_->counts->is_logarithmic)
        return problem_->columns.sum_over(site, factors, [=](std::size_t i, float rise) {
            return gain_in_log_rate(counts[i], aims[i] - gaps[i], rise);
        });
    return problem_->columns.sum_over(site, factors, [=](std::size_t i, float rise) {
        return gain_in_rate(counts[i], aims[i] - gaps[i], rise, least[i]);
    });
}

} // namespace bip::sites
