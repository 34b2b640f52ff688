// Linear inequalities in unknowns that can take any values.
#pragma once

#include "compiler/check/values/forms.hpp"

namespace bip::checking {

// Whether each form lies inside its range, all at once, with positive probability.
bool reach_together(Forms& forms, std::span<const Form> rows, std::span<const Range> wanted);

} // namespace bip::checking
