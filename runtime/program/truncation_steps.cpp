// The steps of a truncated law whose bounds move with the unknowns.
#include "runtime/laws/standard.hpp"
#include "runtime/laws/vector_law.hpp"
#include "runtime/operators/not_finite.hpp"
#include "runtime/program/law_numerics.hpp"
#include "runtime/program/law_step.hpp"

#include <numbers>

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
        if (is_normal())
            write_normal(inputs, out);
        for (std::size_t i = 0; i < out.size(); ++i) {
            if (is_normal() && out[i] < most_by_erfc)
                continue;
            const double log_mass =
                log_mass_between(*law_of_entry(laws_, i), entry_of(inputs[0], i), entry_of(inputs[1], i));
            out[i] = log_mass == -infinity ? log_mass : -log_mass;
        }
    }
    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        const std::span<const double> bounds = inputs[input];
        Buffer places(std::max(bounds.size(), laws_.size()));
        for (std::size_t i = 0; i < places.size(); ++i)
            places[i] = entry_of(bounds, i);
        Buffer slopes(places.size());
        write_log_densities(laws_, places, slopes);
        slopes.resize(out.size(), slopes.front());
        fill_in_lanes(
            slopes, [](double own, double log_factor) { return std::exp(own + log_factor); },
            std::span<const double>(slopes), out);
        const double sign = input == 0 ? 1 : -1;
        for (std::size_t i = 0; i < out.size(); ++i)
            if (std::isfinite(entry_of(bounds, i)))
                entry_of(gradient, i) += sign * out_gradient[i] * slopes[i];
    }

private:
    static constexpr double most_by_erfc = 5; // beyond it, a difference of tails has lost digits

    bool is_normal() const { return laws_.size() == 1 && laws_.front()->is_normal(); }

    // On vector instructions. Tails beyond 9 standard deviations are lost in rounding.
    static void write_normal(StepInputs bounds, std::span<double> out) {
        const auto tails_above = [&](std::span<const double> own) {
            Buffer tails(own.size());
            fill_in_lanes(
                tails,
                [](double bound) {
                    return std::erfc(std::min(std::max(bound, -9.0), 9.0) / std::numbers::sqrt2) / 2;
                },
                own);
            tails.resize(out.size(), tails.front());
            return tails;
        };
        const Buffer lower = tails_above(bounds[0]);
        const Buffer upper = tails_above(bounds[1]);
        fill_in_lanes(
            out, [](double from, double to) { return -std::log(from - to); }, std::span(lower),
            std::span(upper));
    }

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
