// Legal and distinct names in posterior.nc, made from users' text.
#pragma once

#include "runtime/kernels/target.hpp"

namespace bip {

struct StoredVariable {
    const Variable* variable = nullptr;
    std::size_t first_entry = 0; // in a row of all the variables
    std::string name;
    std::vector<std::string> dimensions; // axes that have the same name have the same coordinates
};

// A name that is legal stays as it is. No variable has the name of a dimension, `chain` and `draw` included.
// Variables without entries are left out.
std::vector<StoredVariable> stored_variables(std::span<const Variable> variables);

} // namespace bip
