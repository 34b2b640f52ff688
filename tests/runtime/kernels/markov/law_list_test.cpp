// The laws' functions of many values, against their functions of one.
#include "runtime/kernels/markov/path.hpp"
#include "tests/support/linear_fixture.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace bip {
namespace {

TEST_CASE("a list of laws adds their log densities, even where a product would overflow") {
    const LawRef student = testing::standard_law("student_t", {GENERATE(1.0, 3.0, 1e9)});
    const LawRef laplace = testing::standard_law("laplace");
    std::vector<double> values(90);
    Random(1).fill_normal(values);
    values[50] = GENERATE(0.0, 1e200);
    markov::LawList laws;
    laws.push_back(*laplace);
    double sum = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const StandardLaw& law = i == 40 ? *laplace : *student;
        laws.push_back(law);
        sum += law.log_density(values[i]);
    }
    CHECK(laws.log_density(1, values) == Approx(sum).epsilon(1e-12));
    CHECK(student->density(2) == Approx(std::exp(student->log_density(2))).epsilon(1e-12));
}

TEST_CASE("Student precisions that are drawn together have their gamma law") {
    const double degrees = GENERATE(1.0, 2.0, 2.5, 3.0, 4.0, 30.0);
    const std::size_t count = GENERATE(3U, 300U);
    const bool given = GENERATE(false, true);
    const LawRef student = testing::standard_law("student_t", {degrees});
    markov::LawList laws;
    for (std::size_t i = 0; i < count; ++i)
        laws.push_back(*student);

    Random random(count);
    Matrix variances(30'000 / count, count);
    for (std::size_t i = 0; i < variances.rows; ++i)
        if (given)
            laws.draw_variances_given(0, std::vector(count, 2.0), variances.row(i), random);
        else
            laws.draw_variances(0, variances.row(i), random);
    variances.rows *= count;
    variances.columns = 1;

    const double shape = (degrees + (given ? 1 : 0)) / 2;
    const double rate = (degrees + (given ? 4 : 0)) / 2;
    const testing::Draws draws{{variances}};
    for (const double slope : {0.3, 3.0}) {
        const auto transform = draws.expectation(
            [&](std::span<const double> variance) { return std::exp(-slope / variance[0]); });
        CHECK(transform.score(std::pow(1 + slope / rate, -shape)) < 5);
    }
}

} // namespace
} // namespace bip
