// The table of families: how each built-in law's parameters give a standard law.
#include "runtime/laws/law.hpp"

#include "runtime/laws/normal_sums.hpp"
#include "runtime/laws/stable/stable.hpp"
#include "runtime/laws/standard.hpp"

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

using Shapes = std::span<const double>;
using enum LawFamily::ScaleIs;

// Every shape of these families ranges over the positive numbers.
template <auto make>
LawRef checked(Shapes shapes) {
    const bool valid =
        std::ranges::all_of(shapes, [](double shape) { return shape > 0 && std::isfinite(shape); });
    return valid ? make(shapes) : nullptr;
}

LawRef positive_half(const LawRef& law) {
    return truncated_law(law, 0, std::numeric_limits<double>::infinity());
}

LawFamily counts(std::string_view name, std::vector<std::string_view> shapes, LawRef (*standard)(Shapes)) {
    return {.name = name, .shapes = std::move(shapes), .standard = standard, .is_count = true};
}

std::vector<LawFamily> all_families() {
    return {
        {"normal", "mean", "sd", itself, {}, [](Shapes) { return normal_law(); }},
        {"laplace", "location", "scale", itself, {}, [](Shapes) { return laplace_law(); }},
        {"cauchy", "location", "scale", itself, {}, [](Shapes) { return student_law(1); }},
        {"student_t",
         "location",
         "scale",
         itself,
         {"nu"},
         checked<[](Shapes s) { return student_law(s[0]); }>},
        {"stable",
         "location",
         "scale",
         itself,
         {"alpha", "beta"},
         [](Shapes s) { return stable_law(s[0], s[1]); }},
        {"poisson_normal", "", "", itself, {"rate"}, [](Shapes s) { return poisson_normal_law(s[0]); }},
        {"horseshoe", "", "scale", itself, {}, [](Shapes) { return horseshoe_law(); }},
        {"gpq", "", "", itself, {"p", "q"}, checked<[](Shapes s) { return gpq_law(s[0], s[1]); }>},
        {"lp", "", "", itself, {"p"}, checked<[](Shapes s) { return gpq_law(s[0], 1); }>},
        {"wp", "", "", itself, {"p"}, checked<[](Shapes s) { return gpq_law(s[0], s[0]); }>},
        {"uniform", "lower", "upper", less_location, {}, [](Shapes) { return beta_law(1, 1); }},
        {"gamma", "", "rate", reciprocal, {"shape"}, checked<[](Shapes s) { return gamma_law(s[0]); }>},
        {"inverse_gamma",
         "",
         "scale",
         itself,
         {"shape"},
         checked<[](Shapes s) { return inverse_gamma_law(s[0]); }>},
        {"exponential", "", "rate", reciprocal, {}, [](Shapes) { return gamma_law(1); }},
        {"lognormal",
         "",
         "mu",
         exponential,
         {"sigma"},
         checked<[](Shapes s) { return lognormal_law(s[0]); }>},
        {"beta", "", "", itself, {"a", "b"}, checked<[](Shapes s) { return beta_law(s[0], s[1]); }>},
        {"half_normal", "", "sd", itself, {}, [](Shapes) { return positive_half(normal_law()); }},
        {"half_cauchy", "", "scale", itself, {}, [](Shapes) { return positive_half(student_law(1)); }},
        counts("poisson", {"rate"}, [](Shapes s) { return poisson_law(s[0]); }),
        counts("bernoulli", {"p"}, [](Shapes s) { return binomial_law(1, s[0]); }),
        counts("binomial", {"n", "p"}, [](Shapes s) { return binomial_law(s[0], s[1]); }),
        counts("negative_binomial", {"mean", "dispersion"},
               [](Shapes s) { return negative_binomial_law(s[0], s[1]); }),
    };
}

} // namespace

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

void MixingLaw::draw_many(std::span<double> variances, Random& random) const {
    std::ranges::generate(variances, [&] { return draw(random); });
}

void MixingLaw::draw_many_given(std::span<const double> values, std::span<double> variances,
                                Random& random) const {
    for (std::size_t i = 0; i < values.size(); ++i)
        variances[i] = draw_given(values[i], random);
}

const LawFamily* law_family(std::string_view name) {
    static const std::vector<LawFamily> families = all_families();
    const auto found = std::ranges::find(families, name, &LawFamily::name);
    return found == families.end() ? nullptr : &*found;
}

} // namespace bip
