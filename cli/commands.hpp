// What all commands share, with `bip check` and `bip eval`. Results go to standard output; errors and
// progress go to standard error.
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

Exit check_command(ModelArguments model, const CheckArguments& arguments);
Exit check_problem(Problem& problem, const CheckArguments& arguments);
Exit eval_command(const ModelArguments& model, const std::string& expression);

// The compiled model, or nothing once its faults have been reported.
std::optional<Problem> open_model(const ModelArguments& model, std::span<const std::string> questions = {});

Exit exit_of(Verdict verdict);
// The check of a whole problem, or nothing once its faults have been reported.
std::optional<Certificate> certificate_or_report(Problem& problem);
// Says why the check does not admit a model.
Exit refuse_to_sample(const Certificate& certificate, const Sources& sources, bool at_prompt);

} // namespace bip
