// What warm-up learns of each entry from the two ends of its paths, and the coordinates that it then chooses.
#pragma once

#include "runtime/kernels/hamiltonian/density.hpp"

namespace bip::hamiltonian {

// From the entries to each part's location, scale and laws' parameters.
ProgramRef setting_program(const BlockGraph& graph);

// Each thread has its own.
class Survey {
public:
    static constexpr std::size_t sums_each = 15; // for each entry of the block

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

    void look(const Density& density, std::span<const double> position, std::vector<Sight>& sights);

    const BlockGraph* graph_;
    Evaluator setting_;
    std::span<double> sums_;
    Buffer noise_;
    std::vector<Sight> first_;
    std::vector<Sight> last_;
};

// From all the chains' sums, added up. It changes the scale of each entry whose coordinate it changes, and
// says whether there is one. `is_slow`: paths have been long.
bool choose_coordinates(const BlockGraph& graph, std::span<const double> sums, bool is_slow,
                        const Choices& choices, std::span<double> scales);

} // namespace bip::hamiltonian
