// What the site kernel prepares once, and all chains share.
#pragma once

#include "runtime/kernels/sites/columns.hpp"
#include "runtime/kernels/sites/sites.hpp"

namespace bip::sites {

// A sweep about reverses a site that the data hardly see, so an even number would hardly move it.
inline constexpr std::size_t sweeps_in_a_step = 3;

// What a move needs to know of a law.
struct Shape {
    enum class Kind { normal, laplace, other };

    LawRef law;
    Kind kind = Kind::other;
    double rate = 0; // of Laplace's law
    // A rough likeness, which affects only speed: at a distance d from the middle, the law pulls as a normal
    // law of variance `variance` + `softening` · d² does.
    double middle = 0;
    double variance = 1;
    double softening = 0;
    double reach = 1; // the standard deviation of a normal law whose tails lie as far out
    bool has_atom = false;

    explicit Shape(LawRef standard);
};

// Consecutive entries that have one law.
struct Stretch {
    IndexRange range;
    Shape shape;
};

inline constexpr std::size_t most_ties = 4;

// A site's neighbours. Each gives a factor law((sign · (u − u[other]) − location) / scale). The outside is
// one more site, after the last.
struct Ties {
    std::array<std::uint32_t, most_ties> others{};
    std::array<std::int8_t, most_ties> signs{};
    std::uint32_t count = 0;
};

struct Net {
    Lattice lattice;
    Shape shape;
    std::vector<Ties> ties;
    std::size_t first_parameter = 0; // among the scales
    Buffer mode_squares;             // the squared length of each mode's column, if θ scales the lattice
};

struct Problem {
    LinearModelRef model;
    OperatorRef map;
    ProgramRef to_stated;
    std::vector<Stretch> free_sites; // those of no lattice
    std::vector<Net> nets;
    std::vector<Stretch> noises;
    std::optional<Counts> counts; // their units are 1

    // Residuals are kept in these units. Unless `is_weighted`, they are the noise scales over one number.
    std::vector<double> units;
    bool is_weighted = false;
    Columns columns;                   // of A, with its rows divided by the units
    std::vector<double> lengths;       // that they had
    std::vector<std::uint8_t> is_weak; // for each site: the data hardly see it, so one visit in a step serves
    std::vector<std::size_t>
        scaling; // the coordinates of θ that the scale of some site or lattice depends on

    std::size_t size() const { return lengths.size(); }
    bool is_convex() const; // all free sites have normal laws or Laplace's
    // Of one sweep of four chains, as Operator::cost counts it.
    double sweep_cost() const;
};

// It is refused if more than this share of the map is not 0, unless the map is small and quick to read.
std::expected<Problem, std::string> prepare(SiteModel model, double most_share);

} // namespace bip::sites
