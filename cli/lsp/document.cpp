// Between the protocol's JSON and the analysis.
#include "cli/lsp/document.hpp"

#include "cli/assist/completion.hpp"
#include "grammar/characters.hpp"
#include "grammar/format.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

namespace bip::lsp {
namespace {

std::uint32_t offset_in(const Document& document, const Json& position) {
    const auto count = [&](const char* field) {
        return static_cast<std::size_t>(std::clamp(position.at(field).get<double>(), 0.0, 1e12));
    };
    return document.text.offset_of({count("line"), count("character")});
}

Span span_in(const Document& document, const Json& range) {
    const auto [begin, end] =
        std::minmax({offset_in(document, range.at("start")), offset_in(document, range.at("end"))});
    return {0, begin, end};
}

Json range_of(const Document& document, Span span) {
    const auto position = [&](std::uint32_t offset) {
        const Place place = document.text.place_of(offset);
        return Json{{"line", place.line}, {"character", place.character}};
    };
    return {{"start", position(span.begin)}, {"end", position(span.end)}};
}

Json location_of(const Document& document, Span span) {
    return {{"uri", document.uri}, {"range", range_of(document, span)}};
}

Json edit_of(const Document& document, Span span, const std::string& text) {
    return {{"range", range_of(document, span)}, {"newText", text}};
}

Json changes_of(const Document& document, std::span<const Span> spans, const std::string& text) {
    Json changes;
    for (const Span span : spans)
        changes["changes"][document.uri].push_back(edit_of(document, span, text));
    return changes;
}

Json markdown(const std::string& text) {
    return {{"kind", "markdown"}, {"value", text}};
}

Json diagnostic_of(const Document& document, const Diagnostic& diagnostic) {
    std::string message = diagnostic.message;
    if (!diagnostic.label.empty())
        message += '\n' + diagnostic.label;
    for (const std::string& note : diagnostic.notes)
        message += '\n' + note;
    if (!diagnostic.help.empty())
        message += "\nhelp: " + diagnostic.help;
    return {{"range", range_of(document, diagnostic.span.value_or(Span{}))},
            {"severity", 1 + std::to_underlying(diagnostic.severity)},
            {"source", "bip"},
            {"message", message}};
}

std::string_view before_cursor(const Document& document, const Json& parameters) {
    return std::string_view(document.text.content())
        .substr(0, offset_in(document, parameters.at("position")));
}

// Null unless the cursor is at one of the model's own names.
const Mention* own_name_at(Document& document, const Json& parameters) {
    const Mention* mention =
        mention_at(document.analysis().mentions, offset_in(document, parameters.at("position")));
    return mention != nullptr && mention->definition ? mention : nullptr;
}

Json hover(Document& document, const Json& parameters) {
    const std::optional<Hover> found =
        hover_at(document.analysis(), offset_in(document, parameters.at("position")));
    return found ? Json{{"contents", markdown(found->markdown)}, {"range", range_of(document, found->span)}}
                 : Json();
}

Json completion(Document& document, const Json& parameters) {
    // The protocol's keyword, property, variable, variable, constant, function, class, field, file and
    // folder.
    constexpr std::array item_kinds{14, 10, 6, 6, 21, 3, 7, 5, 17, 19};
    const std::string_view before = before_cursor(document, parameters);
    const Completion found = complete(before, document.analysis().problem, Lines::statements);
    const Span word{0, static_cast<std::uint32_t>(found.begin), static_cast<std::uint32_t>(before.size())};
    Json items = Json::array();
    for (const Candidate& candidate : found.candidates) {
        // A slash asks for paths, but not where it divides.
        if (before.ends_with('/') && candidate.kind < Candidate::Kind::column)
            continue;
        Json item{{"label", candidate.text},
                  {"kind", item_kinds.at(static_cast<std::size_t>(candidate.kind))},
                  {"detail", candidate.detail},
                  {"sortText", fmt::format("{:06}", items.size())},
                  {"textEdit", edit_of(document, word, candidate.text)}};
        if (candidate.kind == Candidate::Kind::builtin || candidate.kind == Candidate::Kind::space ||
            candidate.kind == Candidate::Kind::keyword)
            item["documentation"] = markdown(manual_markdown(candidate.text));
        items.push_back(std::move(item));
    }
    return {{"isIncomplete", false}, {"items", std::move(items)}};
}

Json signature_help(Document& document, const Json& parameters) {
    const std::vector<Signature> signatures =
        signatures_after(before_cursor(document, parameters), document.analysis().outline);
    if (signatures.empty())
        return {};
    Json listed;
    for (const Signature& signature : signatures) {
        const auto units = [&](std::size_t bytes) {
            return units_in(signature.label.substr(0, bytes), document.encoding);
        };
        Json parts = Json::array();
        for (const Signature::Parameter& part : signature.parameters)
            parts.push_back(
                {{"label", {units(part.begin), units(part.end)}}, {"documentation", part.meaning}});
        listed.push_back(
            {{"label", signature.label}, {"documentation", signature.meaning}, {"parameters", parts}});
    }
    const auto fitting =
        std::ranges::find_if(signatures, [](const Signature& one) { return one.active.has_value(); });
    const Signature& active = fitting == signatures.end() ? signatures.front() : *fitting;
    return {{"signatures", listed},
            {"activeSignature", &active - signatures.data()},
            {"activeParameter", active.active.value_or(active.parameters.size())}};
}

Json definition(Document& document, const Json& parameters) {
    const Mention* name = own_name_at(document, parameters);
    return name ? location_of(document, *name->definition) : Json();
}

Json references(Document& document, const Json& parameters) {
    const Json::json_pointer flag("/context/includeDeclaration");
    Json locations = Json::array();
    if (const Mention* name = own_name_at(document, parameters))
        for (const Span use : uses_of(document.analysis().mentions, *name->definition))
            if (use != name->definition || parameters.value(flag, true))
                locations.push_back(location_of(document, use));
    return locations;
}

Json highlights(Document& document, const Json& parameters) {
    Json marks = references(document, parameters);
    for (Json& mark : marks)
        mark.erase("uri");
    return marks;
}

Json prepare_rename(Document& document, const Json& parameters) {
    const Mention* name = own_name_at(document, parameters);
    return name ? range_of(document, name->name.span) : Json();
}

Json rename(Document& document, const Json& parameters) {
    const auto name = parameters.at("newName").get<std::string>();
    const Result<std::vector<Span>> uses = renaming(document.analysis().problem.request.sources,
                                                    offset_in(document, parameters.at("position")), name);
    if (!uses)
        throw Refusal(Refusal::failed, uses.error().message);
    return changes_of(document, *uses, name);
}

Json symbols(Document& document, const Json&) {
    // By keyword, the protocol's namespace, namespace, array, constant, variable, function, variable, event
    // and property.
    constexpr std::array symbol_kinds{3, 3, 18, 14, 13, 12, 13, 24, 7};
    Analysis& analysis = document.analysis();
    Json found = Json::array();
    for (const syntax::Statement& statement : analysis.outline.file.statements) {
        const Span name = statement.observed ? statement.observed->span : statement.name.span;
        if (name.begin < name.end && name != statement.span)
            found.push_back({{"name", excerpt(text_of(analysis.problem.request.sources, name))},
                             {"detail", spelling(statement.keyword)},
                             {"kind", symbol_kinds.at(static_cast<std::size_t>(statement.keyword))},
                             {"range", range_of(document, statement.span)},
                             {"selectionRange", range_of(document, name)}});
    }
    return found;
}

// Broken text is left alone; its error is already on show.
Json formatting(Document& document, const Json&) {
    const std::string& text = document.text.content();
    const Result<std::string> formatted = format_model({{document.uri, text}});
    Json edits = Json::array();
    if (formatted && *formatted != text)
        edits.push_back(edit_of(document, {0, 0, static_cast<std::uint32_t>(text.size())}, *formatted));
    return edits;
}

// A cure is offered anywhere on the lines of its fault, or of its change.
Json code_actions(Document& document, const Json& parameters) {
    const Span asked = span_in(document, parameters.at("range"));
    const auto line = [&](std::uint32_t offset) { return document.text.place_of(offset).line; };
    const auto near = [&](Span span) {
        return line(span.begin) <= line(asked.end) && line(asked.begin) <= line(span.end);
    };
    Json actions = Json::array();
    for (const Cure& cure : document.analysis().cures()) {
        if (!near(cure.span) && (cure.diagnostic == nullptr || !near(cure.diagnostic->span.value_or(Span{}))))
            continue;
        Json action{{"title", cure.title},
                    {"kind", "quickfix"},
                    {"edit", changes_of(document, {&cure.span, 1}, cure.replacement)}};
        if (cure.diagnostic)
            action["diagnostics"].push_back(diagnostic_of(document, *cure.diagnostic));
        actions.push_back(std::move(action));
    }
    return actions;
}

struct Feature {
    std::string_view method;
    Answerer answer;
    std::string_view capability; // its member of the server's capabilities
};

constexpr auto features = std::to_array<Feature>({
    {"textDocument/hover", hover, R"("hoverProvider": true)"},
    {"textDocument/completion", completion,
     R"("completionProvider": {"triggerCharacters": [".", "\"", "/"]})"},
    {"textDocument/signatureHelp", signature_help,
     R"("signatureHelpProvider": {"triggerCharacters": ["(", ","]})"},
    {"textDocument/definition", definition, R"("definitionProvider": true)"},
    {"textDocument/references", references, R"("referencesProvider": true)"},
    {"textDocument/documentHighlight", highlights, R"("documentHighlightProvider": true)"},
    {"textDocument/prepareRename", prepare_rename},
    {"textDocument/rename", rename, R"("renameProvider": {"prepareProvider": true})"},
    {"textDocument/documentSymbol", symbols, R"("documentSymbolProvider": true)"},
    {"textDocument/formatting", formatting, R"("documentFormattingProvider": true)"},
    {"textDocument/codeAction", code_actions, R"("codeActionProvider": {"codeActionKinds": ["quickfix"]})"},
});

} // namespace

