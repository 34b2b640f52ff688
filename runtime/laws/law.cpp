// What a law does unless it knows better, and the table of families.
#include "runtime/laws/law.hpp"

#include "runtime/laws/families.hpp"

#include <algorithm>
#include <cmath>

namespace bip {

void StandardLaw::log_densities(std::span<const double> values, std::span<double> out) const {
    std::ranges::transform(values, out.begin(), [this](double value) { return log_density(value); });
}

double StandardLaw::log_density_sum(std::span<const double> values) const {
    double sum = 0;
    for (const double value : values)
        sum += log_density(value);
    return sum;
}

double StandardLaw::density(double value) const {
    return std::exp(log_density(value));
}

double StandardLaw::slope(double value) const {
    const double step = 1e-6 * std::max(std::abs(value), 1e-3);
    return (log_density(value + step) - log_density(value - step)) / (2 * step);
}

void StandardLaw::slopes(std::span<const double> values, std::span<double> out) const {
    std::ranges::transform(values, out.begin(), [this](double value) { return slope(value); });
}

bool StandardLaw::shape_slopes(std::size_t, std::span<const double>, std::span<double>) const {
    return false;
}

double StandardLaw::log_cdf(double value) const {
    return std::log(cdf(value));
}

double StandardLaw::log_survival(double value) const {
    return std::log(survival(value));
}

void StandardLaw::draw_many(std::span<double> values, Random& random) const {
    std::ranges::generate(values, [&] { return draw(random); });
}

void MixingLaw::draw_many(std::span<double> variances, Random& random) const {
    std::ranges::generate(variances, [&] { return draw(random); });
}

void MixingLaw::draw_many_given(std::span<const double> values, std::span<double> variances,
                                Random& random) const {
    for (std::size_t i = 0; i < values.size(); ++i)
        variances[i] = draw_given(values[i], random);
}

const LawFamily* law_family(std::string_view name) {
    static const std::vector<LawFamily> families = all_laws();
    const auto found = std::ranges::find(families, name, &LawFamily::name);
    return found == families.end() ? nullptr : &*found;
}

} // namespace bip
