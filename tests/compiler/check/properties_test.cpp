// Statuses follow a model's meaning: not its spelling, and monotonely in its decay and tails.
#include "tests/compiler/check/checked.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <rapidcheck.h>
#include <rapidcheck/catch.h>

#include <algorithm>

namespace bip::testing {
namespace {

template <typename Choices>
auto one_of(const Choices& choices) {
    return *rc::gen::elementOf(choices);
}

// From the heaviest tails to the lightest.
constexpr std::array laws{"stable(0.5)", "cauchy()",  "student_t(1.5)", "student_t(2)",  "student_t(4)",
                          "lp(0.5)",     "laplace()", "normal()",       "uniform(-1, 1)"};

struct Sketch {
    std::string basis;
    std::string space;
    std::string forward;
    std::size_t law = 0;
    int quarters = 0; // of the power of decay, so that thresholds are often met exactly
    int logs = 0;     // in halves

    bool levels() const { return basis.starts_with("haar") || basis.starts_with("daubechies"); }

    std::string scale(int spelling) const {
        const double power = quarters / 4.0;
        const std::string base = levels() ? "(2^k)" : "(1 + k)";
        const std::string logarithm = fmt::format("{}^{}", levels() ? "(1 + k)" : "log(2 + k)", logs / 2.0);
        const std::array forms{fmt::format("{}^-{} / {}", base, power, logarithm),
                               fmt::format("1 / ({}^({} / 4) * {})", base, quarters, logarithm),
                               fmt::format("exp(-{} * log{} - log({}))", power, base, logarithm),
                               fmt::format("1 / ({0} * {0})^{1} / {2}", base, power / 2, logarithm),
                               fmt::format("sqrt({}^-{}) * (1 / {})", base, 2 * power, logarithm)};
        return forms.at(static_cast<std::size_t>(spelling));
    }

    std::string plain() const {
        return fmt::format("prior u in {} ~ series({}, k -> {}, {}, 16)\nreport q = integral(u)\nobserve "
                           "[0.3, 0.1, 0.2] ~ normal({}, 0.1)\n",
                           space, basis, scale(0), laws.at(law), fmt::format(fmt::runtime(forward), "u"));
    }

    // Renamed, reordered and split into definitions.
    std::string rewritten(int spelling) const {
        return fmt::format("observe y = G + 0.1 * e\nnoise e ~ normal()\nreport total = integral(ω)\nforward "
                           "G = {}\nprior ω in {} ~ P\n"
                           "let P = series(coefficients = {}, modes = 16, scale = size, basis = E)\nlet size "
                           "= k -> {}\nbasis E = {}\ndata y = [0.3, 0.1, 0.2]\n",
                           fmt::format(fmt::runtime(forward), "ω"), space, laws.at(law), scale(spelling),
                           basis);
    }
};

Sketch any_sketch() {
    return {one_of(std::array{"fourier(circle())", "sine(interval())", "cosine(interval())",
                              "haar(interval())", "daubechies(circle(), 4)", "legendre(interval())"}),
            one_of(std::array{"L1", "L2", "L(4)", "L(inf)", "C", "BV", "H(-0.25)", "H(0.25)", "H1",
                              "Holder(0.5)", "B(0.5, 1)"}),
            one_of(std::array{"{}([0.2, 0.5, 0.7])", "cells({}, 3)", "cells(exp({}), 3)",
                              "convolve({}, gaussian(0.1))([0.2, 0.5, 0.7])^2"}),
            *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, laws.size())),
            *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(1, 12)),
            *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 6))};
}

std::vector<std::string> statuses(const std::string& text) {
    std::vector<std::string> result;
    for (const Claim& claim : Checked(text).certificate.claims)
        result.push_back(fmt::format("{} {}", name_of(claim.kind), name_of(claim.status)));
    return result;
}

const std::string rough = "prior u in L2 ~ series(fourier(circle()), k -> 1 / (1 + k), cauchy(), 9)\n";

} // namespace

TEST_CASE("rewriting a model keeps every status") {
    rc::prop("respelled, renamed, reordered and split", [] {
        const Sketch sketch = any_sketch();
        const std::string rewritten = sketch.rewritten(one_of(std::array{0, 1, 2, 3, 4}));
        RC_LOG() << sketch.plain() << rewritten;
        RC_ASSERT(statuses(sketch.plain()) == statuses(rewritten));
    });
}

TEST_CASE("faster decay and lighter tails never lose a proved prior, nor gain a refutation") {
    rc::prop("monotone", [] {
        const Sketch sketch = any_sketch();
        Sketch better = sketch;
        better.quarters += one_of(std::array{0, 0, 1});
        better.logs += one_of(std::array{0, 1, 2});
        better.law = std::min(sketch.law + one_of(std::array<std::size_t, 3>{0, 1, 3}), laws.size() - 1);
        RC_LOG() << sketch.plain() << better.plain();
        const Status before = Checked(sketch.plain()).certificate.status(ClaimKind::prior);
        const Status after = Checked(better.plain()).certificate.status(ClaimKind::prior);
        RC_ASSERT(before != Status::proved || after != Status::refuted);
    });
}

