// Formulas that hold points (x, y), evaluated at many at once: each entry of an array is one Value.
#include "compiler/builtins/call.hpp"
#include "runtime/fields/moving.hpp"
#include "runtime/program/plane_numerics.hpp"

#include <cmath>
#include <ranges>

namespace bip {
namespace {

using Entries = std::vector<Value>;

Value folded(const Entries& entries, std::string_view function) {
    return std::ranges::fold_left(
        std::span(entries).subspan(1), entries.front(),
        [&](const Value& sum, const Value& entry) { return entrywise(function, {sum, entry}); });
}

bool varies(const NodeRef& node, int level) {
    return (node->free_levels >> static_cast<unsigned>(level) & 1U) != 0;
}

// It knows each call that `is_arithmetic` allows.
class EntryEvaluator {
public:
    EntryEvaluator(Discretiser& discretiser, const Node& function, std::vector<Entries> arguments)
        : discretiser_(&discretiser), level_(function.level), arguments_(std::move(arguments)) {}

    const Entries& of(const NodeRef& node) {
        if (const auto found = computed_.find(node->hash); found != computed_.end())
            return found->second;
        Entries entries = compute(node);
        return computed_[node->hash] = std::move(entries);
    }

private:
    Entries compute(const NodeRef& node) {
        Entries entries;
        if (!varies(node, level_)) {
            const Value whole = discretiser_->value(node);
            for (std::size_t i = 0; i < whole->size; ++i)
                entries.push_back(whole->size == 1 ? whole : gathered(whole, std::array{i}));
        } else if (node->kind == Node::Kind::parameter) {
            entries = arguments_[static_cast<std::size_t>(node->position)];
        } else if (node->builtin->linearity.entry_by_entry) {
            entries = each(node->builtin->name, node->inputs, node->type.shape.size());
        } else if (node->calls("gather")) {
            const Buffer indexes = discretiser_->known(node->inputs[1], "indexes");
            require_indexes({{}, {std::from_range, indexes}}, of(node->inputs[0]).size(), node->span);
            for (const double index : indexes)
                entries.push_back(of(node->inputs[0])[static_cast<std::size_t>(std::round(index)) - 1]);
        } else if (node->calls("at")) {
            entries = point_values(*node);
        } else if (node->calls("@")) {
            entries = product(*node);
        } else if (node->calls("stack") || node->calls("concat")) {
            for (const NodeRef& input : node->inputs)
                entries.append_range(of(input));
        } else {
            entries = node->calls("reshape") || node->calls("flatten") ? of(node->inputs[0])
                                                                       : Entries{reduced(*node)};
        }
        return entries;
    }

    Entries each(std::string_view function, std::span<const NodeRef> inputs, std::size_t count) {
        Entries entries;
        for (std::size_t i = 0; i < count; ++i) {
            Entries operands;
            for (const NodeRef& input : inputs)
                operands.push_back(of(input)[i % of(input).size()]);
            entries.push_back(entrywise(function, operands));
        }
        return entries;
    }

    Value reduced(const Node& node) {
        Entries entries = of(node.inputs[0]);
        if (node.calls("dot"))
            return folded(each("*", node.inputs, entries.size()), "+");
        if (node.calls("greatest") || node.calls("least"))
            return folded(entries, node.calls("least") ? "min" : "max");
        if (!node.calls("norm"))
            return divide(folded(entries, "+"),
                          filled(node.calls("mean") ? static_cast<double>(entries.size()) : 1));
        const NodeRef& space = node.argument("space");
        const double p = space ? discretiser_->value(space->inputs.front())->entries.front() : 2;
        for (Value& entry : entries)
            entry = power(p == 2 ? entry : entrywise("abs", {entry}), std::isinf(p) ? 1 : p);
        return std::isinf(p) ? folded(entries, "max") : power(folded(entries, "+"), 1 / p);
    }

    Entries product(const Node& node) {
        const Entries& left = of(node.inputs[0]);
        const Entries& right = of(node.inputs[1]);
        const std::size_t inner = node.inputs[1]->type.shape.rows;
        const std::size_t columns = right.size() / inner;
        Entries entries(node.type.shape.size(), filled(0));
        for (std::size_t i = 0; i < entries.size(); ++i)
            for (std::size_t k = 0; k < inner; ++k)
                entries[i] = add(entries[i],
                                 multiply(left[i / columns * inner + k], right[k * columns + i % columns]));
        return entries;
    }

    Entries point_values(const Node& node) {
        const Field field = discretiser_->field(node.inputs[0]);
        const auto dimension = static_cast<std::size_t>(field.domain().dimension());
        Entries entries;
        for (const auto point : of(node.inputs[1]) | std::views::chunk(dimension)) {
            const Value points = dimension == 2 ? paired(point.front(), point.back()) : point.front();
            if (points->is_constant)
                require_inside(points->entries, field.domain(), node.span);
            entries.push_back(
                field.at(points->is_constant || dimension == 2 ? points : wrapped(field.domain(), points)));
        }
        return entries;
    }

    Discretiser* discretiser_;
    int level_;
    std::vector<Entries> arguments_;
    std::unordered_map<Hash, Entries> computed_;
};

} // namespace

bool is_arithmetic(const Node& function) {
    constexpr std::array followed{"gather", "at",  "stack", "concat", "reshape",  "flatten", "sum",
                                  "mean",   "dot", "@",     "norm",   "greatest", "least"};
    return std::ranges::all_of(nodes_below({&function.body(), 1}), [&](const NodeRef& node) {
        if (!varies(node, function.level) || node->kind == Node::Kind::parameter)
            return true;
        return node->type.is(Type::Kind::array) && node->builtin != nullptr &&
               (node->builtin->linearity.entry_by_entry ||
                std::ranges::contains(followed, node->builtin->name)) &&
               !(node->calls("gather") && varies(node->inputs[1], function.level));
    });
}

PointKernel point_kernel(Discretiser& discretiser, const NodeRef& function) {
    if (!is_arithmetic(*function))
        not_computed(function->span, "a kernel in the plane that is more than arithmetic on its two points");
    return [&discretiser, function](const std::array<Value, 2>& x, const std::array<Value, 2>& s) {
        return EntryEvaluator(discretiser, *function, {{x[0], x[1]}, {s[0], s[1]}})
            .of(function->body())
            .front();
    };
}

Formula plane_formula_of(Discretiser& discretiser, const NodeRef& function) {
    Formula formula = discretiser.formula(function);
    if (function->free_levels == 0 && is_arithmetic(*function))
        formula.at = [&discretiser, function](const Value& xs, const Value& ys) {
            return spread(EntryEvaluator(discretiser, *function, {{xs}, {ys}}).of(function->body()).front(),
                          std::max(xs->size, ys->size));
        };
    return formula;
}

} // namespace bip
