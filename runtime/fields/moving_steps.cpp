// Steps that put places in order. Those past the domain's right end cost almost nothing.
#include "runtime/fields/moving.hpp"
#include "runtime/operators/not_finite.hpp"

#include <cmath>

namespace bip {
namespace {

class SortedBreaks final : public Step {
public:
    explicit SortedBreaks(std::span<const double> fixed) : fixed_(std::from_range, fixed) {}

    void forward(StepInputs inputs, std::span<double> out) const override {
        auto end = out.begin();
        for (const double place : inputs[0]) {
            if (is_inside(place)) {
                *end++ = place;
            } else if (std::isnan(place)) {
                std::ranges::fill(out, not_a_number);
                return;
            }
        }
        std::sort(out.begin(), end);
        // Merging from the right needs no second array.
        auto merged = end + std::ssize(fixed_);
        std::fill(merged, out.end(), fixed_.back());
        for (auto fixed = fixed_.end(); fixed != fixed_.begin();)
            *--merged = end != out.begin() && end[-1] > fixed[-1] ? *--end : *--fixed;
    }

    // Equal places share what their breaks receive.
    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t, std::span<double> gradient) const override {
        for (std::size_t i = 0; i < gradient.size(); ++i) {
            if (!is_inside(inputs[0][i]))
                continue;
            const auto equal = std::ranges::equal_range(out, inputs[0][i]);
            for (const double share :
                 out_gradient.subspan(static_cast<std::size_t>(equal.begin() - out.begin()), equal.size()))
                gradient[i] += share / static_cast<double>(equal.size());
        }
    }

private:
    bool is_inside(double place) const { return place > fixed_.front() && place < fixed_.back(); }

    std::vector<double> fixed_;
};

class Levels final : public Step {
public:
    enum Input : std::size_t { breaks, places, sizes };

    Levels() { linearity.groups = {{sizes}}; }

    void forward(StepInputs inputs, std::span<double> out) const override {
        const std::size_t used = used_breaks(inputs[breaks]).size() - 1;
        std::ranges::fill(out.first(used), 0);
        for_each_place(inputs,
                       [&](std::size_t place, std::size_t piece) { out[piece] += inputs[sizes][place]; });
        for (std::size_t piece = 1; piece < used; ++piece)
            out[piece] += out[piece - 1];
        std::ranges::fill(out.subspan(used), out[used - 1]);
    }

    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        if (input != sizes)
            return;
        std::vector<double> onwards(std::from_range, out_gradient);
        for (std::size_t piece = onwards.size() - 1; piece-- > 0;)
            onwards[piece] += onwards[piece + 1];
        for_each_place(inputs,
                       [&](std::size_t place, std::size_t piece) { gradient[place] += onwards[piece]; });
    }

private:
    // With the first piece that starts at it.
    static void for_each_place(StepInputs inputs, auto use) {
        const std::span<const double> used = used_breaks(inputs[breaks]);
        const std::span<const double> starts = used.first(used.size() - 2);
        for (std::size_t i = 0; i < inputs[places].size(); ++i)
            if (const double place = inputs[places][i]; place < used.back())
                use(i, static_cast<std::size_t>(std::ranges::lower_bound(starts, place) - starts.begin()));
    }
};

class Wrapped final : public Step {
public:
    explicit Wrapped(const Domain& domain) : domain_(domain) {}

    void forward(StepInputs inputs, std::span<double> out) const override {
        const double length = domain_.length();
        std::ranges::transform(inputs[0], out.begin(), [&](double point) {
            if (domain_.periodic())
                return point - length * std::floor(point / length);
            const double inside = std::clamp(point, domain_.low[0], domain_.high[0]);
            return std::abs(inside - point) <= 1e-9 * length ? inside : not_a_number;
        });
    }

    void adjoint(StepInputs, std::span<const double>, std::span<const double> out_gradient, std::size_t,
                 std::span<double> gradient) const override {
        add_scaled(gradient, 1, out_gradient);
    }

private:
    Domain domain_;
};

} // namespace

Value sorted_breaks(std::span<const double> fixed, const Value& places) {
    return stepped(std::make_shared<SortedBreaks>(fixed), {places}, fixed.size() + places->size);
}

Value levels_between(const Value& breaks, const Value& places, const Value& sizes) {
    return stepped(std::make_shared<Levels>(), {breaks, places, sizes}, breaks->size - 1);
}

Value wrapped(const Domain& domain, const Value& points) {
    return stepped(std::make_shared<Wrapped>(domain), {points}, points->size);
}

bool is_wrapping(const Vertex& vertex) {
    return dynamic_cast<const Wrapped*>(vertex.step.get()) != nullptr;
}

} // namespace bip
