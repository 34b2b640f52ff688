// The IR as text: one line for each node, inputs first.
#include "compiler/ir/builtin.hpp"
#include "compiler/ir/model.hpp"

#include <fmt/format.h>

#include <unordered_map>

namespace bip {
namespace {

class Printer {
public:
    std::string text;

    // Literals and parameters are written in place; every other node gets a line and a label.
    std::string label(const NodeRef& node) {
        if (node->kind == Node::Kind::number)
            return node->text;
        if (node->kind == Node::Kind::string)
            return '"' + node->text + '"';
        if (node->kind == Node::Kind::parameter)
            return fmt::format("${}.{}", node->level, node->position);
        if (const auto found = labels_.find(node->hash); found != labels_.end())
            return found->second;
        const std::string content = definition(node);
        const std::string name =
            node->kind == Node::Kind::unknown ? node->text : fmt::format("%{}", ++numbered_);
        text += fmt::format("{:<60} # {}\n", name + " " + content, describe(node->type));
        return labels_[node->hash] = name;
    }

private:
    std::string list(std::span<const NodeRef> nodes, const Builtin* builtin = nullptr) {
        const bool named = builtin != nullptr && !builtin->variadic && builtin->parameters.size() > 2;
        std::vector<std::string> entries;
        for (std::size_t i = 0; i < nodes.size(); ++i)
            if (nodes[i])
                entries.push_back(named ? fmt::format("{} = {}", builtin->parameters[i].name, label(nodes[i]))
                                        : label(nodes[i]));
        return fmt::format("({})", fmt::join(entries, ", "));
    }

    std::string definition(const NodeRef& node) {
        switch (node->kind) {
        case Node::Kind::unknown:
            return "~ " + label(node->inputs.front());
        case Node::Kind::function:
            return fmt::format("= {} -> {}", list(node->parameters()), label(node->body()));
        case Node::Kind::simulation:
            return "= simulate" + list(node->inputs);
        case Node::Kind::call:
            return fmt::format("= {}{}", node->builtin->name, list(node->inputs, node->builtin));
        default:
            return "= " + node->text;
        }
    }

    std::unordered_map<Hash, std::string> labels_;
    int numbered_ = 0;
};

} // namespace

std::string print_ir(const Model& model) {
    Printer printer;
    std::string roots;
    for (const Prior& prior : model.priors) {
        roots += "prior " + printer.label(prior.unknown);
        roots += prior.space ? " in " + printer.label(prior.space) + "\n" : "\n";
    }
    for (const Named& forward : model.forwards)
        roots += fmt::format("forward {} = {}\n", forward.name, printer.label(forward.value));
    for (const Likelihood& likelihood : model.likelihoods) {
        roots += "observe " + printer.label(likelihood.data);
        if (likelihood.location) {
            roots += " = " + printer.label(likelihood.location);
            roots += " + " + printer.label(likelihood.scale) + " * noise, noise";
        }
        roots += " ~ " + printer.label(likelihood.law) + "\n";
    }
    for (const Named& report : model.reports)
        roots += fmt::format("report {} = {}\n", report.name, printer.label(report.value));
    return printer.text + "\n" + roots;
}

} // namespace bip
