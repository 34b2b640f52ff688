// The function that a mode minimises, and the ways down it from one point.
#pragma once

#include "runtime/studies/mode/descent.hpp"
#include "runtime/studies/mode/stated_density.hpp"

namespace bip::studies {

// An easier problem, on the way to the true one.
struct Easing {
    double power = 1;     // of the likelihood
    double softening = 0; // of the penalties
};

// A state, with what the augmented Lagrangian has learnt there of the rough terms' entries.
struct Foothold {
    Buffer state;
    Buffer multipliers;
    double stiffness = 1;
    Buffer rough_values;  // exactly at their kinks or walls, where they lie there
    double violation = 0; // how far the graph's values are from those
    Rest rest{.value = INFINITY};
};

class Landscape {
public:
    Landscape(StatedDensity density, std::span<const Latent> latents);

    // Less the log density; infinite where that is not finite. Walls of rough terms are not seen.
    double value(const Buffer& state);

    // Until these are called, an entry may be any number.
    void bound(std::size_t entry, Support support);
    void take_logarithm(std::size_t entry); // of an entry that cannot be 0
    bool is_logarithmic(std::size_t entry) const { return is_logarithmic_[entry] != 0; }

    void descend(Foothold& foothold, Easing easing, double tolerance, Work& work);

    // Moves single entries to the other valleys of their penalties, where that is lower. False if none is.
    bool hop(Foothold& foothold, Work& work);

    const StatedDensity& density() const { return density_; }
    bool has_jumps() const { return has_jumps_; } // which gradients do not see
    double gradient_cost() const { return gradient_cost_; }

private:
    // Without the entries' own penalties. It writes the gradient, unless that is empty.
    double shared_part(std::span<const double> state, std::span<double> gradient);
    double rough_part(std::span<const double> values);
    double objective(std::span<const double> point, std::span<double> gradient);
    double softening_of(std::size_t entry) const { return is_logarithmic(entry) ? 0 : easing_.softening; }
    void reweigh(const Foothold& foothold);
    double update_multipliers(Foothold& foothold);

    StatedDensity density_;
    Evaluator evaluator_;
    double gradient_cost_ = 0;
    bool has_jumps_ = false;
    bool takes_differences_ = false;          // for a solver that gives no derivative
    std::vector<PenaltyRef> rough_penalties_; // of all the rough terms' entries; null for one that must be 0
    std::vector<char> has_remainder_;
    Edges edges_;
    std::vector<char> is_logarithmic_;

    // Of the present descent. Each rough entry's penalty is replaced by weight · |t| between its walls, and a
    // smooth remainder.
    Easing easing_;
    Edges rough_edges_;
    Buffer multipliers_;
    double stiffness_ = 1;
    Buffer nearest_; // the proximal points
    Buffer rough_slopes_;
    Buffer state_;
};

} // namespace bip::studies
