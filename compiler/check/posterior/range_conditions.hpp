// Proving and refuting that a value lies in a range, where its bounds alone do neither.
#pragma once

#include "compiler/check/values/forms.hpp"

namespace bip::checking {

bool is_shown(Forms& forms, const Condition& condition);

// An event of positive probability on which the condition fails, in words.
std::optional<std::string> failure(Forms& forms, const Condition& condition);

} // namespace bip::checking
