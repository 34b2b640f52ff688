// The families of built-ins, one file each, and shorthand for their records.
#pragma once

#include "compiler/builtins/call.hpp"

namespace bip {

using Family = std::vector<Builtin>;

Family arithmetic_builtins();
Family scalar_function_builtins();
Family array_builtins();
Family domain_builtins();
Family space_builtins();
Family scalar_law_builtins();
Family composite_law_builtins();
Family function_law_builtins();
Family field_builtins();
Family integral_transform_builtins();
Family equation_builtins();
Family data_builtins();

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

} // namespace bip
