// What the studies read from a model's states, and how far that moves from one posterior to another.
#pragma once

#include "runtime/studies/chains.hpp"
#include "runtime/studies/jackknife.hpp"
#include "runtime/studies/study.hpp"

namespace bip::studies {

// Some entries of an unknown or report. They lie at the same places whatever the model's resolution.
struct Probe {
    std::string name;
    std::vector<std::string> labels; // of the entries: `sigma`, `v[2]` or `u(0.3)`
    Value value;
    bool is_number = false;
};

// At most so many entries of each unknown and report, evenly spread.
std::vector<Probe> probes_of(const Model& model, const DiscreteModel& discrete, std::size_t most = 61);

// One number, with the guards. It is finite: where the likelihood is 0 or undefined, it is −1e100.
Value log_likelihood_of(const DiscreteModel& model);

// The log likelihoods, a row each, and then the probes.
Reading reading_of(const DiscreteModel& model, std::vector<Value> log_likelihoods,
                   std::span<const Probe> probes = {});

// The same graph, with other data: those of all the observations, in order. It uses the model's discretiser.
// Raises a Fault for data that the likelihood cannot produce.
DiscreteRef with_data(const Study& study, std::span<const double> data);

// Row `second` less row `first`.
std::vector<double> log_ratios(const Matrix& rows, std::size_t first, std::size_t second);

// Draws of the probes' entries, from this row of a table on.
struct ProbeDraws {
    const Matrix* rows = nullptr;
    std::size_t first_row = 0;
    std::span<const double> weights; // empty if they are equal
};

// Moments are of draws cut off at their 0.5% and 99.5% quantiles, so they exist under any tails.
struct Move {
    // The change of the mean, in sds of the first posterior: the root mean square over the entries.
    Jackknifed in_spreads;
    double mean = 0; // of the first entry, in the second posterior
    double sd = 0;
};

// One for each probe.
std::vector<Move> moves_between(std::span<const Probe> probes, const ProbeDraws& first,
                                const ProbeDraws& second);

// Adds a reason if the table's chains have not mixed. `where` completes "the chains …".
void note_mixing(const Table& table, std::string_view where, Doubts& doubts);

} // namespace bip::studies
