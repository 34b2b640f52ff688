// The program as users run it: its output, its files and its exit codes.
#include "cli/report/run_text.hpp"
#include "tests/cli/shell.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace bip::testing {
namespace {

using Catch::Contains;

constexpr std::string_view normal_mean =
    "let y = 1000001\nprior u ~ normal(1e6, 1)\nobserve y ~ normal(u, 1)\n";
constexpr std::string_view too_rough =
    "prior u in L2 ~ series(sine(interval()), 1, normal(), 8)\nobserve 1 ~ normal(integral(u))\n";

} // namespace

TEST_CASE("eval prints CSV in full precision") {
    const Shell shell;
    shell.write("m.bip", "domain I = interval()\nprior u ~ levy(I, normal(), 2)\n");
    CHECK(shell.bip("eval m.bip '[[1, 0.1], [1e6 + 1 / 3, -2]]'").out == "1,0.1\n1000000.3333333334,-2\n");
    CHECK(shell.bip("eval --set 'u=field(I, [3, 4])' m.bip '2 * u'").out == "6\n8\n");
    const Outcome unpinned = shell.bip("eval m.bip u");
    CHECK(unpinned.code == 1);
    CHECK_THAT(unpinned.errors, Contains("--set"));
}

TEST_CASE("exit codes tell faults from usage and from verdicts") {
    const Shell shell;
    shell.write("good.bip", normal_mean);
    shell.write("rough.bip", too_rough);
    shell.write("slip.bip", "prior u ~ series(cosine(interval()), k -> k^-2, normal(), 8)\n");
    shell.write("count.bip", "prior u ~ lognormal()\nobserve -6 ~ poisson(u)\n");
    shell.write("empty.bip", "");
    shell.write("broken.bip", "let a = (1\n");
    const auto [arguments, code] = GENERATE(table<std::string, int>({
        {"check good.bip", 0},
        {"check good.bip --require lipschitz_tv --json", 0},
        {"check --ir rough.bip", 0},
        {"--version", 0},
        {"check absent.bip", 1},
        {"check broken.bip", 1},
        {"run broken.bip", 1},
        {"check empty.bip", 1},
        {"check slip.bip", 1},
        {"run count.bip --force", 1},
        {"run good.bip --set z=1", 1},
        {"run good.bip --sampler markov", 1},
        {"check", 2},
        {"sample good.bip", 2},
        {"run good.bip --chains -1", 2},
        {"run good.bip --ess 10 --draws 10", 2},
        {"check good.bip --require everything", 2},
        {"check rough.bip", 4},
        {"run rough.bip", 4},
        {"run good.bip --draws 10", 5},
    }));
    const Outcome outcome = shell.bip(arguments);
    INFO(arguments << '\n' << outcome.errors);
    CHECK(outcome.code == code);
    CHECK(outcome.errors.empty() == (code == 0));
    CHECK(std::filesystem::exists(shell.path / "good.out") == (code == 5));
}

TEST_CASE("a run says what it chose, keeps its digits, and repeats on any number of threads") {
    const Shell shell;
    shell.write("m.bip", normal_mean);
    const Outcome first = shell.bip("run m.bip --seed 5 --threads 1 --ess 4000");
    CHECK(first.code == 0);
    CHECK_THAT(first.out,
               Contains("sampler: gaussian, because") && Contains("1000000.") && Contains("results: m.out"));
    CHECK(shell.bip("run m.bip --seed 5 --threads 3 --ess 4000 --quiet").out.empty());
    CHECK(text_of_file(shell.path / "m.out/summary.csv") == text_of_file(shell.path / "m-2.out/summary.csv"));
    const auto record = nlohmann::json::parse(text_of_file(shell.path / "m.out/run.json"));
    CHECK(record["model"] == normal_mean);
    CHECK(record["check"]["verdict"] == "well-posed");
    CHECK(record["min_ess"] >= 4000);
}

TEST_CASE("bad input leaves an earlier run as it was") {
    const Shell shell;
    shell.write("m.bip", "data d = read(\"d.csv\")\nprior u ~ normal()\nobserve d.y ~ normal(u)\n");
    shell.write("d.csv", "t,y\n1,2\n2,NA\n3,1\n");
    CHECK_THAT(shell.bip("run m.bip -o out --seed 1").out,
               Contains("1 missing observation of d.y dropped, 2 left"));
    const std::string earlier = text_of_file(shell.path / "out/run.json");
    shell.write("d.csv", "t,y\n1,2\n2,1e999\n");
    const Outcome outcome = shell.bip("run m.bip -o out");
    CHECK(outcome.code == 1);
    CHECK_THAT(outcome.errors, Contains("d.csv, line 3") && Contains("m.bip:"));
    CHECK(text_of_file(shell.path / "out/run.json") == earlier);
}

