#include "compiler/builtins/call.hpp"

#include "compiler/builtins/sparse.hpp"
#include "compiler/limits.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip {
namespace {

// What the parameter takes, in words, if the argument is not that.
std::optional<std::string_view> mismatch(Takes takes, const Type& type) {
    using enum Type::Kind;
    const auto unless = [](bool fits, std::string_view wanted) {
        return fits ? std::nullopt : std::optional(wanted);
    };
    switch (takes) {
    case Takes::number:
        return unless(type.is_number(), "a number");
    case Takes::array:
        return unless(type.is(array), "a number, vector or matrix");
    case Takes::quantity:
        return unless(type.is(array) || type.is(field), "a number, vector, matrix or field");
    case Takes::field:
        return unless(type.is(field), "a field");
    case Takes::domain:
        return unless(type.is(domain), "a domain");
    case Takes::basis:
        return unless(type.is(basis), "a basis");
    case Takes::law:
        return unless(type.law, "a law");
    case Takes::string:
        return unless(type.is(string), "a string");
    case Takes::space:
        return unless(type.is(space), "a space");
    default:
        return std::nullopt;
    }
}

std::string hint_for(Takes takes, const Type& type) {
    if (type.law)
        return "a law is not a value: name a draw of it with `prior` or `noise`";
    if (type.is(Type::Kind::table))
        return "choose one of its columns, as in `d.y`";
    if (takes == Takes::basis && type.is(Type::Kind::domain))
        return "put a basis on it, as in `cosine(D)`";
    if (takes == Takes::field && type.is(Type::Kind::array))
        return "`field(D, values)` makes a field that is constant on equal cells";
    if (type.is(Type::Kind::field) && takes == Takes::array)
        return "take numbers from the field with `u(points)`, `cells(u, n)` or `integral(u)`";
    return {};
}

std::string subject(const Builtin& builtin, std::string_view name) {
    if (builtin.internal)
        return fmt::format("the {} of `{}`", name, builtin.spelling());
    return fmt::format("`{}` of `{}`", name, builtin.spelling());
}

} // namespace

bool same_type(const Type& first, const Type& second) {
    if (first.kind != second.kind || first.law != second.law)
        return false;
    return first.kind == Type::Kind::array ? first.shape == second.shape
                                           : same_domain(first.domain, second.domain);
}

const Node* part_with(const NodeRef& law, Trait trait) {
    if (law->builtin->trait == trait)
        return law.get();
    for (NodeRef input : law->inputs) {
        if (input && input->kind == Node::Kind::function)
            input = input->body();
        if (const Node* part = input && input->type.law ? part_with(input, trait) : nullptr)
            return part;
    }
    return nullptr;
}

Call::Call(Builder& shared, const Builtin& called, Span whole_call)
    : builder(shared), builtin(called), span(whole_call), inputs(called.parameters.size()),
      places(inputs.size(), span) {}

void Call::set(std::size_t index, NodeRef argument, Span place) {
    const Parameter& parameter = builtin.parameters[std::min(index, builtin.parameters.size() - 1)];
    if (!argument && !parameter.fallback.empty())
        argument = make_number(parameter.fallback, span);
    if (!argument && !parameter.optional)
        fail(span, fmt::format("`{}` needs its argument `{}`", builtin.spelling(), parameter.name),
             "it is " + signature_of(builtin));
    if (argument) {
        if (const auto wanted = mismatch(parameter.takes, argument->type))
            fail(place,
                 fmt::format("{} must be {}, but this is {}", subject(builtin, parameter.name), *wanted,
                             describe(argument->type)),
                 hint_for(parameter.takes, argument->type));
        if (parameter.known && !argument->known())
            fail(place, fmt::format("{} cannot depend on the unknown `{}`", subject(builtin, parameter.name),
                                    argument->unknowns.front()));
        if (parameter.takes == Takes::function && argument->kind != Node::Kind::function)
            argument = builder.function(builtin.function_parameters(*this, index), place,
                                        [&](std::span<const NodeRef>) { return argument; });
    }
    inputs.resize(std::max(inputs.size(), index + 1));
    places.resize(inputs.size());
    inputs[index] = std::move(argument);
    places[index] = place;
}

NodeRef Call::finish() {
    if (builtin.rewrite)
        if (NodeRef rewritten = builtin.rewrite(*this))
            return rewritten;
    if (NodeRef sparse = kept_sparse(*this))
        return sparse;
    const Type type = builtin.type(*this);
    if (type.shape.size() > limits::entries)
        fail(span, fmt::format("this is {}, past the limit of {} entries", describe(type), limits::entries));
    NodeRef node = make_node({.kind = Node::Kind::call,
                              .type = type,
                              .span = span,
                              .builtin = &builtin,
                              .inputs = std::move(inputs),
                              .externals = builtin.name == "external" ? builder.externals() : nullptr});
    if (node->depth > limits::depth)
        fail(span,
             fmt::format("with its names written out, this is nested more than {} deep", limits::depth));
    return node;
}

