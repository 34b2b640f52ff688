// What the paths of warm-up and of sampling have in common.
#pragma once

#include "runtime/kernels/general/move.hpp"
#include "runtime/kernels/hamiltonian/curvature.hpp"
#include "runtime/kernels/hamiltonian/paths.hpp"
#include "runtime/kernels/hamiltonian/tuning.hpp"

#include <mutex>

namespace bip::hamiltonian {

// It is found when it is first needed, which it is not by tempered particles.
class BaseMetric {
public:
    explicit BaseMetric(const BlockGraph& graph) : graph_(&graph) {}

    const std::optional<Curvature>& get(const ChartRef& of_noise, const Tuning& tuning) const;

private:
    const BlockGraph* graph_;
    mutable std::mutex mutex_;
    mutable bool is_sought_ = false;
    mutable std::optional<Curvature> curvature_;
};

class PathMover : public Mover {
public:
    PathMover(const BlockGraph& graph, const ChartRef& chart, const BaseMetric& base, const Tuning& tuning,
              bool is_plain, bool may_stand_in);

protected:
    // False if rounding has put the walk where there is no density; then it stays.
    bool arrive(const Walk& walk);
    // Moves the walk to the point chosen, if that passes. It then changes places with the start.
    bool follow(const Path& path, Walk& walk);
    // Metropolis's test.
    virtual bool passes(double log_ratio, Random& random);

    // No one length can then fall in step with a period of the motion.
    static double jittered(double step, Random& random) { return step * (0.85 + 0.3 * random.uniform()); }

    Density density;
    Integrator integrator;
    Paths paths;
    Point here;

private:
    Buffer position_; // that `here` stands for
    double power_ = 0;
};

// tuner.cpp: the mover of a round of warm-up.
std::unique_ptr<Mover> tuner(const BlockGraph& graph, ChartRef chart, const BaseMetric& base,
                             const ProgramRef& setting, const Tuning& tuning, const Stage& stage);

} // namespace bip::hamiltonian
