// The commands. Results go to standard output; errors and progress go to standard error.
#pragma once

#include "runtime/problem.hpp"

namespace bip {

class Cluster;

enum class Exit { done = 0, fault = 1, usage = 2, unproved = 3, ill_posed = 4, not_converged = 5 };

struct ModelArguments {
    std::filesystem::path path;
    std::vector<std::string> assignments;
    std::vector<std::string> hosts; // that `external` may reach, besides this machine
    bool connects = true;           // or else it reaches nothing
};

struct CheckArguments {
    bool json = false;
    bool explain = false;
    bool ir = false;
    std::vector<ClaimKind> required;
};

struct RunArguments {
    RunOptions options;
    SamplingChoices choices;
    std::vector<std::string> given; // the flags that were typed, by their long names
    Cluster* cluster = nullptr;     // under bip-mpi
    bool force = false;
    bool quiet = false;
    bool at_prompt = false; // advice then names its commands, and a second Ctrl-C does not end the process
};

Exit check_command(ModelArguments model, const CheckArguments& arguments);
Exit eval_command(const ModelArguments& model, const std::string& expression);
Exit run_command(ModelArguments model, RunArguments arguments);

// The compiled model, or nothing once its faults have been reported.
std::optional<Problem> open_model(const ModelArguments& model, std::span<const std::string> questions = {});

// What the commands and the prompt do with a whole problem.
struct RunEnd {
    Exit exit = Exit::fault;
    std::optional<RunOutcome> outcome; // if a folder was written
    PlannedRun plan;                   // likewise
};
Exit check_problem(Problem& problem, const CheckArguments& arguments);
RunEnd run_problem(Problem& problem, const RunArguments& arguments);

Exit exit_of(Verdict verdict);
// Says why the check does not admit a model.
Exit refuse_to_sample(const Certificate& certificate, const Sources& sources, bool at_prompt);

} // namespace bip
