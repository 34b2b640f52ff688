// Each file NAME_laws.cpp below this folder defines `extern std::vector<LawFamily> NAME_laws()`. The build
// finds it by its name.
#pragma once

#include "runtime/laws/law.hpp"

#include <algorithm>
#include <cmath>

namespace bip {

// Those of all the files. The build writes it.
std::vector<LawFamily> all_laws();

using Shapes = std::span<const double>;

// A family's `standard`, where every shape ranges over the positive numbers.
template <auto make>
LawRef of_positive_shapes(Shapes shapes) {
    const bool valid =
        std::ranges::all_of(shapes, [](double shape) { return shape > 0 && std::isfinite(shape); });
    return valid ? make(shapes) : nullptr;
}

} // namespace bip
