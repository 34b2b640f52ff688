// report.html, `bip summary` and `bip plot`, as users run them.
#include "runtime/run/saved_run.hpp"
#include "tests/cli/shell.hpp"

#include <catch2/catch.hpp>

#include <algorithm>

namespace bip::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

constexpr std::string_view marked_up_model = R"(# A </pre><script>alert(1)</script> test.
data d = read("<i>.csv")
prior a ~ cauchy()
prior u ~ levy(interval(), normal(), 16)
report A = [[a, 1 + a], [2 + a, 3 + a]]
report high = u(d.t) > 0
observe d["<y>"] ~ normal(a + u(d.t), 0.5)
)";

class Runs : public Shell {
public:
    Runs() {
        write("m.bip", marked_up_model);
        write("<i>.csv", "t,<y>\n0.2,1\n0.5,0\n0.9,2\n");
    }
    Outcome run(std::string_view options) const {
        return bip(fmt::format("run m.bip --threads 1 {}", options));
    }
    void replace(const std::string& file, std::string_view from, std::string_view to) const {
        std::string text = text_of_file(path / file);
        write(file, text.replace(text.find(from), from.size(), to));
    }
};

std::string from_table_on(const std::string& text) {
    return text.substr(text.find("\n\n"));
}

std::vector<double> draws_of(const SavedRun& run, std::size_t entry) {
    std::vector<double> draws(run.draws->chains() * run.draws->draws());
    run.draws->read_entries(entry, draws);
    return draws;
}

} // namespace

TEST_CASE("the page leads with the answer, fetches nothing, and keeps users' text as text") {
    const Runs runs;
    REQUIRE(runs.run("--seed 1").code == 0);
    const std::string page = text_of_file(runs.path / "m.out/report.html");
    std::vector<std::size_t> places;
    for (const std::string_view title : {"The answer", "The data", "The check", "Diagnostics", "The model"})
        places.push_back(page.find(fmt::format("<h2>{}</h2>", title)));
    CHECK(std::ranges::is_sorted(places));
    CHECK(places.back() != std::string::npos);
    for (const char* const absent :
         {"<script", "<y>", "<i>.csv", "http:", "https:", "src=", "url(", "forced"})
        CHECK_THAT(page, !Contains(absent));
    CHECK_THAT(page, Contains("&#60;script&#62;") && Contains("The run has converged") &&
                         Contains("The probability that <code>high</code> is 1"));
    CHECK_THAT(text_of_file(runs.path / "m.out/run.json"),
               Contains("\"report.html\"") && Contains("\"plots.json\""));
}

TEST_CASE("a forced or unconverged run says so wherever it is shown") {
    const Shell shell;
    shell.write(
        "m.bip",
        "prior u in L2 ~ series(sine(interval()), 1, normal(), 8)\nobserve 1 ~ normal(integral(u))\n");
    REQUIRE(shell.bip("run m.bip --force --draws 10").code == 5);
    CHECK_THAT(text_of_file(shell.path / "m.out/report.html"), Contains("This run was forced") &&
                                                                   Contains("ill-posed") &&
                                                                   Contains("There are too few draws"));
    const Outcome summary = shell.bip("summary m.out");
    CHECK_THAT(summary.out, Contains("FORCED") && Contains("NOT converged"));
    CHECK_THAT(shell.bip("plot m.out u").out, Contains("forced"));
    CHECK_THAT(shell.bip("plot m.out u --svg u.svg").errors, Contains("has not converged"));
    CHECK_THAT(text_of_file(shell.path / "u.svg"), Contains("forced"));
}

