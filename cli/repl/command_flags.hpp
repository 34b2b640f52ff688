// The flags of `:run` and of the studies, which are those of their twins on the command line.
#pragma once

#include "cli/flags/description.hpp"
#include "cli/run/commands.hpp"
#include "cli/studies/commands.hpp"

namespace bip::repl {

// These raise a Fault for wrong words. `seed` serves unless they give one.
RunArguments run_arguments(std::string_view words, std::uint64_t seed);
StudyArguments study_arguments(StudyKind kind, std::string_view words, std::uint64_t seed);

// `command` is "run", or the name of a study.
CommandDescription flags_of(std::string_view command);

} // namespace bip::repl
