// The flags of each command. What an argument holds when its flag is added is that flag's default.
#pragma once

#include "cli/flags/parser.hpp"
#include "cli/report/commands.hpp"
#include "cli/run/commands.hpp"
#include "cli/studies/commands.hpp"

namespace bip {

// The model's file and --set. Only the prompt can do without a file.
void add_model_flags(const CommandParser& command, ModelArguments& model, bool needs_file = true);
void add_host_flag(const CommandParser& command, ModelArguments& model);

void add_check_flags(const CommandParser& command, CheckArguments& arguments);
void add_plot_flags(const CommandParser& command, PlotArguments& arguments);

// `default_seed` completes "The seed (default: …)".
void add_run_flags(const CommandParser& command, RunArguments& arguments, std::string_view default_seed);
void add_study_flags(const CommandParser& command, StudyArguments& arguments, std::string_view default_seed);

} // namespace bip
