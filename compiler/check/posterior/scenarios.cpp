#include "compiler/check/posterior/scenarios.hpp"

#include "compiler/check/priors/field_law.hpp"
#include "compiler/check/values/transfer.hpp"

#include <Eigen/Cholesky>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::checking {
namespace {

constexpr std::size_t most_scenarios = 48;

Range around(const Real& centre) {
    const Real radius = Real::fraction(1, 10'000'000) * (centre == 0 ? 1 : abs(centre));
    return Range::open(centre - radius, centre + radius);
}

// The lowest, the highest, and then some ordinary values.
std::vector<Range> boxes_in(const Range& reach) {
    const Real far = 1'000'000;
    const Real step = reach.bounded() ? (reach.high - reach.low) / far : reciprocal(far);
    std::vector<Range> boxes{around(reach.low.finite() ? reach.low + step : min(reach.high, 0) - far),
                             around(reach.high.finite() ? reach.high - step : max(reach.low, 0) + far)};
    for (std::size_t side = 0; side < 2; ++side) {
        const Real& end = side == 0 ? reach.low : reach.high;
        if (end.finite())
            boxes[side] =
                side == 0 ? Range::open(end + step, end + step * 2) : Range::open(end - step * 2, end - step);
    }
    std::vector<Real> centres{1, Real::fraction(1, 10), -1, 10, sliver};
    centres.insert(centres.begin(),
                   reach.bounded() ? (reach.low + reach.high) * half : max(reach.low, 0) + 1);
    for (const Real& centre : centres)
        if (around(centre).within(reach) &&
            std::ranges::none_of(boxes, [&](const Range& box) { return box.low == around(centre).low; }))
            boxes.push_back(around(centre));
    std::ranges::rotate(boxes, boxes.begin() + 2);
    std::erase_if(boxes, [&](const Range& box) { return !box.within(reach); });
    return boxes;
}

// Cells that are cut from a law on the whole line can be near any constant between the bounds.
std::optional<Range> kept_constants(Analysis& analysis, const NodeRef& law) {
    if (!law->calls("truncated") || !law->known() || !law->inputs[0]->calls("differences") ||
        analysis.field_law(law->inputs[0]).value.full == 0)
        return std::nullopt;
    return Range::open(analysis.value(law->argument("lower")).range().high,
                       analysis.value(law->argument("upper")).range().low);
}

// A bounded field stays near 0 with positive probability, and near any constant if one of its parts can be
// constant.
std::vector<Range> boxes_for(Analysis& analysis, const Prior& prior) {
    if (prior.unknown->type.kind != Type::Kind::field) {
        const Law& law = analysis.law(prior.law());
        return law.reach ? boxes_in(*law.reach) : std::vector<Range>{};
    }
    if (const auto kept = kept_constants(analysis, prior.law()))
        return boxes_in(*kept);
    const FieldLaw& law = analysis.field_law(prior.law());
    if (!law.near_zero() ||
        !(law.sequence ? law.value.regularity.sequence.finite() : law.value.regularity.size.bounded))
        return {};

    const auto takes_constants = [](const Part& part) {
        if (part.series)
            return part.series->noise.basis.first == 0 && part.value.full != 0;
        return (part.kind == Part::Kind::level && part.law.reaches(Range{})) ||
               (part.kind == Part::Kind::differences && part.value.full != 0);
    };
    std::vector<Range> boxes =
        std::ranges::any_of(law.parts, takes_constants) ? boxes_in(Range{}) : std::vector<Range>{};
    boxes.insert(boxes.begin(), around(0));
    return boxes;
}

using Choices = std::vector<std::pair<Hash, std::vector<Range>>>;

Choices choices_below(Analysis& analysis, std::span<const NodeRef> nodes) {
    Choices choices;
    for (const Prior& prior : analysis.model().priors) {
        const auto holds = [&](const NodeRef& node) { return node->depends_on(prior.name()); };
        if (auto boxes =
                std::ranges::any_of(nodes, holds) ? boxes_for(analysis, prior) : std::vector<Range>{};
            !boxes.empty()) {
            choices.emplace_back(prior.unknown->hash, std::move(boxes));
        }
    }
    return choices;
}

bool positive_definite(const Array& array) {
    const auto size = static_cast<Eigen::Index>(array.shape.rows);
    Eigen::MatrixXd matrix = Eigen::Map<const Eigen::MatrixXd>(array.values.data(), size, size);
    if (!matrix.allFinite() || !matrix.isApprox(matrix.transpose(), 1e-10) ||
        !(matrix.diagonal().minCoeff() > 0))
        return false;
    // Less the most that rounding can add to a pivot.
    matrix.diagonal() *= 1 - 4 * static_cast<double>(size + 1) * 0x1p-52;
    return Eigen::LLT<Eigen::MatrixXd>(matrix).info() == Eigen::Success;
}

// `margin` asks for room to spare, so that the requirement holds nearby too.
bool holds_for(const Array& array, const Requirement& requirement, bool margin) {
    if (!requirement.need)
        return positive_definite(array);
    double size = 0;
    for (const double value : array.values)
        size = std::max(size, std::abs(value));
    const Real room = margin ? Real::of(1e-9 * size + 1e-300) : 0;
    for (std::size_t i = 0; i < array.values.size(); ++i) {
        const Real value =
            std::isfinite(array.values[i]) ? Real::between(array.values[i], array.values[i]) : infinity;
        if (!value.finite() || !Range{value - room, value + room}.within(requirement.need(i)))
            return false;
    }
    return true;
}

bool holds_by_bounds(Analysis& analysis, const Requirement& requirement) {
    if (!requirement.need || requirement.subject->free_levels != 0)
        return false;
    const Value& value = analysis.value(requirement.subject);
    for (std::size_t i = 0; i < requirement.subject->type.shape.size(); ++i)
        if (!value.entry(i).within(requirement.need(i)))
            return false;
    return true;
}

// The node with each unknown at the centre of its box; null if one has no box, or the node may jump there.
NodeRef at_centres(const NodeRef& node, const Pins& pins, std::unordered_map<Hash, NodeRef>& done) {
    if (node->known())
        return node;
    if (const auto found = done.find(node->hash); found != done.end())
        return found->second;
    NodeRef& result = done[node->hash];
    if (node->kind == Node::Kind::unknown) {
        const auto pin = pins.find(node->hash);
        if (pin == pins.end())
            return nullptr;
        const double centre = ((pin->second.low + pin->second.high) * half).nearest();
        result = make_array({node->type.shape, std::vector(node->type.shape.size(), centre)}, node->span);
        const std::vector<NodeRef> below = nodes_below(std::array{node});
        const auto domain = std::ranges::find_if(below, [&](const NodeRef& one) {
            return one->type.is(Type::Kind::domain) && same_domain(one->type.domain, node->type.domain);
        });
        if (node->type.kind == Type::Kind::field)
            result = domain == below.end() ? nullptr
                                           : make_call("field", {*domain, result}, node->type, node->span);
        return result;
    }
    const Transfer& transfer = transfer_of(*node);
    if (transfer.jumps || transfer.erratic || (transfer.reads_points && !node->inputs[1]->known()))
        return nullptr;
    Node copy = *node;
    for (NodeRef& input : copy.inputs) {
        if (!input)
            continue;
        input = at_centres(input, pins, done);
        if (!input)
            return nullptr;
    }
    return result = make_node(std::move(copy));
}

} // namespace

