// The mixing law of a symmetric stable law. It is itself stable, and has no conjugate form.
#pragma once

#include "runtime/laws/normal_map.hpp"

#include <atomic>
#include <mutex>

namespace bip::stable {

// V = factor · (X − lower end of X's support).
//
// Given ξ, V is drawn by rejection. With X = from_normal(z), the density of z is N(z; 0, 1) · N(ξ; 0, V),
// which a step function bounds for all ξ of about one size.
class Mixing final : public MixingLaw {
public:
    // `width` is that of the peak of ξ's density.
    Mixing(LawRef law, double lower_end, double factor, double width);
    ~Mixing() override;

    double draw(Random& random) const override { return variance_of(law_->draw(random)); }
    double draw_given(double value, Random& random) const override;
    double log_density(double variance) const override;

private:
    struct Envelope;

    double variance_of(double value) const;
    const Envelope& envelope_for(double distance) const;

    LawRef law_;
    MapTable map_;
    double lower_end_;
    double factor_;
    double width_;

    mutable std::once_flag prepared_;
    mutable std::vector<double> edges_; // V at the ends of the steps
    mutable std::vector<std::atomic<const Envelope*>> envelopes_;
};

} // namespace bip::stable
