#include "compiler/builtins/call.hpp"
#include "compiler/builtins/sparse.hpp"
#include "compiler/ir/sparse.hpp"
#include "compiler/limits.hpp"

#include <fmt/core.h>

namespace bip {

NodeRef Builder::call(std::string_view name, std::vector<NodeRef> inputs, Span span) {
    Call call(*this, builtin_named(name), span);
    inputs.resize(std::max(inputs.size(), call.builtin.parameters.size()));
    for (std::size_t i = 0; i < inputs.size(); ++i)
        call.set(i, std::move(inputs[i]), span);
    return call.finish();
}

NodeRef Builder::function(std::span<const Type> parameters, Span span,
                          const std::function<NodeRef(std::span<const NodeRef>)>& body) {
    if (level >= limits::function_levels)
        fail(span, fmt::format("formulas are nested more than {} deep", limits::function_levels));
    Node node{.kind = Node::Kind::function, .type = {Type::Kind::function}, .span = span, .level = level};
    for (const Type& type : parameters)
        node.inputs.push_back(make_node({.kind = Node::Kind::parameter,
                                         .type = type,
                                         .span = span,
                                         .level = level,
                                         .position = static_cast<int>(node.inputs.size())}));
    ++level;
    NodeRef result = body(node.inputs);
    --level;
    node.inputs.push_back(std::move(result));
    return make_node(std::move(node));
}

Array Builder::value(const NodeRef& node, Span span, std::string_view role) {
    if (!node->known())
        fail(span, fmt::format("{} cannot depend on the unknown `{}`", role, node->unknowns.front()));
    if (!node->constant())
        fail(span, fmt::format("{} cannot depend on a formula's parameter", role));
    if (node->kind == Node::Kind::number)
        return {{}, {node->number}};
    return or_fail(host_->value(node), span);
}

NodeRef Builder::read(const std::string& path, Span span) {
    const DataFile file = or_fail(host_->read(path), span);
    checksums[path] = file.checksum;
    return data_node(file.data, fmt::format("read(\"{}\", {})", path, file.checksum), span);
}

NodeRef Builder::data_node(const DataRef& data, std::string origin, Span span) {
    if (const auto* unreadable = std::get_if<Unreadable>(&data->content))
        fail(span, unreadable->reason);
    if (sparse_shape(*data))
        return sparse_node(*data, origin, span);
    const auto* numbers = std::get_if<Numbers>(&data->content);
    if (numbers && numbers->array.values.empty())
        fail(span, "this entry of the file holds no numbers");
    return make_node({.kind = Node::Kind::data,
                      .type = numbers ? Type::array(numbers->array.shape) : Type{Type::Kind::table},
                      .span = span,
                      .text = std::move(origin),
                      .data = data});
}

} // namespace bip
