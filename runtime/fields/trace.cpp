// From the graph of a function at a probe to a list of operations on single numbers.
#include "runtime/fields/trace.hpp"

#include "compiler/fault.hpp"
#include "runtime/fields/moving.hpp"

#include <map>

namespace bip {
namespace {

class ProbeMark final : public Step {
public:
    void forward(StepInputs inputs, std::span<double> out) const override {
        std::ranges::copy(inputs[0], out.begin());
    }
    void adjoint(StepInputs, std::span<const double>, std::span<const double> out_gradient, std::size_t,
                 std::span<double> gradient) const override {
        add_scaled(gradient, 1, out_gradient);
    }
};

// Of the scalar functions that have rules of their own: the shape and the turn.
const std::map<StepRef, std::pair<TraceLine::Shape, double>>& traced_shapes() {
    static const auto shapes = [] {
        using enum TraceLine::Shape;
        std::map<StepRef, std::pair<TraceLine::Shape, double>> all;
        const auto add = [&](TraceLine::Shape shape, std::initializer_list<std::string_view> names) {
            for (const std::string_view name : names)
                all[scalar_function(name)] = {shape, name == "log1p" ? -1 : 0};
        };
        add(smooth, {"^", "exp", "log", "log1p", "tanh", "atan", "erf", "sigmoid", "softplus"});
        add(kink, {"abs", "min", "max"});
        add(jump, {"step", "<", "<=", ">", ">=", "==", "!="});
        add(wave, {"sin", "cos"});
        add(tangent, {"tan"});
        return all;
    }();
    return shapes;
}

// Raises a Fault at what it cannot follow.
class Tracer {
public:
    explicit Tracer(const TaggedFunction& function) {
        const std::array probes{new_probe(1), new_probe(1)};
        const Value result = function(probes[0], probes[1]);
        for (std::size_t axis = 0; axis < 2; ++axis) {
            places_[probes[axis].get()] = {put({.kind = TraceLine::Kind::coordinate, .entry = axis})};
            places_[probes[axis]->inputs.front().get()] = {};
        }
        for (const Value& vertex : vertices_below({&result, 1}))
            if (!vertex->is_constant && !places_.contains(vertex.get()))
                places_[vertex.get()] = lines_of(vertex);
        put({.inputs = {place_of(result, 0)}, .weights = {1}});
    }

    std::vector<TraceLine> lines;

private:
    static constexpr std::size_t most_lines = 4096;
    static constexpr std::size_t most_opaque_inputs = 16;

    static void require(bool holds) {
        if (!holds)
            fail("this function cannot be traced");
    }

    std::size_t put(TraceLine line) {
        require(lines.size() < most_lines);
        lines.push_back(std::move(line));
        return lines.size() - 1;
    }

    // A number spreads.
    std::size_t place_of(const Value& value, std::size_t entry) {
        entry %= value->size;
        return value->is_constant ? put({.number = value->entries[entry]}) : places_.at(value.get())[entry];
    }

    std::vector<std::size_t> lines_of(const Value& vertex) {
        require(!vertex->inputs.empty() && vertex->size < most_lines);
        if (vertex->map)
            return rows_of(written_out(*vertex->map), vertex->inputs.front());
        std::vector<std::size_t> places;
        if (vertex->step->role == Step::Role::concatenation)
            for (const Value& input : vertex->inputs)
                for (std::size_t entry = 0; entry < input->size; ++entry)
                    places.push_back(place_of(input, entry));
        while (places.size() < vertex->size)
            places.push_back(entry_of(vertex, places.size()));
        return places;
    }

    std::vector<std::size_t> rows_of(const Matrix& matrix, const Value& input) {
        std::vector<std::size_t> places;
        for (std::size_t row = 0; row < matrix.rows; ++row) {
            TraceLine sum;
            for (std::size_t column = 0; column < matrix.columns; ++column) {
                if (matrix(row, column) != 0) {
                    sum.inputs.push_back(place_of(input, column));
                    sum.weights.push_back(matrix(row, column));
                }
            }
            places.push_back(sum.weights == std::vector{1.0} ? sum.inputs.front() : put(std::move(sum)));
        }
        return places;
    }

