// Compiling and evaluating models that are given as text.
#pragma once

#include "runtime/problem.hpp"

namespace bip::testing {

// Throws, with the rendered diagnostics, unless it compiles. Data files are looked for in `folder`.
Problem compiled(const std::string& model, const std::vector<std::string>& assignments = {},
                 const std::vector<std::string>& questions = {}, const std::filesystem::path& folder = {});

std::vector<double> evaluated(const std::string& expression, const std::string& model = {},
                              const std::vector<std::string>& assignments = {});

// The rendered diagnostics of compiling the model and evaluating the expression; empty if there are none.
std::string faults_of(const std::string& model, const std::string& expression = "0",
                      const std::filesystem::path& folder = {});

// The largest difference between matching entries; infinite if the lengths differ or an entry is NaN.
double distance(std::span<const double> first, std::span<const double> second);

} // namespace bip::testing
