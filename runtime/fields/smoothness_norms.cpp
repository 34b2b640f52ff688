// The norms of B(s, p) and Holder(s), by differences on an even grid.
#include "compiler/fault.hpp"
#include "runtime/fields/norms.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bip {
namespace {

// Every lag at first, and then each 3% longer than the last.
std::vector<std::size_t> lags_up_to(std::size_t longest) {
    std::vector<std::size_t> lags{1};
    while (lags.back() < longest)
        lags.push_back(std::min(lags.back() + 1 + lags.back() / 32, longest));
    return lags;
}

// A field's values at the midpoints of equal cells.
class EvenSamples {
public:
    EvenSamples(const Field& field, Quadrature& quadrature) : is_periodic_(field.domain().periodic()) {
        const auto points =
            midpoints(field.domain(), quadrature.pieces(std::max(1024UZ, 4 * field.resolution())));
        spacing = field.domain().length(0) / static_cast<double>(points.size());
        values_ = field.at(points);
    }

    std::size_t longest_lag(std::size_t order) const {
        return is_periodic_ ? values_->size / 2 : (values_->size - 1) / order;
    }

    // Δ_h^order, wherever all its points are in the domain.
    Value differences(std::size_t lag, std::size_t order) const {
        Value result = values_;
        for (; order > 0; --order) {
            std::vector<std::size_t> places(result->size - (is_periodic_ ? 0 : lag));
            std::ranges::iota(places, 0UZ);
            const Value behind = gathered(result, places);
            for (std::size_t& place : places)
                place = (place + lag) % result->size;
            result = subtract(gathered(result, places), behind);
        }
        return result;
    }

    double spacing = 0;

private:
    bool is_periodic_;
    Value values_;
};

// sup h^−s · |Δ_h v|
Value greatest_quotient(const EvenSamples& samples, double s, std::size_t order) {
    std::vector<Value> quotients;
    for (const std::size_t lag : lags_up_to(samples.longest_lag(order)))
        quotients.push_back(multiply(filled(std::pow(static_cast<double>(lag) * samples.spacing, -s)),
                                     entries_norm(samples.differences(lag, order), INFINITY)));
    return greatest(concatenate(std::move(quotients)));
}

// (∫ h^(−sp) ‖Δ_h v‖^p dh / h)^(1/p), by trapezoids in log h. Below the grid, ‖Δ_h v‖^p falls like h^decay.
Value integrated_quotients(const EvenSamples& samples, double s, double p, std::size_t order, double decay) {
    const std::vector<std::size_t> lags = lags_up_to(samples.longest_lag(order));
    std::vector<Value> terms;
    for (std::size_t i = 0; i < lags.size(); ++i) {
        const auto before = static_cast<double>(lags[i == 0 ? 0 : i - 1]);
        const auto after = static_cast<double>(lags[std::min(i + 1, lags.size() - 1)]);
        const double width = std::log(after / before) / 2 + (i == 0 ? 1 / (decay - s * p) : 0);
        const double length = static_cast<double>(lags[i]) * samples.spacing;
        terms.push_back(multiply(filled(width * std::pow(length, -s * p) * samples.spacing),
                                 total(power(entrywise("abs", {samples.differences(lags[i], order)}), p))));
    }
    return power(total(concatenate(std::move(terms))), 1 / p);
}

// `whole_order` is that of the differences where s is whole; otherwise they are first differences.
Value smoothness_norm(Field field, double s, double p, std::size_t whole_order, Quadrature& quadrature) {
    constexpr double most_smoothness = 8;
    if (s <= 0 || s > most_smoothness)
        fail("the norms of B(s, p) and Holder(s) are computed for s above 0, and up to 8");
    Value norm = lebesgue_norm(field, p, quadrature);
    const auto derivatives = static_cast<int>(std::ceil(s)) - 1;
    for (int done = 0; done < derivatives; ++done) {
        field = derivative(field);
        norm = add(norm, lebesgue_norm(field, p, quadrature));
    }
    const double rest = s - derivatives;
    if (field.has_jumps() && rest * p >= 1)
        fail(derivatives == 0 ? "this norm is infinite, since the field has jumps"
                              : "this norm is infinite, since a derivative of the field has jumps");
    const std::size_t order = rest == 1 ? whole_order : 1;
    if (has_fine_detail(field))
        return add(norm, filled(graded_seminorm(field, rest, p, order)));
    const EvenSamples samples(field, quadrature);
    if (std::isinf(p))
        return add(norm, greatest_quotient(samples, rest, order));
    double decay = static_cast<double>(order) * p;
    if (field.has_jumps())
        decay = std::min(decay, 1.0);
    else if (order == 2 && derivative(field).has_jumps())
        decay = std::min(decay, 1 + p);
    return add(norm, integrated_quotients(samples, rest, p, order, decay));
}

} // namespace

Value besov_norm(const Field& field, double s, double p, Quadrature& quadrature) {
    return smoothness_norm(field, s, p, 2, quadrature);
}

Value holder_norm(const Field& field, double s, Quadrature& quadrature) {
    return smoothness_norm(field, s, INFINITY, 1, quadrature);
}

} // namespace bip
