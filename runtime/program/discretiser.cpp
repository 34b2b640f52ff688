#include "runtime/program/discretiser.hpp"

#include "compiler/ir/builtin.hpp"
#include "runtime/fields/computed.hpp"
#include "runtime/fields/trace.hpp"
#include "runtime/program/law_numerics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <unordered_set>
#include <utility>

namespace bip {

struct Frame {
    FrameRef outer;
    int level = 0;
    std::vector<Value> arguments;
    std::unordered_map<Hash, Discretiser::Computed> computed;
};

namespace {

[[noreturn]] void lacks_numerics(const Node& node) {
    not_computed(node.span, fmt::format("`{}`{}", node.builtin->spelling(),
                                        numerics_of(node).name.empty() ? "" : " of this kind"));
}

// Gives a variable a value until the end of the scope.
template <typename T>
class Scoped {
public:
    Scoped(T& variable, T value) : variable_(&variable), outer_(std::exchange(variable, std::move(value))) {}
    Scoped(const Scoped&) = delete;
    Scoped& operator=(const Scoped&) = delete;
    ~Scoped() { *variable_ = std::move(outer_); }

private:
    T* variable_;
    T outer_;
};

bool varies_with(const Node& function, const NodeRef& node) {
    return (node->free_levels >> static_cast<unsigned>(function.level) & 1U) != 0;
}

// What changes sign where a formula has a jump, a kink or the centre of a peak: a part, less another if any.
// Peaks, as in exp(−(x − c)²) or sigmoid(x − c) · sigmoid(d − x), lie at the roots of bases and of sums.
std::vector<std::pair<NodeRef, NodeRef>> switches_in(const Node& function) {
    const auto is_sum = [](const NodeRef& node) { return node && (node->calls("+") || node->calls("-")); };
    std::vector<std::pair<NodeRef, NodeRef>> switches;
    std::unordered_set<Hash> marked;
    const auto mark = [&](const NodeRef& part) {
        if (varies_with(function, part) && marked.insert(part->hash).second)
            switches.emplace_back(part, nullptr);
    };
    for (const NodeRef& node : nodes_below({&function.body(), 1})) {
        if (!varies_with(function, node) || is_sum(node) || node->builtin == nullptr)
            continue;
        if (node->calls("step") || node->calls("abs") || node->calls("^"))
            mark(node->inputs.front());
        else if (is_discontinuous(node->builtin->name) || node->calls("min") || node->calls("max"))
            switches.emplace_back(node->inputs.front(), node->inputs.back());
        else
            std::ranges::for_each(node->inputs | std::views::filter(is_sum), mark);
    }
    return switches;
}

// Whether the body means the same with a vector in place of each parameter.
bool works_on_vectors(const Node& function) {
    return std::ranges::all_of(nodes_below({&function.body(), 1}), [&](const NodeRef& node) {
        if (!varies_with(function, node))
            return true;
        const bool looks_up =
            node->calls("at") || node->calls("gather") || node->calls("terms") || node->calls("eigenvalue");
        const bool entrywise =
            node->builtin != nullptr && (node->builtin->linearity.entry_by_entry || node->builtin->is_law);
        return node->type.drawn().is_number() &&
               (node->kind == Node::Kind::parameter || entrywise || looks_up);
    });
}

// A stream for each name, so that two simulations with one seed share their unknowns but not their noise.
Random stream(std::uint64_t seed, std::string_view name) {
    return Random(seed, hash_of(name).low);
}

} // namespace

void not_computed(Span span, std::string_view what) {
    throw Fault({.message = fmt::format("this version of bip cannot compute {}", what),
                 .span = span,
                 .notes = {"`bip check` still judges the model"}});
}

std::size_t count_of(Discretiser& discretiser, const NodeRef& node) {
    return static_cast<std::size_t>(std::round(discretiser.value(node)->entries.front()));
}

Value Discretiser::value(const NodeRef& node) {
    return std::get<Value>(computed(node));
}

Field Discretiser::field(const NodeRef& node) {
    return std::get<Field>(computed(node));
}

Field Discretiser::field_on(const Domain& domain, const NodeRef& node) {
    if (node->type.kind == Type::Kind::field)
        return node->type.law ? std::get<Field>(call(node)) : field(node);
    return Field::of(uniform_field(domain, node->type.law ? draw(node) : value(node)));
}

Basis Discretiser::basis(const NodeRef& node) {
    const auto own = numerics_of(*node).basis;
    if (!own)
        lacks_numerics(*node);
    return own(*this, *node);
}

Buffer Discretiser::known(const NodeRef& node, std::string_view role) {
    const Value result = value(node);
    if (!result->is_constant)
        not_computed(node->span, fmt::format("{} that depend on an unknown", role));
    if (const auto bad =
            std::ranges::find_if_not(result->entries, [](double entry) { return std::isfinite(entry); });
        bad != result->entries.end())
        fail(node->span, fmt::format("{} must be finite, but one is {}", role, *bad));
    return result->entries;
}

const Discretiser::Computed& Discretiser::computed(const NodeRef& node) {
    auto& known_nodes = node->free_levels == 0 ? computed_ : frame_->computed;
    if (const auto found = known_nodes.find(node->hash); found != known_nodes.end())
        return found->second;
    try {
        Computed result = compute(node);
        return known_nodes[node->hash] = std::move(result);
    } catch (Fault& fault) {
        fault.diagnostic.span = fault.diagnostic.span.value_or(node->span);
        throw;
    }
}

Discretiser::Computed Discretiser::compute(const NodeRef& node) {
    switch (node->kind) {
    case Node::Kind::number:
        return filled(node->number);
    case Node::Kind::data:
        return constant(std::get<Numbers>(node->data->content).array.values);
    case Node::Kind::parameter:
        return parameter(*node);
    case Node::Kind::simulation:
        return simulated(*node);
    case Node::Kind::unknown: {
        const Scoped name(unknown_, node->text);
        const Scoped random(random_,
                            seed_.transform([&](std::uint64_t seed) { return stream(seed, node->text); }));
        return node->type.is(Type::Kind::field) ? call(node->inputs.front()) : draw(node->inputs.front());
    }
    default:
        return call(node);
    }
}

Discretiser::Computed Discretiser::call(const NodeRef& node) {
    const bool is_field = node->type.kind == Type::Kind::field;
    const Numerics& numerics = numerics_of(*node);
    if (is_field && numerics.field)
        return numerics.field(*this, *node);
    if (!is_field && numerics.value)
        return numerics.value(*this, *node);
    if (!node->builtin->linearity.entry_by_entry)
        lacks_numerics(*node);
    if (is_field) {
        std::vector<Field> operands;
        operands.reserve(node->inputs.size());
        for (const NodeRef& input : node->inputs)
            operands.push_back(field_on(node->type.domain, input));
        return pointwise(node->builtin->name, operands, quadrature);
    }
    std::vector<Value> operands;
    operands.reserve(node->inputs.size());
    for (const NodeRef& input : node->inputs)
        operands.push_back(value(input));
    return entrywise(node->builtin->name, operands);
}

Value Discretiser::parameter(const Node& node) const {
    const Frame* frame = frame_.get();
    while (frame->level != node.level)
        frame = frame->outer.get();
    return frame->arguments[static_cast<std::size_t>(node.position)];
}

Value Discretiser::at_each(const NodeRef& function, const FrameRef& outer,
                           const std::vector<Value>& arguments,
                           const std::function<Value(std::size_t)>& body) {
    const auto evaluate = [&](std::vector<Value> bound, std::size_t count) {
        const auto frame = std::make_shared<Frame>(outer, function->level, std::move(bound));
        const Scoped scoped(frame_, frame);
        const Value result = spread(body(count), count);
        frame->computed.clear(); // a field in it may hold the frame
        return result;
    };
    const std::size_t count = std::ranges::max(arguments, {}, &Vertex::size)->size;
    if (count == 1 || works_on_vectors(*function))
        return evaluate(arguments, count);
    std::vector<Value> results;
    for (std::size_t i = 0; i < count; ++i) {
        std::vector<Value> one = arguments;
        for (Value& argument : one)
            argument = argument->size == 1 ? argument : gathered(argument, std::array{i});
        results.push_back(evaluate(std::move(one), 1));
    }
    return concatenate(std::move(results));
}

Formula Discretiser::formula(const NodeRef& function) {
    const auto tagged = [&](std::function<Value()> body) -> TaggedFunction {
        return
            [this, function, outer = frame_, body = std::move(body)](const Value& tags, const Value& points) {
                if (depends_on_probe(points) && !works_on_vectors(*function) && !is_arithmetic(*function))
                    not_computed(function->span, "the trace of this formula");
                const bool two = function->parameters().size() == 2;
                return at_each(function, outer, two ? std::vector{tags, points} : std::vector{points},
                               [&](std::size_t) { return body(); });
            };
    };
    Formula result{.at = tagged([this, function] { return value(function->body()); }),
                   .known = function->known() || seed_};
    if (!works_on_vectors(*function))
        return result;
    for (const auto& [part, less] : switches_in(*function))
        result.switches.push_back(
            tagged([this, part, less] { return less ? subtract(value(part), value(less)) : value(part); }));
    return result;
}

Value Discretiser::applied(const NodeRef& function, std::vector<Value> arguments) {
    const auto frame = std::make_shared<Frame>(frame_, function->level, std::move(arguments));
    const Scoped scoped(frame_, frame);
    Value result = value(function->body());
    frame->computed.clear(); // a field in it may hold the frame
    return result;
}

Value Discretiser::draw_each(const NodeRef& function, const Value& arguments, const Drawer& drawer) {
    return at_each(function, frame_, {arguments}, [&](std::size_t count) {
        return drawer ? drawer(function->body(), count) : draw(function->body(), {count});
    });
}

PlacedLaw Discretiser::placed(const NodeRef& law, std::size_t count) {
    count = law->type.shape.rank == 0 ? count : law->type.shape.size();
    if (const auto place = numerics_of(*law).place; place && law->type.kind == Type::Kind::array)
        return place(*this, *law, count);
    const LawFamily* family = law_family(law->builtin->name);
    if (!family)
        lacks_numerics(*law);
    return placed_family(*this, *law, *family, count);
}

Value Discretiser::draw(const NodeRef& law, Draws draws) {
    if (const auto own = numerics_of(*law).draw)
        return own(*this, *law, draws);
    const PlacedLaw entries = placed(law, draws.count);
    if (draws.power != 1)
        return draw_increments(*this, *law, entries, draws.power);
    Value standard = new_latent(entries, law->span);
    if (entries.factor)
        standard = matrix_product(entries.factor, standard, entries.count);
    return add(entries.location, multiply(entries.scale, standard));
}

Value Discretiser::new_latent(const PlacedLaw& law, Span span, bool sums_to_zero) {
    if (seed_)
        return constant(draw_entries(law.standard.fixed, law.count, sums_to_zero, *random_));
    latents.push_back({unknown_, span, new_input(law.count), law.standard, sums_to_zero});
    return latents.back().input;
}

void Discretiser::require_not_negative(const Value& value, Span span, std::string_view role) {
    if (!value->is_constant)
        guards.push_back(value);
    for (const double entry : value->entries)
        if (!std::isfinite(entry) || entry < 0)
            fail(span, fmt::format("{} must be finite and not negative, but it is {}", role, entry));
}

Value Discretiser::simulated(const Node& node) {
    const NodeRef& law = node.inputs[2];
    const auto seed = static_cast<std::uint64_t>(Discretiser().value(node.inputs[3])->entries.front());
    Discretiser seeded(0, seed);
    seeded.random_ = stream(seed, node.text);
    const Value location = node.inputs[0] ? seeded.value(node.inputs[0]) : filled(0);
    const Value scale = node.inputs[1] ? seeded.value(node.inputs[1]) : filled(1);
    const Value data = add(location, multiply(scale, seeded.draw(law, {node.type.shape.size()})));
    if (!std::ranges::all_of(data->entries, [](double entry) { return std::isfinite(entry); }))
        fail(node.span, "these simulated data are not all finite");
    return data;
}

} // namespace bip
