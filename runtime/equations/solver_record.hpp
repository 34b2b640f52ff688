// A sample of what a model's external solvers have answered, by which another process can tell whether its
// own are the same.
#pragma once

#include "runtime/equations/external.hpp"

#include <array>
#include <map>
#include <mutex>
#include <optional>

namespace bip {

struct SolverAnswer {
    std::string solver; // its name, place and settings, as a message gives them
    std::vector<double> input;
    std::vector<double> output; // empty if the input was ruled out
};

// It keeps each solver's 1st, 2nd, 4th, … answer, and likewise the inputs that it ruled out. So the sample
// stays small, and lies where the chains have been. Any thread may call it.
class SolverRecord : public std::enable_shared_from_this<SolverRecord> {
public:
    // The same map, with its answers recorded.
    ExternalMapRef watched(const std::string& solver, ExternalMapRef map);

    std::size_t size() const;
    std::vector<SolverAnswer> answers() const;
    // Goes on from these, in place of its own.
    void restart(std::vector<SolverAnswer> answers);

    // Asks the watched maps again, and names one that now answers differently. Raises what they raise.
    std::optional<std::string> changed_since(std::span<const SolverAnswer> earlier) const;

private:
    class Watched;
    struct Tally {
        std::uint64_t seen = 0;
        unsigned kept = 0;
    };

    void note(const std::string& solver, std::span<const double> input, std::span<const double> output);

    mutable std::mutex mutex_;
    std::map<std::string, ExternalMapRef> maps_;
    std::map<std::string, std::array<Tally, 2>> tallies_; // of answers, and of inputs ruled out
    std::vector<SolverAnswer> answers_;
};

} // namespace bip
