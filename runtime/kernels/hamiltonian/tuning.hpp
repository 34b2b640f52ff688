// What a Hamiltonian move carries in its tuning, and how warm-up changes it between rounds.
#pragma once

#include "runtime/kernels/hamiltonian/integrator.hpp"
#include "runtime/kernels/hamiltonian/mixing.hpp"
#include "runtime/kernels/kernel.hpp"

namespace bip::hamiltonian {

// The same in all chains.
struct Dials {
    double age = 0; // the rounds since the coordinates last changed
    double step = 0.5;
    double acceptance = 0.8;   // that the step aims at
    double duration = 2;       // of a static path, as an angle
    double steps_a_path = 0;   // of NUTS, in the last round
    double least_duration = 0; // of a path of NUTS
    double trial_duration = 0; // the same, of every other path in warm-up; 0 if none is being tried
    double meets_walls = 0;
    double directions = 0;
    double has_base = 0; // whether the ellipsoid and the secants are in the units of the `Curvature`'s metric
    double secants_fitted = 0;     // how many a chain had drawn when the metric was last fitted
    double stand_in = 0;           // that paths run on: how many were found too crude
    double is_stand_in_proved = 0; // or else only warm-up uses it
};

// Of one chain's round.
struct Tally {
    double paths = 0;
    double steps = 0;
    double log_steps = 0; // the logarithms of their lengths
    double durations = 0; // to the points chosen
    double divergences = 0;
    double walls = 0;
    double secants = 0;
    double screenings = 0; // of a stand-in's moves, by the exact density
    double refusals = 0;   // their chances, added up
};

// A view of one chain's numbers.
class Tuning {
public:
    Tuning(const BlockGraph& graph, std::span<double> numbers);
    static std::vector<double> first(const BlockGraph& graph);

    Ellipsoid ellipsoid() const;
    void set_ellipsoid(const Ellipsoid& ellipsoid) const;

    // Keeps the newest. `length` is that of the step times that of the change, in whitened units.
    void add_secant(const Point& difference, const Point& end, double length) const;
    std::size_t secants_drawn() const { return static_cast<std::size_t>(*drawn_); }
    std::size_t secants_kept() const { return std::min(secants_drawn(), secants_.size() / secant_size()); }
    // Its step, its change, the place and gradient at its end if the block may be bent, and its length. 0 is
    // the newest.
    std::span<double> secant(std::size_t age) const;
    // Puts the secants into these coordinates too.
    void set_bends(std::span<const Bend> others) const;
    void forget_secants() const { *drawn_ = 0; }
    std::size_t most_directions() const { return stretches_.size(); }

    Dials* dials;
    Tally* tally;
    Choices choices{{}};
    std::span<Bend> bends; // none unless the block is small and moves alone
    std::span<double> scales;
    std::span<double> survey;
    Mixing mixing{{}};
    std::span<double> shared; // the dials, the choices, the bends and the ellipsoid

private:
    std::size_t secant_size() const { return 2 * (scales.size() + bends.size()) + 1; }

    std::span<double> stretches_;
    std::span<double> directions_;
    double* drawn_;
    std::span<double> secants_;
};

// warm_up.cpp

// What a round of warm-up does.
struct Stage {
    Stage(const BlockGraph& graph, const Dials& dials, const Round& round);

    bool is_first;
    bool is_fresh; // the metric is still to be found, so paths are short and plain
    bool surveys;  // coordinates are chosen after it
    bool watches_mixing;
    int most_doublings;
    std::size_t paths_an_iteration = 1;
};

std::vector<std::size_t> warm_up_lengths();
void pool_tunings(const BlockGraph& graph, std::span<const Tuning> tunings, const Round& finished);

} // namespace bip::hamiltonian
