// The language server, through the bytes that an editor would send and get.
#include "cli/lsp/server.hpp"
#include "tests/support/scratch_folder.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace bip::testing {
namespace {

using Catch::Contains;
using Json = nlohmann::json;

Json place(int line, int character) {
    return {{"line", line}, {"character", character}};
}

Json range(int line, int first, int end) {
    return {{"start", place(line, first)}, {"end", place(line, end)}};
}

// Gathers messages, which a fresh server then gets all at once.
class Editor : public ScratchFolder {
public:
    explicit Editor(const std::string& text, const std::string& encoding = "utf-16") {
        std::filesystem::create_directory(path / "a σ");
        write("a σ/data.csv", "t,y\n0.25,1\n0.5,NA\n0.75,3\n");
        send("initialize", {{"capabilities", {{"general", {{"positionEncodings", {encoding}}}}}}}, 0);
        send("textDocument/didOpen", {{"textDocument", {{"uri", uri}, {"version", 1}, {"text", text}}}});
    }

    std::string uri = "file://" + path.string() + "/a%20%CF%83/m.bip";
    std::string bytes;
    Exit exit = Exit::usage;

    void frame(const std::string& body) {
        bytes += fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body);
    }

    void send(const std::string& method, const Json& parameters, std::optional<int> id = {}) {
        Json message{{"jsonrpc", "2.0"}, {"method", method}, {"params", parameters}};
        if (id)
            message["id"] = *id;
        frame(message.dump());
    }

    void change(const Json& change, int version) {
        send("textDocument/didChange", {{"textDocument", {{"uri", uri}, {"version", version}}},
                                        {"contentChanges", Json::array({change})}});
    }

    std::vector<Json> replies() {
        std::FILE* const input = std::fopen(write("in", bytes).c_str(), "r");
        std::FILE* const output = std::fopen((path / "out").c_str(), "w");
        exit = lsp::serve(fileno(input), output);
        std::fclose(input);
        std::fclose(output);
        std::vector<Json> messages;
        for (std::string rest = text_of_file(path / "out"); !rest.empty();) {
            const std::size_t length = std::stoul(rest.substr(rest.find(':') + 1));
            rest.erase(0, rest.find("\r\n\r\n") + 4);
            messages.push_back(Json::parse(rest.substr(0, length)));
            rest.erase(0, length);
        }
        return messages;
    }

    Json diagnostics() { return replies().back().at("params").at("diagnostics"); }

    // The result, or else the error.
    Json ask(const std::string& feature, Json parameters = Json::object()) {
        parameters["textDocument"]["uri"] = uri;
        const std::string before = bytes;
        send("textDocument/" + feature, parameters, 1);
        const Json reply = replies().at(1);
        bytes = before;
        return reply.contains("result") ? reply.at("result") : reply.at("error");
    }

    Json ask_at(const std::string& feature, int line, int character, Json parameters = Json::object()) {
        parameters["position"] = place(line, character);
        return ask(feature, std::move(parameters));
    }

    std::string hover(int line, int character) {
        return ask_at("hover", line, character).at("contents").at("value");
    }
};

const std::string model = "data d = read(\"data.csv\")\n"
                          "let decay = (k, σ) -> (1 + k)^-σ\n"
                          "prior σ ~ lognormal(0, 1)\n"
                          "prior u ~ series(cosine(interval()), k -> decay(k, σ = 2), cauchy(), modes = 8)\n"
                          "observe d.y ~ normal(u(d.t), σ)\n"
                          "let n = 2^10\n";

TEST_CASE("places count the agreed units, whatever ends the lines") {
    const std::string text = "\xEF\xBB\xBFlet a = zork\r\n\rlet σ = [\"😀\", sigmoyd]\r\n";
    const Json in_utf16 = Editor(text).diagnostics();
    CHECK(in_utf16.at(0).at("range") == range(0, 9, 13));
    CHECK(in_utf16.at(1).at("range") == range(2, 15, 22));
    CHECK(Editor(text, "utf-8").diagnostics().at(1).at("range") == range(2, 18, 25));

    Editor editor(text);
    const Json cure =
        editor.ask("codeAction", {{"range", range(2, 0, 0)}}).at(0).at("edit").at("changes").at(editor.uri);
    CHECK(cure.at(0) == Json{{"range", range(2, 15, 22)}, {"newText", "sigmoid"}});
    editor.change({{"range", range(2, 15, 22)}, {"text", "1"}}, 2);
    editor.change({{"range", range(0, 9, 999)}, {"text", "σ"}}, 3);
    CHECK(editor.diagnostics().empty());
}

TEST_CASE("a burst of edits is checked once, and closing clears the findings") {
    Editor editor("let a = (");
    for (int version = 2; version <= 30; ++version)
        editor.change({{"text", model}}, version);
    const std::vector<Json> replies = editor.replies();
    REQUIRE(replies.size() == 2);
    CHECK(replies[1].at("params") ==
          Json{{"uri", editor.uri}, {"version", 30}, {"diagnostics", Json::array()}});

    editor.change({{"text", "let"}}, 31);
    CHECK(editor.diagnostics().size() == 1);
    editor.send("textDocument/didClose", {{"textDocument", {{"uri", editor.uri}}}});
    CHECK(editor.diagnostics().empty());
}

