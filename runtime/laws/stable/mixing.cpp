#include "runtime/laws/stable/mixing.hpp"

#include "runtime/operators/vector_math.hpp"

#include <algorithm>
#include <numeric>

namespace bip::stable {
namespace {

constexpr double farthest_noise = 37;
constexpr double step_width = 0.125;
constexpr auto step_count = static_cast<std::size_t>(2 * farthest_noise / step_width);
constexpr double sizes_per_unit = 8;   // of log(1 + |ξ| / width)
constexpr double mixing_bound = 1e150; // of |ξ| and of √V, and the reciprocal of the least √V

double noise_at(double step) {
    return step * step_width - farthest_noise;
}

double log_weight(double noise, double square, double variance) {
    return -(noise * noise + square / variance + std::log(variance)) / 2;
}

} // namespace

struct Mixing::Envelope {
    std::size_t first = 0; // the steps before and after these have no weight that a double could show
    std::vector<double> log_bounds;
    std::vector<double> cumulative;
};

Mixing::Mixing(LawRef law, double lower_end, double factor, double width)
    : law_(std::move(law)), map_(law_), lower_end_(lower_end), factor_(factor),
      width_(std::max(width, 1 / mixing_bound)) {}

Mixing::~Mixing() {
    for (const auto& envelope : envelopes_)
        delete envelope.load();
}

double Mixing::variance_of(double value) const {
    return std::clamp(factor_ * (value - lower_end_), 1 / (mixing_bound * mixing_bound),
                      mixing_bound * mixing_bound);
}

double Mixing::log_density(double variance) const {
    return law_->log_density(variance / factor_ + lower_end_) - std::log(factor_);
}

const Mixing::Envelope& Mixing::envelope_for(double distance) const {
    const auto size_of = [&](double of) {
        return static_cast<std::size_t>(sizes_per_unit * std::log(1 + of / width_));
    };
    std::call_once(prepared_, [&] {
        for (std::size_t edge = 0; edge <= step_count; ++edge)
            edges_.push_back(variance_of(law_->from_normal(noise_at(static_cast<double>(edge)))));
        envelopes_ = std::vector<std::atomic<const Envelope*>>(size_of(mixing_bound) + 1);
    });
    const std::size_t size = size_of(distance);
    const Envelope* earlier = envelopes_[size].load(std::memory_order_acquire);
    if (earlier != nullptr)
        return *earlier;

    // The weight falls as |ξ| rises, and is greatest at V = ξ².
    const double square = std::pow(width_ * std::expm1(static_cast<double>(size) / sizes_per_unit), 2);
    std::vector<double> bounds(step_count);
    for (std::size_t i = 0; i < step_count; ++i) {
        const double low = noise_at(static_cast<double>(i));
        bounds[i] = log_weight(std::clamp(0.0, low, low + step_width), square,
                               std::min(std::max(square, edges_[i]), edges_[i + 1]));
    }
    const double peak = std::ranges::max(bounds);
    const auto counts = [&](double bound) { return bound >= peak - 50; };
    const auto begin = std::ranges::find_if(bounds, counts);
    auto made =
        std::make_unique<Envelope>(static_cast<std::size_t>(begin - bounds.begin()),
                                   std::vector(begin, std::ranges::find_last_if(bounds, counts).begin() + 1));
    double sum = 0;
    for (const double bound : made->log_bounds)
        made->cumulative.push_back(sum += std::exp(bound - peak));
    return envelopes_[size].compare_exchange_strong(earlier, made.get()) ? *made.release() : *earlier;
}

double Mixing::draw_given(double value, Random& random) const {
    const double distance = std::fmin(std::abs(value), mixing_bound);
    const Envelope& envelope = envelope_for(distance);
    while (true) {
        const auto found =
            std::ranges::lower_bound(envelope.cumulative, random.uniform() * envelope.cumulative.back());
        const auto step = static_cast<std::size_t>(found - envelope.cumulative.begin());
        const double noise = noise_at(static_cast<double>(envelope.first + step) + random.uniform());
        double mapped = 0;
        map_.from_normals({&noise, 1}, {&mapped, 1});
        const double variance = variance_of(mapped);
        const double log_ratio = log_weight(noise, distance * distance, variance) - envelope.log_bounds[step];
        const double uniform = random.uniform();
        if (uniform < 1 + log_ratio || uniform < std::exp(log_ratio))
            return variance;
    }
}

} // namespace bip::stable
