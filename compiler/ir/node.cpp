#include "compiler/ir/node.hpp"

#include "compiler/ir/builtin.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numbers>
#include <unordered_set>

namespace bip {
namespace {

template <typename T>
void append_bytes(std::string& bytes, const T& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

Hash content_hash(const Node& node) {
    std::string bytes;
    append_bytes(bytes, node.kind);
    append_bytes(bytes, std::array{node.level, node.position, node.type.shape.rank});
    append_bytes(bytes, std::array{node.type.shape.rows, node.type.shape.columns, node.inputs.size()});
    for (const NodeRef& input : node.inputs)
        append_bytes(bytes, input ? input->hash : Hash{});
    if (node.kind != Node::Kind::parameter)
        bytes += node.builtin ? node.builtin->name : std::string_view(node.text);
    return hash_of(bytes);
}

void visit_below(const NodeRef& node, std::unordered_set<Hash>& seen, std::vector<NodeRef>& order) {
    if (!node || !seen.insert(node->hash).second)
        return;
    if (node->kind != Node::Kind::simulation)
        for (const NodeRef& input : node->inputs)
            visit_below(input, seen, order);
    order.push_back(node);
}

} // namespace

bool Node::depends_on(std::string_view unknown) const {
    return std::ranges::contains(unknowns, unknown);
}

bool Node::calls(std::string_view builtin_name) const {
    return builtin != nullptr && builtin->name == builtin_name;
}

const NodeRef& Node::argument(std::string_view name) const {
    return inputs.at(builtin->position_of(name).value());
}

NodeRef make_node(Node node) {
    node.unknowns.clear();
    node.free_levels = 0;
    for (const NodeRef& input : node.inputs) {
        if (!input)
            continue;
        node.unknowns.append_range(input->unknowns);
        node.free_levels |= input->free_levels;
        node.depth = std::max(node.depth, input->depth + 1);
    }
    const std::uint64_t own_level = std::uint64_t{1} << static_cast<unsigned>(node.level);
    if (node.kind == Node::Kind::parameter)
        node.free_levels = own_level;
    else if (node.kind == Node::Kind::function)
        node.free_levels &= ~own_level;
    else if (node.kind == Node::Kind::unknown || node.kind == Node::Kind::noise)
        node.unknowns.push_back(node.text);
    else if (node.kind == Node::Kind::simulation)
        node.unknowns.clear();
    std::ranges::sort(node.unknowns);
    node.unknowns.erase(std::ranges::unique(node.unknowns).begin(), node.unknowns.end());
    node.hash = content_hash(node);
    return std::make_shared<const Node>(std::move(node));
}

NodeRef make_error(Span span) {
    return make_node({.span = span});
}

NodeRef make_number(std::string_view digits, Span span) {
    double value = std::numbers::pi;
    if (digits != "pi")
        std::from_chars(digits.begin(), digits.end(), value);
    return make_node({.kind = Node::Kind::number,
                      .type = Type::array(),
                      .span = span,
                      .text = std::string(digits),
                      .number = value});
}

NodeRef make_array(Array array, Span span) {
    const std::string_view bytes(reinterpret_cast<const char*>(array.values.data()),
                                 array.values.size() * sizeof(double));
    Node node{.kind = Node::Kind::data, .type = Type::array(array.shape), .span = span};
    node.text = "computed " + hexadecimal(hash_of(bytes));
    const auto place = [](std::size_t entry) { return fmt::format("entry {}", entry + 1); };
    node.data = std::make_shared<const Data>(Numbers{std::move(array), place});
    return make_node(std::move(node));
}

std::vector<NodeRef> nodes_below(std::span<const NodeRef> roots) {
    std::unordered_set<Hash> seen;
    std::vector<NodeRef> order;
    for (const NodeRef& root : roots)
        visit_below(root, seen, order);
    return order;
}

} // namespace bip
