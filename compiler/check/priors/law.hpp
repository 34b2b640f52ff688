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

Law shifted(Analysis& analysis, Law law, const Value& offset);
// `inner` are the unknowns on which the law itself depends.
Law scaled(Analysis& analysis, Law law, const Value& factor, Unknowns inner);

// Maps each entry's support together with the value's range at that entry.
void map_support(Law& law, const Value& value, Range (*map)(const Range&, const Range&));
// What a range still covers, whichever of these values moves it.
std::optional<Range> surely_covered(const Range& at_one_end, const Range& at_the_other);

// For combinations of an array's entries with weights that are not all 0: they are diffuse if the entries
// have a joint density, and take every value if the entries jointly do.
void combine_entries(Analysis& analysis, const NodeRef& array, Value& result);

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

// The parameters that decide which counts are possible. A law names its mean or its chance.
struct Counts {
    std::string_view mean;   // every count is possible if this is positive, and else only 0
    std::string_view chance; // of success: each count up to `trials` is possible if this is inside (0, 1)
    std::string_view trials; // empty: 1
    bool has_lipschitz_root = false; // √probability is Lipschitz in the logarithm of the mean
};

// Of a law of one number.
struct LawFacts {
    std::vector<LawParameter> parameters;
    // From the parameters' ranges, the facts at location 0 and scale 1.
    Law (*standard)(std::span<const Range>) = nullptr;
    std::optional<Counts> counts;
    bool is_normal_in_logarithms = false; // and its parameters are that normal's mean and sd
    bool has_powers = false;              // the runtime can draw its convolution powers, which `levy` needs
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
NodeRef scaled_law(const NodeRef& law, const NodeRef& factor); // null stands for 1
NodeRef times(const NodeRef& a, const NodeRef& b);             // null stands for 1
NodeRef plus(const NodeRef& a, const NodeRef& b);              // null stands for 0

} // namespace bip::checking
