// What `stability` and `converge` show alike: distances against a size, and how far each quantity moves.
#pragma once

#include "cli/report/table.hpp"
#include "cli/studies/findings.hpp"
#include "runtime/studies/distance.hpp"
#include "runtime/studies/probes.hpp"

namespace bip::studies {

// `0.0312 ± 0.0008`
std::string estimate_text(double value, double error);
inline std::string estimate_text(const Jackknifed& estimate) {
    return estimate_text(estimate.value(), estimate.error());
}

// A series of comparisons with one posterior.
struct Comparisons {
    std::string size_name;
    std::vector<double> sizes;
    std::vector<Distance> distances;      // for each size, or none
    std::vector<std::vector<Move>> moves; // for each size, of each probe
    std::span<const Probe> probes;

    std::string table() const;
    // Adds the arrays of the distances, and the object `moves`.
    void add_to(nlohmann::ordered_json& json) const;
    // On logarithmic axes: the distances, or else the moves.
    plot::Panel panel() const;
};

// Adds the fitted law, and a line of the proved exponent through the point of it at this size.
void add_laws(plot::Panel& panel, std::span<const double> sizes, const PowerLaw& fitted,
              std::optional<double> proved_exponent, double anchor);

} // namespace bip::studies
