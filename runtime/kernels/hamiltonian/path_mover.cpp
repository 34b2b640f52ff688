#include "runtime/kernels/hamiltonian/path_mover.hpp"

#include <utility>

namespace bip::hamiltonian {
namespace {

ProgramRef stand_in_of(const BlockGraph& graph, const Dials& dials) {
    const auto index = static_cast<std::size_t>(dials.stand_in);
    return index < graph.stand_ins.size() ? graph.stand_ins[index] : nullptr;
}

} // namespace

const std::optional<Curvature>& BaseMetric::get(const ChartRef& of_noise, const Tuning& tuning) const {
    const std::scoped_lock lock(mutex_);
    if (!is_sought_)
        curvature_ = curvature_of(*graph_, of_noise, tuning.most_directions());
    is_sought_ = true;
    return curvature_;
}

PathMover::PathMover(const BlockGraph& graph, const ChartRef& chart, const BaseMetric& base,
                     const Tuning& tuning, bool is_plain, bool may_stand_in)
    : density(graph, chart, tuning.bends, may_stand_in ? stand_in_of(graph, *tuning.dials) : nullptr),
      integrator(density, tuning.ellipsoid(), is_plain), paths(integrator, graph.size), here(graph.size) {
    if (tuning.dials->has_base != 0)
        integrator.metric().set_base(base.get(chart, tuning).value().metric);
}

bool PathMover::arrive(const Walk& walk) {
    if (walk.power == power_ && std::ranges::equal(walk.position, position_))
        return true;
    density.enter(walk.position, walk.power, here.place);
    position_.clear();
    if (!integrator.settle(here))
        return false;
    position_.assign_range(walk.position);
    power_ = walk.power;
    return true;
}

// A path on a stand-in is reversible under that density, so the gain in the exact one's ratio to it joins the
// test.
bool PathMover::follow(const Path& path, Walk& walk) {
    walk.counts->not_finite += std::exchange(integrator.undefined_places, 0);
    if (path.reach == 0)
        return false;
    const Point& end = paths.chosen();
    const std::optional<Height> exact = density.exact_height(end.place);
    const auto excess = [this](const Height& height, const Point& point) {
        return height.at(power_) - point.level.height.at(power_);
    };
    const double gain = exact ? excess(*exact, end) - excess(walk.height, here) : 0;
    walk.counts->not_finite += gain < HUGE_VAL ? 0 : 1;
    if (!std::isfinite(gain) || !passes(path.log_ratio + gain, *walk.random) ||
        !density.leave(end.place, walk.position))
        return false;
    walk.height = exact.value_or(end.level.height);
    std::swap(here, paths.chosen());
    std::ranges::copy(walk.position, position_.begin());
    return true;
}

bool PathMover::passes(double log_ratio, Random& random) {
    return log_ratio >= 0 || log_ratio > -random.exponential();
}

} // namespace bip::hamiltonian