TEST_CASE("the check's fix is a code action that clears its finding") {
    Editor editor("prior u in L2 ~ series(sine(interval()), k -> k^-0.25, normal(), 8)\nobserve 1 ~ "
                  "normal(integral(u))\n");
    const Json finding = editor.diagnostics().at(0);
    CHECK(finding.at("severity") == 1);
    CHECK(editor.ask("codeAction", {{"range", range(2, 0, 0)}}).empty());
    const Json action = editor.ask("codeAction", {{"range", finding.at("range")}}).at(0);
    CHECK(action.at("diagnostics").at(0) == finding);
    const Json edit = action.at("edit").at("changes").at(editor.uri).at(0);
    editor.change({{"range", edit.at("range")}, {"text", edit.at("newText")}}, 2);
    CHECK(editor.diagnostics().empty());
}

TEST_CASE("hover gives types, spaces, moments, values and the manual") {
    Editor editor(model);
    CHECK_THAT(editor.hover(4, 21), Contains("a field on interval(0, 1)") && Contains("u lies in") &&
                                        Contains("moments of order"));
    CHECK_THAT(editor.hover(0, 5), Contains("y: a vector of 3, from 1 to 3, with 1 missing"));
    CHECK_THAT(editor.hover(5, 4), Contains("a number: 1024"));
    CHECK_THAT(editor.hover(4, 25), Contains("a vector of 3"));
    CHECK_THAT(editor.hover(4, 15), Contains("normal(mean = 0, sd = 1)"));
    CHECK_THAT(editor.hover(3, 70), Contains("`modes`: "));
    CHECK_THAT(editor.hover(4, 0), Contains("well-posed"));
    CHECK(editor.ask_at("hover", 99, 0).is_null());
}

TEST_CASE("names are followed, and renamed, by their scopes") {
    Editor editor(model);
    CHECK(editor.ask_at("definition", 4, 29).at("range") == range(2, 6, 7));
    CHECK(editor.ask_at("definition", 3, 51).at("range") == range(1, 16, 17));
    CHECK(editor.ask_at("definition", 4, 15).is_null());
    CHECK(editor.ask_at("references", 1, 16, {{"context", {{"includeDeclaration", false}}}}).size() == 2);
    CHECK(editor.ask_at("documentHighlight", 0, 5).size() == 3);
    CHECK(editor.ask_at("prepareRename", 2, 7) == range(2, 6, 7));
    CHECK(
        editor.ask_at("rename", 2, 6, {{"newName", "s"}}).at("changes").at(editor.uri) ==
        Json{{{"range", range(2, 6, 7)}, {"newText", "s"}}, {{"range", range(4, 29, 30)}, {"newText", "s"}}});
    for (const char* taken : {"u", "interval", "a b"})
        CHECK(editor.ask_at("rename", 2, 6, {{"newName", taken}}).at("code") == -32803);
    CHECK(editor.ask_at("rename", 1, 16, {{"newName", "k"}}).at("code") == -32803);
    CHECK(editor.ask("documentSymbol").at(4).at("name") == "d.y");

    Editor simulated("data y = simulate(beta = 0.5)\nprior beta ~ beta(2, 2)\nobserve y ~ normal(beta)");
    CHECK(simulated.ask_at("references", 1, 6).size() == 3);
}

TEST_CASE("broken text still completes and shows signatures, but is not formatted or renamed") {
    Editor editor(model + "let a = max(decay(1, d.");
    CHECK(editor.ask_at("completion", 6, 23).at("items").at(1).at("textEdit") ==
          Json{{"range", range(6, 23, 23)}, {"newText", "y"}});
    const Json own = editor.ask_at("signatureHelp", 6, 23);
    CHECK(own.at("signatures").at(0).at("label") == "decay(k, σ)");
    CHECK(own.at("signatures").at(0).at("parameters").at(1).at("label") == Json{9, 10});
    CHECK(own.at("activeParameter") == 1);
    CHECK(editor.ask_at("signatureHelp", 6, 12).at("signatures").size() == 2);
    CHECK(editor.ask("formatting").empty());
    CHECK(editor.ask_at("rename", 0, 5, {{"newName", "e"}}).at("code") == -32803);
    CHECK(Editor("let σ=1#😀").ask("formatting").at(0) ==
          Json{{"range", range(0, 0, 10)}, {"newText", "let σ = 1  #😀\n"}});
}

TEST_CASE("malformed messages get errors, and the server goes on") {
    Editor editor(model);
    editor.bytes += "noise\r\n\r\nContent-Length: -5\r\n\r\nContent-Length: 99999999999999\r\n\r\nstray";
    editor.frame("{\"id\": 1, ");
    editor.frame("\"\xFF\"");
    editor.frame(std::string(100'000, '[') + std::string(100'000, ']'));
    editor.send("no/such", {}, 2);
    editor.send("textDocument/hover", {{"textDocument", {{"uri", editor.uri}}}, {"position", "here"}}, 3);
    editor.send("textDocument/hover", {{"textDocument", {{"uri", "file:///closed"}}}}, 4);
    editor.send("textDocument/didChange", 7);
    editor.send("initialize", {}, 5);
    std::vector<int> codes;
    for (const Json& reply : editor.replies())
        if (reply.contains("error"))
            codes.push_back(reply.at("error").at("code"));
    CHECK(codes == std::vector{-32700, -32700, -32600, -32601, -32602, -32602, -32600});
    CHECK(editor.exit == Exit::fault);

    editor.send("shutdown", {}, 6);
    editor.send("exit", {});
    editor.send("shutdown", {}, 7);
    CHECK(editor.replies().back() == Json{{"jsonrpc", "2.0"}, {"id", 6}, {"result", nullptr}});
    CHECK(editor.exit == Exit::done);
}

} // namespace
} // namespace bip::testing
