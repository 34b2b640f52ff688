#include "cli/report/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bip {

std::string duration_text(double seconds) {
    if (seconds < 90)
        return fmt::format("{:.{}f} s", seconds, seconds < 1 ? 2 : static_cast<int>(seconds < 10));
    return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string number_text(double value, double spread) {
    if (std::isnan(value))
        return "-";
    const double ratio = std::abs(value) / spread;
    const int digits = std::isfinite(ratio) && ratio > 1 ? 3 + static_cast<int>(std::log10(ratio)) : 3;
    return fmt::format("{:.{}g}", value, spread > 0 ? std::min(digits, 15) : 6);
}

std::string ess_text(double value) {
    return std::isnan(value) ? "-" : fmt::format("{:.0f}", value);
}

// Rounded down, so that a value under the limit of 1.01 never prints as 1.010.
std::string r_hat_text(double value) {
    return std::isnan(value) ? "-" : fmt::format("{:.3f}", std::floor(value * 1000) / 1000);
}

std::vector<std::size_t> entries_shown(const Variable& variable) {
    constexpr std::size_t most_whole = 8;
    constexpr std::size_t shown_of_long = 5;
    std::vector<std::size_t> entries(variable.size() <= most_whole ? variable.size() : shown_of_long);
    for (std::size_t i = 0; i < entries.size(); ++i)
        entries[i] = (2 * i + 1) * variable.size() / (2 * entries.size());
    return entries;
}

SummaryRow summary_row(const Variable& variable, std::size_t entry, const EntrySummary& summary) {
    const auto number = [&](double value) { return number_text(value, summary.q95 - summary.q05); };
    const auto moment = [&](double value) { return variable.moments_proved ? number(value) : "-"; };
    return {entry_label(variable, entry), number(summary.q50),      number(summary.q05),
            number(summary.q95),          moment(summary.mean),     moment(summary.sd),
            ess_text(summary.ess_bulk),   r_hat_text(summary.r_hat)};
}

} // namespace bip
