// What lines do to a session, through piped scripts.
#include "tests/cli/repl/terminal.hpp"

#include <catch2/catch.hpp>

#include <regex>

namespace bip::testing {
namespace {

using Catch::Contains;
using Catch::EndsWith;

// The posterior is normal, with mean 1/2 and variance 1/2.
const std::string mean_model = "prior u ~ normal(0, 1)\nobserve 1 ~ normal(u, 1)\n";

Outcome script(std::string_view lines) {
    return Shell().command("bip", lines);
}

// Each printed probability is within 4 of its printed errors of the next true one.
void check_probabilities(const std::string& out, const std::vector<double>& truths) {
    INFO(out);
    const std::regex pattern("probability ([0-9.]+) ± ([0-9.]+)");
    const std::vector<std::smatch> found(std::sregex_iterator(out.begin(), out.end(), pattern), {});
    REQUIRE(found.size() == truths.size());
    for (std::size_t i = 0; i < truths.size(); ++i) {
        CHECK(std::stod(found[i][2]) < 0.02);
        CHECK(std::abs(std::stod(found[i][1]) - truths[i]) < 4 * std::stod(found[i][2]));
    }
}

} // namespace

TEST_CASE("a definition replaces the earlier one, and what depends on it follows") {
    CHECK(script("let b = 2 * a\nlet a = 1\nb\nlet a = 5\nb\n:undo\nb\n").out ==
          "waiting for `a`\na number: 2\na number: 10\ntook back `let a = 5`\na number: 2\n");
    CHECK(script("let y = [1, 2]\nobserve y[1] ~ normal()\nobserve y[ 1 ] ~ cauchy()\n:show\n").out ==
          "let y = [1, 2]\nobserve y[ 1 ] ~ cauchy()\n");
    const std::string field =
        "let s = 1.5\nprior u ~ matern(sine(interval()), s, 0.2, 8)\nlet s = 2.5\nlet t = 1\n";
    CHECK_THAT(script(field).out, Catch::Matches("u lies in C.* s < 1.5.*\nu lies in C.* s < 2.5.*\n"));
}

TEST_CASE("a faulty line changes nothing, and the script goes on to exit with 1") {
    const std::string model = "let n = 4\nlet m = n\nprior u ~ iid(normal(), m)\n";
    const auto [line, message] = GENERATE(table<std::string, std::string>({
        {"let n = (1 +", "error"},
        {"n = 5", "let"},
        {"let n = -1", ":drop u"},
        {"let n = m", "in terms of itself"},
        {"data n = read(\"absent.csv\")", "absent.csv"},
        {"prior u ~ series(cosine(interval()), k -> k^-2, normal(), 8)", "not defined"},
        {"observe -6 ~ poisson(exp(u[1]))", "error"},
        {"n + z", "`z` is not defined"},
        {":set u = [1, 2]", "a vector of 4"},
        {":set z = 1", "does not define `z`"},
        {":set n = z", "`z` is not defined"},
        {":unset n", "not set"},
        {":seed -1", "whole number"},
        {":run --chains 0", "--chains"},
        {":plto u", "did you mean `:plot`?"},
        {":plot u > u.png", "SVG"},
        {":plot u > absent/u.svg", "absent/u.svg"},
        {":plot [1, 2], [3, 4], [5, 6, 7]", "3 entries"},
        {":help nromal", "normal"},
        {":load absent.bip", "absent.bip"},
        {"let n = \"\xFF\"", "UTF-8"},
    }));
    const Outcome outcome = script(model + line + "\n:show\n");
    INFO(line);
    CHECK(outcome.code == 1);
    CHECK_THAT(outcome.errors, Contains(message) && Contains("line 4 of the script"));
    CHECK_THAT(outcome.out, EndsWith(model));
}

TEST_CASE("a verdict is no failure, but a refused run is") {
    const std::string rough =
        "prior u in L2 ~ series(sine(interval()), 1, normal(), 8)\nobserve 1 ~ normal(integral(u))\n";
    CHECK(script(rough + ":check\n").code == 0);
    CHECK(script(rough + ":run\n").code == 1);
    CHECK_THAT(script(rough + ":run --force --quiet\nintegral(u)\n").out, Contains("FORCED"));
    CHECK(Shell().command("bip repl absent.bip", "1\n").code == 1);
}

TEST_CASE("an undefined name fails only the lines that use it") {
    const Outcome outcome = script("let a = x\nlet b = y\nlet noise = 3\nnoise * 2\na\n");
    CHECK_THAT(outcome.out, EndsWith("a number: 6\n"));
    CHECK_THAT(outcome.errors, Contains("`x` is not defined") && !Contains("`y`"));
}

TEST_CASE("each model in models/ can be typed line by line") {
    for (const auto& entry : std::filesystem::directory_iterator("models")) {
        const std::string text = entry.path().extension() == ".bip" ? text_of_file(entry.path()) : "read(";
        if (text.contains("read("))
            continue;
        const Outcome outcome = script(text);
        INFO(entry.path() << '\n' << outcome.errors);
        CHECK(outcome.code == 0);
        CHECK_THAT(
            outcome.out,
            Contains(entry.path().stem().string().ends_with("_ill_posed") ? "ill-posed" : "well-posed"));
    }
}

TEST_CASE("questions are answered under the run, also after edits, and else under the prior") {
    const std::string seed = GENERATE(as<std::string>(), "1", "2", "3");
    const Outcome outcome =
        script(":seed " + seed + "\n" + mean_model +
               "u > 0\n:run --ess 3000 --quiet --threads 1\nlet v = 2 * u\nv > 0\n"
               "prior z ~ normal(u, 1)\nz > 0\nprior u ~ normal(50, 1)\nv > 0\n:forget\nu > 51\n");
    // Φ(1/√2), Φ(1/√6) and 1 − Φ(1).
    check_probabilities(outcome.out, {0.5, 0.76025, 0.65846, 0.76025, 0.15866});
    CHECK_THAT(outcome.out, Contains("with `z` from its prior; stale"));
}

TEST_CASE("a run is stale only while the posterior differs from its own") {
    const Shell folder;
    const std::string run = mean_model + ":run --quiet --threads 1 -o out\n";
    CHECK_THAT(folder.command("bip", run + "report r = u^2\nobserve 1 ~ normal(u, 2)\n:undo\nr\n").out,
               Contains("under the last run") && !Contains("stale"));
    const Outcome replaced = folder.command("bip", run + ":run --quiet --seed 9 -o out\n:undo\nu\n");
    CHECK_THAT(replaced.errors, Contains("out no longer holds the last run"));
}

TEST_CASE("a mean is shown only where the check proves a variance") {
    CHECK_THAT(script("cauchy(0, 1)\n").out,
               Contains("Read the median") && Contains("a scalar law, under the prior"));
    CHECK_THAT(script("prior u ~ cauchy(0, 1)\natan(u)\n").out, !Contains("Read the median"));
}

TEST_CASE("a changed data file is noticed") {
    const Shell folder;
    folder.write("y.txt", "1\n2\n");
    Terminal terminal(folder);
    terminal.enter("data y = read(\"y.txt\")");
    terminal.enter("prior u ~ normal()");
    terminal.enter("observe y ~ normal(u)");
    terminal.enter(":run --quiet --threads 1");
    const auto written = std::filesystem::last_write_time(folder.path / "y.txt");
    std::filesystem::last_write_time(folder.write("y.txt", "1\n7\n"), written);
    CHECK_THAT(terminal.enter("sum(y)"), Contains("a number: 8\n"));
    CHECK_THAT(terminal.enter("u"), Contains("stale"));
    std::filesystem::remove(folder.path / "y.txt");
    CHECK_THAT(terminal.enter("let z = 1"), Contains("the model has a fault") && !Contains("error:"));
    CHECK_THAT(terminal.enter("data y = [z, z]"), Contains("well-posed"));
}

TEST_CASE("a saved model keeps its comments, finds its data and is valid") {
    const Shell folder;
    std::filesystem::create_directories(folder.path / "a/b");
    folder.write("a/y.txt", "1\n2\n");
    folder.write("a/m.bip", "# The data.\nlet file = \"y.txt\"\ndata y = read(file)\nlet s = 1  # a guess\n"
                            "prior u ~ normal(0,  # centred\n  s)\nobserve y ~ normal(u)\n# The end.");
    const Outcome outcome =
        folder.command("bip repl a/m.bip", "# Wider.\nlet s = 2\ndata z = read(\"y.txt\")\nlet p = (q +\n "
                                           "1)\nlet r = p\n:set s = 3\n:save a/b/n.bip\n");
    CHECK(outcome.code == 0);
    CHECK_THAT(outcome.out, Contains("wait for other statements: p, r") && Contains("not saved: s"));
    CHECK(text_of_file(folder.path / "a/b/n.bip") ==
          "# The data.\nlet file = \"../y.txt\"\ndata y = read(file)\n# Wider.\nlet s = 2  # a guess\n"
          "prior u ~ normal(0,  # centred\n  s)\nobserve y ~ normal(u)\n# The end.\n"
          "data z = read(\"../y.txt\")\n# let p = (q +\n#  1)\n# let r = p\n");
    CHECK(folder.bip("check a/b/n.bip").code == 0);
}

TEST_CASE("saving replaces only what the prompt has read or written") {
    const Shell folder;
    folder.write("other.bip", "let kept = 1\n");
    folder.write("own.bip", "let a = 1\n");
    Terminal terminal(folder);
    terminal.enter(":load own.bip");
    terminal.enter("let a = 2");
    CHECK_THAT(terminal.enter(":save other.bip"), Contains("exists"));
    CHECK(text_of_file(folder.path / "other.bip") == "let kept = 1\n");
    terminal.enter(":save");
    CHECK(text_of_file(folder.path / "own.bip") == "let a = 2\n");
    folder.write("own.bip", "let a = 3\n");
    CHECK_THAT(terminal.enter(":save own.bip"), Contains("changed on disk"));
    CHECK(text_of_file(folder.path / "own.bip") == "let a = 3\n");
    terminal.enter(":save own.bip --force");
    CHECK(text_of_file(folder.path / "own.bip") == "let a = 2\n");
}

TEST_CASE("users' text cannot steer the terminal") {
    const Shell folder;
    folder.write("d.csv", "\"\x1b[2Ja\",b\n1,2\n3,4\n");
    const Outcome outcome = folder.command(
        "bip", "# \x1b[2J\ndata d = read(\"d.csv\")\nlet s = \"\x1b[2J\"\nlet f = x -> "
               "\"\x1b[2J\"\nd\ns\nf\n:show\n:undo\n"
               ":plot d[\"\x1b[2Ja\"], d.b\n:\x1b[2J\n:help \x1b[2J\n:run \x1b[2J\n:save \x1b[2J.bip\n");
    CHECK_THAT(outcome.out, Contains("[2J") && !Contains("\x1b"));
    CHECK_THAT(outcome.errors, Contains("[2J") && !Contains("\x1b"));
}

} // namespace bip::testing
