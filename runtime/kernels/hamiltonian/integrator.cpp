#include "runtime/kernels/hamiltonian/integrator.hpp"

#include "runtime/operators/not_finite.hpp"

namespace bip::hamiltonian {
namespace {

constexpr int most_halvings = 6;
constexpr double tolerated_error = 2;

} // namespace

Integrator::Integrator(Density& density, Ellipsoid ellipsoid, bool is_plain)
    : density_(&density), ahead_(ellipsoid.scales.size()), back_(ahead_), velocity_(ellipsoid.scales.size()),
      normal_(velocity_.size()), metric_(std::move(ellipsoid)), is_plain_(is_plain) {}

bool Integrator::settle(Point& point) {
    point.level = (*density_)(point.place, point.gradient);
    if (!std::isfinite(point.level.log_density))
        return false;
    metric_.force(point.gradient, point.force);
    return true;
}

void Integrator::launch(Point& point, Random& random) {
    random.fill_normal(point.momentum);
    std::ranges::fill(point.travelled, 0);
    point.energy = dot(point.momentum, point.momentum) / 2 - point.level.log_density;
}

// Kicks of tan(angle / 2) about a drift of sin(angle) are a rotation. So entries in which the density is
// normal add no error, however many they are. The two points may be one.
void Integrator::leap(const Point& from, Point& to, double step) {
    const double kick = step / 2;
    const double drift = is_plain_ ? step : step / (1 + kick * kick);
    const std::size_t size = velocity_.size();
    double* momentum = to.momentum.data();
    {
        const double* before = from.momentum.data();
        const double* force = from.force.data();
        const double* so_far = from.travelled.data();
        double* travelled = to.travelled.data();
#pragma omp simd
        for (std::size_t i = 0; i < size; ++i) {
            momentum[i] = before[i] + kick * force[i];
            travelled[i] = so_far[i] + drift * momentum[i];
        }
    }
    metric_.velocity(to.momentum, velocity_);
    {
        const double* before = from.place.data();
        const double* velocity = velocity_.data();
        double* place = to.place.data();
#pragma omp simd
        for (std::size_t i = 0; i < size; ++i)
            place[i] = before[i] + drift * velocity[i];
    }
    if (!settle(to)) {
        to.energy = infinity;
        return;
    }
    const double* force = to.force.data();
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (std::size_t i = 0; i < size; ++i) {
        momentum[i] += kick * force[i];
        squares += momentum[i] * momentum[i];
    }
    to.energy = squares / 2 - to.level.log_density;
}

// Ends a leap that has crossed a wall, and mirrors the momentum.
bool Integrator::bounce(Point& point, double step) {
    if (!density_->find_wall(point.place, point.gradient, velocity_))
        return false;
    metric_.force(velocity_, normal_);
    const double length = dot(normal_, normal_);
    if (!std::isnormal(length))
        return false;
    metric_.force(point.gradient, point.force);
    add_scaled(point.momentum, step / 2, point.force);
    add_scaled(point.momentum, -2 * dot(normal_, point.momentum) / length, normal_);
    return true;
}

// After a huge kick, the step's length is to blame for where it lands. That is tried on both sides of a
// bounce, so that the way back fares the same.
Link Integrator::leap_inside(const Point& from, Point& to, double step) {
    constexpr int most_bounces = 3;
    const auto is_wild = [limit = 4 * static_cast<double>(velocity_.size()) + 100](const Buffer& momentum) {
        return !(dot(momentum, momentum) < limit);
    };
    leap(from, to, step);
    for (int bounces = 0; !std::isfinite(to.level.log_density); ++bounces) {
        if (is_wild(to.momentum))
            return Link::diverged;
        undefined_places += to.level.log_density == -infinity ? 0 : 1;
        if (bounces == most_bounces || !bounce(to, step))
            return Link::wall;
        normal_ = to.momentum;
        add_scaled(normal_, step / 2, to.force);
        if (is_wild(normal_))
            return Link::diverged;
        leap(to, to, step);
    }
    return Link::whole;
}

// It diverges if the energies on the way span more than the tolerance, which is the same in both directions.
Link Integrator::attempt(const Point& from, Point& to, double step, int halvings, double tolerance) {
    const int pieces = 1 << halvings;
    double lowest = from.energy;
    double highest = from.energy;
    for (int piece = 0; piece < pieces; ++piece) {
        if (const Link link = leap_inside(piece == 0 ? from : to, to, step / pieces); link != Link::whole)
            return link;
        lowest = std::min(lowest, to.energy);
        highest = std::max(highest, to.energy);
        if (!std::isfinite(to.energy) || highest - lowest > tolerance)
            return Link::diverged;
    }
    return Link::whole;
}

// The finest cut tolerates much more, so that a path can cross a jump of the density.
Link Integrator::advance(Point& point, double step) {
    const int finest = is_plain_ ? 0 : most_halvings;
    const double last_tolerance = is_plain_ ? infinity : divergent_error;
    for (int halvings = 0; halvings <= finest; ++halvings) {
        const Link link =
            attempt(point, ahead_, step, halvings, halvings == finest ? last_tolerance : tolerated_error);
        if (link == Link::diverged)
            continue;
        if (link != Link::whole)
            return link;
        for (int fewer = halvings; fewer-- > 0;)
            if (attempt(ahead_, back_, -step, fewer, tolerated_error) != Link::diverged)
                return Link::one_way;
        std::swap(point, ahead_);
        return halvings == 0 ? Link::whole : Link::cut;
    }
    return Link::diverged;
}

double Integrator::error_of(const Point& point, double step) {
    return attempt(point, ahead_, step, 0, infinity) == Link::whole ? std::abs(ahead_.energy - point.energy)
                                                                    : infinity;
}

} // namespace bip::hamiltonian
