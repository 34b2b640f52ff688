// What a call in the IR calls; operators are built-ins too. Their records and table are in compiler/builtins.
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
    function, // any other value stands for the constant function
    formula,  // a function, or a value that is kept as it is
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
    bool in_all = false; // jointly affine in all its inputs, however many
    bool entry_by_entry = false;
};

// What the type rules of other built-ins ask about a law or a basis.
enum class Trait { none, no_density, data_only, eigenfunctions, wavelets };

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
    // Tried before `type`: the other IR that this call is short for, or null if it stands as it is.
    NodeRef (*rewrite)(Call&) = nullptr;
    // The types of the parameters of a function given as this argument; the arguments that take no function
    // stand.
    std::vector<Type> (*function_parameters)(Call&, std::size_t argument) = nullptr;

    Linearity linearity;
    Trait trait = Trait::none;
    std::string_view family; // its section of the manual; set by the table
    bool is_law = false;     // likewise

    // A law that is location + scale · (the same law at their defaults) names those parameters.
    std::string_view location;
    std::string_view scale;

    std::string_view spelling() const { return written.empty() ? name : written; }
    std::optional<std::size_t> position_of(std::string_view parameter) const;
};

std::span<const Builtin> all_builtins();

// The built-ins that users call by this spelling. Spaces have names of their own, looked up only as spaces.
std::vector<const Builtin*> builtins_spelled(std::string_view spelling);
const Builtin* space_spelled(std::string_view spelling);

// As in the manual: `normal(mean = 0, sd = 1)`.
std::string signature_of(const Builtin& builtin);

// The text of docs/builtins.md.
std::string builtin_reference();

// By its unique name, which must be in the table.
const Builtin& builtin_named(std::string_view name);

} // namespace bip
