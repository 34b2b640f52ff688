// Laws with densities, of every family and over the range of its shapes.
#pragma once

#include "runtime/laws/families.hpp"

#include <catch2/catch.hpp>

namespace bip::examples_of_laws {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

inline LawRef make(std::string_view name, const std::vector<double>& shapes = {}) {
    return law_family(name)->standard(shapes);
}

struct Example {
    std::string name;
    std::vector<double> shapes;
};

inline std::vector<Example> families() {
    std::vector<Example> listed{{"normal", {}},       {"laplace", {}},      {"cauchy", {}},
                                {"student_t", {0.5}}, {"student_t", {4}},   {"student_t", {1e6}},
                                {"horseshoe", {}},    {"stable", {1.5, 0}}, {"stable", {0.7, -0.5}},
                                {"gpq", {0.5, 0.5}},  {"gpq", {2, 0.1}},    {"gpq", {1, 2}},
                                {"lp", {1}},          {"lp", {1.5}},        {"lp", {8}},
                                {"wp", {0.7}},        {"wp", {3}},          {"uniform", {}},
                                {"gamma", {0.2}},     {"gamma", {25}},      {"inverse_gamma", {3}},
                                {"exponential", {}},  {"lognormal", {0.7}}, {"beta", {0.5, 0.5}},
                                {"beta", {2, 5}},     {"half_normal", {}},  {"half_cauchy", {}}};
    // Any other family is tried with each shape at 1.5.
    for (const LawFamily& family : all_laws()) {
        const Example example{std::string(family.name), std::vector(family.shapes.size(), 1.5)};
        if (!family.is_count && !std::ranges::contains(listed, example.name, &Example::name) &&
            make(example.name, example.shapes)->mass_at_zero() == 0)
            listed.push_back(example);
    }
    return listed;
}

inline std::vector<std::pair<std::string, LawRef>> examples() {
    std::vector<std::pair<std::string, LawRef>> laws = {
        {"normal, in the middle", truncated_law(make("normal"), -1, 2)},
        {"normal, in a tail", truncated_law(make("normal"), 5, infinity)},
        {"normal, past underflow", truncated_law(make("normal"), -infinity, -100)},
        {"laplace, across the kink", truncated_law(make("laplace"), -1, 3)},
        {"student, symmetric", truncated_law(make("student_t", {3}), -2, 2)},
        {"cauchy, narrow", truncated_law(make("cauchy"), 1, 1.00001)},
        {"gamma, at the pole", truncated_law(make("gamma", {0.5}), -1, 1e-6)}};
    for (const auto& [name, shapes] : families())
        laws.emplace_back(name + Catch::Detail::stringify(shapes), make(name, shapes));
    return laws;
}

} // namespace bip::examples_of_laws