    std::size_t entry_of(const Value& vertex, std::size_t entry) {
        const StepRef& step = vertex->step;
        const auto input = [&](std::size_t which) { return place_of(vertex->inputs[which], entry); };
        if (step->role == Step::Role::sum)
            return put({.inputs = {input(0), input(1)}, .weights = {1, 1}});
        if (step->role == Step::Role::product || step == scalar_function("times_or_zero"))
            return times(input(0), input(1));
        if (is_wrapping(*vertex))
            return put({.kind = TraceLine::Kind::wrapping, .inputs = {input(0)}, .step = step});
        if (traced_shapes().contains(step))
            return vertex->inputs.size() == 1 ? applied(step, input(0)) : of_two(*vertex, entry);
        TraceLine line{.kind = TraceLine::Kind::opaque, .vertex = vertex, .entry = entry};
        for (const Value& varying : vertex->inputs)
            if (!varying->is_constant)
                line.inputs.append_range(places_.at(varying.get()));
        require(line.inputs.size() <= most_opaque_inputs);
        return put(std::move(line));
    }

    // a^b = exp(b log a), max(a, b) = b + max(a − b, 0), and a < b where a − b < 0.
    std::size_t of_two(const Vertex& vertex, std::size_t entry) {
        const StepRef& step = vertex.step;
        const bool chooses = traced_shapes().at(step).first == TraceLine::Shape::kink;
        const bool swaps = chooses && vertex.inputs[0]->is_constant;
        const std::size_t first = place_of(vertex.inputs[swaps ? 1 : 0], entry);
        const Value& other = vertex.inputs[swaps ? 0 : 1];
        if (other->is_constant)
            return applied(step, first, other->entries[entry % other->size]);
        const std::size_t second = place_of(other, entry);
        if (step->role == Step::Role::power)
            return applied(scalar_function("exp"), times(second, applied(scalar_function("log"), first)));
        const std::size_t result = applied(step, put({.inputs = {first, second}, .weights = {1, -1}}));
        return chooses ? put({.inputs = {second, result}, .weights = {1, 1}}) : result;
    }

    std::size_t times(std::size_t first, std::size_t second) {
        return first == second ? applied(scalar_function("^"), first, 2)
                               : put({.kind = TraceLine::Kind::product, .inputs = {first, second}});
    }

    std::size_t applied(const StepRef& step, std::size_t input, double second = 0) {
        const auto [shape, turn] = traced_shapes().at(step);
        return put({.kind = TraceLine::Kind::function,
                    .inputs = {input},
                    .number = second,
                    .step = step,
                    .shape = shape,
                    .turn = shape == TraceLine::Shape::smooth ? turn : second});
    }

    std::unordered_map<const Vertex*, std::vector<std::size_t>> places_;
};

} // namespace

Value new_probe(std::size_t size) {
    return stepped(std::make_shared<ProbeMark>(), {new_input(size)}, size);
}

bool depends_on_probe(const Value& value) {
    return !value->is_constant && std::ranges::any_of(vertices_below({&value, 1}), [](const Value& vertex) {
        return dynamic_cast<const ProbeMark*>(vertex->step.get()) != nullptr;
    });
}

Trace::Trace(const TaggedFunction& function)
    : lines_(catching([&] { return Tracer(function).lines; }).value_or(std::vector<TraceLine>())) {}

Trace Trace::transposed() const {
    Trace result = *this;
    for (TraceLine& line : result.lines_)
        if (line.kind == TraceLine::Kind::coordinate)
            line.entry = 1 - line.entry;
    return result;
}

} // namespace bip
