// Linear maps that integrate a field against kernels, waves or rays.
#include "compiler/builtins/families.hpp"
#include "compiler/check/values/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::builtins {
namespace {

// In 2-D the kernel's x and s are points: vectors of 2.
std::vector<Type> of_fredholm(Call& call, std::size_t argument) {
    const Type point = Type::array(call.continuum("u").dimension() == 1 ? Shape{} : Shape::vector(2));
    return std::vector(call.builtin.parameters[argument].name == "kernel" ? 2 : 1, point);
}

Type fredholm_type(Call& call) {
    call.require_result("kernel", Type::array());
    for (const std::string_view limit : {"from", "to"}) {
        if (call[limit]) {
            call.continuum("u", 1);
            call.require_result(limit, Type::array());
        }
    }
    return Type::array(call.shape_at("at", call.continuum("u")));
}

Type spectrum_type(Call& call) {
    return Type::array(Shape::matrix(call.shape_at("frequencies", call.continuum("u")).size(), 2));
}

Type sinogram_type(Call& call) {
    call.continuum("u", 2);
    return Type::array(Shape::matrix(call.length("angles"), call.count("bins")));
}

// The differences s − limit and s² − limit² keep one sign inside the range of integration, and vanish to
// first order.
void restate_distances(Analysis& analysis, Analysis::Binding& binding, const NodeRef& kernel,
                       const NodeRef& limit, bool lower) {
    const NodeRef& s = kernel->parameters()[1];
    const auto base_of = [&](const NodeRef& node) -> NodeRef {
        if (node->calls("^") && analysis.value(node->inputs[1]).range().is(2))
            return node->inputs[0];
        return node->calls("*") && node->inputs[0]->hash == node->inputs[1]->hash ? node->inputs[0] : nullptr;
    };
    for (const NodeRef& node : nodes_below(std::array{kernel->body()})) {
        if (!node->calls("-") ||
            node->free_levels != (std::uint64_t{1} << static_cast<unsigned>(kernel->level)))
            continue;
        std::array sides{node->inputs[0], node->inputs[1]};
        const bool squares = base_of(sides[0]) && base_of(sides[1]);
        if (squares)
            sides = {base_of(sides[0]), base_of(sides[1])};
        const bool s_first = sides[0]->hash == s->hash;
        if (sides[s_first ? 0 : 1]->hash != s->hash || sides[s_first ? 1 : 0]->hash != limit->hash)
            continue;
        const Range end = analysis.value(limit).range();
        if (squares && !(end.low >= 0 && analysis.value(s).range().low >= 0))
            continue;
        Value distance = analysis.value(node);
        distance.entries = {
            intersection(distance.range(), s_first == lower ? Range::from(0) : -Range::from(0))};
        distance.regularity.inverse = {!squares || end.low > 0 ? Real(1) : half};
        binding.restate(node, distance.tighten());
    }
}

Value kernel_inside_limits(Step& step, const Value& place, const Value& variable) {
    const NodeRef& kernel = step.argument("kernel");
    Analysis::Binding binding(step.analysis, kernel->level, {place, variable});
    for (const std::string_view name : {"from", "to"})
        if (const NodeRef& limit = step.argument(name); limit && limit->level == kernel->level)
            restate_distances(step.analysis, binding, kernel, limit->body(), name == "from");
    append_new(step.conditions, step.analysis.conditions(kernel->body()));
    return step.analysis.value(kernel->body());
}

Value fredholm(Step& step) {
    const NodeRef& kernel = step.argument("kernel");
    const Domain& domain = step.node->inputs[0]->type.domain;
    Value place = step["at"];
    place.entries = {place.range()};
    Value variable =
        Value::coordinate(hull(extent(domain, 0), extent(domain, domain.dimension() == 2 ? 1 : 0)));
    bool limited = false;
    for (const std::string_view name : {"from", "to"}) {
        if (const NodeRef& limit = step.argument(name)) {
            const Value end = step.apply(limit, {place});
            step.require(end.range().defined && !end.to_modes.varies && !end.to_data.varies &&
                             (end.depends & step[0].depends) == 0,
                         limit,
                         fmt::format("`{}` of `fredholm` does not depend on a field or on the data", name));
            limited = true;
        }
    }
    Value weights = kernel_inside_limits(step, place, variable);
    // Abel's kernel s/√(s² − x²) has a pole of order 1/2 for x > 0, and none at x = 0.
    const Array* places = step.analysis.array(step.argument("at"));
    if (!weights.regularity.size.summable() && places != nullptr && kernel->known() &&
        place.range().low == 0 && variable.range().low == 0 && domain.dimension() == 1) {
        double least = infinity.high();
        for (const double x : places->values)
            least = x > 0 ? std::min(least, x) : least;
        if (std::isfinite(least) && bounded_beside_origin(step.analysis, kernel, variable.range().high))
            weights.regularity.size =
                kernel_inside_limits(step, Value::of({Real::of(least), place.range().high}), variable)
                    .regularity.size;
    }
    const bool stepped = weights.regularity.variation && weights.regularity.size.bounded;
    Value result = against_kernel(step, weights, stepped ? Rates::steps : Rates::kernel);
    if (limited)
        result.entries = {result.range().closure()};
    return result;
}

Value spectrum(Step& step) {
    Value result = integrated(step, step.node->inputs[0], Rates::steps);
    if (step.argument("frequencies")->constant())
        return result;
    result.rates = Rates(step[0].rates[Rates::kernel]);
    if (!step[0].regularity.size.summable())
        forget_growth(result);
    return result;
}

// A bin's mean of line integrals is an integral over a strip or a wedge.
Value sinogram(Step& step) {
    if (const NodeRef& extent = step.argument("extent"))
        step.require(extent, Range::above(0), "positive");
    const Domain& domain = step.node->inputs[0]->type.domain;
    if (step.node->builtin->position_of("source")) {
        const bool outside =
            step["source"].range().low > Real::of(std::hypot(domain.length(0), domain.length(1)) / 2);
        step.require(outside || step[0].regularity.size.power > 2, step.node->inputs[0],
                     "the source of `fan_beam` is outside the box, or the field is bounded");
    }
    Value result = integrated(step, step.node->inputs[0], Rates::steps);
    const bool fixed = std::ranges::all_of(step.node->inputs.begin() + 1, step.node->inputs.end(),
                                           [](const NodeRef& input) { return !input || input->constant(); });
    if (!fixed && !step[0].regularity.size.bounded) {
        forget_growth(result);
        result.rates = Rates(0);
    }
    result.entries = {same_sign(step[0].range(), false)};
    return result;
}

} // namespace

