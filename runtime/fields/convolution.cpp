#include "runtime/fields/convolution.hpp"

#include "compiler/fault.hpp"
#include "runtime/fields/computed.hpp"
#include "runtime/fields/trace.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bip {
namespace {

Value normal_density(const Value& lags, const Value& width) {
    const Value bell = entrywise("exp", {multiply(filled(-0.5), power(divide(lags, width), 2))});
    return divide(bell, multiply(filled(std::sqrt(2 * std::numbers::pi)), width));
}

Mesh all_lags(const Domain& domain) {
    const double reach = domain.periodic() ? domain.length() / 2 : domain.length();
    return {{-reach, 0, reach}};
}

// The segments of row x. Each lag segment covers s = x + k · period − lag, and that x + k · period is its
// tag.
std::vector<Segment> segments_at(double x, const LagKernel& kernel, const Domain& domain) {
    constexpr double most_periods = 10'000;
    const double period = domain.length();
    const double first = domain.periodic() ? std::floor((kernel.segments.front().from - x) / period) : 0;
    const double last = domain.periodic() ? std::ceil((kernel.segments.back().to - x) / period) + 1 : 0;
    if (last - first > most_periods)
        fail("this kernel goes round the circle more than 10000 times");
    std::vector<Segment> segments;
    for (int k = 0; k <= static_cast<int>(last - first); ++k) {
        const double origin = x + (first + k) * period;
        const auto begin =
            std::ranges::upper_bound(kernel.segments, origin - domain.high[0], {}, &Segment::to);
        for (auto lags =
                 std::ranges::lower_bound(kernel.segments, origin - domain.low[0], {}, &Segment::from);
             lags > begin;) {
            --lags;
            segments.push_back({origin - lags->to, origin - lags->from, origin, lags->mass});
        }
    }
    return segments;
}

} // namespace

// Summed over periods, a normal density wider than twice the circle is level to 1e-34, and one as wide to
// 1e-8.
LagKernel normal_lag_kernel(const Domain& domain, const Value& width, Quadrature& quadrature) {
    if (width->is_constant) {
        const double sd = domain.periodic() ? std::min(width->entries.front(), 2 * domain.length())
                                            : width->entries.front();
        if (sd < 1e6 * Mesh::uniform(domain, 1).tolerance())
            fail("this width is too small to tell from 0 on this domain", "leave the convolution out");
        return {segments_between(Mesh{{-9 * sd, 9 * sd}}.refined(12).breaks),
                smooth_degree,
                {[sd](const Value&, const Value& lags) { return normal_density(lags, filled(sd)); }},
                1.5 * sd};
    }
    const int periods = domain.periodic() ? 6 : 0;
    const Value sd = domain.periodic() ? entrywise("min", {width, filled(domain.length())}) : width;
    const auto formula = [=, period = domain.length()](const Value&, const Value& lags) {
        Value sum = filled(0);
        for (int k = -periods; k <= periods; ++k)
            sum = add(sum, normal_density(add(lags, filled(k * period)), sd));
        return sum;
    };
    return formula_lag_kernel(domain, {.at = formula, .known = false}, quadrature);
}

LagKernel sampled_lag_kernel(const Value& values, double spacing, double first) {
    std::vector<double> breaks;
    for (std::size_t i = 0; i <= values->size; ++i)
        breaks.push_back(first + (static_cast<double>(i) - 0.5) * spacing);
    const auto at = [=](const Value&, const Value& lags) {
        std::vector<std::size_t> picks(lags->size);
        std::ranges::transform(lags->entries, picks.begin(), [&](double lag) {
            return static_cast<std::size_t>(
                std::clamp(std::rint((lag - first) / spacing), 0.0, static_cast<double>(values->size - 1)));
        });
        return gathered(values, picks);
    };
    return {segments_between(breaks), 0, {.at = at, .known = values->is_constant}};
}

LagKernel formula_lag_kernel(const Domain& domain, Formula formula, Quadrature& quadrature) {
    const Mesh lags = all_lags(domain);
    const Mesh mesh = formula.known ? lags.refined(128)
                                    : lags.graded_towards(0, quadrature.level).refined(quadrature.pieces(8));
    std::vector<Segment> segments = cut_at_switches(segments_between(mesh.breaks), formula, quadrature.level);
    if (formula.known)
        segments = resolved(segments, formula.at, Trace(formula.at));
    std::vector<Segment> support = segments;
    std::erase_if(support, [&](const Segment& segment) {
        return is_all(formula.at(filled(0), constant(mesh_of({&segment, 1}).nodes())), 0);
    });
    return {support.empty() ? segments : support, smooth_degree, std::move(formula)};
}

Field convolved(const Field& field, const LagKernel& kernel, Quadrature& quadrature) {
    return field.transformed([&](const FieldSourceRef& source) {
        const auto at = [source, kernel](const Value&, const Value& points) {
            const auto segments = [&](std::size_t row) {
                return segments_at(points->entries[row], kernel, source->domain);
            };
            const auto weight = [&](const Value& origins, const Value& places) {
                return kernel.formula.at(origins, subtract(origins, places));
            };
            return Functionals{points->size, kernel.degree, segments, weight, kernel.formula.known}.of(
                *source);
        };
        const Formula formula{.at = at, .known = kernel.formula.known};
        return computed(
            source->domain,
            {.formula = formula, .operands = {Field::of(source)}, .smooth_over = kernel.smooth_over},
            quadrature);
    });
}

} // namespace bip
