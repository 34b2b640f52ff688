// Steps on a law with one unknown shape, which read a table and so need not make the law anew each time.
#pragma once

#include "runtime/program/latents.hpp"

namespace bip {

// These hold only for one law, not truncated, with one unknown among its shapes.
bool map_needs_a_table(const EntryLaws& laws);
bool density_needs_a_table(const EntryLaws& laws);

// `exact` is a step whose first input is the entries and whose last are the laws' parameters; any others are
// constant numbers. It serves where the table does not.
Value tabulated_map(const EntryLaws& laws, const Value& exact);
Value tabulated_density(const EntryLaws& laws, const Value& exact);

} // namespace bip