Array Call::values(std::string_view name) const {
    return builder.value((*this)[name], places[position(name)], subject(builtin, name));
}

double Call::number(std::string_view name) const {
    const double value = values(name).values.front();
    if (!std::isfinite(value))
        fail_at(name, fmt::format("{} must be finite, but it is {}", subject(builtin, name), value));
    return value;
}

std::size_t Call::whole(std::string_view name, double value, std::size_t least) const {
    if (value > limits::count)
        fail_at(name,
                fmt::format("{} is {}, past the limit of {}", subject(builtin, name), value, limits::count));
    const bool is_whole = std::abs(value - std::round(value)) <= 1e-9;
    if (!is_whole || std::round(value) < static_cast<double>(least))
        fail_at(name, fmt::format("{} must be a whole number, at least {}, but it is {}",
                                  subject(builtin, name), least, value));
    return static_cast<std::size_t>(std::round(value));
}

std::size_t Call::count(std::string_view name, std::size_t least) const {
    if (!type_of(name).is_number())
        refuse(name, "a number");
    return whole(name, values(name).values.front(), least);
}

std::size_t Call::length(std::string_view name) const {
    if (type_of(name).shape.rank > 1)
        refuse(name, "a vector");
    return type_of(name).shape.size();
}

Shape Call::resolution(std::string_view name, const Domain& domain, bool total) const {
    if (domain.dimension() == 1)
        return Shape::vector(count(name));
    if (type_of(name).shape == Shape::vector(2)) {
        const Array sides = values(name);
        return Shape::matrix(whole(name, sides.values[0], 1), whole(name, sides.values[1], 1));
    }
    const std::size_t given = count(name);
    const std::size_t side = total ? static_cast<std::size_t>(std::round(std::sqrt(given))) : given;
    if (total && side * side != given)
        fail_at(name,
                fmt::format("in 2-D, {} must be a square or [nx, ny], but it is {}", subject(builtin, name),
                            given),
                fmt::format("for {0} along each axis, write {0}^2", given));
    return Shape::matrix(side, side);
}

Shape Call::shape_at(std::string_view points, const Domain& domain) const {
    const Shape shape = type_of(points).shape;
    if (domain.dimension() == 1)
        return shape;
    if (shape == Shape::vector(2))
        return {};
    if (shape.rank != 2 || shape.columns != 2)
        refuse(points, "a matrix with one point (x, y) a row", "`grid(xs, ys)` makes all pairs");
    return Shape::vector(shape.rows);
}

const Domain& Call::continuum(std::string_view name, int dimension) const {
    const Domain& domain = type_of(name).domain;
    if (domain.kind == Domain::Kind::naturals)
        refuse(name, "on an interval, circle, box or torus");
    if (dimension != 0 && domain.dimension() != dimension)
        refuse(name, dimension == 1 ? "on an interval or circle" : "on a box or torus");
    return domain;
}

Type Call::spread() const {
    Type common = Type::array();
    for (const NodeRef& input : inputs) {
        if (!input || input->type.drawn().is_number())
            continue;
        const Type type = input->type.drawn();
        if (!common.is_number() && !same_type(common, type))
            fail(span,
                 fmt::format("`{}` cannot combine {} with {}", builtin.spelling(), describe(common),
                             describe(type)),
                 "only a number spreads; otherwise shapes or domains must be equal");
        common = type;
    }
    return common;
}

void Call::require_result(std::string_view function, const Type& wanted) const {
    const Type& given = (*this)[function]->body()->type;
    if (!same_type(given, wanted))
        fail_at(function, fmt::format("{} must give {}, but this gives {}", subject(builtin, function),
                                      describe(wanted), describe(given)));
}

void Call::refuse(std::string_view name, std::string_view wanted, std::string help) const {
    fail_at(
        name,
        fmt::format("{} must be {}, but this is {}", subject(builtin, name), wanted, describe(type_of(name))),
        std::move(help));
}

void Call::fail_at(std::string_view name, std::string message, std::string help) const {
    fail(places[position(name)], std::move(message), std::move(help));
}

NodeRef Call::make(std::string_view name, std::vector<NodeRef> arguments) const {
    return builder.call(name, std::move(arguments), span);
}

} // namespace bip
