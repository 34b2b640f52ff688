// Data files as people save them: each is read rightly, or refused with its place and cause.
#include "compiler/ir/hash.hpp"
#include "runtime/data/formats.hpp"
#include "runtime/data/read.hpp"
#include "tests/support/scratch_folder.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rapidcheck/catch.h>

#include <fstream>

namespace bip {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using Cases = std::pair<std::string, std::string>;

// A table is `{t: [1 2], y: 2x1[3 4], note: !reason}`.
std::string shown(const Data& data) {
    if (const auto* numbers = std::get_if<Numbers>(&data.content)) {
        const auto& [shape, values] = numbers->array;
        if (shape.rank == 0)
            return fmt::format("{}", values.at(0));
        return fmt::format("{}[{}]", shape.rank == 2 ? fmt::format("{}x{}", shape.rows, shape.columns) : "",
                           fmt::join(values, " "));
    }
    if (const auto* unreadable = std::get_if<Unreadable>(&data.content))
        return '!' + unreadable->reason;
    std::vector<std::string> entries;
    for (const auto& [name, entry] : std::get<Table>(data.content).entries)
        entries.push_back(name + ": " + shown(*entry));
    return fmt::format("{{{}}}", fmt::join(entries, ", "));
}

std::string shown(const Result<Data>& data) {
    return data ? shown(*data) : data.error().message;
}

std::string from_text(std::string_view bytes) {
    return shown(formats::read_text(bytes, "f"));
}

std::string from_json(std::string_view bytes) {
    return shown(formats::read_json(bytes, "f"));
}

std::string place_in_last_entry(const Result<Data>& data, std::size_t index) {
    return std::get<Numbers>(std::get<Table>(data.value().content).entries.back().second->content)
        .place(index);
}

TEST_CASE("one table, saved in many ways") {
    const std::string text = GENERATE(
        "t,y\n1,2.5\n3,-4\n", "\uFEFFt,y\r\n1,2.5\r\n3,-4", "t,y\r1,2.5\r3,-4\r",
        "t,y\r\r\n1,2.5\r\r\n3,-4\r\r\n", "t;y\n1;2,5\n3;-4\n", "sep=;\nt;y\n1;2.5\n3;-4\n",
        "t\ty\n1\t2,5\n3\t-4\n", "t|y\n1|2.5\n3|-4\n", "  t    y\n  1  2.5 # good\n  3 \t -4  \n",
        "t y\n1 2,5\n3 -4\n", " t , y\u00A0\n1,\t+2.5 \n3, −4\n",
        "\"t\",\"y\"\n\"1\",\"2,5\"\n\"3\",\"-4\"\n", "\"\",\"t\",\"y\"\n\"a\",1,2.5\n\"b\",3,-4\n",
        "\"t\" \"y\"\n\"1\" 1 2.5\n\"2\" 3 -4\n", "t\ty\n1\t1\t2.5\n2\t3\t-4\n", ",t,y\n0,1,2.5\n1,3,-4\n",
        "# t y\n1.0e+00 2.5e+00\n3.0e+00 -4.0e+00\n", "# made today\n# t y\n1,2.5\n3,-4\n",
        "#t,y\n1,0.25D+01\n3,-4\n", "Run 3, second try\n\nt,y\n1,2.5\n3,-4\n",
        "Results,\nRate,100 Hz\n,\nt,y\n1,2.5\n3,-4\n", "Measured values\nt y\n1 2.5\n3 -4\n",
        "\nt,y\n\n1,2.5\n,\n  \n# gap\n3,-4\n\n", "t,y,\n1,2.5,\n3,-4,odd\n", "t;y\n1;2,5;\n3;-4;\n",
        "t,y\ns,mV\n1,2.5\n3,-4\n", "t,y\n-,(furlongs)\n1,2.5\n3,-4\n");
    CAPTURE(text);
    CHECK(from_text(text) == "{t: [1 3], y: [2.5 -4]}");
}

TEST_CASE("shapes, missing entries and decimal marks") {
    const auto [text, expected] = GENERATE(values<Cases>({
        {"1,2\n3,4\n5,6", "3x2[1 2 3 4 5 6]"},
        {"Sinogram\n1,5;2\n3;4", "2x2[1.5 2 3 4]"},
        {"1 2 3\n", "[1 2 3]"},
        {"1,\n2,\n", "[1 2]"},
        {"7", "[7]"},
        {"1\n\n2\n\n3\n\n", "[1 2 3]"},
        {"# 2 by 2\nNA,1\n2,\n", "2x2[nan 1 2 nan]"},
        {"3000000000 1e+09 1e-999 -Inf", "[3000000000 1000000000 0 -inf]"},
        {"signal (V)\n1\n\"\"\nNaN\n", "{signal (V): [1 nan nan]}"},
        {"y\n1,5\n2,25\n", "{y: [1.5 2.25]}"},
        {"a,b\n#N/A,1\n2,NA\n,3\n", "{a: [nan 2 nan], b: [1 nan 3]}"},
        {"a\tb\tc\n1\t\t3\n4\t5\t\n", "{a: [1 4], b: [nan 5], c: [3 nan]}"},
        {"t,400,500\n1,2,3\n", "{t: [1], 400: [2], 500: [3]}"},
        {",400,500\n0,5,6\n1,7,8\n", "{400: [5 7], 500: [6 8]}"},
        {"y;t\n1,5;1\n#NV;2\n# NOTE!\n2,5;3\n", "{y: [1.5 nan 2.5], t: [1 2 3]}"},
        {",0,1\n0,5,6\n1,7,8\n", "{0: [5 7], 1: [6 8]}"},
        {"\"a, \"\"b\"\"\",c\n1,2\n", "{a, \"b\": [1], c: [2]}"},
        {"a;b\n1,234;5\n", "{a: [1.234], b: [5]}"},
        {"a\tb\n1,234\t0,5\n", "{a: [1.234], b: [0.5]}"},
    }));
    CAPTURE(text);
    CHECK(from_text(text) == expected);
}

TEST_CASE("what is broken or ambiguous has a place and a cause") {
    const auto [text, expected] = GENERATE(values<Cases>({
        {" \n", "f is empty"},
        {"t,y\n", "f has no rows of data"},
        {"# nothing\n", "f has no rows of data"},
        {"\xFF\xFEt", "f, line 1, column 1: the file is UTF-16"},
        {std::string("t\0,\0", 4), "f is not UTF-8 text"},
        {"t,y\n1,2\n3\n4,5\n", "f, line 3, column 2: this row has 1 entry, but the header on line 1 has 2"},
        {"t,y\n1,0,5\n2,0,7\n", "f, line 2, column 3: this row has 3 entries"},
        {"site,y\nOslo,1,5\n", "f, line 2, column 3: this row has 3 entries"},
        {"2 3\n1 2 3\n4 5 6\n", "f, line 1, column 3: this row has 2 entries, but line 2 has 3"},
        {"t,y,t\n1,2,3\n", "f, line 1, column 3: \"t\" is also the name of column 1"},
        {"t,y\n1,\"2\n3,4\n", "f, line 2, column 2: this quote is never closed"},
        {"n,y\n\"a,1\n\"b\",2\n", "f, line 2, column 1: this quote is never closed"},
        {"1,2\n3,1e999\n", "!f, line 2, column 2: 1e999 is too large"},
        {"#REF!,2\n3,4\n", "!f, line 1, column 1: \"#REF!\" is not a number"},
        {"t,y\n1,oops\n2,3\n", "{t: [1 2], y: !f, line 2, column \"y\": \"oops\" is not a number}"},
        {"y\n#DIV/0!\n2\n", "{y: !f, line 2, column \"y\": \"#DIV/0!\" is not a number}"},
        {"site,y\nNew York,1\nOslo,2\n",
         "{site: !f, line 2, column \"site\": \"New York\" is not a number, y: [1 2]}"},
        {"t,y\n1,\"1,234\"\n", "{t: [1], y: !f, line 2, column \"y\": \"1,234\" is ambiguous"},
        {"t;y\n0,5;12.000\n", "{t: [0.5], y: !f, line 2, column \"y\": \"12.000\" is ambiguous"},
        {"t;y\n1;12.000\n", "{t: [1], y: !f, line 2, column \"y\": \"12.000\" is ambiguous"},
        {"t;y\n1;0.5\n2;1,234\n", "{t: [1 2], y: !f, line 3, column \"y\": \"1,234\" follows \"0.5\""},
        {"1\n2\n3,4\n5\n", "f, line 3, column 1: \"3,4\" is ambiguous"},
        {"y\n1\n\n2\n3\n", "f, line 3, column 1: in a single column, an empty line"},
        {"#WERT!;2\n3;4\n", "!f, line 1, column 1: \"#WERT!\" is not a number"},
        {"y\n\n2.5\n3.5\n", "f, line 2, column 1: in a single column"},
        {"name,y\na,1\nb,3\nMean,2\nSD,1.4\n", "f, line 4, column 1: the row \"Mean\""},
        {"t,y\n1,2\n3,4\nTotal,6\n", "f, line 4, column 1: the row \"Total\""},
    }));
    CAPTURE(text);
    CHECK_THAT(from_text(text), StartsWith(expected));
}

TEST_CASE("an entry knows its line") {
    const auto table = formats::read_text("note,y\n\"two\nlines\",1\n\n# gap\nb,2\nc,3\n", "f");
    CHECK(place_in_last_entry(table, 0) == "f, line 2, column \"y\"");
    CHECK(place_in_last_entry(table, 2) == "f, line 7, column \"y\"");
    CHECK(std::get<Numbers>(formats::read_text("1 2\n\n3 4", "f")->content).place(2) ==
          "f, line 3, column 1");
    CHECK(place_in_last_entry(formats::read_json(R"({"X": [[1, 2], [3, 4]]})", "f"), 2) ==
          "f, \"X\", row 2, column 1");
}

TEST_CASE("a fault far below the first rows is found") {
    std::string text = "t,y\n";
    for (int row = 0; row < 5000; ++row)
        text += "1,2\n";
    CHECK_THAT(from_text(text + "1,2,3\n"), StartsWith("f, line 5002, column 3"));
    CHECK_THAT(from_text(text + "1,x\n"), Contains("y: !f, line 5002"));
}

TEST_CASE("JSON") {
    const auto [text, expected] = GENERATE(values<Cases>({
        {"\uFEFF{\"N\": 2, \"y\": [1, 2.5], \"X\": [[1, 2]], \"e\": []}",
         "{N: 2, y: [1 2.5], X: 1x2[1 2], e: []}"},
        {R"({"a": {"NaN \" Inf": -1}, "b": 3000000000})", "{a: {NaN \" Inf: -1}, b: 3000000000}"},
        {R"([null, "NaN", "Inf", "-infinity", NaN, -Infinity])", "[nan nan inf -inf nan -inf]"},
        {R"({"a": [[1, 2], [3]], "b": 1})",
         "{a: !f, \"a\", row 2: its length is 1, but that of row 1 is 2, b: 1}"},
        {R"({"a": [[[1]]], "b": 1})", "{a: !f, \"a\": the array has more than 2 dimensions, b: 1}"},
        {R"({"a": [1, {"c": [2]}], "b": 1})", "{a: !f, \"a\", entry 2: an object is not a number, b: 1}"},
        {R"({"a": "text"})", R"({a: !f, "a": "text" is text, not a number})"},
        {"[[1, true]]", "!f, row 1, column 2: true is not a number; write 1 or 0"},
        {R"({"a": [1, 2e1 ,-0.5, null, 1e-999, 3, 4], "b": 5})", "{a: [1 20 -0.5 nan 0 3 4], b: 5}"},
        {"[1.25, 2.5, 01]",
         "f, line 1, column 14: this is not valid JSON: unexpected number literal; expected ']'"},
        {"[1, [2]]", "!f: the array mixes numbers and arrays"},
        {R"({"a": 1, "a": 2})", "f, \"a\": this name is given twice"},
        {"{\"a\":\n [NaN, 1e999]}", "f, line 2, column 8: 1e999 is too large; numbers end at 1.79e308"},
        {"{\"a\": 1,\n}",
         "f, line 2, column 1: this is not valid JSON: unexpected '}'; expected string literal"},
        {"", "f is empty"},
    }));
    CAPTURE(text);
    CHECK(from_json(text) == expected);
}

