// The records of the built-ins, a family to a file, and shorthand for them.
#pragma once

#include "compiler/builtins/call.hpp"
#include "compiler/check/priors/knowledge.hpp"

namespace bip::builtins {

using namespace checking;

// All that the compiler knows of a built-in.
struct Record {
    Builtin builtin;
    Knowledge knowledge;
};

using Family = std::vector<Record>;

Family arithmetic();
Family scalar_functions();
Family reductions();
Family products();
Family arrays();
Family data();
Family domains();
Family bases();
Family line_laws();
Family bounded_laws();
Family count_laws();
Family vector_laws();
Family truncated_laws();
Family composite_laws();
Family series_laws();
Family cell_laws();
Family fields();
Family functionals();
Family norms();
Family calculus();
Family convolutions();
Family integral_transforms();
Family flows();
Family solvers();
Family spaces();

inline Parameter known(std::string_view name, Takes takes, std::string_view fallback = {}) {
    return {.name = name, .takes = takes, .fallback = fallback, .known = true};
}

inline Parameter if_given(std::string_view name, Takes takes) {
    return {.name = name, .takes = takes, .optional = true};
}

inline Linearity linear_in_first() {
    return {.groups = {{0}}};
}

inline Linearity bilinear() {
    return {.groups = {{0}, {1}}};
}

} // namespace bip::builtins