Analysis& Document::analysis() {
    if (!compiled)
        compiled = std::make_unique<Analysis>(compile_problem(path, text.content()));
    return *compiled;
}

void Document::outdate() {
    compiled.reset();
    published = false;
}

void Document::apply(const Json& change) {
    auto content = change.at("text").get<std::string>();
    if (change.contains("range") && !change.at("range").is_null()) {
        const Span span = span_in(*this, change.at("range"));
        content = std::string(text.content()).replace(span.begin, span.end - span.begin, content);
    }
    text = Text(std::move(content), encoding);
    outdate();
}

Json diagnostics_of(Document& document) {
    Json listed = Json::array();
    try {
        for (const Diagnostic& diagnostic : document.analysis().diagnostics())
            listed.push_back(diagnostic_of(document, diagnostic));
    } catch (const std::exception& error) {
        listed.push_back(
            diagnostic_of(document, {.message = fmt::format("the check failed: {}", error.what())}));
    }
    return listed;
}

Answerer answerer_of(std::string_view method) {
    const auto* feature = std::ranges::find(features, method, &Feature::method);
    return feature == features.end() ? nullptr : feature->answer;
}

// Whole texts are asked for, so that one lost change does not spoil all that follow.
Json capabilities() {
    std::string members = R"("textDocumentSync": {"openClose": true, "change": 1, "save": true})";
    for (const Feature& feature : features)
        if (!feature.capability.empty())
            members += fmt::format(", {}", feature.capability);
    return Json::parse('{' + members + '}');
}

} // namespace bip::lsp
