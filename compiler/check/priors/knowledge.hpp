// All that the check knows of one built-in. It stands in the built-in's record, in compiler/builtins.
#pragma once

#include "compiler/check/priors/law.hpp"
#include "compiler/check/values/transfer.hpp"

#include <variant>

namespace bip::checking {

struct Basis;
struct Part;

// Of a law of numbers that is not a scalar law with LawFacts.
using CompositeFacts = Law (*)(Step&);
// Of a law of functions, times `factor` unless that is null.
using FieldLawFacts = Part (*)(Analysis&, const NodeRef& law, const NodeRef& factor);
// All but the domain.
using BasisFacts = Basis (*)(Analysis&, const Node&);
using SpaceFacts = Space (*)(Analysis&, const Node&);

// Empty for what is rewritten, and for domains, kernels and lists, which other built-ins read.
using Knowledge =
    std::variant<std::monostate, Transfer, LawFacts, CompositeFacts, FieldLawFacts, BasisFacts, SpaceFacts>;

const Knowledge& knowledge_of(const Builtin& builtin);

} // namespace bip::checking
