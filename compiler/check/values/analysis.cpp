#include "compiler/check/values/analysis.hpp"

#include "compiler/check/values/transfer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace bip::checking {
namespace {

constexpr std::size_t most_written_out = 1U << 20U; // entries of a sparse matrix

// The other entries of a missing observation are never used.
bool holds_missing(const NodeRef& node) {
    return std::ranges::any_of(nodes_below(std::array{node}), [](const NodeRef& below) {
        const auto* numbers = below->data ? std::get_if<Numbers>(&below->data->content) : nullptr;
        return numbers &&
               std::ranges::any_of(numbers->array.values, [](double value) { return std::isnan(value); });
    });
}

std::vector<Range> ranges_of(const std::vector<double>& values, bool skips_missing) {
    Range all{.defined = skips_missing};
    std::vector<double> present;
    std::ranges::copy_if(values, std::back_inserter(present),
                         [](double value) { return !std::isnan(value); });
    if (!present.empty()) {
        const auto [low, high] = std::ranges::minmax(present);
        all = hull(Range::point(Real::of(low)), Range::point(Real::of(high)));
        all.avoids_zero = !std::ranges::contains(present, 0.0);
        all.defined = skips_missing || present.size() == values.size();
    }
    if (values.size() > most_entries)
        return {all};
    std::vector<Range> entries;
    entries.reserve(values.size());
    for (const double value : values)
        entries.push_back(std::isnan(value) ? all : Range::point(Real::of(value)));
    return entries;
}

} // namespace

void append_new(Conditions& conditions, const Conditions& more) {
    for (const Condition& condition : more) {
        const auto same = std::ranges::find_if(conditions, [&](const Condition& other) {
            return other.call->hash == condition.call->hash && other.text == condition.text;
        });
        if (same == conditions.end())
            conditions.push_back(condition);
        else
            same->all_used = same->all_used || condition.all_used;
    }
}

Analysis::Analysis(const Model& model, Host& host)
    : model_(&model), host_(&host), constants_(std::make_shared<Constants>()), frames_(1) {}

Analysis Analysis::given(Pins pins) const {
    Analysis result(*model_, *host_);
    result.constants_ = constants_;
    result.pins_ = std::move(pins);
    return result;
}

Analysis Analysis::bounding(std::unordered_set<Hash> nodes) const {
    Analysis result = given({});
    result.bounded_ = std::move(nodes);
    return result;
}

Analysis::Binding::Binding(Analysis& analysis, int level, std::vector<Value> arguments)
    : analysis_(&analysis) {
    analysis.frames_.push_back({level, std::move(arguments)});
}

void Analysis::Binding::restate(const NodeRef& node, Value value) {
    analysis_->frames_.back().facts[node->hash].value = std::move(value);
}

Analysis::Frame& Analysis::frame_of(const Node& node) {
    if (node.free_levels != 0)
        return frames_.back();
    return node.known() ? constants_->frame : frames_.front();
}

const Array* Analysis::array(const NodeRef& node) {
    if (!node->constant() || !node->type.is(Type::Kind::array))
        return nullptr;
    if (node->kind == Node::Kind::data)
        return &std::get<Numbers>(node->data->content).array;
    if (node->calls("sparse") && node->type.shape.size() > most_written_out)
        return nullptr;
    const auto [place, fresh] = constants_->arrays.try_emplace(node->hash);
    if (fresh)
        if (auto result = host_->value(node))
            place->second = std::move(*result);
    return place->second ? &*place->second : nullptr;
}

Unknowns Analysis::bit(std::string_view name) const {
    const auto place = std::ranges::find(model_->priors, name, &Prior::name);
    return Unknowns{1} << std::min(static_cast<std::size_t>(place - model_->priors.begin()), own_bits);
}

Unknowns Analysis::bits(const Node& node) const {
    Unknowns result = 0;
    for (const std::string& name : node.unknowns)
        result |= bit(name);
    return result;
}

Tail Analysis::tail_of(const Value& value) {
    Tail result = checking::tail_of(value.size(), tail(value.size().unknowns));
    result.order = max(result.order, value.moments);
    return result;
}

const Analysis::Facts& Analysis::facts(const NodeRef& node) {
    auto& known = frame_of(*node).facts;
    if (const auto found = known.find(node->hash); found != known.end())
        return found->second;
    // A derivation has a large frame, so a deep graph is descended here.
    for (std::size_t i = 0; node->depth > 32 && node->kind == Node::Kind::call && i < node->inputs.size();
         ++i)
        if (is_quantity(node->inputs[i]))
            facts(node->inputs[i]);
    return record(node);
}

