#include "compiler/lower/missing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace bip {
namespace {

const Numbers* numbers_with_gaps(const NodeRef& node) {
    const Numbers* numbers = node && node->data ? std::get_if<Numbers>(&node->data->content) : nullptr;
    const auto missing = [](double value) { return std::isnan(value); };
    return numbers && std::ranges::any_of(numbers->array.values, missing) ? numbers : nullptr;
}

bool has_gaps(const NodeRef& node) {
    return std::ranges::any_of(nodes_below({&node, 1}),
                               [](const NodeRef& below) { return numbers_with_gaps(below) != nullptr; });
}

bool keeps_order(const Node& node) {
    return node.builtin != nullptr &&
           (node.builtin->linearity.entry_by_entry || node.calls("flatten") || node.calls("reshape"));
}

// The flat positions, from 0, that a gather reads. A missing index, reported elsewhere, counts as 0.
std::vector<std::size_t> positions(Builder& builder, const Node& gather) {
    std::vector<std::size_t> read;
    for (const double index : builder.value(gather.inputs[1], gather.span, "an index").values)
        read.push_back(std::isnan(index) ? 0 : static_cast<std::size_t>(std::round(index)) - 1);
    return read;
}

// Which entries come from a missing one. Empty if none does.
std::vector<bool> gaps_of(Builder& builder, const NodeRef& root) {
    std::unordered_map<Hash, std::vector<bool>> gaps;
    for (const NodeRef& node : nodes_below({&root, 1})) {
        std::vector<bool>& own = gaps[node->hash];
        const std::size_t size = node->type.shape.size();
        if (const Numbers* numbers = numbers_with_gaps(node)) {
            for (const double value : numbers->array.values)
                own.push_back(std::isnan(value));
        } else if (node->calls("gather") && node->constant() && !gaps[node->inputs[0]->hash].empty()) {
            for (const std::size_t position : positions(builder, *node))
                own.push_back(gaps[node->inputs[0]->hash][position]);
        } else if (keeps_order(*node)) {
            for (const NodeRef& input : node->inputs) {
                const std::vector<bool>& below = gaps[input->hash];
                if (below.size() != size)
                    continue;
                own.resize(size);
                for (std::size_t i = 0; i < size; ++i)
                    own[i] = own[i] || below[i];
            }
        }
    }
    return gaps[root->hash];
}

// Takes the kept entries of a value, as far down its graph as each entry has inputs of its own.
class Selection {
public:
    Selection(Builder& builder, std::vector<std::size_t> kept, Span span)
        : builder_(&builder), kept_(std::move(kept)), span_(span) {}

    NodeRef of(const NodeRef& node) {
        if (!node || node->type.drawn().is_number() || node->type.kind != Type::Kind::array)
            return node;
        if (const auto found = selected_.find(node->hash); found != selected_.end())
            return found->second;
        NodeRef result = node->type.law ? of_law(node) : of_value(node);
        return selected_[node->hash] = std::move(result);
    }

private:
    NodeRef gather(const NodeRef& node, Shape shape,
                   const std::function<std::size_t(std::size_t, std::size_t)>& position) {
        Array indexes{shape};
        for (const std::size_t row : kept_)
            for (std::size_t column = 0; column < shape.columns; ++column)
                indexes.values.push_back(static_cast<double>(position(row, column) + 1));
        const NodeRef chosen = make_array(std::move(indexes), span_);
        if (node->calls("gather"))
            return builder_->call(
                "gather", {node->inputs[0], builder_->call("gather", {node->inputs[1], chosen}, span_)},
                node->span);
        return builder_->call("gather", {node, chosen}, node->span);
    }

    NodeRef rows_of(const NodeRef& matrix) {
        const std::size_t width = matrix->type.shape.columns;
        return gather(matrix, Shape::matrix(kept_.size(), width),
                      [&](std::size_t row, std::size_t column) { return row * width + column; });
    }

    NodeRef of_inputs(const NodeRef& node) {
        std::vector<NodeRef> inputs = node->inputs;
        for (NodeRef& input : inputs)
            input = of(input);
        return builder_->call(node->builtin->name, std::move(inputs), node->span);
    }

