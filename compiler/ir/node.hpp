// The IR: a typed, immutable graph that states the infinite-dimensional model. Nothing in it is folded.
#pragma once

#include "compiler/ir/hash.hpp"
#include "compiler/ir/type.hpp"
#include "grammar/source.hpp"

#include <span>

namespace bip {

struct Builtin;
struct Externals; // the runtime's: who may compute an `external`
struct Node;
using NodeRef = std::shared_ptr<const Node>;

struct Node {
    enum class Kind {
        error,  // already reported; whatever uses it is an error too, silently
        number, // text: the exact decimal as written, or "pi" or "inf"; number: the nearest double
        string, // text
        data,   // an array or table in `data`, or a domain; read, or made by the compiler; text: its origin
        parameter,  // of the nearest enclosing function of this `level`; text: its name
        function,   // inputs: the parameters, then the body
        unknown,    // text: its name; inputs: its law
        noise,      // as unknown; only while an `observe` is lowered, never in a Model
        simulation, // known data; inputs: location, scale, law (as in Likelihood), seed
        call,       // builtin; inputs: one for each of its parameters, null if optional and left out
    };

    Kind kind = Kind::error;
    Type type;
    Span span;
    const Builtin* builtin = nullptr;
    std::vector<NodeRef> inputs;
    std::string text;
    double number = 0;
    DataRef data;
    std::shared_ptr<const Externals> externals; // of a call of `external`: the host's
    int level = 0;                              // of a parameter or function: how many functions enclose it
    int position = 0;                           // of a parameter

    // Derived by make_node.
    Hash hash;                         // of the content; spans and parameters' names are left out
    std::vector<std::string> unknowns; // sorted names of the unknowns below, those in their laws too
    std::uint64_t free_levels = 0;     // a bit for each level whose parameters occur free
    int depth = 1;

    bool failed() const { return type.kind == Type::Kind::error; }
    bool known() const { return unknowns.empty(); }
    bool constant() const { return known() && free_levels == 0; }
    bool depends_on(std::string_view unknown) const;
    bool calls(std::string_view builtin_name) const;

    // A call's input, by the name of the built-in's parameter.
    const NodeRef& argument(std::string_view name) const;

    std::span<const NodeRef> parameters() const { return {inputs.data(), inputs.size() - 1}; }
    const NodeRef& body() const { return inputs.back(); }
};

NodeRef make_node(Node node);
NodeRef make_error(Span span);
NodeRef make_number(std::string_view digits, Span span);
NodeRef make_array(Array array, Span span);

// Each node below the roots once, inputs first. What a simulation was made from is not visited.
std::vector<NodeRef> nodes_below(std::span<const NodeRef> roots);

} // namespace bip
