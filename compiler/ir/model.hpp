// A whole model in the IR.
#pragma once

#include "compiler/ir/node.hpp"

#include <map>

namespace bip {

struct Prior {
    NodeRef unknown; // its span is that of the name
    NodeRef space;   // null if none is stated
    Span span;       // of the statement

    const std::string& name() const { return unknown->text; }
    const NodeRef& law() const { return unknown->inputs.front(); }
};

// data = location + scale · ε with ε ~ law, entry by entry and row by row; a number spreads.
// A law's own location and scale are moved into these, so `y ~ normal(G, s)` and `y = G + s * eta` agree.
// Any other likelihood (counts, a potential) has neither, and then data ~ law.
// Missing observations are already left out.
struct Likelihood {
    std::string name; // the left side, as written
    Span span;        // of the statement
    NodeRef data;
    NodeRef location;
    NodeRef scale;
    NodeRef law;
    NodeRef stated_law; // before anything was moved out: its parameters must be in range
    std::size_t dropped = 0;
    std::vector<std::size_t> kept; // if any were dropped: the flat positions of the others, from 0
};

struct Named {
    std::string name;
    Span span; // of the name
    NodeRef value;
};

struct Model {
    std::vector<Prior> priors; // each after those that its law depends on, otherwise as written
    std::vector<Likelihood> likelihoods;
    std::vector<Named> forwards;
    std::vector<Named> reports;
    std::vector<Named> definitions;               // every name whose value is a node, as written
    std::map<std::string, std::string> checksums; // of the data files, by their paths as written
};

// The text of `bip check --ir`.
std::string print_ir(const Model& model);

} // namespace bip
