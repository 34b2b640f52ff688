// The stopping rule: every entry that varies has enough bulk ESS, and R-hat below its limit.
#pragma once

#include "runtime/run/draw_table.hpp"
#include "runtime/run/run.hpp"
#include "runtime/run/workers.hpp"

namespace bip {

// Of the entries that a check looked at.
struct Standing {
    bool passed = true;
    double growth = 0; // the factor by which the worst of them suggests that the run must grow
    double min_ess = EntrySummary::none;
};

// Which entries a check looks at, and so what it says, does not depend on the number of threads.
class Convergence {
public:
    Convergence(const Target& target, double ess, const DrawTable& store, Workers& workers);

    // Looks at last time's worst entries first, and leaves soon after one fails.
    Standing check() { return survey(true); }
    // Call this whenever the store changes.
    void forget() { std::ranges::fill(fresh_, 0); }

    // Summarises the entries that the last check did not reach. `reason` says why the run ended.
    RunOutcome conclude(const std::string& reason);

private:
    struct Tile {
        std::size_t first = 0;
        std::size_t count = 0;
        double growth = 0;
    };

    Standing survey(bool leave_early);
    std::vector<Tile> worst_first(std::size_t width, std::size_t most) const;
    Standing standing() const;
    bool passes(const EntrySummary& summary) const;
    std::string describe(std::size_t entry) const;

    const Target& target_;
    double ess_;
    const DrawTable& store_;
    Workers& workers_;
    std::vector<EntrySummary> summaries_;
    std::vector<double> growths_;     // as last seen
    std::vector<std::uint8_t> fresh_; // whether a summary is of the draws now in the store
};

} // namespace bip
