// Bounds that hold across the entries of arrays.
#pragma once

#include "compiler/check/values/analysis.hpp"

namespace bip::checking {

inline Real count_of(std::size_t count) {
    return static_cast<int>(count);
}

inline std::size_t size_of(const NodeRef& node) {
    return node->type.shape.size();
}

// What holds of every entry of every input.
Value any_entry(std::span<const Value* const> inputs);

// Any sum of between 1 and `count` of the entries; of all of them, if `all`.
Value sum_of(const Value& terms, std::size_t count, bool all);

} // namespace bip::checking
