// What warm-up learns of each entry from the two ends of its paths, and the coordinates that it then chooses.
#pragma once

#include "runtime/kernels/hamiltonian/density.hpp"

namespace bip::hamiltonian {

// From the entries to each part's location, scale, factor and laws' parameters.
ProgramRef setting_program(const BlockGraph& graph);

// Each thread has its own.
class Survey {
public:
    // For each entry of the block. They are over paths, with g the height's gradient in θ, and Δ the change
    // along a path.
    enum Sum : std::size_t {
        paths,
        strides,
        places,         // θ
        gradients,      // g
        step_squares,   // Δθ²
        products,       // −Δθ Δg
        change_squares, // Δg²
        log_scales,
        log_slopes,
        gaps,  // in θ
        bends, // paths on which the map from noise changed the gradient more than the whole density should
        log_curvatures, // that this map adds
        place_squares,
        noises,
        noise_squares,
        sum_count
    };

    Survey(const BlockGraph& graph, ProgramRef setting, std::span<double> sums);

    // Both take the position at which the density was last evaluated. `stride` is the path's step times the
    // fall of the gradient, for each entry: 2 on average, between independent draws.
    void start(const Density& density, std::span<const double> position);
    void finish(const Density& density, std::span<const double> position, double stride);

private:
    // Of one entry x at one point, with θ = location + scale · x.
    struct Sight {
        double noise = 0;
        double slope = 0;    // of x in its noise
        double gradient = 0; // of the height, in x
        double scale = 0;
        double placed = 0; // θ
        double gap = 0;    // from x to where its density ends or has a pole; 0 if its law has an atom
    };

    static void look_through(std::span<const double> factor, std::span<const double> entries,
                             std::span<Sight> sights);
    void look(const Density& density, std::span<const double> position, std::vector<Sight>& sights);

    const BlockGraph* graph_;
    Evaluator setting_;
    std::span<double> sums_;
    Buffer noise_;
    std::vector<Sight> first_;
    std::vector<Sight> last_;
};

// choice.cpp: from all the chains' sums, added up. It changes the scale of each entry whose coordinate it
// changes, and says whether there is one. `is_slow`: paths have been long.
bool choose_coordinates(const BlockGraph& graph, std::span<const double> sums, bool is_slow, double step,
                        const Choices& choices, std::span<double> scales);

} // namespace bip::hamiltonian