TEST_CASE("deep JSON is refused") {
    CHECK_THAT(from_json(std::string(200'000, '[') + std::string(200'000, ']')),
               Contains("more than 2 dimensions"));
    std::string objects;
    for (int depth = 0; depth < 1000; ++depth)
        objects += "{\"a\":";
    CHECK(from_json(objects) == "f: objects nest more than 100 deep");
}

TEST_CASE("the extension chooses the format") {
    const testing::ScratchFolder scratch;
    const std::filesystem::path& folder = scratch.path;
    const auto read = [&](const std::string& name, std::string_view bytes) {
        return read_data(scratch.write(name, bytes), name);
    };
    CHECK(shown(*read("a.JSON", "[1, 2]").value().data) == "[1 2]");
    CHECK(read("a.dat", "1 2").value().checksum == hexadecimal(hash_of("1 2")));
    CHECK(read("a.XLS", "1 2").error().message == "a.XLS: bip cannot read this format (.xls)");
    CHECK(read("a.csv", "1,2\n3,x").error().message == "a.csv, line 2, column 2: \"x\" is not a number");
    CHECK(read_data(folder / "b.csv", "b.csv").error().message ==
          "cannot read b.csv: No such file or directory");
    CHECK_THAT(read_bytes(folder).error().message, Contains("Is a directory"));
}

TEST_CASE("properties of the readers") {
    rc::prop("a matrix comes back exactly, whatever its separator", [] {
        const std::size_t rows = *rc::gen::inRange(2UZ, 6UZ);
        const std::size_t columns = *rc::gen::inRange(2UZ, 6UZ);
        const auto values =
            *rc::gen::container<std::vector<double>>(rows * columns, rc::gen::arbitrary<double>());
        const auto separator = *rc::gen::element<std::string>(",", ", ", ";", "\t", " ", "   ");
        std::string text;
        for (std::size_t row = 0; row < rows; ++row)
            text += fmt::format("{:.17e}\n",
                                fmt::join(std::span(values).subspan(row * columns, columns), separator));
        if (!separator.contains(',') && *rc::gen::arbitrary<bool>())
            std::ranges::replace(text, '.', ',');
        RC_ASSERT(from_text(text) == fmt::format("{}x{}[{}]", rows, columns, fmt::join(values, " ")));
    });

    rc::prop("decimals of any length are rounded as strtod rounds them", [] {
        std::string text;
        std::vector<double> values;
        for (int row = 0; row < 40; ++row) {
            const double value =
                *rc::gen::arbitrary<std::int32_t>() / std::pow(7.0, *rc::gen::inRange(0, 12));
            const std::string number = fmt::format("{:.{}f}", value, *rc::gen::inRange(0, 12));
            text += number + '\n';
            values.push_back(std::stod(number));
        }
        RC_ASSERT(from_text(text) == fmt::format("[{}]", fmt::join(values, " ")));
    });

    rc::prop("any text is read or refused by name", [] {
        const auto piece =
            rc::gen::element<std::string>("1", "2.5", ",", ";", "\t", " ", "\n", "\n", "\r", "\"", "#", "y",
                                          "NA", "-", "[", "]", "{\"a\":", "}", "NaN", "\xE2", "(s)");
        for (int round = 0; round < 50; ++round) {
            const std::string text = fmt::format(
                "{}",
                fmt::join(*rc::gen::resize(20, rc::gen::container<std::vector<std::string>>(piece)), ""));
            for (const Result<Data>& data :
                 {formats::read_text(text, "name"), formats::read_json(text, "name")})
                if (!data)
                    RC_ASSERT(data.error().message.starts_with("name"));
        }
    });
}

} // namespace
} // namespace bip
