// What the laws that are symmetric about 0 share.
#pragma once

#include "runtime/laws/vector_law.hpp"

namespace bip {

class SymmetricLaw : public LogTailLaw {
public:
    double log_cdf(double value) const final { return log_survival(-value); }
    double log_survival(double value) const final {
        return value < 0 ? std::log1p(-std::exp(log_tail(-value))) : log_tail(value);
    }
    bool is_symmetric() const final { return true; }

private:
    virtual double log_tail(double distance) const = 0; // of P(ξ > distance), for distance ≥ 0
};

// A symmetric law that holds its own mixing law.
template <typename Mixing>
class ExactMixture : public SymmetricLaw {
public:
    explicit ExactMixture(Mixing mixing = {}) : mixing_(std::move(mixing)) {}

    double draw(Random& random) const override {
        const double variance = mixing_.draw(random);
        return std::sqrt(variance) * random.normal();
    }
    void draw_many(std::span<double> values, Random& random) const final {
        std::vector<double> variances(values.size());
        mixing_.draw_many(variances, random);
        random.fill_normal(values);
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] *= std::sqrt(variances[i]);
    }
    bool is_scale_mixture() const final { return true; }
    const MixingLaw* mixing() const final { return &mixing_; }

private:
    Mixing mixing_;
};

} // namespace bip
