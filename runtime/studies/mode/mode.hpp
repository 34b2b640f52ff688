// The posterior's mode, in the coordinates in which the prior is stated.
#pragma once

#include "runtime/studies/study.hpp"

namespace bip::studies {

struct ModeRequest {
    std::optional<std::size_t> starts; // by default 1 if the problem is convex, else as many as are cheap
    double epsilon = 0;                // if above 0, a pole gives Hosseini's ε-regularised estimate
    std::uint64_t seed = 0;
    ShowProgress progress = [](double, std::string_view) {};
};

struct Estimate {
    Variable variable;
    std::vector<double> values;
};

// Of coordinates whose law has a kink.
struct Sparsity {
    std::string name;
    std::size_t zeros = 0;
    std::size_t count = 0;
};

struct Mode {
    std::vector<Estimate> estimates; // the unknowns, then the reports
    std::vector<Sparsity> sparsities;
    double log_likelihood = 0;
    double residual = 0; // of the conditions for a minimum, in the standard laws' units
    bool is_convex = false;
    bool is_regularised = false;
    std::size_t starts = 0;
    std::size_t agreeing = 0; // the starts that reach this height
    Doubts doubts;
};

// Raises a Fault if there is no mode.
Mode find_mode(const Model& model, const ModeRequest& request);

} // namespace bip::studies
