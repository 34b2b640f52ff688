// Sampling a model that is given as text.
#pragma once

#include "runtime/plan/plan.hpp"
#include "tests/support/linear_fixture.hpp"

namespace bip::testing {

Result<Target> planned(const std::string& model, std::optional<std::string> sampler = std::nullopt);

// Four chains' draws of the entries of the last report.
Draws last_report(const Target& target, std::size_t draws, std::uint64_t seed);

// The posterior means of the same entries, by weighing draws from the prior with their likelihood.
std::vector<Estimate> by_importance(const std::string& model, std::size_t draws = 60'000);

// The largest error of a mean, in standard errors of the difference.
double worst_score(const Draws& draws, std::span<const Estimate> truth);

} // namespace bip::testing
