// The steps of a truncated law whose bounds move with the unknowns.
#include "runtime/laws/standard.hpp"
#include "runtime/operators/not_finite.hpp"
#include "runtime/program/law_numerics.hpp"
#include "runtime/program/law_step.hpp"

namespace bip {
namespace {

class Standardised final : public Step {
public:
    void forward(StepInputs inputs, std::span<double> out) const override {
        for (std::size_t i = 0; i < out.size(); ++i)
            out[i] = (entry_of(inputs[0], i) - entry_of(inputs[1], i)) / entry_of(inputs[2], i);
    }
    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        for (std::size_t i = 0; i < out.size(); ++i) {
            const std::array factors{1.0, -1.0, -out[i]};
            if (std::isfinite(out[i]))
                entry_of(gradient, i) += out_gradient[i] * factors[input] / entry_of(inputs[2], i);
        }
    }
};

// −log P(lower ≤ ξ ≤ upper), but −∞ where there is no such mass.
class LogNormaliser final : public Step {
public:
    explicit LogNormaliser(std::vector<LawRef> laws) : laws_(std::move(laws)) {}

    void forward(StepInputs inputs, std::span<double> out) const override {
        for (std::size_t i = 0; i < out.size(); ++i) {
            const double log_mass =
                log_mass_between(*law_of_entry(laws_, i), entry_of(inputs[0], i), entry_of(inputs[1], i));
            out[i] = log_mass == -infinity ? log_mass : -log_mass;
        }
    }
    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        const double sign = input == 0 ? 1 : -1;
        for (std::size_t i = 0; i < out.size(); ++i)
            if (const double bound = entry_of(inputs[input], i); std::isfinite(bound))
                entry_of(gradient, i) +=
                    sign * out_gradient[i] * std::exp(law_of_entry(laws_, i)->log_density(bound) + out[i]);
    }

private:
    std::vector<LawRef> laws_;
};

} // namespace

Value standardised(const Value& value, const Value& location, const Value& scale) {
    if (is_all(location, 0) && is_all(scale, 1))
        return value;
    return stepped(std::make_shared<Standardised>(), {value, location, scale},
                   std::max({value->size, location->size, scale->size}));
}

Value log_cut_factors(std::vector<LawRef> laws, const Value& entries, const Value& lower,
                      const Value& upper) {
    const std::size_t size = std::max({laws.size(), lower->size, upper->size});
    Value factors = stepped(std::make_shared<LogNormaliser>(std::move(laws)), {lower, upper}, size);
    if (!is_all(lower, -infinity))
        factors = add(factors, entrywise("times_log", {filled(0), subtract(entries, lower)}));
    if (!is_all(upper, infinity))
        factors = add(factors, entrywise("times_log", {filled(0), subtract(upper, entries)}));
    return factors;
}

} // namespace bip
