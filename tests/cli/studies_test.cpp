// The studies as commands: their JSON, text, exit codes and twins at the prompt.
#include "tests/cli/shell.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

namespace bip::testing {
namespace {

using Catch::Contains;
using nlohmann::json;

const std::string series = "let law = normal(0, 1)\nlet decay = 2\n"
                           "prior u in L2 ~ series(cosine(interval()), k -> (1 + k)^-decay, law, 16)\n"
                           "observe [1, 0.5] ~ normal(u([0.1, 0.7]), 0.3)\nreport mean_u = integral(u)\n";

} // namespace

TEST_CASE("far from the limit, converge gives a rate with a doubt, and says how the means move") {
    const Shell shell;
    shell.write("m.bip", "prior u ~ series(cosine(interval()), k -> 1 / (1 + k)^2, normal(), 64)\n"
                         "observe linspace(0, 0, 32) ~ normal(u(midpoints(32)), 0.02)\n");
    const Outcome far = shell.bip("converge m.bip --modes 7,10 --reference 64 --seed 1");
    CHECK_THAT(far.out, Contains("means:") && !Contains("none could be fitted") && !Contains("predicted"));
    CHECK_THAT(far.errors, Contains("may not be that of the limit"));
    CHECK_THAT(shell.bip("converge m.bip --modes 1,2 --reference 64 --seed 1").errors,
               Contains("no rate is fitted"));
}

TEST_CASE("each study prints JSON that does not depend on the threads") {
    const Shell shell;
    shell.write("m.bip", series);
    const auto study = [&](const std::string& words) {
        const Outcome outcome = shell.bip(words + " m.bip --json --seed 1 --threads 1");
        INFO(outcome.errors);
        CHECK(outcome.code == 0);
        CHECK(shell.bip(words + " m.bip --json --seed 1 --threads 3").out == outcome.out);
        return json::parse(outcome.out);
    };
    const json stability = study("stability --sizes 0.1,0.01");
    CHECK(stability["perturbation"][1].get<double>() == Approx(0.1));
    CHECK(stability["hellinger"][1] < stability["total_variation"][1]);
    CHECK(stability["proved_slope"] == 1);

    const json refinement = study("converge --modes 4,8,16");
    CHECK(refinement["modes"] == json{4, 8, 16});
    CHECK(refinement["hellinger"].size() == 3);
    CHECK(refinement["rate"] > 0.5);
    CHECK(refinement["proved_rate"].is_number());

    const json calibration = study("calibrate --replicates 50");
    CHECK(calibration["uniform"] == true);
    CHECK(calibration["false_alarm_rate"] == 0.01);

    const json mode = study("map");
    CHECK(mode.size() == 2);
    CHECK(mode["u"].size() == 16);
    CHECK(mode["mean_u"].is_number());
}

TEST_CASE("studies say what they cannot do") {
    const Shell shell;
    shell.write("m.bip", series);
    const Outcome pole = shell.bip("map m.bip --set 'law=wp(0.5)' --json");
    CHECK((pole.code == 1 && pole.out.empty()));
    CHECK_THAT(pole.errors, Contains("no mode") && Contains("--epsilon"));
    CHECK_THAT(shell.bip("map m.bip --set 'law=wp(0.5)' --epsilon 0.01").out, Contains("ε-regularised"));
    CHECK(shell.bip("stability m.bip --set decay=0.3").code == 4);
    CHECK_THAT(shell.bip("converge m.bip --against mesh").errors, Contains("no solver with a `mesh`"));
    CHECK_THAT(shell.bip("stability m.bip --sizes 100,200").errors, Contains("warning: no slope is fitted"));
    for (const std::string wrong : {"stability --sizes 0", "converge --tolerance 1", "map --epsilon nan"})
        CHECK(shell.bip(wrong + " m.bip").code == 2);
}

TEST_CASE("the prompt has the studies, with their flags") {
    const Shell shell;
    const Outcome outcome =
        shell.command("bip repl", series + ":map\n:stability\n:converge --svg rate.svg\n"
                                           ":calibrate --replicates 20\n:help converge\n");
    CHECK(outcome.code == 0);
    CHECK_THAT(outcome.out, Contains("convex") && Contains("slope:") && Contains("advice:") &&
                                Contains("uniform:") && Contains("--reference"));
    CHECK_THAT(text_of_file(shell.path / "rate.svg"), Contains("proved slope"));
    CHECK_THAT(shell.bip("--complete converge m.bip --against ''").out, Contains("mesh"));
}

} // namespace bip::testing
