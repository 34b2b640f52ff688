// What a standard law adds to the function that a mode minimises: φ(t) = −log f(t).
#pragma once

#include "runtime/laws/law.hpp"

namespace bip::studies {

// Where the density is infinite, if anywhere.
std::optional<double> pole_of(const StandardLaw& law);

// A `softening` s turns a φ that rises from 0 and is not convex into φ(|t| + s), which is nearer to |t|.
class Penalty {
public:
    // With an ε above 0, a pole |t|^(q−1) at 0 becomes Hosseini's (ε + |t|)^(q−1). Any other f that is
    // infinite at 0 becomes f(ε + |t|).
    Penalty(LawRef law, double epsilon);

    double value(double at, double softening = 0) const;
    // At a kink it is 0.
    double slope(double at, double softening = 0) const;
    // The slope just above a kink at 0, or else 0.
    double kink(double softening = 0) const;

    const Support& support() const { return support_; }
    std::optional<double> pole() const { return pole_; } // that is left
    bool is_regularised() const { return epsilon_ > 0; }
    bool is_convex() const { return is_convex_; }
    bool softens() const { return softens_; }
    // Whether the density is positive at a finite bound.
    bool has_wall() const;

private:
    double plain_value(double at) const;
    double plain_slope(double at) const;
    double moved(double at, double softening) const;

    LawRef law_;
    Support support_;
    std::optional<double> pole_;
    double epsilon_ = 0;
    double order_ = 0; // 1 − q
    bool has_kink_ = false;
    bool is_convex_ = false;
    bool softens_ = false;
};

using PenaltyRef = std::shared_ptr<const Penalty>;

} // namespace bip::studies