const Analysis::Facts& Analysis::record(const NodeRef& node) {
    Facts result = derive(node);
    Value& value = result.value;
    value.depends |= bits(*node);
    if (const auto pin = pins_.find(node->hash); pin != pins_.end()) {
        value.entries = {pin->second};
        value.full = 0;
    }
    if (bounded_.contains(node->hash))
        value.above = value.below = Growth::linear(observed).loosened();
    value.tighten();
    // A field's constants hold point by point, and its moments are those of any norm.
    const auto moments = [&](const Growth& growth) {
        return reciprocal(load(value.regularity.flat ? growth : growth.loosened()));
    };
    value.moments = max(value.moments, moments(value.size()));
    value.inverse_moments = max(value.inverse_moments, moments(value.inverse));
    return frame_of(*node).facts.emplace(node->hash, std::move(result)).first->second;
}

Analysis::Facts Analysis::derive(const NodeRef& node) {
    if (node->kind == Node::Kind::number)
        return {Value::of(Range::point(Real::decimal(node->text)))};
    if (node->kind == Node::Kind::parameter) {
        const auto frame = std::find_if(frames_.rbegin(), frames_.rend() - 1, [&](const Frame& candidate) {
            return candidate.level == node->level || candidate.level == every_level;
        });
        // A condition that arose inside a formula is judged outside it, where the parameter may be anything.
        if (frame == frames_.rend() - 1)
            return {};
        return {frame->arguments.at(static_cast<std::size_t>(node->position))};
    }
    if (node->kind == Node::Kind::unknown)
        return {of_unknown(node)};
    return node->constant() && node->type.is(Type::Kind::array) ? of_constant(node) : of_call(node);
}

// Exact arithmetic comes first where it is cheap, for the sake of thresholds. Otherwise the host's numbers
// stand.
Analysis::Facts Analysis::of_constant(const NodeRef& node) {
    const Transfer& transfer = transfer_of(*node);
    const bool exact =
        transfer.expansion != nullptr || transfer.origin != nullptr || transfer.form != nullptr;
    if (exact && node->type.shape.size() <= most_entries) {
        Facts result = of_call(node);
        if (std::ranges::all_of(result.value.entries, &Range::thin))
            return {Value{.entries = std::move(result.value.entries)}};
    }
    if (const Array* known = array(node)) {
        const bool missing =
            std::ranges::any_of(known->values, [](double value) { return std::isnan(value); });
        return {Value{.entries = ranges_of(known->values, missing && holds_missing(node))}};
    }
    return of_call(node);
}

Analysis::Facts Analysis::of_call(const NodeRef& node) {
    const Transfer& transfer = transfer_of(*node);
    if (!transfer.value)
        return {};
    Step step{*this, node};
    Facts result{transfer.value(step)};
    const bool entry_by_entry = node->builtin->linearity.entry_by_entry;
    const bool conditional = entry_by_entry && !step.conditions.empty();
    Range given;
    for (const NodeRef& input : node->inputs | std::views::filter(is_quantity)) {
        Conditions below = conditions(input);
        for (Condition& condition : below)
            condition.all_used = condition.all_used && !transfer.selects;
        append_new(result.conditions, below);
        given = hull(given, value(input).range());
        if (!entry_by_entry && transfer.origin == nullptr && !value(input).range().is_number())
            step.require(false, input,
                         fmt::format("what `{}` is given is finite", node->builtin->spelling()));
    }
    // From here on, a scalar function's own condition is taken to hold.
    for (Range& entry : conditional ? std::span(result.value.entries) : std::span<Range>()) {
        entry.finite = entry.finite || given.finite;
        entry.defined = entry.defined || given.is_number();
    }
    append_new(result.conditions, step.conditions);
    return result;
}

bool is_quantity(const NodeRef& node) {
    return node && (node->type.is(Type::Kind::array) || node->type.is(Type::Kind::field));
}

NodeRef make_call(std::string_view name, std::vector<NodeRef> inputs, const Type& type, Span span) {
    return make_node({.kind = Node::Kind::call,
                      .type = type,
                      .span = span,
                      .builtin = &builtin_named(name),
                      .inputs = std::move(inputs)});
}

} // namespace bip::checking
