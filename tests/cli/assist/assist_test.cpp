// Help, completion and the writing of a user's file.
#include "cli/assist/completion.hpp"
#include "cli/assist/help.hpp"
#include "cli/replace_file.hpp"
#include "compiler/ir/builtin.hpp"
#include "grammar/parse.hpp"
#include "grammar/tokens.hpp"
#include "runtime/problem.hpp"
#include "tests/support/scratch_folder.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <rapidcheck/catch.h>

namespace bip::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

struct Desk : ScratchFolder {
    Problem model;

    Desk() {
        write("data.csv", "t,y,Std Error,x (mm)\n0.1,1,1,1\n0.2,2,1,1\n");
        write("nest.json", R"({"scan": {"angles": [1, 2], "bins": 3}})");
        fs::create_directory(path / "more");
        write("more/σ.csv", "1\n");
        write("more/.hidden", "");
        model =
            compile_problem(path / "m.bip", "data d = read(\"data.csv\")\ndata file = read(\"nest.json\")\n"
                                            "let decay = (k, power) -> k^-power\nlet broken = (\n"
                                            "prior σ_1 ~ normal()\nprior beta ~ beta(1, 1)\nlet heat = 1\n");
    }

    std::string offers(std::string_view before, Lines lines = Lines::statements) const {
        std::vector<std::string> texts;
        for (const Candidate& candidate : complete(before, model, lines).candidates)
            texts.push_back(candidate.text);
        return fmt::to_string(fmt::join(texts, "|"));
    }
};

TEST_CASE("every built-in, space and keyword has help") {
    for (const Builtin& builtin : all_builtins()) {
        if (builtin.internal)
            continue;
        CHECK_THAT(help_on(builtin.spelling()).value_or(""), Contains(signature_of(builtin)));
        CHECK_THAT(help_overview(), Contains(" " + std::string(builtin.spelling())));
    }
    for (const std::string_view keyword : syntax::keyword_spellings) {
        const std::vector<const ManualEntry*> entries = entries_for(keyword);
        REQUIRE_FALSE(entries.empty());
        Diagnostics faults;
        parse_file({{"example", std::string(entries.front()->example)}}, 0, faults);
        CHECK(faults.empty());
    }
    CHECK(help_on("mattern").error().help == "did you mean `matern`?");
    CHECK_THAT(help_on("sobolev").error().notes.at(0), Contains("`H`"));
}

TEST_CASE("completion knows what may stand at the cursor") {
    const Desk desk;
    const std::vector<std::pair<std::string, std::string>> cases{
        {"let a = 1\nd", "domain|data"},
        {"let de", ""},
        {"let a = 1 # de", ""},
        {"let a = 1.", ""},
        {"let a = 2 * de", "decay|derivative"},
        {"let a = 2 +\n  σ", "σ_1"},
        {"let a = bro", "broken"},
        {"prior u ", "in"},
        {"prior u in H", "H|Holder|H1"},
        {"let a = norm(u, B", "B|BV"},
        {"prior u ~ be", "beta|bernoulli|besov"},
        {"prior u ~ matern(W, smo", "smoothness = "},
        {"prior u ~ matern(W, length = f(1, 2), ", "smoothness = |modes = |sd = "},
        {"prior u ~ matern(W, length = decay(1, po", "power = |poisson|potential"},
        {"prior u ~ beta(a = 1, ", "b = "},
        {"let a = heat(u, ti", ""},
        {"data y = simulate(seed = 1, ", "σ_1 = |beta = "},
        {"let a = field(D, (xi, zeta) -> z", "zeta"},
        {"let a = [zeta -> 1, z", ""},
        {"observe d.", "t|y|StdError"},
        {"observe d[\"x", "x (mm)"},
        {"let a = file[\"scan\"].a", "angles"},
        {"let a = f(1,\nlet b = file.scan.", "angles|bins"},
        {"data e = read(\"", "data.csv|more/|nest.json"},
        {"data e = read(path = \"more/", "more/σ.csv"},
        {"data e = read(\"missing/", ""},
        {"data e = sin(\"", ""},
    };
    for (const auto& [before, wanted] : cases) {
        CAPTURE(before);
        CHECK(desk.offers(before) == wanted);
    }
    CHECK(desk.offers("do", Lines::statements_or_expressions) == "domain|dot");
    CHECK(desk.offers("do", Lines::expressions) == "dot");

    rc::prop("any text gets candidates that go on from it", [&] {
        const std::vector<std::string> pieces{"prior", " ", "d",    ".",    "(",      ")", "[",
                                              "]",     ",", "=",    "->",   "~",      "#", "\n",
                                              "\"",    "1", "\xFF", "read", "concat", "in"};
        for (int round = 0; round < 10; ++round) {
            const auto text =
                fmt::to_string(fmt::join(*rc::gen::resize(12, rc::gen::container<std::vector<std::string>>(
                                                                  rc::gen::elementOf(pieces))),
                                         ""));
            const Completion completion = complete(text, desk.model, Lines::statements_or_expressions);
            for (const Candidate& candidate : completion.candidates)
                RC_ASSERT(candidate.text.starts_with(text.substr(completion.begin)));
        }
    });
}

TEST_CASE("a statement is unfinished inside brackets and after an operator") {
    CHECK(unfinished("let a = f(1 # )\n"));
    CHECK(unfinished("let a = x -> # why\n"));
    CHECK_FALSE(unfinished("let a = \"(\" # +"));
}

TEST_CASE("a replaced file keeps its permissions and links") {
    const ScratchFolder folder;
    const fs::path file = folder.write("m.bip", "the old text");
    const auto mode = fs::perms::owner_all | fs::perms::group_read;
    fs::permissions(file, mode);
    fs::create_symlink("m.bip", folder.path / "soft");
    REQUIRE(replace_file(folder.path / "soft", "new"));
    CHECK(fs::is_symlink(folder.path / "soft"));
    CHECK(text_of_file(file) == "new");
    CHECK(fs::status(file).permissions() == mode);

    fs::create_hard_link(file, folder.path / "hard");
    for (const char* text : {"a longer text", "short"}) {
        REQUIRE(replace_file(file, text));
        CHECK(text_of_file(folder.path / "hard") == text);
    }
    CHECK_FALSE(replace_file(folder.path, "a folder"));
    CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 3);
}

} // namespace
} // namespace bip::testing