    NodeRef of_value(const NodeRef& node) {
        if (node->builtin && has_gaps(node)) {
            if (node->builtin->linearity.entry_by_entry)
                return of_inputs(node);
            if (keeps_order(*node))
                return of(node->inputs.front());
            if (node->calls("gather") && node->inputs[0]->builtin && node->inputs[1]->constant() &&
                !has_gaps(node->inputs[1])) {
                const std::vector<std::size_t> read = positions(*builder_, *node);
                std::vector<std::size_t> inner(kept_.size());
                std::ranges::transform(kept_, inner.begin(), [&](std::size_t entry) { return read[entry]; });
                return Selection(*builder_, std::move(inner), span_).of(node->inputs[0]);
            }
            if (const std::optional<std::size_t> position = input_with_a_row_each(*node)) {
                std::vector<NodeRef> inputs = node->inputs;
                NodeRef& input = inputs[*position];
                input = input->type.shape.rank == 1 || input->type.shape == node->type.shape ? of(input)
                                                                                             : rows_of(input);
                return builder_->call(node->builtin->name, std::move(inputs), node->span);
            }
        }
        return gather(node, Shape::vector(kept_.size()), [](std::size_t row, std::size_t) { return row; });
    }

    // The places of point values, or the matrix of a product with a vector.
    static std::optional<std::size_t> input_with_a_row_each(const Node& node) {
        if (node.calls("@"))
            return node.inputs[1]->type.shape.rank == 1 ? std::optional<std::size_t>(0) : std::nullopt;
        for (const std::string_view name : {"points", "at", "time", "times"}) {
            const std::optional<std::size_t> position = node.builtin->position_of(name);
            const NodeRef places = position ? node.inputs[*position] : nullptr;
            if (places &&
                (places->type.shape == node.type.shape || places->type.shape.rows == node.type.shape.size()))
                return position;
        }
        return std::nullopt;
    }

    NodeRef of_law(const NodeRef& law) {
        if (law->calls("iid"))
            return law->argument("law");
        if (!law->calls("mvnormal"))
            return of_inputs(law);
        const std::size_t size = law->type.shape.rows;
        const NodeRef covariance =
            gather(law->argument("covariance"), Shape::matrix(kept_.size(), kept_.size()),
                   [&](std::size_t row, std::size_t column) { return row * size + kept_[column]; });
        return builder_->call("mvnormal", {of(law->argument("mean")), covariance}, law->span);
    }

    Builder* builder_;
    std::vector<std::size_t> kept_;
    Span span_;
    std::unordered_map<Hash, NodeRef> selected_;
};

[[noreturn]] void report(const Numbers& numbers, std::size_t entry, Span span) {
    throw Fault(
        {.message = fmt::format("a value is missing at {}, and it is used here", numbers.place(entry)),
         .span = span,
         .notes = {"only a missing observation is dropped, with whatever only it uses"}});
}

} // namespace

void drop_missing(Builder& builder, Likelihood& likelihood, Span data_span) {
    const std::vector<bool> gaps = gaps_of(builder, likelihood.data);
    std::vector<std::size_t> kept;
    for (std::size_t i = 0; i < gaps.size(); ++i)
        if (!gaps[i])
            kept.push_back(i);
    likelihood.dropped = gaps.size() - kept.size();
    if (likelihood.dropped > 0 && kept.empty())
        fail(data_span, "every one of these observations is missing");
    if (likelihood.dropped > 0 && !likelihood.law->calls("potential") && !likelihood.law->calls("ordered")) {
        likelihood.kept = kept;
        Selection selection(builder, std::move(kept), data_span);
        for (NodeRef* part : {&likelihood.data, &likelihood.location, &likelihood.scale, &likelihood.law,
                              &likelihood.stated_law})
            *part = selection.of(*part);
    }
    require_nothing_missing(
        builder, std::array{likelihood.data, likelihood.location, likelihood.scale, likelihood.law});
    // Simulated data are not made until they are needed: the check does without them.
    if (likelihood.data->kind == Node::Kind::simulation)
        return;
    const std::vector<double> values = builder.value(likelihood.data, data_span, "the data").values;
    for (std::size_t i = 0; i < values.size(); ++i)
        if (!std::isfinite(values[i]))
            fail(data_span,
                 fmt::format("observations must be finite, but entry {} of these is {}", i + 1, values[i]));
}

void require_nothing_missing(Builder& builder, std::span<const NodeRef> roots) {
    const auto require_whole = [](const NodeRef& node, Span span) {
        const Numbers* numbers = numbers_with_gaps(node);
        for (std::size_t i = 0; numbers && i < numbers->array.values.size(); ++i)
            if (std::isnan(numbers->array.values[i]))
                report(*numbers, i, span);
    };
    for (const NodeRef& root : roots)
        require_whole(root, root ? root->span : Span{});
    for (const NodeRef& node : nodes_below(roots)) {
        const bool selects = node->calls("gather") && node->inputs[1]->constant();
        for (const NodeRef& input : std::span(node->inputs).subspan(selects ? 1 : 0))
            require_whole(input, node->span);
        if (const Numbers* numbers = selects ? numbers_with_gaps(node->inputs[0]) : nullptr)
            for (const std::size_t position : positions(builder, *node))
                if (std::isnan(numbers->array.values[position]))
                    report(*numbers, position, node->span);
    }
}

} // namespace bip
