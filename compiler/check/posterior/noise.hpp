// data = location + scale · (a draw of law), entry by entry.
#pragma once

#include "compiler/check/posterior/factor.hpp"
#include "compiler/check/priors/law.hpp"

namespace bip::checking {

struct Noise {
    const Likelihood* likelihood = nullptr;
    NodeRef data;
    NodeRef location;
    NodeRef scale;
    NodeRef law;

    std::size_t count() const { return data->type.shape.size(); }
    // (data − location) / scale
    NodeRef residuals() const;
    // Whether the truncation moves only the location and the scale, and those continuously.
    bool follows_modes(Analysis& analysis) const;
};

// regular_noise.cpp: for a law whose density is regular.
Factor regular_factor(Forms& forms, const Noise& noise);

// support.cpp: adds to the factor what it takes for the data to have a positive density.
void judge_positivity(Forms& forms, const Noise& noise, const Law& law, Factor& factor);

} // namespace bip::checking
