// The rules of interval arithmetic. Each range is also cut to centre + slopes · half the region, which keeps
// it tight where a coordinate occurs twice.
#include "runtime/fields/trace.hpp"

#include <limits>
#include <numbers>

namespace bip {
namespace {

constexpr double no_bound = std::numeric_limits<double>::infinity();
constexpr Bounds all_numbers{-no_bound, no_bound};
constexpr Bounds no_numbers{no_bound, -no_bound};

// NaN is left out, which cuts an argument to its function's domain.
void include(Bounds& bounds, double value) {
    bounds.low = value < bounds.low ? value : bounds.low;
    bounds.high = value > bounds.high ? value : bounds.high;
}

double times_or_zero(double first, double second) {
    return first == 0 || second == 0 ? 0 : first * second;
}

Bounds operator+(Bounds first, Bounds second) {
    const Bounds sum{first.low + second.low, first.high + second.high};
    return sum.low <= sum.high ? sum : all_numbers;
}

Bounds operator*(double factor, Bounds bounds) {
    const double first = times_or_zero(factor, bounds.low);
    const double second = times_or_zero(factor, bounds.high);
    return {std::min(first, second), std::max(first, second)};
}

Bounds operator*(Bounds first, Bounds second) {
    const Bounds lower = first.low * second;
    const Bounds upper = first.high * second;
    return {std::min(lower.low, upper.low), std::max(lower.high, upper.high)};
}

// The chain rule, for one input in which the result has this partial derivative.
void add_input(Enclosure& result, Bounds partial, const Enclosure& input) {
    for (std::size_t axis = 0; axis < 2; ++axis)
        result.slopes[axis] = result.slopes[axis] + partial * input.slopes[axis];
    result.hidden += times_or_zero(partial.size(), input.hidden);
    result.rounding += times_or_zero(partial.size(), input.rounding);
}

Enclosure enclosed_sum(const TraceLine& line, std::span<const Enclosure> earlier) {
    Enclosure sum{line.number, {line.number, line.number}};
    for (std::size_t i = 0; i < line.inputs.size(); ++i) {
        const Enclosure& term = earlier[line.inputs[i]];
        sum.centre += line.weights[i] * term.centre;
        sum.range = sum.range + line.weights[i] * term.range;
        add_input(sum, {line.weights[i], line.weights[i]}, term);
    }
    return sum;
}

Enclosure enclosed_product(const Enclosure& first, const Enclosure& second) {
    Enclosure product{first.centre * second.centre, first.range * second.range};
    add_input(product, second.range, first);
    add_input(product, first.range, second);
    return product;
}

double value_of(const TraceLine& line, double argument) {
    double value = 0;
    line.step->forward(std::array<std::span<const double>, 2>{{{&argument, 1}, {&line.number, 1}}},
                       {&value, 1});
    return value;
}

// A function and its slope are greatest and least at the ends or where one of them turns.
Enclosure enclosed_function(const TraceLine& line, const Enclosure& argument) {
    using enum TraceLine::Shape;
    constexpr double quarter = std::numbers::pi / 2;
    constexpr double steepest = 8; // slope that samples are sure to show, relative to the mean
    const auto [low, high] = argument.range;
    Enclosure result{value_of(line, argument.centre), no_numbers};
    Bounds partial = no_numbers;
    const auto visit = [&](double place) {
        const double value = value_of(line, place);
        double slope = 0;
        line.step->adjoint(std::array<std::span<const double>, 2>{{{&place, 1}, {&line.number, 1}}},
                           {&value, 1}, std::array{1.0}, 0, {&slope, 1});
        include(result.range, value);
        include(partial, slope);
    };
    visit(low);
    visit(high);
    const bool crosses = low < line.turn && line.turn < high;
    if (line.shape == wave || line.shape == tangent) {
        const double first = std::isfinite(low) ? std::ceil(low / quarter) : 0;
        for (int turn = 0; turn < 4 && (first + turn) * quarter <= high; ++turn) {
            visit((first + turn) * quarter);
            if (line.shape == tangent && std::fmod(first + turn, 2) != 0)
                result.range = partial = all_numbers;
        }
    } else if (crosses) {
        visit(line.turn);
        visit(line.turn == 0 ? -0.0 : line.turn);
    }
    if (result.range.width() < 0 || partial.width() < 0)
        return {result.centre};
    add_input(result, crosses && line.shape == jump ? all_numbers : partial, argument);
    const bool breaks = crosses && (line.shape == jump || line.shape == kink);
    if (breaks || !(times_or_zero(partial.size(), high - low) < steepest * result.range.width()))
        result.hidden = no_bound;
    return result;
}

double opaque_value(const TraceLine& line, std::span<const double> varying) {
    std::vector<std::span<const double>> inputs;
    inputs.reserve(line.vertex->inputs.size());
    for (const Value& input : line.vertex->inputs) {
        inputs.push_back(input->is_constant ? std::span(input->entries) : varying.first(input->size));
        varying = varying.subspan(input->is_constant ? 0 : input->size);
    }
    std::vector<double> out(line.vertex->size);
    line.vertex->step->forward(inputs, out);
    return out[line.entry];
}

// A step without a rule, such as the values of a field, is taken to be smooth, and sampled along each input.
Enclosure enclosed_by_samples(const TraceLine& line, std::span<const Enclosure> earlier) {
    constexpr int parts = 4;
    std::vector<double> point;
    point.reserve(line.inputs.size());
    for (const std::size_t input : line.inputs)
        point.push_back(earlier[input].centre);
    const double centre = opaque_value(line, point);
    Enclosure result{centre, {centre, centre}};
    for (std::size_t i = 0; i < point.size(); ++i) {
        const Enclosure& input = earlier[line.inputs[i]];
        const double spacing = input.range.width() / parts;
        if (!(spacing > 0 && spacing < no_bound))
            continue;
        Bounds changes;
        Bounds rises = no_numbers;
        double before = 0;
        for (int part = 0; part <= parts; ++part) {
            point[i] = input.range.low + part * spacing;
            const double change = opaque_value(line, point) - centre;
            include(changes, change);
            if (part > 0)
                include(rises, change - before);
            before = change;
        }
        point[i] = input.centre;
        rises = rises.width() < 0 ? Bounds() : rises.widened(rises.width() / 2);
        result.range = result.range + changes.widened(rises.low * rises.high < 0 ? rises.width() / 8 : 0);
        add_input(result, 1 / spacing * rises, input);
    }
    return result;
}

Enclosure enclosed(const TraceLine& line, std::span<const Enclosure> earlier, const Region& region) {
    using enum TraceLine::Kind;
    switch (line.kind) {
    case coordinate: {
        Enclosure result{region[line.entry].middle(), region[line.entry]};
        result.slopes[line.entry] = {1, 1};
        return result;
    }
    case sum:
        return enclosed_sum(line, earlier);
    case product:
        return enclosed_product(earlier[line.inputs[0]], earlier[line.inputs[1]]);
    case function:
        return enclosed_function(line, earlier[line.inputs[0]]);
    case wrapping: {
        Enclosure result = earlier[line.inputs[0]];
        const double shift = value_of(line, result.centre) - result.centre;
        result.centre += shift;
        result.range = result.range + Bounds{shift, shift};
        return result;
    }
    default:
        return enclosed_by_samples(line, earlier);
    }
}

} // namespace

Enclosure Trace::over(const Region& region) const {
    enclosures_.clear();
    for (const TraceLine& line : lines_) {
        Enclosure own = enclosed(line, enclosures_, region);
        const double reach = times_or_zero(own.slopes[0].size(), region[0].width() / 2) +
                             times_or_zero(own.slopes[1].size(), region[1].width() / 2);
        own.rounding += std::numeric_limits<double>::epsilon() / 2 * std::abs(own.centre);
        if (std::isfinite(own.centre) && std::isfinite(own.range.size()))
            own.range = {std::max(own.range.low, std::min(own.centre - reach, own.range.high)),
                         std::min(own.range.high, std::max(own.centre + reach, own.range.low))};
        own.hidden = std::fmin(own.hidden, own.range.width());
        enclosures_.push_back(own);
    }
    return empty() ? Enclosure() : enclosures_.back();
}

} // namespace bip
