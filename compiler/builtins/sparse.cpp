#include "compiler/builtins/sparse.hpp"

#include "compiler/ir/sparse.hpp"
#include "compiler/limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

// It is made directly, since the limit on an array's entries does not hold for it.
NodeRef sparse_of(Shape shape, std::vector<NodeRef> parts, Span span) {
    return make_node({.kind = Node::Kind::call,
                      .type = Type::array(shape),
                      .span = span,
                      .builtin = &builtin_named("sparse"),
                      .inputs = std::move(parts)});
}

bool is_sparse(const NodeRef& node) {
    return node && node->calls("sparse");
}

// Whether zeros stay zeros when multiplied or divided by it.
bool is_plain_factor(Call& call, const NodeRef& factor) {
    return factor->type.is_number() && factor->constant() &&
           std::isnormal(call.builder.value(factor, call.span, "a factor").values.front());
}

} // namespace

NodeRef sparse_node(const Data& data, const std::string& origin, Span span) {
    std::vector<NodeRef> parts;
    for (const auto& [name, part] : std::span(std::get<Table>(data.content).entries).subspan(1))
        parts.push_back(Builder::data_node(part, fmt::format("{} of {}", name, origin), span));
    return sparse_of(*sparse_shape(data), std::move(parts), span);
}

NodeRef kept_sparse(Call& call) {
    const auto found = std::ranges::find_if(call.inputs, is_sparse);
    if (found == call.inputs.end())
        return nullptr;
    const Node& matrix = **found;
    const Shape shape = matrix.type.shape;
    const std::string_view name = call.builtin.name;
    std::vector<NodeRef> parts = matrix.inputs;
    if (name == "transpose") {
        std::swap(parts[0], parts[1]);
        return sparse_of(Shape::matrix(shape.columns, shape.rows), std::move(parts), call.span);
    }
    const bool on_left = found == call.inputs.begin();
    const NodeRef& other = on_left ? call.inputs.back() : call.inputs.front();
    if (name == "negate" || ((name == "*" || (name == "/" && on_left)) && is_plain_factor(call, other))) {
        std::vector<NodeRef> operands = call.inputs;
        operands[on_left ? 0 : 1] = parts[2];
        parts[2] = call.make(name, std::move(operands));
        return sparse_of(shape, std::move(parts), call.span);
    }
    if (shape.size() > limits::entries && (name != "@" || other->type.shape.rank != 1))
        fail(call.span,
             fmt::format("this would write out {}, past the limit of {} entries", describe(matrix.type),
                         limits::entries),
             "multiply the sparse matrix by a vector first, as in `s * (A @ x)`");
    return nullptr;
}

} // namespace bip