TEST_CASE("a space is never refuted when a smaller one is proved") {
    rc::prop("embeddings", [] {
        Sketch sketch = any_sketch();
        bool proved = false;
        for (const char* space :
             one_of(std::array{std::array{"H1", "Holder(0.5)", "C", "L(inf)", "L(4)", "L2", "L1"},
                               std::array{"H(1.5)", "H1", "BV", "B(0.5, 1)", "L(1.5)", "L1", "H(-0.75)"}})) {
            sketch.space = space;
            const Status status = Checked(sketch.plain()).certificate.status(ClaimKind::prior);
            RC_LOG() << sketch.plain();
            RC_ASSERT(!proved || status != Status::refuted);
            proved = proved || status == Status::proved;
        }
    });
}

TEST_CASE("every offered fix proves what it promises") {
    std::size_t offered = 0;
    rc::prop("fixes", [&] {
        const Checked checked(any_sketch().plain());
        for (const Fix& fix : checked.certificate.fixes) {
            RC_ASSERT(Checked(checked.fixed(fix)).certificate.status(fix.kind, fix.subject) ==
                      Status::proved);
            ++offered;
        }
    });
    CHECK(offered > 20);
}

TEST_CASE("a refutation gives the place, the numbers, the rule and a fix") {
    const Checked checked(rough);
    REQUIRE(checked.certificate.findings.size() == 1);
    const Diagnostic& finding = checked.certificate.findings.front();
    CHECK(finding.message == "`u` is not in L2");
    CHECK(text_of(checked.request.sources, *finding.span) == "1 / (1 + k)");
    CHECK(finding.label == "decays like k^-1");
    CHECK_THAT(finding.notes.back(), Catch::Contains("trigonometric-series"));
    CHECK_THAT(finding.help, Catch::Contains("(1 + k)^-1.1") && Catch::Contains("normal()"));
    CHECK_FALSE(checked.certificate.admits_sampling());
}

TEST_CASE("an infinite scale is named by its index") {
    CHECK_THAT(Checked("prior u ~ series(sine(interval()), k -> 1 / (k - 100)^2, normal(), 9)")
                   .certificate.claims.front()
                   .reason,
               Catch::Contains("index 100"));
}

TEST_CASE("a model that exists for almost all data may be sampled, and is offered a scale that proves it") {
    const Checked checked(
        "prior a ~ normal()\nprior s ~ half_normal(2)\nobserve [2, 1, 3] ~ normal(exp(a * [1, 2, 3]), s)");
    CHECK(checked.certificate.status(ClaimKind::exists) == Status::generic);
    CHECK(checked.certificate.admits_sampling());
    REQUIRE_FALSE(checked.certificate.fixes.empty());
    CHECK(checked.certificate.fixes.front().replacement == "lognormal(log(2), 1)");
}

TEST_CASE("only a moment that every entry lacks is withheld from the summary") {
    const Certificate certificate =
        Checked("prior a ~ iid(cauchy(), 2)\nprior b ~ iid(cauchy(), 2)\nobserve 1 ~ normal(a[1], 1)")
            .certificate;
    CHECK(certificate.status(ClaimKind::mean, "a") == Status::refuted);
    CHECK_FALSE(certificate.each_entry_lacks(ClaimKind::mean, "a"));
    CHECK(certificate.each_entry_lacks(ClaimKind::mean, "b"));
}

TEST_CASE("the JSON and the explanation carry the claims") {
    const Checked checked(
        "prior u ~ levy(interval(), cauchy(), 8)\nobserve 1 ~ normal(ode((t, x) -> u(t) * x^2, 1, 1), 1)");
    const auto json = nlohmann::json::parse(certificate_json(checked.certificate, checked.request.sources));
    CHECK(json["verdict"] == "well-posed");
    CHECK(json["claims"][0]["subject"] == "u");
    CHECK(json["claims"][0]["line"] == 1);
    CHECK(json["moment_conditions"]["lipschitz_tv"]["holds"] == false);
    CHECK(json["assumptions"].size() == 2);
    CHECK_THAT(certificate_text(checked.certificate, checked.request.sources, true),
               Catch::Contains("Lévy–Khintchine") && Catch::Contains("rule regular-noise"));
    CHECK_THAT(certificate_text(checked.certificate, checked.request.sources, false),
               !Catch::Contains("rule regular-noise"));
}

TEST_CASE("an expression of nearly the greatest depth is judged") {
    std::string text = "prior x0 ~ cauchy()\n";
    for (int i = 1; i <= 480; ++i)
        text += fmt::format("let x{} = abs(x{}) - 1\n", i, i - 1);
    CHECK(Checked(text + "observe 1 ~ normal(tanh(x480), 1)").certificate.status(ClaimKind::mean) ==
          Status::refuted);
}

TEST_CASE("a graph with exponentially many paths is judged once for each node") {
    std::string text = "prior x0 ~ normal()\n";
    for (int i = 1; i <= 60; ++i)
        text += fmt::format("let x{0} = tanh(x{1}) + x{1} * sin(x{1})\n", i, i - 1);
    CHECK(Checked(text + "prior s ~ half_normal()\nobserve [1, 2] ~ normal(x60, s)\nreport r = x60")
              .certificate.verdict() == Verdict::well_posed);
}

} // namespace bip::testing
