// What the check knows of a law of functions: a sum of independent parts.
#pragma once

#include "compiler/check/priors/series.hpp"

namespace bip::checking {

struct Part {
    enum class Kind { series, levy, differences, level, fixed };

    // The bit that marks a part's own randomness, until its unknown's bit replaces it.
    static constexpr Unknowns own = Analysis::observed;

    Kind kind = Kind::fixed;
    NodeRef node;
    std::optional<Series> series;
    Law law; // of the increments, the differences or the level
    Value value;
    Tail tail;
    std::optional<bool> divisible;
    std::string triple;
    Judgement proper{Status::proved};
    bool present = true; // with positive probability it is there, and is not multiplied by 0
    bool in_jumps = false;
    bool near_zero = false; // every neighbourhood of 0 has positive probability
};

struct FieldLaw {
    bool sequence = false;
    std::vector<Part> parts;
    Value value;
    Tail tail; // of each norm in which its draws lie
    std::optional<bool> divisible;
    std::string triple;
    Conditions conditions;

    bool on_grid() const;
    bool near_zero() const;
    // The series that it is, but for known terms.
    const Series* only_series() const;
};

// The start of the value of a part that is cut off at `modes`.
Value truncated_value(const Regularity& regularity, const Rates& rates);

FieldLaw derive_field_law(Analysis& analysis, const NodeRef& node);

Judgement membership(const FieldLaw& law, const Space& space);

// Whether it defines a random function or distribution at all.
Judgement properness(const FieldLaw& law);

} // namespace bip::checking
