// Convolution, and its ready-made kernels.
#include "compiler/builtins/families.hpp"
#include "compiler/check/values/fields.hpp"

#include <fmt/format.h>

namespace bip::builtins {
namespace {

std::vector<Type> of_lag(Call& call, std::size_t) {
    return std::vector(static_cast<std::size_t>(call.continuum("u").dimension()), Type::array());
}

Type convolve_type(Call& call) {
    const Domain& domain = call.continuum("u");
    const NodeRef& kernel = call["kernel"];
    if (kernel->kind == Node::Kind::function)
        call.require_result("kernel", Type::array());
    else if (!kernel->type.is(Type::Kind::kernel))
        call.refuse("kernel",
                    "a function of the lag, `gaussian(width)` or `sampled(values, spacing, first)`");
    else if (kernel->calls("sampled") && kernel->argument("values")->type.shape.rank != domain.dimension())
        call.fail_at("kernel", fmt::format("a sampled kernel on {} needs a {} of values", describe(domain),
                                           domain.dimension() == 1 ? "vector" : "matrix"));
    return Type::field(domain);
}

Type gaussian_type(Call& call) {
    if (call["width"]->constant() && call.number("width") <= 0)
        call.fail_at("width", fmt::format("`width` of `gaussian` must be positive, but it is {}",
                                          call.number("width")));
    return {Type::Kind::kernel};
}

Type sampled_type(Call& call) {
    for (const std::string_view name : {"spacing", "first"})
        if (!call.type_of(name).is_number() &&
            (call.type_of("values").shape.rank != 2 || call.length(name) != 2))
            call.refuse(name, "a number");
    if (call.number("spacing") <= 0)
        call.fail_at("spacing", fmt::format("`spacing` of `sampled` must be positive, but it is {}",
                                            call.number("spacing")));
    call.number("first");
    return {Type::Kind::kernel};
}

Value blurred(Step& step, const NodeRef& kernel) {
    const Value& field = step[0];
    const NodeRef& width = kernel->argument("width");
    const bool periodic = step.node->type.domain.periodic();
    Step inner{step.analysis, kernel};
    inner.require(width, Range::above(0), "positive", Condition::Kind::parameter);
    append_new(step.conditions, inner.conditions);
    append_new(step.conditions, step.analysis.conditions(width));
    Value result = integrated(step, step.node->inputs[0], Rates::smooth);
    const Value& spread = step.analysis.value(width);
    if ((!spread.range().bounded() || !(spread.range().low > 0)) && !field.regularity.size.bounded)
        forget_growth(result);
    if (!width->constant())
        result.rates = Rates(field.regularity.size.bounded ? field.rates[Rates::uniform] : 0);
    for (const auto response : {&Value::to_data, &Value::to_modes})
        if ((spread.*response).varies)
            result.*
                response = {true, (result.*response).continuous && (spread.*response).continuous, Growth{}};
    Range range = periodic ? field.range() : field.range() * Range::open(0, 1);
    range.avoids_zero = false;
    result.entries = {range};
    result.regularity = Regularity::smooth();
    if (range.positive())
        result.regularity.inverse = Integrability::uniform();
    if (field.linear && (spread.depends & field.depends) == 0) {
        result.diffuse = field.diffuse;
        result.full = field.full;
        result.linear = true;
    }
    return result;
}

Value convolve(Step& step) {
    const NodeRef& kernel = step.argument("kernel");
    if (kernel->calls("gaussian"))
        return blurred(step, kernel);
    const Domain& domain = step.node->type.domain;
    Value weights;
    if (kernel->calls("sampled")) {
        append_new(step.conditions, step.analysis.conditions(kernel->argument("values")));
        weights = step.analysis.value(kernel->argument("values"));
        step.require(weights.range().finite && weights.range().defined, kernel,
                     "the sampled kernel is finite");
        weights.entries = {hull(weights.range(), Range::point(0))};
        weights.diffuse = 0;
        weights.regularity = Regularity::piecewise_constant();
    } else {
        std::vector<Value> lags;
        for (std::size_t axis = 0; axis < kernel->parameters().size(); ++axis) {
            const Real reach = Real::of(domain.length(axis)) * (domain.periodic() ? half : 1);
            lags.push_back(Value::coordinate({-reach, reach}));
        }
        weights = step.apply(kernel, lags);
        const auto bounded_on = [&](const Real& reach) {
            return bounded_beside_origin(step.analysis, kernel, reach);
        };
        const Range lag = lags.front().range();
        if (!weights.regularity.size.bounded && lags.size() == 1 && bounded_on(lag.low) &&
            bounded_on(lag.high)) {
            weights.regularity.size = Integrability::uniform();
            weights.above = weights.below = kernel->known() ? Growth::bounded() : Growth{};
            if (weights.to_modes.varies || weights.to_data.varies)
                weights.regularity.size = {};
        }
    }
    const bool stepped = weights.regularity.variation && weights.regularity.size.bounded;
    const Integrability& size = step[0].regularity.size;
    Value result = against_kernel(step, weights, stepped ? Rates::steps : Rates::kernel);
    // The convolution of a function in L^p with one in its dual is continuous.
    if (size.summable() || (stepped && step[0].regularity.sobolev > -half))
        result.regularity = {.size = Integrability::uniform(), .point_derivatives = 0, .continuous = true};
    else
        result.regularity = {.size = {2}, .point_derivatives = 0};
    result.rates.of[Rates::uniform] = size.power > 2 && weights.regularity.size.bounded
                                          ? min(step[0].rates[Rates::square], result.rates[Rates::point])
                                          : Real(0);
    return result;
}

bool peel_blur(Analysis&, const NodeRef& node, Reading& reading) {
    reading.smoothed = true;
    return node->inputs[1]->calls("gaussian") && node->inputs[1]->known();
}

} // namespace

Family convolutions() {
    return {
        {{.name = "convolve",
          .parameters = {{"u", Takes::field}, {"kernel", Takes::formula}},
          .manual =
              "The field ∫ k(x − s) u(s) ds, with u = 0 outside an interval or box. On a circle or "
              "torus it is periodic: a "
              "formula is read at the lag wrapped into ±length/2, and the other kernels are summed over "
              "periods.",
          .example = "convolve(field(circle(), [0, 1, 0, 0]), gaussian(0.05))",
          .type = convolve_type,
          .function_parameters = of_lag,
          .linearity = bilinear()},
         Transfer{.value = convolve, .peel = peel_blur}},
        {{.name = "gaussian",
          .parameters = {{"width", Takes::number}},
          .manual = "A kernel for `convolve`: the normal density of this sd.",
          .example = "gaussian(0.02)",
          .type = gaussian_type}},
        {{.name = "sampled",
          .parameters = {{"values", Takes::array},
                         known("spacing", Takes::array),
                         known("first", Takes::array)},
          .manual = "A kernel for `convolve`: values[i] within spacing/2 of the lag first + (i − 1)·spacing. "
                    "It is not normalised.",
          .example = "sampled([1, 2, 1], spacing = 0.1, first = -0.1)",
          .type = sampled_type,
          .linearity = linear_in_first()}},
    };
}

} // namespace bip::builtins