bool any_scenario(Analysis& analysis, std::span<const NodeRef> nodes,
                  const std::function<bool(const Pins&)>& visit) {
    const Choices choices = choices_below(analysis, nodes);
    std::size_t widest = 1;
    for (const auto& [unknown, boxes] : choices)
        widest = std::max(widest, boxes.size());
    std::size_t tried = 0;
    // Choices count from the end, so that the two extremes come last for every unknown.
    const auto attempt = [&](std::size_t usual, std::size_t odd_one, std::size_t its_choice) {
        Pins pins;
        for (std::size_t i = 0; i < choices.size(); ++i) {
            const std::vector<Range>& boxes = choices[i].second;
            const std::size_t choice = i == odd_one ? its_choice : usual;
            const bool extreme = choice + 2 >= widest && boxes.size() >= 2;
            pins.emplace(choices[i].first,
                         boxes[extreme ? boxes.size() - (widest - choice) : choice % boxes.size()]);
        }
        return ++tried <= most_scenarios && visit(pins);
    };
    if (choices.empty())
        return false;
    for (std::size_t choice = 0; choice < widest; ++choice)
        if (attempt(choice, choices.size(), 0))
            return true;
    for (const std::size_t usual : {std::size_t{0}, widest - 1})
        for (std::size_t choice = widest; choice-- > 0 && choices.size() > 1;)
            for (std::size_t odd_one = 0; odd_one < choices.size(); ++odd_one)
                if (choice != usual && attempt(usual, odd_one, choice))
                    return true;
    return false;
}

std::string describe(const Analysis& analysis, const Pins& pins) {
    std::string text;
    for (const Prior& prior : analysis.model().priors)
        if (const auto pin = pins.find(prior.unknown->hash); pin != pins.end())
            text += fmt::format("{}`{}` is near {:.3g}", text.empty() ? "" : " and ", prior.name(),
                                ((pin->second.low + pin->second.high) * half).nearest());
    return text;
}

bool always_holds(Analysis& analysis, const Requirement& requirement) {
    if (holds_by_bounds(analysis, requirement))
        return true;
    const Array* known = analysis.array(requirement.subject);
    return known != nullptr && holds_for(*known, requirement, false);
}

bool has_witness(Analysis& analysis, std::span<const Requirement> requirements) {
    std::vector<NodeRef> subjects;
    for (const Requirement& requirement : requirements)
        subjects.push_back(requirement.subject);
    return any_scenario(analysis, subjects, [&](const Pins& pins) {
        Analysis scenario = analysis.given(pins);
        std::unordered_map<Hash, NodeRef> done;
        return std::ranges::all_of(requirements, [&](const Requirement& requirement) {
            if (holds_by_bounds(scenario, requirement))
                return true;
            const NodeRef point =
                requirement.subject->free_levels == 0 ? at_centres(requirement.subject, pins, done) : nullptr;
            const Array* value = point ? analysis.array(point) : nullptr;
            return value && holds_for(*value, requirement, true);
        });
    });
}

} // namespace bip::checking
