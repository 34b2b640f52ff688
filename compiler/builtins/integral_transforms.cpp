// Linear maps that integrate a field against a kernel, and the ready-made kernels.
#include "compiler/builtins/families.hpp"

#include <fmt/core.h>

namespace bip {
namespace {

std::vector<Type> of_lag(Call& call, std::size_t) {
    return std::vector(static_cast<std::size_t>(call.continuum("u").dimension()), Type::array());
}

Type convolve(Call& call) {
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

Type gaussian(Call& call) {
    if (call["width"]->constant() && call.number("width") <= 0)
        call.fail_at("width", fmt::format("`width` of `gaussian` must be positive, but it is {}",
                                          call.number("width")));
    return {Type::Kind::kernel};
}

Type sampled(Call& call) {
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

// In 2-D the kernel's x and s are points: vectors of 2.
std::vector<Type> of_fredholm(Call& call, std::size_t argument) {
    const Type point = Type::array(call.continuum("u").dimension() == 1 ? Shape{} : Shape::vector(2));
    return std::vector(call.builtin.parameters[argument].name == "kernel" ? 2 : 1, point);
}

Type fredholm(Call& call) {
    call.require_result("kernel", Type::array());
    for (const std::string_view limit : {"from", "to"}) {
        if (call[limit]) {
            call.continuum("u", 1);
            call.require_result(limit, Type::array());
        }
    }
    return Type::array(call.shape_at("at", call.continuum("u")));
}

Type spectrum(Call& call) {
    return Type::array(Shape::matrix(call.shape_at("frequencies", call.continuum("u")).size(), 2));
}

Type sinogram(Call& call) {
    call.continuum("u", 2);
    return Type::array(Shape::matrix(call.length("angles"), call.count("bins")));
}

} // namespace

Family integral_transform_builtins() {
    const Parameter u{"u", Takes::field};
    const Parameter angles{"angles", Takes::array};
    const Parameter bins = known("bins", Takes::number);
    const Parameter offset{"offset", Takes::number, "0"};
    return {
        {.name = "convolve",
         .parameters = {u, {"kernel", Takes::formula}},
         .manual = "The field ∫ k(x − s) u(s) ds, with u = 0 outside an interval or box. On a circle or "
                   "torus it is periodic: a "
                   "formula is read at the lag wrapped into ±length/2, and the other kernels are summed over "
                   "periods.",
         .example = "convolve(field(circle(), [0, 1, 0, 0]), gaussian(0.05))",
         .type = convolve,
         .function_parameters = of_lag,
         .linearity = bilinear()},
        {.name = "gaussian",
         .parameters = {{"width", Takes::number}},
         .manual = "A kernel for `convolve`: the normal density of this sd.",
         .example = "gaussian(0.02)",
         .type = gaussian},
        {.name = "sampled",
         .parameters = {{"values", Takes::array},
                        known("spacing", Takes::array),
                        known("first", Takes::array)},
         .manual = "A kernel for `convolve`: values[i] within spacing/2 of the lag first + (i − 1)·spacing. "
                   "It is not normalised.",
         .example = "sampled([1, 2, 1], spacing = 0.1, first = -0.1)",
         .type = sampled,
         .linearity = linear_in_first()},
        {.name = "fredholm",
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
         .type = fredholm,
         .function_parameters = of_fredholm,
         .linearity = bilinear()},
        {.name = "spectrum",
         .parameters = {u, {"frequencies", Takes::array}},
         .manual = "∫ u(x) exp(−2πi f·x) dx: a row for each frequency f, with the real and imaginary parts "
                   "in two columns.",
         .example = "spectrum(field(circle(), x -> x), [0, 1, 2])",
         .type = spectrum,
         .linearity = linear_in_first()},
        {.name = "radon",
         .parameters = {u, angles, bins, if_given("extent", Takes::number), offset},
         .manual = "Parallel-beam line integrals averaged over each bin, a row for each angle θ. With t = x "
                   "cos θ + y sin θ from "
                   "the box's centre, the bins cover offset ± extent/2; `extent` defaults to the diagonal.",
         .example = "radon(field(box([0, 1], [0, 1]), (x, y) -> x), angles = [0, 1], bins = 8)",
         .type = sinogram,
         .linearity = linear_in_first()},
        {.name = "fan_beam",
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
         .type = sinogram,
         .linearity = linear_in_first()},
    };
}

} // namespace bip
