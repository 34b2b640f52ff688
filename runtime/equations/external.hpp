// A map that someone else computes, as a value of the graph.
#pragma once

#include "runtime/graph/value.hpp"

namespace bip {

// Any thread may call it, and it must give the same answer to the same input. An answer that is not finite
// rules that input out. Any other failure raises a Fault, which ends the run.
class ExternalMap {
public:
    virtual ~ExternalMap() = default;

    virtual std::size_t input_size() const = 0;
    virtual std::size_t output_size() const = 0;
    virtual void evaluate(std::span<const double> input, std::span<double> output) const = 0;

    virtual bool has_gradient() const { return false; }
    // Adds Jᵀ · weights. It is called only if the map has a gradient.
    virtual void add_gradient(std::span<const double> /*input*/, std::span<const double> /*weights*/,
                              std::span<double> /*gradient*/) const {}
};

using ExternalMapRef = std::shared_ptr<const ExternalMap>;

// Raises a Fault unless the map has these sizes.
Value externally_mapped(ExternalMapRef map, const Value& input, std::size_t outputs);

} // namespace bip
