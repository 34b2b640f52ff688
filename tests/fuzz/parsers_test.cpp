// Mutants of good inputs are read, or refused with a message. The sanitizers judge the rest.
#include "compiler/ir/builtin.hpp"
#include "compiler/ir/sparse.hpp"
#include "grammar/format.hpp"
#include "runtime/data/formats.hpp"
#include "runtime/problem.hpp"
#include "runtime/run/chain_log.hpp"
#include "tests/fuzz/fuzzer.hpp"
#include "tests/runtime/run/mock_target.hpp"
#include "tests/support/npy_bytes.hpp"

#include <catch2/catch.hpp>

#include <set>

namespace bip::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

std::string without_comments(const std::string& text) {
    std::string bare;
    for (const auto line : text | std::views::split('\n'))
        if (!line.empty() && line.front() != '#')
            bare.append(std::string_view(line)).push_back('\n');
    return bare;
}

std::vector<std::string> sample_models() {
    std::set<std::string> texts;
    for (const fs::directory_entry& entry : fs::directory_iterator("tests/compiler/check/cases"))
        texts.insert(without_comments(text_of_file(entry)));
    for (const fs::directory_entry& entry : fs::directory_iterator("tests/compiler/check/families")) {
        const std::string family = text_of_file(entry);
        const std::string common = family.substr(0, family.find("# expect"));
        for (const auto part : family | std::views::split("# expect"s) | std::views::drop(1))
            texts.insert(without_comments(common + '#' + std::string(std::string_view(part))));
    }
    return {texts.begin(), texts.end()};
}

bool passes_the_check(const std::string& text) {
    Problem problem = compile_problem("m.bip", text);
    const Sources& sources = problem.request.sources;
    if (const Result<std::string> formatted = format_model(sources))
        REQUIRE(format_model({{"m.bip", *formatted}}).value_or("") == *formatted);
    for (const Diagnostic& diagnostic : problem.compilation.diagnostics)
        REQUIRE(render(diagnostic, sources).contains("error"));
    if (!problem.compilation.diagnostics.empty())
        return false;
    const auto certificate = certify(problem);
    return certificate && certificate_json(*certificate, sources).contains("verdict");
}

void require_sound(const Data& data) {
    if (sparse_shape(data))
        return;
    if (const auto* numbers = std::get_if<Numbers>(&data.content)) {
        const auto& [shape, values] = numbers->array;
        REQUIRE(shape.size() == values.size());
        REQUIRE((values.empty() || numbers->place(values.size() - 1).contains("name")));
    } else if (const auto* table = std::get_if<Table>(&data.content)) {
        for (const auto& [name, entry] : table->entries)
            require_sound(*entry);
    }
}

double share_read(Result<Data> (*read)(std::string_view, const std::string&), Fuzzer fuzzer) {
    return fuzzer.run(3000, [&](const std::string& text) {
        // Without a closing zero byte, so that reading past the end shows.
        const std::vector<char> bytes(text.begin(), text.end());
        const Result<Data> data = read({bytes.data(), bytes.size()}, "name");
        INFO(text);
        if (data)
            require_sound(*data);
        else
            REQUIRE(data.error().message.contains("name"));
        return data && !std::holds_alternative<Unreadable>(data->content);
    });
}

} // namespace

TEST_CASE("models") {
    std::vector<std::string> words{"->", "-", "^", "[1]", "σ", "\"", "prior ", "(", "@", "[2:1]", "\n"};
    for (const Builtin& builtin : all_builtins())
        words.emplace_back(builtin.name);
    CHECK(Fuzzer(sample_models(), words).run(3000, [](const std::string& text) {
        INFO(text);
        return passes_the_check(text);
    }) > 0.05);
}

