// The numerics of convolution, integral equations and spectra.
#include "compiler/ir/builtin.hpp"
#include "runtime/fields/convolution.hpp"
#include "runtime/fields/fredholm.hpp"
#include "runtime/program/numerics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bip {
namespace {

LagKernel lag_kernel(Discretiser& discretiser, const NodeRef& kernel, const Domain& domain) {
    if (kernel->calls("gaussian")) {
        const Value width = discretiser.value(kernel->inputs[0]);
        discretiser.require_not_negative(width, kernel->span, "the width");

        return normal_lag_kernel(domain, width, discretiser.quadrature);
    }
    if (kernel->calls("sampled"))
        return sampled_lag_kernel(discretiser.value(kernel->argument("values")),
                                  discretiser.known(kernel->argument("spacing"), "spacings").front(),
                                  discretiser.known(kernel->argument("first"), "lags").front());
    return formula_lag_kernel(domain, discretiser.formula(kernel), discretiser.quadrature);
}

Field convolve(Discretiser& discretiser, const Node& node) {
    const Field field = discretiser.field(node.inputs[0]);
    return convolved(field, lag_kernel(discretiser, node.argument("kernel"), field.domain()),
                     discretiser.quadrature);
}

Value integral_equation(Discretiser& discretiser, const Node& node) {
    const Field field = discretiser.field(node.inputs[0]);
    const Buffer places = discretiser.known(node.argument("at"), "points");
    const auto limit = [&](std::string_view name, double end) {
        const NodeRef& function = node.argument(name);
        const Value limits =
            function ? discretiser.formula_at(function, constant(places)) : filled(end, places.size());
        if (!limits->is_constant)
            not_computed(function->span, "limits that depend on an unknown");
        if (std::ranges::any_of(limits->entries, [](double value) { return std::isnan(value); }))
            fail(function->span, "this limit is not a number at one of the points");
        return limits->entries;
    };
    const Domain& domain = field.domain();
    const Buffer from = limit("from", domain.low[0]);
    const Buffer to = limit("to", domain.high[0]);
    return fredholm(field, discretiser.formula(node.argument("kernel")), places, from, to,
                    discretiser.quadrature);
}

Value spectrum(Discretiser& discretiser, const Node& node) {
    const Field field = discretiser.field(node.inputs[0]);
    std::vector<Oscillation> rows;
    for (const double frequency : discretiser.known(node.inputs[1], "frequencies"))
        for (const bool imaginary : {false, true})
            rows.push_back({-2 * std::numbers::pi * frequency, imaginary});
    return oscillations(field.domain(), rows, 0).of(field);
}

} // namespace

extern std::vector<Numerics> transform_numerics() {
    return {
        {.name = "convolve", .field = convolve},
        {"fredholm", integral_equation},
        {"spectrum", spectrum},
    };
}

} // namespace bip
