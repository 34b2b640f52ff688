// What the check knows of a law of numbers. Unless said otherwise, a fact holds for every value of its
// parameters.
#pragma once

#include "compiler/check/values/analysis.hpp"

namespace bip::checking {

struct Density {
    bool exists = true;
    bool bounded = false;    // by one constant for all values of the parameters
    bool positive = true;    // and lower semicontinuous, inside `reach`
    bool continuous = false; // on the whole line
    bool regular =
        false; // positive and bounded on the line; its root is Lipschitz, with a square-integrable slope
    bool log_regular = false; // the law's logarithm has a regular density, whatever its scale
    bool piecewise = false;   // of bounded variation, and continuous inside its support
    Tail decay;               // density ≲ |t|^-order, or exp(−c·|t|^exponent)
};

// The Lévy process whose increments have this law.
struct Paths {
    Range activity = Range::point(0); // the Blumenthal–Getoor index, or 2 with a Brownian part
    bool may_jump = true;
    bool must_jump = true;
};

struct Law {
    std::vector<Range> support{Range{}};  // for each entry, or for all
    std::optional<Range> reach = Range{}; // each box of open intervals inside it has positive probability
    Tail upper;                           // given the parameters
    Tail tail;                            // with the parameters drawn from their priors
    Tail right = Tail::bounded();         // lower bounds, given the parameters
    Tail left = Tail::bounded();
    Real near_zero = 0;           // E|x|^-r < ∞ for r < near_zero, with the parameters drawn
    Real zero_density = infinity; // the density is at least c·|t|^(zero_density − 1) near 0
    bool symmetric = false;
    bool diffuse = true;
    bool random = true; // not a single number
    bool atom_at_zero = false;
    bool independent = true; // its entries are
    bool steady = true;      // its shape stays in a compact set
    Density density;
    Paths paths;
    std::optional<bool> divisible;
    std::string triple; // the Lévy–Khintchine triple, in words
    Conditions conditions;

    Range range() const;
    bool reaches(const Range& range) const { return reach && range.within(*reach); }
    // Its support is the product of its entries' supports.
    bool unconstrained() const { return independent || density.continuous; }
    // The heavier of the two lower bounds.
    Tail lower() const { return heavier(right, left); }
};

Law derive_law(Analysis& analysis, const NodeRef& node);

// The upper tail of a sum of a Poisson number of jumps: given the parameters, and with them drawn.
Tail compounded(const Tail& jumps);
Tail compounded(Analysis& analysis, const Tail& jumps, const Value& rate);

// How a parameter acts on its law.
enum class Role {
    location,
    scale,
    rate,      // the inverse of a scale
    log_scale, // the logarithm of a scale
    end,       // of the support
    shape,
    freedom, // a shape whose large values only lighten the tails
};

struct LawParameter {
    Role role = Role::shape;
    Range need;
    std::string_view wording = "finite";
};

// A law's record. `standard` gets the parameters' ranges, and gives the facts at location 0 and scale 1.
struct LawFacts {
    std::string_view name;
    std::vector<LawParameter> parameters;
    Law (*standard)(std::span<const Range>) = nullptr;
    bool counts = false;
    // For a law that is this one on the scale of logarithms: the parameters are its location and scale.
    std::string_view on_logarithms;
};

// Null for laws that are made from other laws.
const LawFacts* facts_of(const Builtin& builtin);

// shift + scale · (a draw of `law`, whose own location and scale are 0 and 1). Null stands for 0 or 1.
struct Standardised {
    NodeRef shift;
    NodeRef scale;
    NodeRef law;
};
Standardised standardised(const NodeRef& law);
NodeRef times(const NodeRef& a, const NodeRef& b); // null stands for 1
NodeRef plus(const NodeRef& a, const NodeRef& b);  // null stands for 0

} // namespace bip::checking
