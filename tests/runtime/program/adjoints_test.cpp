// Gradients against differences, adjoints against their maps, and programs against the folding of constants.
#include "compiler/ir/builtin.hpp"
#include "runtime/operators/wavelets.hpp"
#include "runtime/operators/waves.hpp"
#include "runtime/program/discretiser.hpp"
#include "tests/support/model_text.hpp"
#include "tests/support/slopes.hpp"

#include <catch2/catch.hpp>
#include <rapidcheck.h>

namespace bip::testing {
namespace {

const std::string unknowns = R"(
domain I = interval(1, 3)
prior s ~ lognormal(0, 0.1)
prior v ~ iid(normal(1, 0.1), 6)
prior w ~ mvnormal(0, [[2, s / 2], [s / 2, s]])
prior u ~ matern(cosine(I), smoothness = s, length = s, modes = 9)
prior f ~ series(fourier(circle()), k -> 1 / (1 + k), normal(), 7)
prior h ~ besov(daubechies(I, 3), 2, 1.5, 8)
prior c ~ differences(I, normal(0, s), 5, level = normal())
let xs = [1.2, 2, 2.7]
)";

void check_gradient(const std::string& expression) {
    INFO(expression);
    const Problem problem = compiled(unknowns, {}, {expression});
    Discretiser discretiser;
    const Value value = discretiser.value(problem.compilation.answers.front());
    Evaluator evaluator = evaluator_of({.varying = inputs_of(discretiser.latents), .wanted = {value}});
    Random random(1);
    const Buffer state = *draw_state(discretiser.latents, random);
    const Buffer weights = normals(value->size, random);
    const Buffer direction = normals(state.size(), random);

    const Slopes slopes = slopes_along(evaluator, state, direction, weights, 1e-6);
    CHECK(slopes.by_adjoint == Approx(slopes.by_differences).epsilon(1e-6).margin(1e-7));

    Replacements fixed;
    std::span<const double> rest = state;
    for (const Latent& latent : discretiser.latents) {
        fixed[latent.input.get()] = constant(rest.first(latent.input->size));
        rest = rest.subspan(latent.input->size);
    }
    CHECK(distance(with_replaced(value, fixed)->entries, evaluator.output(0)) < 1e-10);
}

} // namespace

TEST_CASE("each scalar function's derivative matches differences") {
    for (const Builtin& builtin : all_builtins())
        if (builtin.linearity.entry_by_entry && !builtin.internal)
            check_gradient(std::string(builtin.name) + (builtin.parameters.size() == 1 ? "(v)" : "(v, s)"));
}

TEST_CASE("gradients through every step match differences") {
    for (const char* expression : {"v^s / s - s * v + s^v + (v > s)",
                                   "[max(v), min(v), mean(v), dot(v, v), norm(v, ell(1.5))]",
                                   "cumsum(concat(s, v[2:4], w))",
                                   "reshape(v, 2, 3) @ transpose(reshape(v^2, 2, 3))",
                                   "[[1, 2], [3, 4], [5, 6]] @ reshape(v, 2, 3) @ [[1, 2], [3, 4], [5, 6]]",
                                   "linspace(s, v[1], 4)",
                                   "u(xs)",
                                   "cells(exp(u) * c, 3)",
                                   "f(midpoints(3000))",
                                   "derivative(h)(xs)",
                                   "antiderivative(h + c)(xs)",
                                   "convolve(c, gaussian(s / 5))(xs)",
                                   "convolve(f, sampled(v, 0.1, 0))(xs)",
                                   "fredholm(u, (x, t) -> exp(-s * x * t), xs)",
                                   "spectrum(interpolate(xs, v[1:3]), [0.5, 2])",
                                   "heat(c, [0.1, 0.2], diffusivity = s, at = xs)",
                                   "norm(u, H1) + norm(f, H(0.5)) + norm(c, BV)",
                                   "norm(f, B(0.5, 2)) + norm(f, Holder(0.5))",
                                   "integral(field(I, x -> sum(v * x^v)))",
                                   "integral(field(I, x -> u(x) * (x - 2)))",
                                   "fredholm(u, (x, t) -> step(x - t) * exp(-s * t), xs)",
                                   "convolve(u, t -> step(-t) * exp(t / s))(xs)"})
        check_gradient(expression);
}

TEST_CASE("the gradient of a triangular solve matches differences") {
    const Value input = new_input(6);
    const Value factor = gathered(input, std::array<std::size_t, 4>{0, 6, 1, 2});
    Evaluator evaluator = evaluator_of(
        {.varying = {input},
         .wanted = {total(solved_lower(factor, gathered(input, std::array<std::size_t, 2>{3, 4})))}});
    // With L = [[a, 0], [b, c]] the sum is x / a + (y − b x / a) / c.
    evaluator.run(std::array{2.0, 3.0, 4.0, 6.0, 1.0, 0.0});
    Buffer gradient(6);
    evaluator.pull_back(0, std::array{1.0}, gradient);
    CHECK(evaluator.output(0).front() == Approx(1));
    CHECK(distance(gradient, std::array{-0.375, -0.75, 0.5, 0.125, 0.25, 0.0}) < 1e-14);
}

TEST_CASE("each operator agrees with its adjoint and with its entries") {
    const bool holds = rc::check([](unsigned seed) {
        Random random(seed);
        const std::size_t size = std::size_t{1} << random.below(6);
        const std::size_t steps = 1 + random.below(40);
        std::vector<Wave> waves(size);
        for (Wave& wave : waves)
            wave = {random.below(100), {random.normal(), random.normal()}};
        const std::array offsets{random.uniform(), random.uniform()};
        Buffer points;
        for (std::size_t j = 0; j < steps; ++j)
            for (const double offset : offsets)
                points.push_back((static_cast<double>(j) + offset) / static_cast<double>(steps));
        const OperatorRef by_fft = waves_on_grid(waves, steps, steps, offsets);
        RC_ASSERT(distance(written_out(*by_fft).values, written_out(*waves_at(waves, points)).values) <
                  1e-11);

        const std::vector<double> mask = daubechies_mask(1 + random.below(10));
        for (const OperatorRef& map : {by_fft, wavelet_synthesis(mask, size), subdivision(mask, size),
                                       chain({diagonal_operator(normals(size, random)), running_sum(size),
                                              centring(size), window(steps, size, -2)}),
                                       operator_sum(running_sum(size), window(size, size, 1))}) {
            const Buffer x = normals(2 * map->columns(), random);
            const Buffer y = normals(2 * map->rows(), random);
            Buffer image(y.size());
            Buffer pulled(x.size());
            map->apply(x, image);
            map->adjoint(y, pulled);
            RC_ASSERT(std::abs(dot(image, y) - dot(x, pulled)) < 1e-10);
            RC_ASSERT(
                distance(product(MatrixView::of(x, 2, map->columns()), written_out(*map).transposed()).values,
                         image) < 1e-10);
        }
    });
    CHECK(holds);
}

} // namespace bip::testing
