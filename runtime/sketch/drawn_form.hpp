// Where a quantity of a model is drawn.
#pragma once

#include "compiler/ir/model.hpp"
#include "runtime/graph/value.hpp"
#include "runtime/sketch/curves.hpp"

namespace bip {

class Discretiser;

struct DrawnForm {
    Places places;
    Value values;
};

// An array by its flat index, a piecewise-constant field on its own cells, and any other field more finely
// than it is saved. The places do not depend on the values of unknowns. Raises a Fault.
DrawnForm drawn_form(Discretiser& discretiser, const NodeRef& node);

// Where the entries of an array lie, if the model shows it, as `u(d.t)` does; otherwise their indexes.
// `node` may also be a law with such a parameter.
Places places_of(const NodeRef& node, const Model& model, const Sources& sources);

// Of the observations that were not dropped.
Places places_of(const Likelihood& likelihood, const Model& model, const Sources& sources);

} // namespace bip
