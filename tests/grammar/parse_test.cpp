// Valid text: the trees that it gives, and their spans.
#include "tests/grammar/parsed.hpp"

#include <catch2/catch.hpp>

namespace bip::testing {
namespace {

std::string shape_of_text(const std::string& text) {
    const Sources sources{{"expression", text}};
    Diagnostics diagnostics;
    const syntax::Expression expression = parse_expression(sources, 0, diagnostics);
    return diagnostics.empty() ? shape_of(expression) : diagnostics.front().message;
}

std::string repeated(std::string_view piece, int count) {
    std::string text;
    for (int made = 0; made < count; ++made)
        text += piece;
    return text;
}

TEST_CASE("expressions group by precedence") {
    const auto [text, shape] = GENERATE(table<std::string, std::string>({
        {"1 - 2 - 3", "(- (- 1 2) 3)"},
        {"a + b * c @ d / e", "(+ a (/ (@ (* b c) d) e))"},
        {"-a^2", "(- (^ a 2))"},
        {"2^3^4", "(^ 2 (^ 3 4))"},
        {"2^-j * 3", "(* (^ 2 (- j)) 3)"},
        {"-a * +b", "(* (- a) (+ b))"},
        {"a + 1 <= b", "(<= (+ a 1) b)"},
        {"x<-1", "(< x (- 1))"},
        {"x->y->x != y", "(function <x> (function <y> (!= x y)))"},
        {"(x, y,) -> (x)", "(function <x> <y> (group x))"},
        {"f(a == 1, b = k -> k,)(t)", "(call <> (call <> <b> f (== a 1) (function <k> k)) t)"},
        {"f()", "(call f)"},
        {"d.y[2:n - 1]^2", "(^ (index (member <y> d) (range 2 (- n 1))) 2)"},
        {"A[:, 1]", "(index A (range) 1)"},
        {"[[12, 1e-3], [.5, 2.], []]", "(list (list 12 1e-3) (list .5 2.) (list))"},
        {"σ₁ * γ_k / длина + 長さ", "(+ (/ (* σ₁ γ_k) длина) 長さ)"},
        {"noise + data.prior", "(+ noise (member <prior> data))"},
        {"1 2", "expected an operator or the end of the expression, found `2`"},
        {"", "expected an expression, found the end of the line"},
    }));
    CHECK(shape_of_text(text) == shape);
}

TEST_CASE("a backslash is itself except before a quote") {
    CHECK(shape_of_text(R"("C:\new\table.csv")") == R"("C:\new\table.csv")");
    CHECK(shape_of_text(R"("\\server\runs")") == R"("\\server\runs")");
    CHECK(shape_of_text(R"("{\"level\": 1}")") == R"("{"level": 1}")");
    CHECK(shape_of_text(R"("C:\runs\\")") == R"("C:\runs\")");
}

TEST_CASE("every statement parses, over several lines too") {
    const Parsed parsed(
        "domain T = circle()\nbasis W =\n  haar(T)\ndata d = \"#1\" # one\nlet a = 1 + # two\n\n 2\n"
        "prior u in H(1) ~\n f(\n data\n , noise = 1\n)\nprior in ~ g\nforward G = x ->\n x\n"
        "noise e ~ n\nobserve d.y = G + e\nobserve 2 * y ~ p\nreport let = u");
    CHECK(parsed.messages().empty());
    CHECK(parsed.shape() ==
          "domain T = (call circle)\nbasis W = (call <> haar T)\ndata d = \"#1\"\nlet a = (+ 1 2)\n"
          "prior u in (call <> H 1) ~ (call <> <noise> f data 1)\nprior in ~ g\n"
          "forward G = (function <x> x)\nnoise e ~ n\nobserve (member <y> d) = (+ G e)\n"
          "observe (* 2 y) ~ p\nreport let = u\n");
    REQUIRE(parsed.file.comments.size() == 2);
    CHECK(parsed.text(parsed.file.comments[0]) == "# one");
    CHECK(parsed.text(parsed.file.comments[1]) == "# two");
}

TEST_CASE("spans hold no gaps at their ends") {
    const Parsed parsed("  let σ = f( 1 , sd = - x )  # note\n");
    const syntax::Statement& statement = parsed.file.statements.at(0);
    CHECK(parsed.text(statement.span) == "let σ = f( 1 , sd = - x )");
    CHECK(parsed.text(statement.name.span) == "σ");
    CHECK(parsed.text(statement.value.span) == "f( 1 , sd = - x )");
    CHECK(parsed.text(statement.value.names.at(1).span) == "sd");
    CHECK(parsed.text(statement.value.children.at(2).span) == "- x");
}

TEST_CASE("how a file was saved does not change its tree") {
    const std::string text =
        GENERATE("\uFEFFlet a = 1 +\n2\nlet b = a\n", "let a = 1 + # c\r\n2\r\nlet b = a\r\n",
                 "let a = 1 +\r2\rlet b = a", "\tlet\ta\t=\t1 + 2\t\nlet\u00A0b\u202F= a\u00A0");
    CHECK(Parsed(text).shape() == "let a = (+ 1 2)\nlet b = a\n");
}

TEST_CASE("an assignment is a let") {
    const Sources sources{{"--set", " u=x -> x "}, {"--set", "u"}};
    Diagnostics diagnostics;
    const syntax::Statement statement = parse_assignment(sources, 0, diagnostics);
    CHECK(statement.name.text == "u");
    CHECK(shape_of(statement.value) == "(function <x> x)");
    CHECK(parse_assignment(sources, 1, diagnostics).value.form == syntax::Form::error);
    REQUIRE(diagnostics.size() == 1);
    CHECK(diagnostics[0].span == Span{1, 1, 1});
}

TEST_CASE("deep nests and long chains are refused") {
    const std::string link = GENERATE("(", "[", "1+", "1*", "-", "2^", "x->", "f(", "(x,y)->", "v[");
    CHECK(shape_of_text(repeated(link, 200'000) + "1") == "this expression is more than 500 levels deep");
}

TEST_CASE("the limit counts the levels of the tree") {
    const std::string suffix = GENERATE("+1", "(1)", "[1]", ".y");
    CHECK(Parsed("let a = x" + repeated(suffix, deepest_expression - 1)).diagnostics.empty());
    CHECK(Parsed("let a = x" + repeated(suffix, deepest_expression)).diagnostics.size() == 1);
    CHECK(Parsed("let a = " + repeated("(", 499) + "x" + repeated(")", 499)).diagnostics.empty());
    CHECK(Parsed("let a = " + repeated("(", 300) + "x" + repeated(")" + suffix, 300)).diagnostics.size() ==
          1);
}

TEST_CASE("a long list is fine") {
    const Parsed parsed("data y = [" + repeated("-1.5,\n", 100'000) + "]");
    CHECK(parsed.file.statements.at(0).value.children.size() == 100'000);
}

} // namespace
} // namespace bip::testing
