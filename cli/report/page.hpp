// report.html: one page that needs no script and no other file.
#pragma once

#include "cli/report/run_figures.hpp"

namespace bip {

std::string report_page(const SavedRun& run);

// Its sections, as HTML.

// answer_section.cpp
std::string answer_section(const SavedRun& run);
std::string data_section(const SavedRun& run);

// diagnostics_section.cpp
std::string diagnostics_section(const SavedRun& run);

// html.cpp. Arguments named `html` are markup already; all others are text.
std::string code(std::string_view text);
std::string section(std::string_view title, std::string_view html);
std::string table_row(std::span<const std::string> cells, bool is_heading = false);
std::string table(std::string_view rows_html);
// With one legend. Small panels flow to fit the page, and wide ones share their margins.
std::string figure_html(const plot::Figure& figure, std::string_view caption_html);

} // namespace bip
