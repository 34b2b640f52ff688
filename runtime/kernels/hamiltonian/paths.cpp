#include "runtime/kernels/hamiltonian/paths.hpp"

namespace bip::hamiltonian {
namespace {

// Whether the distance between two points of a path shrinks at either of them.
bool turns(const auto& earlier, const auto& later, double step) {
    const std::size_t size = earlier.momentum.size();
    double at_earlier = 0;
    double at_later = 0;
#pragma omp simd reduction(+ : at_earlier, at_later)
    for (std::size_t i = 0; i < size; ++i) {
        const double between = later.travelled[i] - earlier.travelled[i];
        at_earlier += between * earlier.momentum[i];
        at_later += between * later.momentum[i];
    }
    return at_earlier * step <= 0 || at_later * step <= 0;
}

void mark(auto& mark, const Point& point) {
    mark.momentum = point.momentum;
    mark.travelled = point.travelled;
}

// A step, and its record.
bool goes_on(Integrator& integrator, Point& point, double step, double first_energy, Path& path) {
    ++path.steps;
    path.last = integrator.advance(point, step);
    if (path.last <= Link::cut && point.energy - first_energy > divergent_error)
        path.last = Link::diverged;
    return path.last <= Link::cut;
}

} // namespace

Paths::Paths(Integrator& integrator, std::size_t size)
    : integrator_(&integrator), ends_{Point(size), Point(size)}, candidate_(size), chosen_(size) {}

Path Paths::fixed(const Point& start, double step, std::size_t steps) {
    Path path;
    chosen_ = start;
    while (path.steps < steps)
        if (!goes_on(*integrator_, chosen_, step, start.energy, path))
            return path;
    path.reach = steps;
    path.log_ratio = start.energy - chosen_.energy;
    return path;
}

// The candidate is drawn from the new points in proportion to their weights, as they come.
bool Paths::extend(Growth& growth) {
    constexpr double largest_log_weight = 600;
    const Point& end = *growth.end;
    if (!goes_on(*integrator_, *growth.end, growth.step, growth.first_energy, *growth.path))
        return false;
    ++*growth.length;
    const double weight = std::exp(std::min(growth.first_energy - end.energy, largest_log_weight));
    growth.path->acceptances += growth.path->last == Link::whole ? std::min(weight, 1.0) : 0;
    growth.weight += weight;
    if (growth.random->uniform() * growth.weight < weight) {
        candidate_.place = end.place;
        candidate_.gradient = end.gradient;
        candidate_.force = end.force;
        candidate_.travelled = end.travelled;
        candidate_.level = end.level;
        growth.reach = *growth.length;
    }
    return true;
}

// Adds 2^depth points. False if a step fails, or a part of them turns. Each half is also tried with the
// nearest point of the other, since a whole that has gone full circle looks straight again.
bool Paths::grow(Growth& growth, int depth, Mark& first) {
    const Point& end = *growth.end;
    if (depth == 0) {
        const bool is_added = extend(growth);
        mark(first, end);
        return is_added;
    }
    Mark& before = before_join_[depth];
    Mark& after = after_join_[depth];
    if (!grow(growth, depth - 1, first))
        return false;
    if (depth < growth.shallowest)
        return grow(growth, depth - 1, after);
    if (depth == 1)
        return extend(growth) && !turns(first, end, growth.step);
    mark(before, end);
    return grow(growth, depth - 1, after) && !turns(first, end, growth.step) &&
           !turns(first, after, growth.step) && !turns(before, end, growth.step);
}

Path Paths::until_turning(const Point& start, double step, double least_duration, int most_doublings,
                          Random& random) {
    const auto shallowest = static_cast<int>(std::lround(std::log2(1 + least_duration / angle_of(step))));
    Path path;
    ends_.fill(start);
    std::array<std::size_t, 2> lengths{};
    double weight = 1;
    Mark& before = before_join_.back();
    Mark& after = after_join_.back();
    for (int depth = 0; depth < most_doublings; ++depth) {
        const std::size_t side = random.bits() & 1U;
        const Point& near = ends_[side];
        const Point& far = ends_[1 - side];
        Growth growth{&ends_[side], side == 1 ? step : -step, start.energy, &random,
                      &path,        &lengths[side],           shallowest};
        mark(before, near);
        if (!grow(growth, depth, after))
            break;
        if (random.uniform() * weight < growth.weight) {
            std::swap(chosen_, candidate_);
            path.reach = growth.reach;
        }
        weight += growth.weight;
        if (depth + 1 < shallowest)
            continue;
        if (turns(far, near, growth.step) ||
            (depth > 0 && (turns(far, after, growth.step) || turns(before, near, growth.step))))
            break;
    }
    return path;
}

} // namespace bip::hamiltonian
