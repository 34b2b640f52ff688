// The record of a law of one number. Vector or matrix parameters give independent entries of that shape.
#pragma once

#include "compiler/builtins/families.hpp"

namespace bip::builtins {

using Ranges = std::span<const Range>;

struct StatedParameter {
    Parameter written;
    LawParameter facts;
};

// The fields from `standard` on are those of LawFacts.
struct ScalarLaw {
    std::string_view name;
    std::vector<StatedParameter> parameters;
    std::string_view manual;
    std::string_view example;
    Law (*standard)(Ranges) = nullptr;
    std::optional<Counts> counts;
    bool is_normal_in_logarithms = false;
    bool has_powers = false;
};

Record scalar_law(const ScalarLaw& law);

StatedParameter location(std::string_view name = "location");
// These three are positive.
StatedParameter scale(std::string_view name = "scale");
StatedParameter rate();
StatedParameter shape(std::string_view name, std::string_view fallback = {});

// Whether a positive shape stays away from 0 and from infinity.
bool compact(const Range& shape);

// That of N(0, 1).
Tail gaussian_tail();

} // namespace bip::builtins
