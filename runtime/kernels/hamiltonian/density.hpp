// A block's log density and its gradient, in a chart's coordinates, which may be bent. Each thread has its
// own.
#pragma once

#include "runtime/kernels/hamiltonian/bends.hpp"
#include "runtime/kernels/hamiltonian/chart.hpp"

namespace bip::hamiltonian {

struct Level {
    double log_density = 0; // up to a constant
    Height height;
};

class Density {
public:
    // Given a stand-in for the graph's height, it is the density under that.
    Density(const BlockGraph& graph, ChartRef chart, std::span<const Bend> bends = {},
            const ProgramRef& stand_in = nullptr);

    // Fixes the other latents and the power, and gives the coordinates of this position.
    void enter(std::span<const double> position, double power, std::span<double> coordinates);
    void temper(double power) { power_ = power; }
    // Writes the block's part of a position. False, with nothing written, if that would not be finite.
    [[nodiscard]] bool leave(std::span<const double> coordinates, std::span<double> position);

    // The gradient is written only where the log density is finite.
    Level operator()(std::span<const double> coordinates, std::span<double> gradient);

    // None unless there is a stand-in. It spoils what the last call has left.
    std::optional<Height> exact_height(std::span<const double> coordinates);

    // Where the last call found no density: the normal of the walls that were crossed, and what is left of
    // the gradient. False if no wall is known there.
    bool find_wall(std::span<const double> coordinates, std::span<double> gradient, std::span<double> normal);

    const Chart& chart() const { return *chart_; }
    // The other latents' noise.
    std::span<const double> held() const { return held_; }
    // At the last point: the entries, and the gradient of the height in them.
    std::span<const double> entries() const { return entries_; }
    std::span<const double> height_gradient() const { return height_gradient_; }

private:
    double write_gradient(std::span<const double> coordinates, std::span<double> gradient);

    const BlockGraph* graph_;
    ChartRef chart_;
    Bends bends_;
    Evaluator height_;
    std::optional<Evaluator> exact_height_;
    std::optional<Evaluator> forward_;
    std::optional<Evaluator> from_noise_;
    std::optional<Evaluator> to_noise_;
    std::optional<Evaluator> clearances_;
    bool has_clearances_held_ = false;
    Buffer crossed_;
    double power_ = 1;
    Buffer held_;
    std::span<const double> entries_;
    Buffer height_gradient_;
};

} // namespace bip::hamiltonian
