// A run's figures as text, alike in the terminal and on the page.
#pragma once

#include "runtime/run/cautions.hpp"

#include <array>

namespace bip {

std::string duration_text(double seconds);

// Down to a hundredth of the spread, so that normal(1e6, 1) keeps its digits. NaN is a dash, here and below.
std::string number_text(double value, double spread);
std::string ess_text(double value);
std::string r_hat_text(double value);

// All the entries of a short variable, and a few evenly spaced ones of a long variable.
std::vector<std::size_t> entries_shown(const Variable& variable);

using SummaryRow = std::array<std::string, 8>;
inline const SummaryRow summary_heading{"", "median", "5%", "95%", "mean", "sd", "ESS", "R-hat"};
SummaryRow summary_row(const Variable& variable, std::size_t entry, const EntrySummary& summary);

} // namespace bip
