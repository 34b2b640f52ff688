#include "runtime/studies/distance.hpp"

#include <algorithm>

namespace bip::studies {
namespace {

// The draws are from m = a·p + (1 − a)·q, and q/p = exp(log ratio − level). All the integrands below are
// functions of p/m and q/m, which are bounded if there are draws from both.
class Bridge {
public:
    Bridge(std::span<const double> at_first, std::span<const double> at_second, std::size_t left_out) {
        for (const std::span<const double> ratios : {at_second, at_first}) {
            const std::size_t before = ratios_.size();
            for (std::size_t i = 0; i < ratios.size(); ++i)
                if (block_of(i, ratios.size()) != left_out)
                    ratios_.push_back(ratios[i]);
            first_share_ = static_cast<double>(ratios_.size() - before) / static_cast<double>(ratios_.size());
        }
    }

    // The level at which p and q both have mass 1, by Newton's steps inside a bracket.
    double level(double guess) const {
        auto [low, high] = std::ranges::minmax(ratios_);
        if (first_share_ == 1)
            return high + std::log(mean([&](double ratio) { return std::exp(ratio - high); }));
        constexpr double far = 1e9; // a likelihood of 0 stands beyond this
        low = std::max(low, -far);
        high = std::min(high, far);
        const double tolerance = 1e-7 * std::min(high - low, 1.0);
        double level = std::max(low, std::min(guess, high));
        for (int step = 0; step < 200; ++step) {
            double excess = 0;
            double slope = 0;
            for (const double ratio : ratios_) {
                const auto [p, q] = densities(ratio - level);
                excess += q - p;
                slope += p * q;
            }
            (excess > 0 ? low : high) = level;
            const double next = level + excess / slope;
            if (std::abs(next - level) <= tolerance)
                return next;
            if (excess == 0 || high - low <= tolerance)
                break;
            level = low < next && next < high ? next : (low + high) / 2;
        }
        return level;
    }

    std::vector<double> squared_hellinger_terms(double level) const {
        std::vector<double> terms;
        terms.reserve(ratios_.size());
        for (const double ratio : ratios_) {
            const auto [p, q] = densities(ratio - level);
            terms.push_back(std::pow(std::sqrt(p) - std::sqrt(q), 2) / 2);
        }
        return terms;
    }

    double total_variation(double level) const {
        return mean([&](double ratio) {
            const auto [p, q] = densities(ratio - level);
            return std::abs(p - q) / 2;
        });
    }

private:
    std::pair<double, double> densities(double log_ratio) const {
        const double ratio = std::exp(std::min(log_ratio, 600.0));
        const double first = 1 / (first_share_ + (1 - first_share_) * ratio);
        return {first, first * ratio};
    }

    double mean(auto term) const {
        return std::transform_reduce(ratios_.begin(), ratios_.end(), 0.0, std::plus<>(), term) /
               static_cast<double>(ratios_.size());
    }

    std::vector<double> ratios_;
    double first_share_ = 1;
};

struct Line {
    double slope = 0;
    double intercept = 0;
    double slope_error = 0; // from the residuals
};

Line line_through(std::span<const double> x, std::span<const double> y, std::span<const double> weights) {
    const auto mean = [&](auto term) {
        double sum = 0;
        for (std::size_t i = 0; i < x.size(); ++i)
            sum += weights[i] * term(i);
        return sum / std::reduce(weights.begin(), weights.end());
    };
    const double middle = mean([&](std::size_t i) { return x[i]; });
    const double variance = mean([&](std::size_t i) { return std::pow(x[i] - middle, 2); });
    Line line{mean([&](std::size_t i) { return (x[i] - middle) * y[i]; }) / variance};
    line.intercept = mean([&](std::size_t i) { return y[i] - line.slope * x[i]; });
    const double scatter =
        mean([&](std::size_t i) { return std::pow(y[i] - line.intercept - line.slope * x[i], 2); });
    if (x.size() > 2)
        line.slope_error = std::sqrt(scatter / variance / static_cast<double>(x.size() - 2));
    return line;
}

} // namespace

Distance distance_from(std::span<const double> at_first, std::span<const double> at_second) {
    Distance distance;
    for (std::size_t block = no_block + 1; block-- > 0;) {
        const Bridge bridge(at_first, at_second, block);
        const double level = bridge.level(distance.log_evidence_ratio.value());
        const std::vector<double> terms = bridge.squared_hellinger_terms(level);
        const double squared = std::reduce(terms.begin(), terms.end()) / static_cast<double>(terms.size());
        distance.log_evidence_ratio.without[block] = level;
        distance.hellinger.without[block] = std::sqrt(std::min(squared, 1.0));
        distance.total_variation.without[block] = std::min(bridge.total_variation(level), 1.0);
        if (block == no_block)
            distance.carriers = effective_count(terms);
    }
    return distance;
}

std::vector<double> weights_from(std::span<const double> at_first) {
    const double highest = std::ranges::max(at_first);
    std::vector<double> weights(at_first.size());
    std::ranges::transform(at_first, weights.begin(),
                           [&](double ratio) { return std::exp(ratio - highest); });
    return weights;
}

double effective_count(std::span<const double> weights) {
    const double sum = std::reduce(weights.begin(), weights.end());
    return sum == 0 ? 0
                    : sum * sum / std::transform_reduce(weights.begin(), weights.end(), weights.begin(), 0.0);
}

double unsaturated(double hellinger) {
    return std::sqrt(-std::log1p(-std::min(hellinger * hellinger, 1 - 1e-9)));
}

double saturated(double distance) {
    return std::sqrt(-std::expm1(-distance * distance));
}

double FiniteReference::share_seen(double at, double exponent) const {
    constexpr double slowest = -0.05;
    return std::pow(1 - std::pow(size / at, order * std::min(exponent, slowest)), 1 / order);
}

PowerLaw fit_power_law(std::span<const SizedDistance> points, std::optional<FiniteReference> reference) {
    const auto height = [](double hellinger) { return std::log(unsaturated(std::max(hellinger, 1e-100))); };
    std::vector<double> x;
    std::vector<double> weights;
    for (const SizedDistance& point : points) {
        constexpr double floor = 0.03; // no power law is exact
        const double error =
            Jackknifed::of([&](std::size_t block) { return height(point.hellinger.without[block]); }).error();
        x.push_back(std::log(point.size));
        weights.push_back(1 / (error * error + floor * floor));
    }
    const auto line_without = [&](std::size_t block) {
        Line line{.slope = -1};
        std::vector<double> y(points.size());
        for (int pass = 0; pass < (reference ? 60 : 1); ++pass) {
            for (std::size_t i = 0; i < y.size(); ++i)
                y[i] = height(points[i].hellinger.without[block]) -
                       (reference ? std::log(reference->share_seen(points[i].size, line.slope)) : 0);
            line = line_through(x, y, weights);
        }
        return line;
    };
    const Line line = line_without(no_block);
    const Jackknifed slope = Jackknifed::of([&](std::size_t block) { return line_without(block).slope; });
    return {line.slope, std::hypot(slope.error(), line.slope_error), std::exp(line.intercept)};
}

} // namespace bip::studies
