// The table of built-ins. Each is one record in its family's file; operators are built-ins too.
#pragma once

#include "compiler/ir/node.hpp"

#include <optional>

namespace bip {

class Call;

// What a parameter accepts. Finer conditions are the type rule's.
enum class Takes {
    anything,
    number,
    array,
    quantity, // an array or a field
    field,
    domain,
    basis,
    law,
    string,
    space,    // its name is never looked up among the file's names
    function, // or a value that stands for a constant function, if the type rule allows it
};

struct Parameter {
    std::string_view name;
    Takes takes = Takes::anything;
    std::string_view fallback; // the digits of the default value
    bool optional = false;     // may be left out, though it has no default
    bool known = false;        // may not depend on unknowns
};

// How a call's value depends on its inputs; the structure pass reads this.
struct Linearity {
    // Each group lists inputs in which the call is jointly affine while the other inputs are held fixed.
    std::vector<std::vector<std::size_t>> groups;
    bool entry_by_entry = false;
};

struct Builtin {
    std::string_view name;    // unique; the runtime finds its numerics by this
    std::string_view written; // what users call it, if not `name`: the overloads of one spelling
    bool internal = false;    // made by the compiler, from syntax or by a rewrite; users cannot call it
    std::vector<Parameter> parameters;
    bool variadic = false; // the last parameter repeats
    std::string_view manual;
    std::string_view example; // an expression that the tests compile

    // Checks the arguments and gives the call's type.
    Type (*type)(Call&) = nullptr;
    // In place of `type`: the built-in is short for other IR.
    NodeRef (*rewrite)(Call&) = nullptr;
    // The types of the parameters of a function given as this argument; the earlier arguments stand.
    std::vector<Type> (*function_parameters)(Call&, std::size_t argument) = nullptr;

    Linearity linearity;

    // A law that is location + scale · (the same law at their defaults) names those parameters.
    std::string_view location;
    std::string_view scale;

    std::string_view spelling() const { return written.empty() ? name : written; }
    std::optional<std::size_t> position_of(std::string_view parameter) const;
};

std::span<const Builtin> all_builtins();

// By its unique name, which must be in the table.
const Builtin& builtin_named(std::string_view name);

} // namespace bip
