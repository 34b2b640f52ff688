// Steps that read only the active slots of a compound Poisson term. A count has no slope.
#include "runtime/program/jump_term.hpp"

#include <algorithm>

namespace bip {
namespace {

enum Input : std::size_t { counts_input, slots_input };

// A count that is too large, or NaN, fails a guard, but must still be safe to read.
std::size_t at_most(double count, std::size_t slots) {
    return count > 0 ? static_cast<std::size_t>(std::min(count, static_cast<double>(slots))) : 0;
}

class ActiveSlots final : public Step {
public:
    explicit ActiveSlots(double otherwise) : otherwise_(otherwise) {}

    void forward(StepInputs inputs, std::span<double> out) const override {
        const std::size_t count = at_most(inputs[counts_input][0], out.size());
        std::ranges::copy(inputs[slots_input].first(count), out.begin());
        std::ranges::fill(out.subspan(count), otherwise_);
    }

    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        const std::size_t count = at_most(inputs[counts_input][0], out.size());
        if (input == slots_input)
            add_scaled(gradient.first(count), 1, out_gradient.first(count));
    }

private:
    double otherwise_;
};

class SumOfActive final : public Step {
public:
    explicit SumOfActive(std::size_t skipped) : skipped_(static_cast<double>(skipped)) {
        linearity.groups = {{slots_input}};
    }

    void forward(StepInputs inputs, std::span<double> out) const override {
        std::ranges::fill(out, 0);
        for_each_active(inputs, out.size(),
                        [&](std::size_t entry, std::size_t at) { out[entry] += inputs[slots_input][at]; });
    }

    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        if (input == slots_input)
            for_each_active(inputs, out.size(),
                            [&](std::size_t entry, std::size_t at) { gradient[at] += out_gradient[entry]; });
    }

private:
    void for_each_active(StepInputs inputs, std::size_t width, auto use) const {
        const std::span<const double> counts = inputs[counts_input];
        const std::size_t slots = inputs[slots_input].size() / width;
        for (std::size_t entry = 0; entry < width; ++entry) {
            const std::size_t active = at_most(counts[counts.size() == 1 ? 0 : entry] - skipped_, slots);
            for (std::size_t slot = 0; slot < active; ++slot)
                use(entry, slot * width + entry);
        }
    }

    double skipped_;
};

} // namespace

Value active_slots(const Value& count, const Value& values, double otherwise) {
    return stepped(std::make_shared<ActiveSlots>(otherwise), {count, values}, values->size);
}

Value sum_of_active(const Value& counts, const Value& slots, std::size_t width, std::size_t skipped) {
    return stepped(std::make_shared<SumOfActive>(skipped), {counts, slots}, width);
}

} // namespace bip
