// Building typed calls. A call that breaks its type rule raises a Fault that marks the argument.
#pragma once

#include "compiler/fault.hpp"
#include "compiler/host.hpp"
#include "compiler/ir/builtin.hpp"

#include <map>

namespace bip {

// What one compilation's type rules share.
class Builder {
public:
    explicit Builder(Host& host) : host_(&host) {}

    // A call of the built-in of this name; inputs left off the end take their defaults.
    NodeRef call(std::string_view name, std::vector<NodeRef> inputs, Span span);

    // A function node. `body` gets its parameters.
    NodeRef function(std::span<const Type> parameters, Span span,
                     const std::function<NodeRef(std::span<const NodeRef>)>& body);

    // The value of an array that the compiler needs. `role` says what for: "an index".
    Array value(const NodeRef& node, Span span, std::string_view role);

    std::shared_ptr<const Externals> externals() const { return host_->externals(); }

    NodeRef read(const std::string& path, Span span);
    // A file's contents, or an entry of them.
    static NodeRef data_node(const DataRef& data, std::string origin, Span span);

    int level = 0; // how many functions enclose what is being built
    std::map<std::string, std::string> checksums;
    std::map<Hash, NodeRef> pinned_laws; // the law of each pinned unknown, by the hash of its value

private:
    Host* host_;
};

class Call {
public:
    Call(Builder& shared, const Builtin& called, Span whole_call);

    Builder& builder;
    const Builtin& builtin;
    Span span;
    std::vector<NodeRef> inputs;
    std::vector<Span> places; // where each argument was written

    // Sets an argument, if it is of the kind that its parameter takes. Null leaves it out.
    void set(std::size_t index, NodeRef argument, Span place);
    NodeRef finish();

    // For type rules.
    const NodeRef& operator[](std::string_view name) const { return inputs[position(name)]; }
    const Type& type_of(std::string_view name) const { return (*this)[name]->type; }
    Array values(std::string_view name) const;
    double number(std::string_view name) const;                            // finite
    std::size_t count(std::string_view name, std::size_t least = 1) const; // whole, within the limit
    std::size_t length(std::string_view name) const;                       // of a vector, or 1 for a number
    // A resolution on a domain: one count in 1-D; in 2-D [nx, ny], or one number: nx · ny if `total`, else nx
    // = ny.
    Shape resolution(std::string_view name, const Domain& domain, bool total) const;
    // The shape of values taken at these points: one a row in 2-D.
    Shape shape_at(std::string_view points, const Domain& domain) const;
    // The domain of a field that is not a sequence; `dimension` 0 allows either.
    const Domain& continuum(std::string_view name, int dimension = 0) const;
    // The common type of all the arguments, where only a number spreads.
    Type spread() const;
    void require_result(std::string_view function, const Type& wanted) const;

    [[noreturn]] void refuse(std::string_view name, std::string_view wanted, std::string help = {}) const;
    [[noreturn]] void fail_at(std::string_view name, std::string message, std::string help = {}) const;

    // For rewrites.
    NodeRef make(std::string_view name, std::vector<NodeRef> arguments) const;
    NodeRef literal(std::string_view digits) const { return make_number(digits, span); }

private:
    std::size_t position(std::string_view name) const { return builtin.position_of(name).value(); }
    std::size_t whole(std::string_view name, double value, std::size_t least) const;
};

// Equal shapes for arrays, equal domains for fields.
bool same_type(const Type& first, const Type& second);

// Raises a Fault unless each is a whole number from 1 to `size`.
void require_indexes(const Array& indexes, std::size_t size, Span span);

// Raises a Fault unless the space is of the right kind for values of this type.
void require_space_of(const NodeRef& space, const Type& type, Span span);

// Raises a Fault if a point is outside the domain by more than rounding. Circles wrap.
void require_inside(std::span<const double> coordinates, const Domain& domain, Span span);

// The call inside a law that has this trait, if any.
const Node* part_with(const NodeRef& law, Trait trait);

} // namespace bip
