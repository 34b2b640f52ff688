// How a value depends on chosen unknowns. The check applies the rule to the IR, and the plan to array steps.
#pragma once

#include "compiler/ir/builtin.hpp"

namespace bip {

// `nonlinear` means only that it is not affine by structure.
enum class Dependence { none, affine, nonlinear };

// Of a call, from those of its inputs.
Dependence dependence_of(const Linearity& linearity, std::span<const Dependence> inputs);

// Of a node on these unknowns jointly, every other unknown being held fixed at its value.
Dependence dependence_on(const NodeRef& node, std::span<const std::string> unknowns);

} // namespace bip
