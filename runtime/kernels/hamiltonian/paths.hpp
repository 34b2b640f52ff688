// The two transitions: a path of a given length, and NUTS (Hoffman and Gelman 2014) with the multinomial
// choice of Betancourt (2017).
#pragma once

#include "runtime/kernels/hamiltonian/integrator.hpp"

namespace bip::hamiltonian {

struct Path {
    std::size_t steps = 0;
    std::size_t reach = 0;  // the steps from its start to the point chosen; 0 if it stays
    double acceptances = 0; // of each step's end, were it proposed; 0 for a step that failed or was cut
    double log_ratio = 0;   // by which that point has yet to be accepted
    Link last = Link::whole;
};

class Paths {
public:
    Paths(Integrator& integrator, std::size_t size);

    // Both start from a launched point.
    Path fixed(const Point& start, double step, std::size_t steps);
    // No part of it is tried for a turn unless it is at least `least_duration` long, as an angle.
    Path until_turning(const Point& start, double step, double least_duration, int most_doublings,
                       Random& random);

    // The point that the last path chose, if it moved, but for its momentum and energy.
    Point& chosen() { return chosen_; }

private:
    struct Mark {
        Buffer momentum;
        Buffer travelled;
    };

    // What the doubling under way has to hand.
    struct Growth {
        Point* end;
        double step;
        double first_energy;
        Random* random;
        Path* path;
        std::size_t* length; // from the start to this end
        int shallowest;      // the least depth that is tried for a turn
        double weight = 0;
        std::size_t reach = 0; // of the candidate
    };

    bool extend(Growth& growth);
    bool grow(Growth& growth, int depth, Mark& first);

    Integrator* integrator_;
    std::array<Point, 2> ends_;
    Point candidate_;
    Point chosen_;
    // For each depth, the points on either side of the join of its halves.
    std::array<Mark, BlockGraph::deepest + 1> before_join_;
    std::array<Mark, BlockGraph::deepest + 1> after_join_;
};

} // namespace bip::hamiltonian
