// Reading the files of a run. Each function throws a std::exception if its file is damaged.
#pragma once

#include "runtime/run/saved_run.hpp"

namespace bip {

// The part of a run that run.json holds. Raises a Fault if it is not bip's, or is of a later format.
SavedRun parse_run_json(std::string_view text);

// plots.json holds the variables and their sketch.
std::string plots_json(std::span<const Variable> variables, const Sketch& sketch, bool forced);
void parse_plots_json(std::string_view text, SavedRun& run);

// It opens posterior.nc when it is first read, and serves one thread.
std::shared_ptr<const DrawTable> posterior_draws(const std::filesystem::path& path,
                                                 std::vector<Variable> variables, std::size_t chains,
                                                 std::size_t draws);

} // namespace bip
