// Syntax to IR. Functions are closures here: a call inlines one, and a built-in that takes one makes it a
// node.
#pragma once

#include "compiler/builtins/call.hpp"
#include "compiler/ir/model.hpp"
#include "compiler/lower/names.hpp"

namespace bip {

struct Scope;
using ScopeRef = std::shared_ptr<const Scope>;

struct Closure {
    const syntax::Expression* function = nullptr;
    ScopeRef scope;
};

// A built-in, by its spelling: overloads are chosen at the call.
struct BuiltinName {
    std::string_view spelling;
};

// `potential(f)`, which has no type until an `observe` gives it data.
struct PendingPotential {
    Closure phi;
    Span span;
};

using Meaning = std::variant<NodeRef, Closure, BuiltinName, PendingPotential>;

struct Scope {
    std::string name;
    Meaning meaning;
    ScopeRef outer;
};

struct Argument {
    syntax::Name name; // empty if positional
    Meaning meaning;
    Span span;
};

// What all the lowerers of one compilation share.
struct Lowering {
    const Names& names;
    const Sources& sources;
    Builder builder;
    Diagnostics& diagnostics;
    std::map<const syntax::Expression*, Type> types;
    int depth = 0;
    int inlined = 0;
};

// Lowers with some unknowns pinned. Methods raise Faults; one with no message has been reported already.
class Lowerer {
public:
    explicit Lowerer(Lowering& shared, std::map<std::string, Argument> pins = {})
        : shared_(&shared), pins_(std::move(pins)) {}

    // Runs `work`, and reports its Fault.
    void attempt(const std::function<void()>& work);

    const Meaning& definition(const std::string& name); // an error node if it is faulty
    void take_as_given(const NodeRef& unknown) { defined_[unknown->text] = unknown; }
    Likelihood likelihood(const syntax::Statement& observe);
    NodeRef node(const syntax::Expression& expression, const ScopeRef& scope = nullptr);
    NodeRef space(const syntax::Expression& expression, const ScopeRef& scope = nullptr);

private:
    // statements.cpp
    Meaning define(const Definition& definition);
    NodeRef random_variable(const Definition& definition);
    NodeRef pinned(const NodeRef& law, const std::string& name, const Argument& value);
    NodeRef simulation(const Definition& definition);
    Likelihood right_side(const syntax::Statement& observe, const NodeRef& data);

    // expressions.cpp
    Meaning lower(const syntax::Expression& expression, const ScopeRef& scope);
    Meaning lower_form(const syntax::Expression& expression, const ScopeRef& scope);
    Meaning look_up(const syntax::Expression& name, const ScopeRef& scope);
    NodeRef operation(std::string_view name, const syntax::Expression& expression, const ScopeRef& scope);
    NodeRef bracket(const syntax::Expression& list, const ScopeRef& scope);

    // calls.cpp
    Meaning call(const syntax::Expression& expression, const ScopeRef& scope);
    Meaning callee(const syntax::Expression& expression, const ScopeRef& scope);
    std::vector<Argument> arguments(const syntax::Expression& call, const Builtin* builtin,
                                    const ScopeRef& scope);
    Meaning apply(const Meaning& function, std::span<const Argument> arguments, Span span);
    Meaning inline_call(const Closure& closure, std::span<const Argument> arguments, Span span);
    NodeRef call_builtin(const Builtin& builtin, std::span<const Argument> arguments, Span span);
    NodeRef function_node(const Argument& function, std::span<const Type> parameters);

    // indexing.cpp
    struct Subscript;
    NodeRef index(const syntax::Expression& expression, const ScopeRef& scope);
    Subscript subscript(const syntax::Expression& expression, std::size_t size, const ScopeRef& scope);
    NodeRef index_matrix(const NodeRef& matrix, const Subscript& row, const Subscript& column, Span span);

    Builder& builder() { return shared_->builder; }

    Lowering* shared_;
    std::map<std::string, Argument> pins_;
    std::map<std::string, Meaning> defined_;
};

// The node that a meaning is, or a Fault that says what it is instead.
NodeRef as_node(const Meaning& meaning, Span span);

// A table's entry, by its exact name or else without case and spaces.
NodeRef table_entry(const NodeRef& table, const syntax::Name& name, Span span);

const Meaning* find_parameter(const ScopeRef& scope, std::string_view name);

} // namespace bip
