// Where a ladder's rungs lie, before their weights are fitted.
#pragma once

#include "runtime/laws/law.hpp"

#include <expected>
#include <string>

namespace bip::collapsed {

struct Layout {
    std::vector<double> points; // where the fit is to hold
    std::vector<double> variances;
    std::vector<double> means; // none if all are 0
    double centre = 0;
};

// Rungs with means, for a law with a density on the whole line. Else the reason why none will serve.
// With a greater `narrowing`, from 1 up, there are more of them, and they fit more closely.
std::expected<Layout, std::string> shifted_layout(const StandardLaw& law, double narrowing);

} // namespace bip::collapsed
