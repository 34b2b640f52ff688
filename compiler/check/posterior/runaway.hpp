// Refuting an integral by sending one heavy-tailed coordinate to infinity while all else is held fixed.
#pragma once

#include "compiler/check/posterior/factor.hpp"

namespace bip::checking {

struct Divergence {
    std::string reason;
    NodeRef unknown;
    bool each_entry = false;
};

// Whether E |quantity|^order · L is infinite. With no quantity it is Z. No draw may be cut by an assumption.
std::optional<Divergence> divergence(Forms& forms, std::span<const Factor> factors, const NodeRef& quantity,
                                     int order);

} // namespace bip::checking