TEST_CASE("text tables") {
    const Fuzzer fuzzer(
        {"t,y\n1,2.5\n2,NA\n3,1e-3\n", "Title\n\nt;y;\n(s);(m);\n1,5;2,25;\r\n2;3;\r\n",
         "\xEF\xBB\xBF\"\",\"a b\"\n\"1\",4\n\"2\",\"5\"\n", "# t y\n1 2\n3\t4 # last\n", "1\n2\n3",
         ",0,1\n0,1.5,2\n1,3,4\n", "a\tb\n1\t−2\n1.5D+03\t#N/A\n"},
        {"\"", ",", ";", "\n", "\r", "\t", "#", "NA", "Total", "\xC2\xA0", "\xE2", "1,234", "\"\""});
    CHECK(share_read(formats::read_text, fuzzer) > 0.2);
}

TEST_CASE("NumPy arrays") {
    const Fuzzer fuzzer({npy("'|i1'", "2, 3", "abcdef"), npy("'>f8'", "2,", "0123456789abcdef", true),
                         npy("'<f2'", "", "ab"),
                         npy("[('id', '|S2'), ('y', '<u2', (1,))]", "2,", "ab12cd34")},
                        {"True", "'", "(", "[", "{", "V", "U", "f", "b", ", ", "\\"});
    CHECK(share_read(formats::read_npy, fuzzer) > 0.02);
}

TEST_CASE("Matrix Market files") {
    const Fuzzer fuzzer({"%%MatrixMarket matrix coordinate real general\n% c\n3 3 2\n1 1 1.5\n3 2 -2\n",
                         "%%MatrixMarket matrix array integer symmetric\n2 2\n1\n2\n3\n"},
                        {"pattern", "skew-symmetric", "symmetric", "array", "coordinate", "%", "\n", "nan"});
    CHECK(share_read(formats::read_matrix_market, fuzzer) > 0.02);
}

TEST_CASE("JSON") {
    const Fuzzer fuzzer({R"({"n": 2, "y": [1.5, null, NaN], "a": {"m": [[1, 2], [3, "Inf"]], "s": "t\"x"}})"},
                        {"[", "]", "{", "\"", "true", "Infinity", "[]", "\\"});
    CHECK(share_read(formats::read_json, fuzzer) > 0.02);
}

TEST_CASE("run logs") {
    const mock::Scratch scratch;
    const Target target = mock::target_of({});
    const RunOptions options{.chains = 1, .draws = 40, .folder = "out", .resume = true};
    REQUIRE(run(target, options, {}, {}));
    const std::string log = text_of_file("out" / log_name(0));
    const std::string summary = text_of_file("out/summary.csv");

    SECTION("damaged at random resume to the same draws") {
        Fuzzer({log}, {"bip log\n", std::string(8, '\xFF')}).run(40, [&](const std::string& bytes) {
            write_text("out" / log_name(0), bytes);
            REQUIRE(run(target, options, {}, {}));
            REQUIRE(text_of_file("out/summary.csv") == summary);
            return false;
        });
    }
    SECTION("with sound checksums on senseless records are read or refused") {
        Fuzzer fuzzer({log}, {"0"});
        const std::array numbers{0UZ, 1UZ, 2UZ, 16UZ, 32UZ, 1UZ << 62U, -1UZ};
        const auto any = [&](std::size_t usual) {
            return fuzzer.below(8) > 0 ? usual : numbers.at(fuzzer.below(numbers.size()));
        };
        const fs::path path = "out" / log_name(0);
        const double share = fuzzer.run(100, [&](const std::string&) {
            begin_log(path, 0, 0);
            for (std::size_t round = 0; round < 4; ++round) {
                const std::size_t done = round < 2 ? 0 : 16 * (round - 1);
                const std::vector<double> states(std::min(any(48), 99UZ), 0.5);
                if (done > 0)
                    append_to_log(path, LoggedStates{any(done - 15), any(1), any(16), states});
                append_to_log(path, Checkpoint{any(round), any(done), any(done > 0 ? 1 : 0), {{0, 0, 0, 0}}});
            }
            const bool resumed = run(target, options, {}, {}).has_value();
            fs::remove_all("out/bip-unfinished");
            return resumed;
        });
        CHECK((share > 0.2 && share < 1));
    }
}

} // namespace bip::testing
