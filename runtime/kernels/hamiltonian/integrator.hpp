// Reversible steps that preserve volume. Where a step would change the energy too much, it is cut into 2, 4,
// … pieces, as in WALNUTS (Bou-Rabee, Carpenter, Kleppe and Liu 2025), so a path can enter a funnel's neck.
// A step through a wall is mirrored in it, and followed by another.
#pragma once

#include "runtime/kernels/hamiltonian/density.hpp"
#include "runtime/kernels/hamiltonian/metric.hpp"

#include <cmath>

namespace bip::hamiltonian {

// The momentum, the force and the way travelled are in the metric's whitened units.
struct Point {
    explicit Point(std::size_t size)
        : place(size), gradient(size), force(size), momentum(size), travelled(size) {}

    Buffer place;
    Buffer gradient;
    Buffer force;
    Buffer momentum;
    Buffer travelled;
    Level level;
    double energy = 0;
};

// How a step ended. A path goes on only after the first two.
enum class Link : std::uint8_t {
    whole,
    cut,
    one_way, // the way back would be cut differently
    wall,    // the density is 0 or undefined there
    diverged
};

inline constexpr double divergent_error = 1000;

// A step of length h turns N(0, I) exactly, through this angle.
inline double angle_of(double step) {
    return 2 * std::atan(step / 2);
}
inline constexpr double longest_step = 2;

class Integrator {
public:
    // A plain one takes leapfrog steps and cuts none. They lose energy in a fall, so they suit a far start.
    Integrator(Density& density, Ellipsoid ellipsoid, bool is_plain);

    // Given the place. False unless the density is positive and finite there.
    bool settle(Point& point);
    // Draws a momentum.
    static void launch(Point& point, Random& random);
    // Backwards if the step is negative. The point changes only if the path may go on.
    Link advance(Point& point, double step);
    // By how much one uncut step changes the energy; ∞ if that is not finite.
    double error_of(const Point& point, double step);

    Metric& metric() { return metric_; }

    std::uint64_t undefined_places = 0; // that steps have met

private:
    void leap(const Point& from, Point& to, double step);
    bool bounce(Point& point, double step);
    Link leap_inside(const Point& from, Point& to, double step);
    Link attempt(const Point& from, Point& to, double step, int halvings, double tolerance);

    Density* density_;
    Point ahead_;
    Point back_;
    Buffer velocity_;
    Buffer normal_;
    Metric metric_;
    bool is_plain_;
};

} // namespace bip::hamiltonian
