// The formatter's look, and what it must never change.
#include "grammar/columns.hpp"
#include "grammar/format.hpp"
#include "tests/grammar/parsed.hpp"
#include "tests/grammar/writer.hpp"
#include "tests/support/scratch_folder.hpp"

#include <catch2/catch.hpp>
#include <rapidcheck/catch.h>

#include <ranges>

namespace bip::testing {
namespace {

std::string formatted(const std::string& text) {
    const Result<std::string> result = format_model({{"m.bip", text}});
    return result ? *result : "error: " + result.error().message;
}

std::vector<std::string> comments_of(const Parsed& parsed) {
    std::vector<std::string> comments;
    for (const Span span : parsed.file.comments) {
        const std::string comment = parsed.text(span);
        comments.push_back(comment.substr(0, comment.find_last_not_of(" \t") + 1));
    }
    return comments;
}

std::string random_model(Writer& writer, bool one_line_each) {
    const std::vector<std::string> heads{"let a =", "prior u in L2 ~", "observe (y) ~ # why\n",
                                         "data in =\n\n", "noise σ~"};
    const std::vector<std::string> gaps{
        "\n", "\r\n\r\n\r\n", " # beside \n", "#\n  # under\n", "\n\t# above\n", "\r"};
    std::string model;
    for (int statement = 0; statement < 6; ++statement) {
        writer.text.clear();
        writer.expression(0, 6);
        if (one_line_each) {
            for (std::size_t at = 0; (at = writer.text.find('#', at)) != std::string::npos;)
                writer.text.erase(at, writer.text.find('\n', at) - at);
            std::erase(writer.text, '\n');
        }
        model += *rc::gen::elementOf(heads) + writer.text + *rc::gen::elementOf(gaps);
    }
    return model;
}

TEST_CASE("formatting keeps the tree and the comments, and is idempotent") {
    rc::prop("on random models", [](bool one_line_each) {
        Writer writer(*rc::gen::resize(100, rc::gen::arbitrary<unsigned>()));
        const Parsed before(random_model(writer, one_line_each));
        const std::string once = formatted(before.sources[0].text);
        const Parsed after(once);
        RC_ASSERT(after.messages() + after.shape() == before.shape());
        RC_ASSERT(comments_of(after) == comments_of(before));
        RC_ASSERT(formatted(once) == once);
    });
}

TEST_CASE("the example models are in the standard layout") {
    int seen = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator("models")) {
        if (entry.path().extension() != ".bip")
            continue;
        ++seen;
        CHECK(formatted(text_of_file(entry.path())) == text_of_file(entry.path()));
    }
    CHECK(seen > 0);
}

TEST_CASE("spaces, columns and empty lines") {
    const auto [text, wanted] = GENERATE(table<std::string, std::string>({
        {"", ""},
        {"\n\n#  only \n\n", "#  only\n"},
        {" let\ta=f ( x,k=- 2 ^ -j , ) [ 1 : 2 ] . y", "let a = f(x, k = -2^-j)[1:2].y\n"},
        {"let a=[-1 / 2,pi*23 / 24,x^2/3,1/2^j,x/2/3,a/b]",
         "let a = [-1/2, pi * 23/24, x^2 / 3, 1 / 2^j, x / 2 / 3, a / b]\n"},
        {"let a=(x,y)->A[:,n-1:n]@v>=1", "let a = (x, y) -> A[:, n - 1 : n] @ v >= 1\n"},
        {"let a=1 .e5", "let a = 1 .e5\n"},
        {"observe-6~f(in)\nprior in in(C)~\"a # b\"", "observe -6 ~ f(in)\nprior   in in (C) ~ \"a # b\"\n"},
        {"domain I=J\nlet n=1\n\n\n\nlet m=2\n\nprior u~l\nforward G=u",
         "domain I = J\nlet    n = 1\n\nlet     m = 2\n\nprior   u ~ l\nforward G = u\n"},
        {"let σ=1 # a\nlet long=2# b\n   # more\n# next\n",
         "let σ = 1     # a\nlet long = 2  # b\n              # more\n# next\n"},
        {"\xEF\xBB\xBFlet a=1\r\nlet b=2\n", "\xEF\xBB\xBFlet a = 1\r\nlet b = 2\r\n"},
        {"let A=[[1,2],\n[3,4]]", "let A = [[1, 2],\n         [3, 4]]\n"},
        {"let A=[\n# first\n[1,2],\n[3,4],\n]",
         "let A = [\n        # first\n        [1, 2],\n        [3, 4],\n    ]\n"},
        {"let a=b+\nc\nlet d=\ne", "let a = b +\n        c\nlet d =\n        e\n"},
        {"let a = (1", "error: this `(` is never closed"},
    }));
    CHECK(formatted(text) == wanted);
}

TEST_CASE("long lines are broken at their loosest place") {
    CHECK(formatted("prior u in L2 ~ series(daubechies(T, 4), scale = j -> (1 + 4^(j + 1))^(-1/2), "
                    "coefficients = stable(alpha = 1.5, beta = 0), modes = 256)") ==
          "prior u in L2 ~ series(daubechies(T, 4), scale = j -> (1 + 4^(j + 1))^(-1/2),\n"
          "                       coefficients = stable(alpha = 1.5, beta = 0), modes = 256)\n");
    CHECK(formatted("let law = matern(cosine(I), smoothness = 1.5, length = 0.2, modes = 128) + "
                    "compound_poisson(rate = 2, jumps = normal(0, 1))") ==
          "let law = matern(cosine(I), smoothness = 1.5, length = 0.2, modes = 128) +\n"
          "          compound_poisson(rate = 2, jumps = normal(0, 1))\n");

    std::string numbers = "data y = [0";
    for (int i = 1; i < 20'000; ++i)
        numbers += ",-" + std::to_string(i);
    const std::string text = formatted(numbers + "]");
    std::size_t widest = 0;
    for (const auto line : text | std::views::split('\n'))
        widest = std::max(widest, characters_in(std::string_view(line)));
    CHECK(widest <= 110);
    CHECK(widest > 100);
}

} // namespace
} // namespace bip::testing
