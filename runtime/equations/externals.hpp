// Who may compute a model's `external` maps: functions of this process, and servers on certain hosts.
#pragma once

#include "runtime/equations/solver_record.hpp"

namespace bip {

struct SuppliedMap {
    std::function<void(std::span<const double> input, std::span<double> output)> evaluate;
    // Writes Jᵀ · weights over zeros. It may be empty.
    std::function<void(std::span<const double> input, std::span<const double> weights,
                       std::span<double> gradient)>
        gradient;
};

struct Externals {
    // Servers may be on loopback or on these. Without the list, nothing is connected to.
    std::optional<std::vector<std::string>> hosts;
    // An `external` whose `model` has one of these names is that function, whatever its URL.
    std::map<std::string, SuppliedMap> maps;
    std::shared_ptr<SolverRecord> record = std::make_shared<SolverRecord>(); // of all that `map_for` gives

    // Raises a Fault if there is neither a function nor a server that may be asked.
    ExternalMapRef map_for(const std::string& url, const std::string& name, const std::string& config,
                           std::size_t inputs, std::size_t outputs) const;
};

} // namespace bip
