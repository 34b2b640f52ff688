// Whole runs of models that are given as text, judged by the errors that the runs themselves report.
#pragma once

#include "tests/support/model_text.hpp"
#include "tests/support/scratch_folder.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace bip::testing {

inline Result<RunOutcome> try_sampling(const std::string& model, const std::optional<std::string>& sampler,
                                       RunOptions options) {
    Problem problem = compiled(model);
    const ScratchFolder scratch;
    options.folder = scratch.path / "run";
    return plan_run(problem, {}, {.sampler = sampler}).and_then([&](const PlannedRun& planned) {
        return run(planned.target, options, planned.subject, {});
    });
}

inline RunOutcome sampled(const std::string& model, const std::optional<std::string>& sampler,
                          const RunOptions& options) {
    Result<RunOutcome> outcome = try_sampling(model, sampler, options);
    if (!outcome)
        FAIL(outcome.error().message);
    return *std::move(outcome);
}

// How many standard errors the mean of the last report, which is 0 or 1, is from the truth.
inline double score_of_chance(const RunOutcome& outcome, double truth) {
    const EntrySummary& chance = outcome.summaries.back();
    return (chance.mean - truth) / std::sqrt(truth * (1 - truth) / chance.ess_bulk);
}

// A model of one unknown `u`, with its joint density written out for the midpoint rule on [−reach, reach].
struct LineModel {
    std::string text;
    std::string density;
    double reach = 0;
    double cut = 0;

    std::string with_report() const {
        return text + "\nreport beyond = step(u - " + std::to_string(cut) + ")\n";
    }
    double evidence() const { return integral("1"); }
    double chance() const { return integral("step(u - " + std::to_string(cut) + ")") / evidence(); }

private:
    double integral(const std::string& factor) const {
        const std::string helpers = "let bell = (x, s) -> exp(-(x / s)^2 / 2) / (s * sqrt(2 * pi))\n"
                                    "let lorentz = (x, s) -> s / (pi * (s^2 + x^2))\n";
        return evaluated("2 * reach * mean((" + density + ") * " + factor + ")",
                         helpers + "let reach = " + std::to_string(reach) +
                             "\nlet u = reach * (2 * midpoints(100000) - 1)\n")
            .front();
    }
};

inline const std::vector<LineModel> two_mode_models{
    {"prior u ~ normal(0.5, 1)\nobserve 4 ~ normal(u^2, 0.02)", "bell(u - 0.5, 1) * bell(4 - u^2, 0.02)", 3,
     0},
    {"prior u ~ normal(0.3, 1)\nobserve 4 ~ laplace(u^2, 0.02)",
     "bell(u - 0.3, 1) * 25 * exp(-50 * abs(4 - u^2))", 3, 0},
    {"prior u ~ normal(0.3, 1)\nobserve 4 ~ uniform(u^2 - 0.1, u^2 + 0.1)",
     "bell(u - 0.3, 1) * 5 * step(0.1 - abs(4 - u^2))", 3, 0},
    {"prior u ~ cauchy(0, 1)\nobserve 100 ~ cauchy(u, 0.3)", "lorentz(u, 1) * lorentz(100 - u, 0.3)", 2000,
     50},
    {"prior u ~ cauchy(0, 0.001)\nobserve 5 ~ normal(u, 1.1)", "lorentz(u, 0.001) * bell(5 - u, 1.1)", 12, 1},
    {"prior u ~ gpq(2, 8)\nobserve 0.3 ~ normal(u, 0.6)",
     "abs(u)^7 * exp(-4 * u^2) * 256 / 6 * bell(0.3 - u, 0.6)", 4, 0},
};

} // namespace bip::testing
