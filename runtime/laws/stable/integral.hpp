// The density and the distribution function above the pivot, as integrals of g · exp(−g), exp(−g) and
// 1 − exp(−g) over the triangle's angle. All are positive, so each is found to about nine digits in any tail.
#pragma once

#include "runtime/laws/stable/triangle.hpp"

#include <array>
#include <deque>

namespace bip::stable {

struct Point {
    double log_density = 0;
    double log_odds = 0; // of the cdf against the survival function
};

// The variable of integration is t = log(before / after). Its range is halved as often as each point needs.
// The halves are kept for later points, on whose values they have no effect.
class Integral {
public:
    // Below the height `flat`, the density is taken as constant, unless the support ends at the pivot.
    Integral(const Triangle& triangle, double flat);

    Point at(double offset);

private:
    static constexpr std::size_t node_count = 16;

    struct Edge {
        double place = 0; // t
        double before = 0;
        double after = 0;
        double bend = 0;
    };
    struct Nodes {
        std::array<double, node_count> bends;
        std::array<double, node_count> weights;
    };
    struct Panel {
        Edge low;
        Edge high;
        double length = 0; // of its angles
        std::array<Panel*, 2> halves{};
        const Nodes* nodes = nullptr;
    };
    // The first two sums are in units of exp(−least).
    struct Sums {
        double level = 0;
        double least = 0;   // of g
        double density = 0; // ∫ g · exp(−g)
        double small = 0;   // ∫ exp(−g)
        double large = 0;   // ∫ 1 − exp(−g)
    };

    Edge edge(double place) const;
    Panel* new_panel(const Edge& low, const Edge& high);
    const std::array<Panel*, 2>& halves(Panel& panel);
    const Nodes& nodes(Panel& panel);

    bool sum_narrow_peak(Sums& sums);
    void sum(Panel& panel, double low, double high, double bound, Sums& sums);
    void sum_nodes(Panel& panel, Sums& sums);

    const Triangle& triangle_;
    double flat_;
    std::deque<Panel> panels_; // the first is the whole range
    std::deque<Nodes> nodes_;
};

} // namespace bip::stable