Family integral_transforms() {
    const Parameter u{"u", Takes::field};
    const Parameter angles{"angles", Takes::array};
    const Parameter bins = known("bins", Takes::number);
    const Parameter offset{"offset", Takes::number, "0"};
    return {
        {{.name = "fredholm",
          .parameters = {u,
                         {"kernel", Takes::function},
                         {"at", Takes::array},
                         if_given("from", Takes::function),
                         if_given("to", Takes::function)},
          .manual = "∫ kernel(x, s) u(s) ds for each x in `at`. In 1-D, `from` and `to`, functions of x, "
                    "limit the integral, and "
                    "the kernel may have an integrable pole at either limit.",
          .example =
              "fredholm(field(interval(), x -> x), (x, s) -> 1 / sqrt(x - s), at = [0.5, 1], to = x -> x)",
          .type = fredholm_type,
          .function_parameters = of_fredholm,
          .linearity = bilinear()},
         Transfer{.value = fredholm}},
        {{.name = "spectrum",
          .parameters = {u, {"frequencies", Takes::array}},
          .manual = "∫ u(x) exp(−2πi f·x) dx: a row for each frequency f, with the real and imaginary parts "
                    "in two columns.",
          .example = "spectrum(field(circle(), x -> x), [0, 1, 2])",
          .type = spectrum_type,
          .linearity = linear_in_first()},
         Transfer{.value = spectrum}},
        {{.name = "radon",
          .parameters = {u, angles, bins, if_given("extent", Takes::number), offset},
          .manual = "Parallel-beam line integrals averaged over each bin, a row for each angle θ. With t = x "
                    "cos θ + y sin θ from "
                    "the box's centre, the bins cover offset ± extent/2; `extent` defaults to the diagonal.",
          .example = "radon(field(box([0, 1], [0, 1]), (x, y) -> x), angles = [0, 1], bins = 8)",
          .type = sinogram_type,
          .linearity = linear_in_first()},
         Transfer{.value = sinogram}},
        {{.name = "fan_beam",
          .parameters = {u,
                         angles,
                         bins,
                         {"extent", Takes::number},
                         {"source", Takes::number},
                         {"detector", Takes::number},
                         offset},
          .manual = "As `radon`, with the source at source·(sin θ, −cos θ) and detector point t at "
                    "detector·(−sin θ, cos θ) + "
                    "t·(cos θ, sin θ).",
          .example = "fan_beam(field(box([0, 1], [0, 1]), (x, y) -> x), [0, 1], bins = 8, extent = 3, source "
                     "= 4, detector = 2)",
          .type = sinogram_type,
          .linearity = linear_in_first()},
         Transfer{.value = sinogram}},
    };
}

} // namespace bip::builtins