TEST_CASE("--force samples an ill-posed model, and marks the run") {
    const Shell shell;
    shell.write("m.bip", too_rough);
    const Outcome outcome = shell.bip("run m.bip --force --seed 1");
    CHECK(outcome.code == 0);
    CHECK_THAT(outcome.out, Contains("FORCED"));
    CHECK(nlohmann::json::parse(text_of_file(shell.path / "m.out/run.json"))["forced"] == true);
}

TEST_CASE("each model in models/ converges with default flags, or is refused if it is named ill-posed") {
    std::size_t count = 0;
    for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::absolute("models"))) {
        if (entry.path().extension() != ".bip")
            continue;
        const Outcome outcome = Shell().bip(fmt::format("run '{}' --seed 1", entry.path().string()));
        INFO(entry.path() << '\n' << outcome.errors);
        if (entry.path().stem().string().ends_with("_ill_posed")) {
            CHECK(outcome.code == 4);
            CHECK_THAT(outcome.errors, Contains("help: let the scale decay faster"));
        } else {
            CHECK(outcome.code == 0);
            CHECK_THAT(outcome.out, Contains("check:   well-posed"));
        }
        CHECK_THAT(text_of_file("models/README.md"), Contains(entry.path().filename().string()));
        ++count;
    }
    CHECK(count >= 16);
}

TEST_CASE("the progress line shows the ESS and the time left, within its width") {
    const Progress progress{.draws = 250, .fraction = 0.5, .min_ess = 212.3, .seconds_left = 3.21};
    CHECK(progress_line(progress, {}, 80) ==
          "████████████░░░░░░░░░░░░ 1000 draws, ESS 212 of 400, 3.2 s left");
    CHECK(progress_line(progress, {}, 19) == "1000 draws, ESS 212");
}

TEST_CASE("fmt rewrites what it can, and nothing else") {
    const Shell shell;
    const auto messy = shell.write("messy.bip", "let a=1");
    const auto broken = shell.write("broken.bip", "let a=(1");
    const Outcome checked = shell.bip("fmt --check messy.bip");
    CHECK((checked.code == 1 && checked.out == "messy.bip:1: not formatted\n"));
    CHECK(shell.bip("fmt - <messy.bip").out == "let a = 1\n");
    CHECK(text_of_file(messy) == "let a=1");

    const Outcome both = shell.bip("fmt broken.bip messy.bip");
    CHECK(both.code == 1);
    CHECK_THAT(both.errors, Contains("broken.bip:1:7"));
    CHECK(text_of_file(broken) == "let a=(1");
    CHECK(text_of_file(messy) == "let a = 1\n");
    std::filesystem::last_write_time(messy, {});
    CHECK(shell.bip("fmt messy.bip").code == 0);
    CHECK(std::filesystem::last_write_time(messy) == std::filesystem::file_time_type{});
}

TEST_CASE("help and the shell's completion follow the command line") {
    const Shell shell;
    CHECK_THAT(shell.bip("help").out, Contains("completion") && Contains("matern"));
    CHECK_THAT(shell.bip("help run").out, Contains("--chains"));
    CHECK_THAT(shell.bip("help chekc").errors, Contains("did you mean `check`?"));
    CHECK_THAT(shell.bip("completion bash").out, Contains("--complete"));
    CHECK_THAT(shell.bip("--complete run m.bip --ch").out, Catch::StartsWith("words\n--chains\t"));
    CHECK(shell.bip("--complete run --set n = 5 ''").out == "models\n");
    CHECK(shell.bip("--complete run m.bip -o ''").out == "folders\n");
    CHECK(shell.bip("--complete fmt a.bip ''").out == "models\n");
    CHECK(shell.bip("--complete run --sampler=mark").out == "words\n--sampler=markov\n");
    CHECK(shell.bip("--complete check --require = va").out == "words\nvariance\n");
}

TEST_CASE("a word that is no command gets a suggestion") {
    const Shell shell;
    CHECK(shell.bip("chek m.bip").code == 2);
    CHECK_THAT(shell.bip("chek m.bip").errors, Catch::Contains("did you mean `bip check`?"));
    CHECK_THAT(shell.bip("m.bip").errors, Catch::Contains("did you mean `bip run m.bip`?"));
}

TEST_CASE("a warning names an entry as the table does") {
    const Shell shell;
    shell.write("m.bip", "prior u ~ normal([[0, 0], [0, 0]], 1)\n");
    CHECK_THAT(shell.bip("run m.bip --draws 20 --seed 1").errors,
               Catch::Matches(R"([^]*worst entry is u\[[12], [12]\][^]*)"));
}

} // namespace bip::testing
