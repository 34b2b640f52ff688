// What `bip run` shows: the progress line, and the summary at the end.
#pragma once

#include "runtime/run/run.hpp"

namespace bip {

// At most `width` characters, with no newline.
std::string progress_line(const Progress& progress, const RunOptions& options, std::size_t width);

std::string summary_text(const Target& target, const RunOptions& options, const RunOutcome& outcome);

} // namespace bip
