// `bip run`: check, plan, sample, summarise.
#pragma once

#include "cli/commands.hpp"

namespace bip {

struct RunArguments {
    RunOptions options;
    SamplingChoices choices;
    std::vector<std::string> given; // the flags that were typed, by their long names
    Cluster* cluster = nullptr;     // under bip-mpi
    bool force = false;
    bool quiet = false;
    bool at_prompt = false; // advice then names its commands, and a second Ctrl-C does not end the process
};

struct RunEnd {
    Exit exit = Exit::fault;
    std::optional<RunOutcome> outcome; // if a folder was written
    PlannedRun plan;                   // likewise
};

Exit run_command(ModelArguments model, RunArguments arguments);
RunEnd run_problem(Problem& problem, const RunArguments& arguments);

} // namespace bip
