// Runs that are broken, resumed, split over threads or kept from an earlier version.
#include "tests/cli/shell.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <random>

namespace bip::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

constexpr std::string_view path_model = R"(domain I = interval()
data d = read("d.csv")
let n = 4
prior s ~ lognormal(-1, 0.3)
prior u ~ levy(I, LAW, n)
observe d.y ~ normal(u(d.t), s)
)";

struct PathShell : Shell {
    explicit PathShell(std::string_view increments = "normal()") {
        std::string text(path_model);
        write("m.bip", text.replace(text.find("LAW"), 3, increments));
        write("d.csv", "t,y\n0.1,0.2\n0.4,0.1\n0.6,1.3\n0.9,1.1\n");
    }

    std::string summary(const std::string& folder) const {
        return text_of_file(path / folder / "summary.csv");
    }
    nlohmann::json record(const std::string& folder) const {
        return nlohmann::json::parse(text_of_file(path / folder / "run.json"));
    }
};

} // namespace

TEST_CASE("under each sampler, a run cut anywhere resumes to the same draws on any number of threads") {
    const auto [flags, increments] = GENERATE(table<std::string, std::string>({
        {"--sampler gaussian", "normal()"},
        {"--sampler collapsed", "cauchy()"},
        {"--sampler markov", "cauchy()"},
        {"--sampler banded", "cauchy()"},
        {"--sampler sites", "cauchy()"},
        {"--sampler hmc", "gamma(4, 2)"},
        {"--sampler nuts", "normal()"},
        {"--sampler slice", "normal()"},
        {"--sampler pcn", "normal()"},
        {"--sampler smc", "normal()"},
        {"--sampler jumps", "compound_poisson(2, normal())"},
        {"--prior", "cauchy()"},
    }));
    CAPTURE(flags);
    const PathShell shell(increments);
    const int code = shell.bip("run m.bip -o whole --seed 3 --chains 3 --draws 80 --threads 1 " + flags).code;
    REQUIRE((code == 0 || code == 5));
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
    for (const std::uintmax_t part : {0U, 1U, 2U, 3U}) {
        const fs::path log = shell.path / "cut/bip-unfinished/log";
        fs::remove_all(shell.path / "cut");
        fs::create_directories(log);
        fs::copy(shell.path / "whole/log", log);
        const std::uintmax_t size = fs::file_size(log / "chain-1.log");
        fs::resize_file(log / "chain-1.log", (part * size + random() % size) / 4);
        CHECK(shell.bip(fmt::format("run m.bip -o cut --resume --threads {}", 1 + part)).code == code);
        CHECK(shell.summary("cut") == shell.summary("whole"));
        CHECK(text_of_file(shell.path / "cut/posterior.nc") ==
              text_of_file(shell.path / "whole/posterior.nc"));
    }
}

TEST_CASE("--resume finds the newest run that fits, and keeps its flags") {
    const PathShell shell;
    CHECK_THAT(shell.bip("run m.bip --resume --set n=8 --chains 2").errors, Contains("no run to resume"));
    REQUIRE(shell.bip("run m.bip --set n=2").code == 0);
    CHECK_THAT(shell.bip("run m.bip --resume").out, Contains("resume:  m-2.out"));
    CHECK(shell.bip("run m.bip --resume --set n=8 --ess 3000").code == 0);
    CHECK(shell.record("m.out")["min_ess"] >= 3000);
    CHECK(shell.record("m.out")["chains"] == 2);
    CHECK(shell.record("m-2.out")["set"][0] == "n=2");
    CHECK_FALSE(fs::exists(shell.path / "m-3.out"));
}

TEST_CASE("--resume refuses a changed model or data file") {
    const PathShell shell;
    REQUIRE(shell.bip("run m.bip").code == 0);
    const std::string before = text_of_file(shell.path / "m.out/run.json");
    const auto [change, cause] = GENERATE(table<std::string, std::string>({
        {"sed -i s/0.3/0.4/ m.bip", "the model has changed"},
        {"sed -i s/1.3/1.4/ d.csv", "d.csv has changed"},
        {"rm -r m.out/log", "log folder is missing"},
    }));
    const Outcome outcome = shell.command(change + " && bip run m.bip -o m.out --resume");
    CHECK(outcome.code == 1);
    CHECK_THAT(outcome.errors, Contains(cause));
    CHECK(text_of_file(shell.path / "m.out/run.json") == before);
}

TEST_CASE("a run that fills the disk says so, and resumes") {
    const PathShell shell;
    REQUIRE(shell.bip("run m.bip -o whole --seed 1 --draws 2000").code == 0);
    const int blocks = GENERATE(40, 400);
    const Outcome full =
        shell.command(fmt::format("ulimit -f {} && bip run m.bip --seed 1 --draws 2000", blocks));
    CHECK(full.code == 1);
    CHECK_THAT(full.errors, Contains("File too large") && Contains("--resume"));
    CHECK(shell.bip("run m.bip --resume").code == 0);
    CHECK(shell.summary("m.out") == shell.summary("whole"));
}

TEST_CASE("a run that no disk holds is refused before it is discretised") {
    const PathShell shell;
    const Outcome refused = shell.command("echo 'prior u ~ levy(interval(), normal(), 2^24)' > large.bip && "
                                          "bip run large.bip --draws 4000000");
    CHECK(refused.code == 1);
    CHECK_THAT(refused.errors, Contains("16777216 entries need over"));
}

TEST_CASE("a run folder of format 1 is read, drawn and extended") {
    const Shell shell;
    fs::copy("tests/cli/format_1", shell.path, fs::copy_options::recursive);
    const auto before = nlohmann::json::parse(text_of_file(shell.path / "run/run.json"));
    REQUIRE(before["format"] == 1);
    const std::string log = text_of_file(shell.path / "run/log/chain-1.log");
    const Outcome summary = shell.bip("summary run");
    CHECK_THAT(summary.out, Contains("u(0.875)    1.03") && Contains("total"));
    CHECK(shell.bip("plot run --kind field,trace,fit -o all").code == 0);
    CHECK_FALSE(fs::is_empty(shell.path / "all"));

    CHECK(shell.bip("run model.bip -o run --resume --draws 1000").code == 0);
    CHECK(text_of_file(shell.path / "run/log/chain-1.log").starts_with(log));
    CHECK(nlohmann::json::parse(text_of_file(shell.path / "run/run.json"))["draws"] == 1000);
}

} // namespace bip::testing