TEST_CASE("a folder is read without its model, wherever it has moved") {
    const Runs runs;
    const Outcome first = runs.run("--seed 1");
    const std::string pictures = runs.bip("plot m.out").out;
    fs::remove(runs.path / "m.bip");
    fs::remove(runs.path / "<i>.csv");
    CHECK(from_table_on(runs.bip("summary m.out").out) == from_table_on(first.out));
    fs::rename(runs.path / "m.out", runs.path / "moved");
    fs::remove_all(runs.path / "moved/log");
    CHECK(runs.bip("plot moved").out == pictures);
    CHECK_THAT(pictures, Contains("median") && Contains("d[\"<y>\"]") && !Contains("\x1b"));

    const SavedRun run = read_run(runs.path / "moved").value();
    CHECK(draws_of(run, 19)[7] == 2 + draws_of(run, 0)[7]);
    CHECK_THAT(runs.bip("plot moved 'A[2, 1]' 'u(0.5)' --kind trace,rank,pairs").out,
               Contains("A[2, 1]") && Contains("u(0.53125)") && Contains("chain 4"));
    CHECK(runs.bip("plot moved u a 'd[\"<y>\"]' --svg new/figures").out ==
          "new/figures/u-field.svg\nnew/figures/a-histogram.svg\nnew/figures/d-y-fit.svg\n");

    for (const auto& [arguments, message] : {std::pair{"hihg", "did you mean `high`"},
                                             {"'u[17]'", "from 1 to 16"},
                                             {"'u(2)'", "from 0 to 1"},
                                             {"'a(1)'", "only a field"},
                                             {"a --kind pairs", "two numbers"},
                                             {"--svg one.svg", "can hold one figure"},
                                             {"u --svg stdout/u.svg", "cannot make the folder"}})
        CHECK_THAT(runs.bip(fmt::format("plot moved {}", arguments)).errors, Contains(message));
}

TEST_CASE("pooling takes every draw, and refuses other models and repeated seeds") {
    const Runs runs;
    runs.run("--seed 1 --draws 200 -o one");
    runs.replace("m.bip", "# A", "# Another");
    runs.run("--seed 2 --draws 301 --chains 3 -o two");
    const std::vector both{read_run(runs.path / "one").value(), read_run(runs.path / "two").value()};
    const RunOutcome pooled = pooled_outcome(both).value();
    std::vector<double> all = draws_of(both[0], 5);
    all.append_range(draws_of(both[1], 5));
    std::ranges::sort(all);
    CHECK(pooled.summaries[5].q95 == quantile(all, 0.95));
    CHECK(pooled.summaries[5].ess_bulk > both[0].outcome.summaries[5].ess_bulk);
    CHECK_THAT(runs.bip("summary one two").out,
               Contains("4 × 200 + 3 × 301 draws") && Contains("seeds 1, 2"));

    runs.run("--seed 1 --draws 10 -o again");
    runs.run("--seed 3 --draws 10 --prior -o prior");
    runs.run("--seed 4 --draws 10 --set a=1 -o pinned");
    runs.replace("<i>.csv", "0.5,0", "0.5,7");
    runs.run("--seed 5 --draws 10 -o data");
    for (const auto& [folders, message] : {std::pair{"one two again", "both have the seed 1"},
                                           {"two prior", "one samples the prior"},
                                           {"two pinned", "--set options differ"},
                                           {"two data", "their data differ"}}) {
        const Outcome refused = runs.bip(fmt::format("summary {}", folders));
        CHECK(refused.code == 1);
        CHECK_THAT(refused.errors, Contains(message));
    }
}

TEST_CASE("a folder that cannot be read gets its reason") {
    const Runs runs;
    runs.run("--seed 1 --draws 20");
    const auto refusal = [&](const std::function<void()>& damage) {
        fs::remove_all(runs.path / "copy");
        fs::copy(runs.path / "m.out", runs.path / "copy");
        damage();
        const Outcome outcome = runs.bip("plot copy");
        CHECK(outcome.code == 1);
        return outcome.errors;
    };
    for (const std::string file : {"run.json", "plots.json", "summary.csv", "posterior.nc"}) {
        const fs::path path = runs.path / "copy" / file;
        CHECK_THAT(refusal([&] { fs::resize_file(path, fs::file_size(path) / 2); }),
                   Contains(file) && Contains("damaged"));
        CHECK_THAT(refusal([&] { fs::remove(path); }), Contains(file));
    }
    CHECK_THAT(refusal([&] { fs::remove_all(runs.path / "copy"); }), Contains("no such folder"));
    CHECK_THAT(refusal([&] { runs.write("copy/run.json", "[1]"); }), Contains("not bip's"));
    CHECK_THAT(refusal([&] { runs.replace("copy/run.json", "\"format\": 1", "\"format\": 2"); }),
               Contains("has format 2"));
    CHECK_THAT(refusal([&] { runs.replace("copy/run.json", "\"chains\": 4", "\"chains\": 5"); }),
               Contains("does not hold the draws"));
    CHECK_THAT(refusal([&] { runs.replace("copy/plots.json", "\"data\":[", "\"data\":[0,"); }),
               Contains("do not fit together"));
}

} // namespace bip::testing
