// The prompt on a terminal: one whole session, which is also run as a script, and the keys.
#include "tests/cli/repl/terminal.hpp"

#include <catch2/catch.hpp>

namespace bip::testing {
namespace {

using Catch::Contains;

struct Exchange {
    std::string typed;
    std::vector<std::string> shown; // in this order
};

// d.y is 6 + 2t, to three digits.
constexpr std::string_view data = "t,y\n0.1,6.2\n0.3,6.6\n0.5,7.0\n0.7,7.4\n0.9,7.8\n";

const std::vector<Exchange> whole_session{
    {"data d = read(\"d.csv\")  # five readings", {}},
    {"d", {"a table", "t: a vector of 5", "y: a vector of 5, from 6.2 to 7.8"}},
    {":plot d.t, d.y", {"d.y", "d.t"}},
    {"forward G = u(d.t)", {"waiting for `u`"}},
    {"domain I = interval()", {"waiting for `u`"}},
    {":plot matern(cosine(I), 1.5, 0.3, 32)", {"matern(", "under the prior", "seed 1"}},
    {":seed 7", {}},
    {":plot levy(I, normal(), 16), levy(I, cauchy(), 16), levy(I, cauchy(0, 2), 32)",
     {"levy(I, normal(), 16)", "levy(I, cauchy(), 16)", "levy(I, cauchy(0, 2), 32)", "seed 7"}},
    {"prior u in C ~ series(sine(I), 1, normal(), 16)", {"`u` is not in C"}},
    {"observe d.y ~ normal(G, 0.1)", {"ill-posed"}},
    {":check", {"refuted", "ill-posed"}},
    {":explain", {"refuted", "· rule", "ill-posed"}},
    {":help matern", {"matern(basis, smoothness, length"}},
    {"prior u in C ~ matern(cosine(I), 1.5, 0.5, 16, sd = 5)",
     {"u lies in C, and in H(s) for s < 1.5", "well-posed"}},
    {":plot u > u.svg", {"under the prior", "wrote u.svg"}},
    {":plot G", {"data", "under the prior"}},
    {":set u = field(I, x -> 5 + 2 * x)", {}},
    {"norm(G - d.y)^2", {"a number: 5\n"}},
    {":unset u", {"well-posed"}},
    {"max(u(d.t)) > 5", {"a number, under the prior", "probability 0."}},
    {":run --threads 1", {"converged", "seed 7", "results: session.out"}},
    {"max(u(d.t)) > 5", {"under the last run", "probability 1"}},
    {":plot G > fit.svg", {"under the last run", "wrote fit.svg"}},
    {"observe d.y ~ normal(G, 0.2)", {"well-posed"}},
    {"u(0.5)", {"under the last run", "stale"}},
    {":undo", {"took back `observe d.y ~ normal(G, 0.2)`", "well-posed"}},
    {":show", {"# five readings", "sd = 5", "normal(G, 0.1)"}},
    {":save kept.bip", {"saved kept.bip"}},
    {":drop u", {"waiting for `u`"}},
    {":load kept.bip", {"u lies in C", "well-posed"}},
};

// Gives what follows the last of them.
std::string after_each(std::string text, const Exchange& exchange) {
    for (const std::string& part : exchange.shown) {
        INFO(exchange.typed);
        REQUIRE_THAT(text, Contains(part));
        text.erase(0, text.find(part) + part.size());
    }
    return text;
}

void check_files(const Shell& folder) {
    CHECK_THAT(text_of_file(folder.path / "u.svg"), Contains("<svg") && Contains("</svg>"));
    CHECK_THAT(text_of_file(folder.path / "fit.svg"), Contains("d.y"));
    CHECK(folder.bip("check kept.bip").code == 0);
}

} // namespace

TEST_CASE("a whole session, typed into a terminal") {
    const Shell folder;
    folder.write("d.csv", data);
    Terminal terminal(folder);
    for (const Exchange& exchange : whole_session) {
        const std::string answer = terminal.enter(exchange.typed);
        CHECK((exchange.typed == ":check" || exchange.typed == ":explain" || !answer.contains("error:")));
        after_each(answer, exchange);
    }
    CHECK_THAT(terminal.enter("1 + )"), Contains("error:"));
    terminal.type(":quit\r");
    CHECK(terminal.wait_for_exit() == 0);
    check_files(folder);
}

TEST_CASE("the same session, as a script") {
    const Shell folder;
    folder.write("d.csv", data);
    std::string script;
    for (const Exchange& exchange : whole_session)
        script += exchange.typed + "\n";
    Outcome outcome = folder.command("bip repl", script + ":quit\n1 + )\n");
    INFO(outcome.errors);
    CHECK(outcome.code == 0);
    CHECK_THAT(outcome.out, !Contains("bip> ") && !Contains("\x1b"));
    for (const Exchange& exchange : whole_session)
        outcome.out = after_each(outcome.out, exchange);
    check_files(folder);
}

TEST_CASE("Tab completes names, arguments, columns, commands, flags and paths") {
    const Shell folder;
    folder.write("readings.csv", data);
    folder.write("stored.bip", "let stored = 12\n");
    Terminal terminal(folder);
    terminal.enter("let σ_noise = 0.25");
    CHECK_THAT(terminal.enter("4 * σ\t"), Contains("a number: 1\n"));
    CHECK_THAT(terminal.enter("length(linsp\t(0, 1, 3))"), Contains("a number: 3\n"));
    CHECK_THAT(terminal.enter("uniform(0, upp\t7)"), Contains("(0, 7)"));
    CHECK(terminal.enter("data d = read(\"rea\t\")").empty());
    terminal.type("d.\t");
    terminal.wait_for("t  y\n");
    terminal.wait_for("bip> d.");
    CHECK_THAT(terminal.enter("y"), Contains("[6.2, 6.6, 7, 7.4, 7.8]"));
    CHECK_THAT(terminal.enter(":run --cha\t 0"), Contains("--chains"));
    terminal.enter(":lo\tsto\t");
    CHECK_THAT(terminal.enter("stored"), Contains("a number: 12\n"));
}

TEST_CASE("lines are edited, continued, cancelled and recalled, also in a later session") {
    const Shell folder;
    {
        Terminal terminal(folder);
        // Left, Backspace over a letter of two bytes, and Ctrl-A.
        CHECK_THAT(terminal.enter("2γ5\x1b[D\x7f"
                                  "\x01"
                                  "1"),
                   Contains("a number: 125\n"));
        terminal.type("let a = 99\x03");
        terminal.wait_for("^C\nbip> ");
        terminal.enter("let a = (1 +", "...> ");
        terminal.type("\x03");
        terminal.wait_for("^C\nbip> ");
        CHECK_THAT(terminal.enter("a"), Contains("`a` is not defined"));
        terminal.enter("sum([20,", "...> ");
        CHECK_THAT(terminal.enter("\t22])"), Contains("a number: 42\n"));
        CHECK_THAT(terminal.enter("\x1b[A + 1"), Contains("a number: 43\n"));
        terminal.type("\x04");
        CHECK(terminal.wait_for_exit() == 0);
    }
    CHECK_THAT(Terminal(folder).enter("\x1b[A\x1b[A * 2"), Contains("a number: 84\n"));
}

TEST_CASE("Ctrl-C stops a run and keeps its draws, and the next run is whole") {
    const Shell folder;
    Terminal terminal(folder);
    terminal.enter("prior u ~ normal()");
    // Slow enough that this run would take many minutes.
    terminal.enter("observe 1 ~ normal(u + mean(sin(u * midpoints(20000))))");
    terminal.type(":run --threads 1 --chains 2 --warmup 20 --draws 1000000\r");
    terminal.wait_for(" draws, ");
    terminal.type("\x03");
    CHECK_THAT(terminal.wait_for(Terminal::prompt), Contains("results: session.out"));
    CHECK(std::filesystem::exists(folder.path / "session.out/posterior.nc"));
    CHECK_THAT(terminal.enter("u > -10"), Contains("under the last run") && Contains("probability 1"));
    terminal.enter("observe 1 ~ normal(u)");
    CHECK_THAT(terminal.enter(":run --threads 1 --draws 2000"), Contains("4 × 2000 draws"));
}

} // namespace bip::testing
