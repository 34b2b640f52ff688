// External maps that are functions of this process, in place of servers.
#pragma once

#include "runtime/equations/external.hpp"

#include <map>
#include <mutex>

namespace bip {

struct SuppliedMap {
    std::function<void(std::span<const double> input, std::span<double> output)> evaluate;
    // Writes Jᵀ · weights over zeros. It may be empty.
    std::function<void(std::span<const double> input, std::span<const double> weights,
                       std::span<double> gradient)>
        gradient;
};

using SuppliedMaps = std::map<std::string, SuppliedMap>;

// While it lives, an `external` whose `model` has one of these names is that function. Scopes on other
// threads wait for it to end.
class SupplyScope {
public:
    explicit SupplyScope(const SuppliedMaps& maps);
    SupplyScope(const SupplyScope&) = delete;
    SupplyScope& operator=(const SupplyScope&) = delete;
    ~SupplyScope();

private:
    std::unique_lock<std::recursive_mutex> turn_;
    const SuppliedMaps* outer_;
};

// Null if there is none of this name.
ExternalMapRef supplied_map(const std::string& name, std::size_t inputs, std::size_t outputs);

} // namespace bip
