// How the runtime computes each built-in. Each file NAME_numerics.cpp of this folder defines
// `extern std::vector<Numerics> NAME_numerics()`. The build finds it by its name.
#pragma once

#include "runtime/program/discretiser.hpp"

namespace bip {

struct PlaneBasis;
struct CellGrid;

// For a law, each makes fresh draws.
struct Numerics {
    std::string_view name;
    Value (*value)(Discretiser&, const Node&) = nullptr;
    Field (*field)(Discretiser&, const Node&) = nullptr;
    Basis (*basis)(Discretiser&, const Node&) = nullptr;
    PlaneBasis (*plane_basis)(Discretiser&, const Node&, CellGrid modes) = nullptr;
    Value (*draw)(Discretiser&, const Node&, Draws) = nullptr;
    PlacedLaw (*place)(Discretiser&, const Node&, std::size_t count) = nullptr;

    // For a scalar law that is not strictly stable: draws from its standard form's convolution power.
    Value (*increments)(Discretiser&, const Node&, const PlacedLaw&, double power) = nullptr;

    // For calls that take a domain or a field in the plane, this row replaces the built-in's other one.
    bool in_plane = false;
};

// Those of all the files. The build writes it.
std::vector<Numerics> all_numerics();

// Empty if there are none.
const Numerics& numerics_named(std::string_view name);
const Numerics& numerics_of(const Node& call);

} // namespace bip
