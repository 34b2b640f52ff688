// Fields whose breaks depend on unknowns, against the same fields written as known formulas.
#include "runtime/program/discretiser.hpp"
#include "runtime/program/jump_term.hpp"
#include "tests/support/model_text.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace bip::testing {
namespace {

struct Case {
    std::string expression;
    double tolerance = 1e-8;
};

// Each unknown is a normal latent, or a path with normal jumps.
std::string model_on(std::string_view domain) {
    return fmt::format(R"(
domain D = {}
prior u ~ levy(D, compound_poisson(2, normal()), 8)
prior w ~ levy(D, compound_poisson(1, normal()), 8)
prior c ~ iid(normal(), 3)
let smooth = field(D, x -> c[1] * sin(pi * x))
let at = 1.5 + c / 8
let xs = [1, 1.17, 1.5, 1.93]
)",
                       domain);
}

// A draw from the prior, and the same as assignments.
struct Point {
    Buffer state;
    std::vector<std::string> assignments;
};

Point point_of(const Discretiser& discretiser, const Domain& domain, Random& random) {
    Point point{draw_state(discretiser.latents, random).value_or(Buffer())};
    std::vector<std::span<const double>> entries;
    std::span<const double> rest = point.state;
    for (const Latent& latent : discretiser.latents) {
        entries.push_back(rest.first(latent.input->size));
        rest = rest.subspan(latent.input->size);
        if (latent.unknown == "c")
            point.assignments.push_back(fmt::format("c=[{}]", fmt::join(entries.back(), ", ")));
    }
    for (const JumpTermRef& term : discretiser.jump_terms) {
        std::string formula = discretiser.latents[term->counts].unknown + "=x -> 0";
        for (std::size_t slot = 0; slot < static_cast<std::size_t>(entries[term->counts][0]); ++slot)
            formula += fmt::format(" + {} * step(x - {})", entries[term->marks[0].latents[0]][slot],
                                   domain.low[0] + domain.length() * entries[term->places.value_or(0)][slot]);
        point.assignments.push_back(formula);
    }
    return point;
}

void check_gradient(Evaluator& evaluator, std::span<const Latent> latents, const Buffer& state,
                    Random& random) {
    constexpr double step = 1e-6;
    Buffer direction;
    for (const Latent& latent : latents)
        for (std::size_t i = 0; i < latent.input->size; ++i)
            direction.push_back(latent.laws.family->is_count ? 0 : random.normal());
    Buffer states = state;
    for (const double side : {step, -step}) {
        states.append_range(state);
        add_scaled(std::span(states).last(state.size()), side, direction);
    }
    evaluator.run(states, 3);
    Buffer weights(evaluator.output(0).size());
    random.fill_normal(weights);
    const double slope =
        (dot(weights, evaluator.output(0, 1)) - dot(weights, evaluator.output(0, 2))) / (2 * step);
    Buffer gradient(state.size());
    evaluator.pull_back(0, weights, gradient);
    CHECK(dot(gradient, direction) == Approx(slope).epsilon(1e-4).margin(1e-4));
}

// Whether it took no quadrature.
bool check_against_formulas(const std::string& model, const Case& tried) {
    INFO(tried.expression);
    const Problem problem = compiled(model, {}, {tried.expression, "u"});
    Discretiser discretiser;
    const Value value = discretiser.value(problem.compilation.answers.front());
    Evaluator evaluator = evaluator_of({.varying = inputs_of(discretiser.latents), .wanted = {value}});
    for (const std::uint64_t seed : {1U, 2U}) {
        Random random(seed);
        const Point point = point_of(discretiser, problem.compilation.answers.back()->type.domain, random);
        check_gradient(evaluator, discretiser.latents, point.state, random);
        CHECK(distance(evaluator.output(0), evaluated(tried.expression, model, point.assignments)) <
              tried.tolerance);
    }
    return discretiser.quadrature.finest == 0;
}

} // namespace

TEST_CASE("operators on moving breaks are exact") {
    for (const char* expression : {"u(xs)",
                                   "u(at)",
                                   "cells(u - 2 * w, 5)",
                                   "integral(u * w)",
                                   "antiderivative(exp(c[1] + u))(xs)",
                                   "antiderivative(antiderivative(u))(at)",
                                   "derivative(antiderivative(u))(xs)",
                                   "cells(antiderivative(u) * field(D, c), 3)",
                                   "convolve(u, gaussian(0.05))(xs)",
                                   "convolve(abs(u), sampled([1, 3, 2], 0.2, -0.1))(xs)",
                                   "convolve(u, sampled(c, 0.2, -0.1))(xs)",
                                   "convolve(u, t -> exp(-abs(t)) * step(t + 0.3))(xs)",
                                   "spectrum(u, [0, 0.5, 7])",
                                   "heat(u, [0.01, 0.1], at = xs)",
                                   "fredholm(u, (x, s) -> cos(x * s), xs, to = x -> x)",
                                   "integral(field(D, x -> step(x - at[1])))",
                                   "cells(field(D, x -> c[2] * (abs(x - at[1]) < at[3] / 9)), 4)",
                                   "spectrum(field(D, x -> sum(c * step(x - at))), [1, 2])",
                                   "cells(field(D, x -> max(x - at[2], 0) + step(x - 1.3)), 3)",
                                   "interpolate([1, 1.4, 2], c)(at)"})
        for (const char* domain : {"interval(1, 3)", "circle(2)"})
            CHECK(check_against_formulas(model_on(domain), {expression}));
}

TEST_CASE("norms and poles see moving breaks") {
    for (const Case& tried :
         {Case{"[norm(u), norm(u, L1), norm(u + w, L(inf))]"}, Case{"norm(u - w, BV)", 1e-6},
          Case{"fredholm(u, (x, s) -> 1 / sqrt(x - s), xs, to = x -> x)", 1e-6}})
        CHECK(check_against_formulas(model_on("interval(1, 3)"), tried));
}

TEST_CASE("smooth maps of moving breaks are integrated piece by piece") {
    for (const char* expression :
         {"integral(exp(u + smooth))", "convolve(exp(u / 3) * smooth, gaussian(0.1))(xs)",
          "spectrum(antiderivative(u), [0.5, 2])", "convolve(u, gaussian(at[1] / 10))(xs)",
          "cells(convolve(u, gaussian(0.1)), 3)", "convolve(u, gaussian(0.1))(at)",
          "cells(field(D, x -> u(x) * cos(x) + step(x - at[1]) * x^3), 2)"})
        for (const char* domain : {"interval(1, 3)", "circle(2)"})
            check_against_formulas(model_on(domain), {expression, 1e-7});
}

TEST_CASE("an unknown point outside an interval gives no value, and a circle wraps it") {
    const auto at_first = [](std::string_view domain, double point) {
        const Problem problem = compiled(model_on(domain), {}, {"field(D, [5, 7])(c[1])"});
        Discretiser discretiser;
        const Value value = discretiser.value(problem.compilation.answers.front());
        Evaluator evaluator = evaluator_of({.varying = inputs_of(discretiser.latents), .wanted = {value}});
        evaluator.run(std::array{point, 0.0, 0.0});
        return evaluator.output(0).front();
    };
    CHECK(std::isnan(at_first("interval(1, 3)", 0.9)));
    CHECK(at_first("interval(1, 3)", 2) == 7);
    CHECK(at_first("interval(1, 3)", 3) == 7);
    CHECK(at_first("circle(2)", -0.5) == 7);
    CHECK(at_first("circle(2)", 4.5) == 5);
}

} // namespace bip::testing
