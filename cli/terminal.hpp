// Standard error, where a person reads what went wrong and how far a run has come.
#pragma once

#include "grammar/diagnostic.hpp"

namespace bip {

// 0 unless standard error is a terminal.
std::size_t terminal_width();

// False if NO_COLOR is set.
bool colour_is_welcome();

// In colour on a terminal, unless NO_COLOR is set.
void report(const Diagnostic& diagnostic, const Sources& sources = {});
void report_all(const Diagnostics& diagnostics, const Sources& sources);

} // namespace bip
