// What the files that discretise laws share.
#pragma once

#include "runtime/program/numerics.hpp"

namespace bip {

// number_law_numerics.cpp
// A law of `law_family`.
PlacedLaw placed_family(Discretiser& discretiser, const Node& law, const LawFamily& family,
                        std::size_t count);
// None unless all the parameters are constant and in range.
std::vector<LawRef> constant_laws(const EntryLaws& laws);
// Makes the laws once, if their parameters are constant. Raises `fault` if those are out of range.
void fix_if_constant(EntryLaws& laws, const Node& law, std::string_view fault);
// Whether its scale is sure not to be negative.
bool is_positive_multiple(const NodeRef& law);

// truncation_steps.cpp
// (value − location) / scale, rounded as `log_densities` rounds it. An infinite value has no gradient.
Value standardised(const Value& value, const Value& location, const Value& scale);
// What cutting fixed laws at these bounds adds to their log densities.
Value log_cut_factors(std::vector<LawRef> laws, const Value& entries, const Value& lower, const Value& upper);

// density_steps.cpp: null unless `log_densities` made this vertex, of entries, location and scale.
const EntryLaws* laws_of_density(const Vertex& vertex);

// increment_numerics.cpp: draws from the law's convolution power.
Value draw_increments(Discretiser& discretiser, const Node& node, const PlacedLaw& law, double power);

// function_law_numerics.cpp: the sum of so many draws of a series, given that of its coefficients' law.
Field series_sum(Discretiser& discretiser, const Node& series, const Value& copies,
                 const Discretiser::Drawer& summed_coefficients);
Value series_indexes(Discretiser& discretiser, const Node& series);

// jump_law_numerics.cpp: the Lévy process of a compound Poisson law, saved on so many cells.
Field jump_path(Discretiser& discretiser, const Node& law, const Domain& domain, std::size_t cells);

// ordered.cpp
Numerics ordered_numerics();

// differences.cpp
Field differences(Discretiser& discretiser, const Node& node);
Field truncated_differences(Discretiser& discretiser, const Node& node);

} // namespace bip
