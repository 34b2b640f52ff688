// Reading the linear structure off a graph.
#pragma once

#include "runtime/graph/value.hpp"

#include <map>
#include <unordered_set>

namespace bip {

using InputSet = std::unordered_set<const Vertex*>;

// maps(Π factors ∘ input). The factors depend only on other inputs.
struct AffineTerm {
    std::vector<Value> factors;    // each a number, or as long as the input
    std::vector<OperatorRef> maps; // the first is applied first
};

// How a value depends on chosen inputs, the others being held fixed.
struct AffineForm {
    enum class Kind { fixed_maps, varying_maps, nonlinear };

    Kind kind = Kind::fixed_maps;
    std::unordered_map<const Vertex*, AffineTerm> terms; // by input; they mean something only for fixed_maps

    bool depends() const { return !terms.empty(); }
};

// The maps as one operator; the identity of this size if there are none.
OperatorRef chained(std::span<const OperatorRef> maps, std::size_t size);

AffineForm affine_form(const Value& value, const InputSet& inputs);
// Of every vertex below the roots.
using AffineForms = std::unordered_map<const Vertex*, AffineForm>;
AffineForms affine_forms(std::span<const Value> roots, const InputSet& inputs);

// A product of powers of numbers, each known by its vertex.
using CommonFactor = std::map<const Vertex*, double>;

// What the value is a fixed vector times, if its structure shows that it is so. Empty for a constant.
std::optional<CommonFactor> common_factor(const Value& value);

} // namespace bip
