// Faulty text: what each message says, where it points, and how parsing goes on.
#include "tests/grammar/parsed.hpp"

#include <catch2/catch.hpp>

namespace bip::testing {
namespace {

using Catch::Contains;

TEST_CASE("a fault is marked and explained") {
    const auto [text, marked, words] = GENERATE(table<std::string, std::string, std::string>({
        {"let a = 2 ** 3", "*", "power with `^`"},
        {"let a = x²", "²", "power with `^`"},
        {"prior u = f()", "=", "expected `~`, found `=`"},
        {"let a ~ f()", "~", "write `=`"},
        {"observe y G", "G", "expected `=` or `~`"},
        {"piror u ~ f()", "piror", "did you mean `prior`?"},
        {"Let a = 1", "Let", "did you mean `let`?"},
        {"a = 1", "a", "`let a = …`"},
        {"u ~ f()", "u", "`prior u ~ …`"},
        {"let f(x) = x", "(", "`f = x -> …`"},
        {"let a = 1;", ";", "remove the `;`"},
        {"let a = [1; 2]", ";", "a matrix is"},
        {"let a = [1 2]", "2", "expected `,` or `]`"},
        {"let a = f(1,,2)", ",", "expected an expression"},
        {"let a = (1, 2)", ",", "square brackets"},
        {"// note", "/", "starts with `#`"},
        {"let a = 1 // note", "/", "starts with `#`"},
        {"let a = 'b'", "'", "straight double quotes"},
        {"let a = “b”", "“", "straight double quotes"},
        {"let a = A' @ b", "'", "transpose(A)"},
        {"let a = −1", "−", "ASCII `-`"},
        {"let a = 2x", "x", "`2 * x`"},
        {"let a = v .* w", "*", "drop the dot"},
        {"let a = 0 < x <= 1", "<=", "cannot be chained"},
        {"let a = f(b = 1, 2 + 3)", "2 + 3", "positional argument follows"},
        {"let a = 1e999", "1e999", "out of range"},
        {"let a = \"b", "\"b", "never closed"},
        {"let a = f(g(1), 2 # )", "(", "never closed"},
        {"let a = f(1]", "]", "the `(` at line 1, column 10 is still open"},
        {"let a = 1)", ")", "no bracket is open"},
        {"let a = v[]", "]", "expected an expression"},
        {"let a = v[2:]", "]", "both ends"},
        {"let a = d.\"b\"", "\"b\"", "d[\"a name\"]"},
        {"let 😀 = 1", "😀", "expected a name"},
        {"let a×b = 1", "×", "expected `=`"},
        {"let a\u200B = 1", "\u200B", "invisible character U+200B"},
        {"let a = 1\n + 2", "+", "end its line with the operator"},
        {"let a = 1 # caf\xE9\nlet b =", "\xE9", "not UTF-8"},
    }));
    CAPTURE(text);
    const Parsed parsed(text);
    REQUIRE(parsed.diagnostics.size() == 1);
    CHECK(parsed.text(*parsed.diagnostics[0].span) == marked);
    CHECK_THAT(parsed.messages(), Contains(words));
}

TEST_CASE("one pass reports each faulty statement once, and keeps its name") {
    const Parsed parsed("let a = f(1,\n"
                        "let b = 1 +\n"
                        "observe (y) = $\n"
                        "prior u ~ f(1 2,\n"
                        "  noise = 3,\n"
                        "  data[1] ? 4)\n"
                        "c = 3\n"
                        "let d = \"(\n"
                        "report e = 1\n");
    std::vector<int> lines;
    for (const Diagnostic& diagnostic : parsed.diagnostics)
        lines.push_back(position_of(parsed.sources[0], diagnostic.span->begin).line);
    CHECK(lines == std::vector{1, 2, 3, 4, 7, 8});
    CHECK(parsed.shape() ==
          "let a = (error)\nlet b = (error)\nobserve (group y) = (error)\nprior u ~ (error)\n"
          "let d = (error)\nreport e = 1\n");
}

TEST_CASE("a message has its place, notes and help") {
    const Sources sources{{"m.bip", "\uFEFF#\r\n\tlet σ = γγ + \x1B[2J\r\n"}};
    const Diagnostic diagnostic{"bad", Span{0, 16, 20}, "here", {"a rule"}, "a change", Severity::warning};
    CHECK(render(diagnostic, sources) == "warning: bad\n"
                                         " --> m.bip:2:10\n"
                                         "2 |  let σ = γγ + \uFFFD[2J\n"
                                         "  |          ^^ here\n"
                                         "  = a rule\n"
                                         "  = help: a change\n");
    CHECK(render({.message = "no \a place"}, sources) == "error: no \uFFFD place\n");
    CHECK_THAT(render(diagnostic, sources, true), Contains("\x1B[1;33m^^ here\x1B[0m"));
}

TEST_CASE("a byte-order mark takes no column, and a long line is cut around the place") {
    CHECK_THAT(Parsed("\uFEFFlet 1").messages(), Contains("m.bip:1:5\n1 | let 1\n  |     ^\n"));
    const std::string gap(5000, ' ');
    const std::string context(40, ' ');
    CHECK_THAT(Parsed("let" + gap + "1" + gap).messages(),
               Contains("m.bip:1:5004\n1 | …" + context + "1" + context + "…\n  |  " + context + "^\n"));
}

TEST_CASE("the nearest name is a likely slip") {
    const std::vector<std::string> names{"normal", "gamma", "G", "lognormal", "x"};
    CHECK(nearest_name("nromal", names) == "normal");
    CHECK(nearest_name("gama", names) == "gamma");
    CHECK(nearest_name("g", names) == "G");
    CHECK_FALSE(nearest_name("y", names));
    CHECK_FALSE(nearest_name("poisson", names));
}

} // namespace
} // namespace bip::testing
