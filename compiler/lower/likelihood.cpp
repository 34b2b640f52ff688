#include "compiler/lower/likelihood.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bip {
namespace {

std::vector<NodeRef> noises_in(const NodeRef& node) {
    std::vector<NodeRef> found = node->known() ? std::vector<NodeRef>{} : nodes_below({&node, 1});
    std::erase_if(found, [](const NodeRef& below) { return below->kind != Node::Kind::noise; });
    return found;
}

// offset + factor · x. A null offset is 0, and a null factor is 1.
struct Affine {
    Builder& builder;
    Span span;
    NodeRef offset;
    NodeRef factor;

    NodeRef times_factor(const NodeRef& value) const {
        return factor ? builder.call("*", {factor, value}, span) : value;
    }

    // x = value + x′
    void shift(const NodeRef& value) {
        if (value->kind != Node::Kind::number || value->number != 0)
            offset = offset ? builder.call("+", {offset, times_factor(value)}, span) : times_factor(value);
    }
    // x = value · x′
    void stretch(const NodeRef& value) { factor = times_factor(value); }
    void negate() { stretch(builder.call("negate", {make_number("1", span)}, span)); }
};

// Moves the law's own location and scale out of it.
NodeRef standardised(Affine& affine, const NodeRef& law) {
    if (law->calls("iid"))
        return standardised(affine, law->argument("law"));
    if (law->calls("law_shifted")) {
        affine.shift(law->argument("offset"));
        return standardised(affine, law->argument("law"));
    }
    if (law->calls("law_scaled")) {
        affine.stretch(law->argument("factor"));
        return standardised(affine, law->argument("law"));
    }
    const Builtin& builtin = *law->builtin;
    std::vector<NodeRef> inputs = law->inputs;
    if (!builtin.location.empty())
        affine.shift(std::exchange(inputs[*builtin.position_of(builtin.location)], nullptr));
    if (!builtin.scale.empty())
        affine.stretch(std::exchange(inputs[*builtin.position_of(builtin.scale)], nullptr));
    return inputs == law->inputs ? law : affine.builder.call(builtin.name, std::move(inputs), law->span);
}

Likelihood assemble(Affine affine, const NodeRef& stated) {
    const NodeRef law = standardised(affine, stated);
    return {.location = affine.offset ? affine.offset : make_number("0", affine.span),
            .scale = affine.factor ? affine.factor : make_number("1", affine.span),
            .law = law,
            .stated_law = stated};
}

// Takes the outermost operation off an expression that holds the noise, and gives the operand that holds it.
NodeRef peel(Affine& affine, const NodeRef& node, const std::string& noise) {
    const auto holds = [&](const NodeRef& input) { return input && input->depends_on(noise); };
    if (std::ranges::count_if(node->inputs, holds) > 1)
        fail(node->span, fmt::format("the noise `{}` may be named only once in an `observe`", noise),
             fmt::format("gather its factors, as in `G + (a + b) * {}`", noise));
    const bool on_left = holds(node->inputs.front());
    const NodeRef& other = on_left ? node->inputs.back() : node->inputs.front();
    if (node->calls("+")) {
        affine.shift(other);
    } else if (node->calls("-")) {
        affine.shift(on_left ? affine.builder.call("negate", {other}, node->span) : other);
        if (!on_left)
            affine.negate();
    } else if (node->calls("*")) {
        affine.stretch(other);
    } else if (node->calls("/") && on_left) {
        affine.stretch(affine.builder.call("/", {make_number("1", node->span), other}, node->span));
    } else if (node->calls("negate")) {
        affine.negate();
    } else {
        fail(node->span,
             fmt::format("an `observe` must have the form A + S * {}, entry by entry, and this does not",
                         noise),
             node->calls("@")
                 ? "for correlated noise, use `mvnormal`"
                 : "transform the data instead, as in `observe log(y) = …`, or write `observe y ~ LAW`");
    }
    return on_left ? node->inputs.front() : node->inputs.back();
}

} // namespace

Likelihood likelihood_of_equation(Builder& builder, const NodeRef& right, Span span) {
    if (!right->type.is(Type::Kind::array))
        fail(
            span,
            fmt::format("the right side of `observe` must be numbers, but this is {}", describe(right->type)),
            right->type.law ? "write `observe y ~ LAW`"
                            : "take numbers from a field with `u(points)` or `cells(u, n)`");
    const std::vector<NodeRef> noises = noises_in(right);
    if (noises.empty())
        fail(span, "this `observe` has no noise",
             "add `noise eta ~ normal(0, 0.1)`, and write `observe y = G + eta`");
    if (noises.size() > 1)
        fail(span, fmt::format("an `observe` takes one noise, but this has `{}` and `{}`", noises[0]->text,
                               noises[1]->text));
    Affine affine{builder, span};
    for (NodeRef rest = right; rest->kind != Node::Kind::noise;)
        rest = peel(affine, rest, noises.front()->text);
    return assemble(affine, noises.front()->inputs.front());
}

Likelihood likelihood_of_law(Builder& builder, const NodeRef& law) {
    if (part_with(law, Trait::data_only))
        return {.law = law, .stated_law = law};
    return assemble({builder, law->span}, law);
}

Shape predicted_shape(const Likelihood& likelihood) {
    for (const NodeRef& part : {likelihood.location, likelihood.scale, likelihood.stated_law})
        if (part && part->type.shape.rank > 0)
            return part->type.shape;
    return {};
}

void require_matching_shapes(const Likelihood& likelihood, Span data_span) {
    const Shape data = likelihood.data->type.shape;
    const Shape predicted = predicted_shape(likelihood);
    if (predicted.rank == 0 || predicted == data ||
        (predicted.size() == data.size() && (predicted.rank < 2 || data.rank < 2)))
        return;
    const bool turned = predicted == Shape::matrix(data.columns, data.rows);
    fail(data_span,
         fmt::format("the data are {}, but the prediction is {}", describe(Type::array(data)),
                     describe(Type::array(predicted))),
         turned ? "`transpose` turns a matrix" : "");
}

void require_density(const NodeRef& law, Span span) {
    if (law->type.kind == Type::Kind::field)
        fail(span, "data are numbers, but this is a law of functions");
    if (const Node* part = part_with(law, Trait::no_density))
        fail(part->span, "a likelihood needs a law with a density, and this one has none",
             "make one term an unknown, with `prior`, and add it to the prediction");
}

void require_no_noise(const NodeRef& node, Span span) {
    if (const std::vector<NodeRef> noises = noises_in(node); !noises.empty())
        fail(span, fmt::format("the noise `{}` can only be used in `observe y = …`", noises.front()->text),
             "a value that is inferred is a `prior`");
}

} // namespace bip
