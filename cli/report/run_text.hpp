// What `bip run` shows: the progress line, and the summary at the end.
#pragma once

#include "runtime/run/run.hpp"

namespace bip {

// At most `width` characters, with no newline.
std::string progress_line(const Progress& progress, const RunOptions& options, std::size_t width);

// One of the runs behind an outcome, which may pool several.
struct RunPart {
    const RunOptions* options;
    const RunOutcome* outcome;
};

std::string summary_text(std::span<const Variable> variables, const RunOutcome& outcome,
                         std::span<const RunPart> parts);

// The summary's table for one variable. Independent draws need no ESS or R-hat.
std::string variable_table(const Variable& variable,
                           const std::function<EntrySummary(std::size_t entry)>& summary_of,
                           bool from_chains);

// Its cautions, on standard error.
void warn_of(const RunSubject& subject, const RunOutcome& outcome);

} // namespace bip
