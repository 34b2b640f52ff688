// The steps that stand for dearer ones, against those.
#include "runtime/fields/plane/quadrants.hpp"
#include "runtime/fields/plane/rays.hpp"
#include "runtime/program/discretiser.hpp"
#include "tests/support/model_text.hpp"
#include "tests/support/slopes.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

namespace bip::testing {
namespace {

void check_slopes_at(Evaluator& evaluator, const Buffer& state, std::size_t outputs, double step = 1e-6) {
    Random random(1);
    const Slopes slopes =
        slopes_along(evaluator, state, normals(state.size(), random), normals(outputs, random), step);
    CHECK(slopes.by_adjoint == Approx(slopes.by_differences).epsilon(1e-4));
}

} // namespace

TEST_CASE("a law with an unknown shape has the map and the density of the known one") {
    const auto [name, shapes] = GENERATE(table<std::string, std::vector<double>>({
        {"student_t", {3.7}},
        {"gamma", {0.03}},
        {"beta", {2.5, 1.4}},
        {"gpq", {0.8, 0.6}},
        {"stable", {1.37, 0}},
        {"stable", {1.98, -0.5}},
    }));
    CAPTURE(name, shapes);
    const LawRef known = law_family(name)->standard(shapes);
    EntryLaws laws{law_family(name), {new_input(1)}};
    for (const double shape : std::span(shapes).subspan(1))
        laws.parameters.push_back(filled(shape));
    const Buffer state{shapes[0], -2.9, -1, -0.02, 0.01, 0.4, 1.7, 3.3};
    const Value noise = new_input(state.size() - 1);
    const Value entries = from_normal(laws, noise);
    Evaluator evaluator = evaluator_of(
        {.varying = {laws.parameters[0], noise}, .wanted = {log_densities(laws, entries), entries}});
    evaluator.run(state);
    for (std::size_t i = 0; i < noise->size; ++i) {
        const double entry = evaluator.output(1)[i];
        CHECK(known->to_normal(entry) == Approx(state[i + 1]).epsilon(0).margin(1e-7));
        CHECK(evaluator.output(0)[i] == Approx(known->log_density(entry)).epsilon(0).margin(1e-7));
    }
    check_slopes_at(evaluator, state, noise->size, 1e-5);
}

TEST_CASE("a kernel with one unknown number gives the integrals of the known one") {
    const std::string call = GENERATE("convolve(u, gaussian(w))(t)", "convolve(f, gaussian(w))(t)",
                                      "fredholm(u, (x, s) -> w / (w^2 + (x - s)^2), t)");
    INFO(call);
    const std::string model =
        "let t = [0.1, 0.45, 0.8]\nprior w ~ exponential(1)\n"
        "let u = field(interval(), [1, -2, 0.5])\nlet f = field(circle(), [1, -2, 0.5])\n";
    const Problem problem = compiled(model, {}, {call});
    Discretiser discretiser(2);
    const Value value = discretiser.value(problem.compilation.answers.front());
    Evaluator evaluator = evaluator_of({.varying = inputs_of(discretiser.latents), .wanted = {value}});
    for (const double width : {0.03, 0.0625, 0.3}) {
        evaluator.run(std::array{width});
        CHECK(distance(evaluator.output(0), evaluated(call, model, {fmt::format("w={}", width)})) < 1e-7);
        check_slopes_at(evaluator, {width}, value->size);
    }
}

TEST_CASE("rays through quadrants agree with rays through their cells") {
    const Domain box =
        compiled("", {}, {"field(box([1, 3], [-1, 0]), 0)"}).compilation.answers.front()->type.domain;
    const Scanner scanner{
        .angles = {0, 0.4, 2, 4, std::numbers::pi / 2}, .bins = 7, .extent = 1.9, .offset = 0.1};
    const std::vector inputs{new_input(2), new_input(2), new_input(2)};
    Quadrature quadrature;
    const Value rays =
        sinogram(quadrants(box, {inputs[0], inputs[1]}, inputs[2], {4, 4}, quadrature), scanner, quadrature);
    Evaluator evaluator = evaluator_of({.varying = inputs, .wanted = {rays}});
    const Buffer state{1.5, 2, -0.25, -0.75, 2, -1};
    evaluator.run(state);
    CHECK(distance(evaluator.output(0),
                   evaluated("radon(field(box([1, 3], [-1, 0]), [[0, 0, 0, 0], [0, 0, 0, 2], [0, -1, -1, 1], "
                             "[0, -1, -1, 1]]), [0, 0.4, 2, 4, pi / 2], 7, 1.9, 0.1)")) < 1e-9);
    check_slopes_at(evaluator, state, rays->size);
}

} // namespace bip::testing
