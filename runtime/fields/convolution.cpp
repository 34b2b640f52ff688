#include "runtime/fields/convolution.hpp"

#include "compiler/fault.hpp"
#include "runtime/fields/computed.hpp"
#include "runtime/fields/fredholm.hpp"
#include "runtime/fields/heat.hpp"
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

constexpr double normal_reach = 9; // in standard deviations

LagKernel known_normal(double sd) {
    return {segments_between(Mesh{{-normal_reach * sd, normal_reach * sd}}.refined(12).breaks),
            smooth_degree,
            {[sd](const Value&, const Value& lags) { return normal_density(lags, filled(sd)); }},
            1.5 * sd,
            filled(sd)};
}

double longest_lag(const Domain& domain) {
    return domain.periodic() ? domain.length() / 2 : domain.length();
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

Value integrated(const FieldSource& source, const LagKernel& kernel, std::span<const double> points) {
    const auto segments = [&](std::size_t row) { return segments_at(points[row], kernel, source.domain); };
    const auto weight = [&](const Value& origins, const Value& places) {
        return kernel.formula.at(origins, subtract(origins, places));
    };
    return Functionals{points.size(), kernel.degree, segments, weight, kernel.formula.known}.of(source);
}

// A blur is two blurs of sd / √2. The second is a sum over a grid of step 0.37 sd, whose relative error is
// exp(−π² / (2 · 0.37²)) < 10⁻¹⁵, and whose weights are positive. Null unless that grid is far coarser than
// both the source and the points.
Value blurred_through_a_grid(const FieldSource& source, double sd, std::span<const double> points) {
    const Domain& domain = source.domain;
    const double half_sd = sd / std::numbers::sqrt2;
    const double steps = std::ceil(domain.length() / (0.37 * sd));
    const double step = domain.length() / steps;
    const double reach = std::ceil(normal_reach * half_sd / step); // in steps
    const double margin = domain.periodic() ? 0 : reach + 1;
    const double count = steps + 2 * margin;
    if (source.moving() != nullptr ||
        3 * count > static_cast<double>(std::min(points.size(), source.pieces().values->size)))
        return nullptr;
    require_few_weights(points.size() * static_cast<std::size_t>(2 * reach + 1));
    Buffer grid(static_cast<std::size_t>(count));
    for (std::size_t j = 0; j < grid.size(); ++j)
        grid[j] = domain.low[0] + (static_cast<double>(j) - margin) * step;
    Sparse sums{grid.size()};
    Buffer lags;
    for (const double point : points) {
        const double place = (point - domain.low[0]) / step;
        for (std::size_t k = 0; k <= static_cast<std::size_t>(2 * reach); ++k) {
            const double node = std::rint(place) - reach + static_cast<double>(k);
            const double column = node + margin;
            sums.add(static_cast<std::size_t>(column - count * std::floor(column / count)), 0.0);
            lags.push_back((place - node) * step);
        }
        sums.end_row();
    }
    add_scaled(sums.values, step, normal_density(constant(std::move(lags)), filled(half_sd))->entries);
    return sparsely_mapped(std::move(sums), integrated(source, known_normal(half_sd), grid));
}

// The masses of two poles in one place do not multiply, so the integrand at such a point is resolved whole.
double across_poles(const Field& field, const Formula& of_lag, double point, Quadrature& quadrature) {
    const auto of_places = [](const TaggedFunction& function) -> TaggedFunction {
        return [function](const Value& origins, const Value& places) {
            return function(origins, subtract(origins, places));
        };
    };
    Formula kernel{of_places(of_lag.at)};
    std::ranges::transform(of_lag.switches, std::back_inserter(kernel.switches), of_places);
    const Domain& domain = field.domain();
    const int periods = domain.periodic() ? 1 : 0;
    double sum = 0;
    for (int k = -periods; k <= periods; ++k) {
        const double origin = point + k * domain.length();
        const double from = std::clamp(origin - longest_lag(domain), domain.low[0], domain.high[0]);
        const double to = std::clamp(origin + longest_lag(domain), domain.low[0], domain.high[0]);
        sum += fredholm(field, kernel, {&origin, 1}, {&from, 1}, {&to, 1}, quadrature)->entries.front();
    }
    return sum;
}

bool poles_meet(const Field& field, const LagKernel& kernel, double point) {
    const Domain& domain = field.domain();
    const auto is_pole = [&](double lag) {
        const double place = point - lag;
        const bool is_inside = domain.periodic() || (place >= domain.low[0] && place <= domain.high[0]);
        return is_inside && std::isinf(field.at(std::array{place})->entries.front());
    };
    return std::ranges::any_of(kernel.segments, [&](const Segment& lags) {
        return lags.mass && (is_pole(lags.from) || is_pole(lags.to));
    });
}

Value convolved_at(const FieldSourceRef& source, const LagKernel& kernel, std::span<const double> points,
                   Quadrature& quadrature) {
    if (kernel.normal_sd && kernel.normal_sd->is_constant)
        if (Value blurred = blurred_through_a_grid(*source, kernel.normal_sd->entries.front(), points))
            return blurred;
    Value values = integrated(*source, kernel, points);
    if (!values->is_constant || !has_pole(*source))
        return values;
    const Field field = Field::of(source);
    Buffer entries = values->entries;
    for (std::size_t i = 0; i < points.size(); ++i)
        if (poles_meet(field, kernel, points[i]))
            entries[i] = across_poles(field, kernel.formula, points[i], quadrature);
    return constant(std::move(entries));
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
        return known_normal(sd);
    }
    const int periods = domain.periodic() ? 6 : 0;
    const Value sd = domain.periodic() ? entrywise("min", {width, filled(domain.length())}) : width;
    const auto formula = [=, period = domain.length()](const Value&, const Value& lags) {
        Value sum = filled(0);
        for (int k = -periods; k <= periods; ++k)
            sum = add(sum, normal_density(add(lags, filled(k * period)), sd));
        return sum;
    };
    LagKernel kernel = formula_lag_kernel(domain, {.at = formula, .known = false}, quadrature);
    kernel.normal_sd = width;
    return kernel;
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
    const Mesh lags{{-longest_lag(domain), 0, longest_lag(domain)}};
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
        // On a circle, a blur is heat flow for a time sd² / 2.
        if (kernel.normal_sd && source->domain.periodic() && source->coefficients_in(Eigenbasis::fourier)) {
            const Value time = multiply(filled(0.5), power(kernel.normal_sd, 2));
            return heat_flow(Field::of(source), Eigenbasis::fourier, time, quadrature)[0].terms[0].source;
        }
        const auto at = [source, kernel, &quadrature](const Value&, const Value& points) {
            return convolved_at(source, kernel, points->entries, quadrature);
        };
        const Formula formula{.at = at, .known = kernel.formula.known};
        return computed(
            source->domain,
            {.formula = formula, .operands = {Field::of(source)}, .smooth_over = kernel.smooth_over},
            quadrature);
    });
}

} // namespace bip
