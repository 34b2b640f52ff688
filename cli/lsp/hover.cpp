// What a place in the text means: its type and value, what the check says of it, or its entry in the manual.
#include "cli/assist/completion.hpp"
#include "cli/assist/help.hpp"
#include "cli/lsp/analysis.hpp"
#include "grammar/characters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace bip::lsp {
namespace {

// Formulas and users' text must not turn into emphasis, links or HTML. Code between backticks stays code.
std::string prose(std::string_view text, bool has_code = false) {
    std::string escaped;
    bool in_code = false;
    for (const char letter : printable(text)) {
        if (has_code && letter == '`')
            in_code = !in_code;
        else if (!in_code && std::string_view("\\`*_[]<&~").contains(letter))
            escaped += '\\';
        escaped += letter;
    }
    return escaped;
}

std::string code_block(std::string_view line) {
    return fmt::format("```bip\n{}\n```\n", line);
}

std::string values_of(const Array& array) {
    constexpr std::size_t most_listed = 6;
    if (array.shape.rank == 0)
        return fmt::format(": {:.6g}", array.values.front());
    const auto missing = std::ranges::count_if(array.values, [](double value) { return std::isnan(value); });
    if (array.shape.rank == 1 && array.values.size() <= most_listed && missing == 0)
        return fmt::format(": {:.6g}", fmt::join(array.values, ", "));
    double least = NAN;
    double most = NAN;
    for (const double value : array.values) {
        least = std::fmin(least, value);
        most = std::fmax(most, value);
    }
    return fmt::format(", from {:.6g} to {:.6g}{}", least, most,
                       missing > 0 ? fmt::format(", with {} missing", missing) : "");
}

std::string columns_of(const Table& table) {
    constexpr std::size_t most_listed = 20;
    std::string text = "\n";
    for (const auto& [name, data] :
         std::span(table.entries).first(std::min(table.entries.size(), most_listed))) {
        const auto* numbers = std::get_if<Numbers>(&data->content);
        text += fmt::format("\n- {}: {}{}", prose(excerpt(name)), describe(*data),
                            numbers ? values_of(numbers->array) : "");
    }
    return text + (table.entries.size() > most_listed ? "\n- …" : "");
}

// Only what is quick to compute is shown: data, and small arrays of constants.
std::string contents_of(const NodeRef& node, Host& host) {
    constexpr std::size_t largest = 100'000;
    if (node->type.is(Type::Kind::table))
        return columns_of(std::get<Table>(node->data->content));
    if (!node->known())
        return node->kind == Node::Kind::unknown
                   ? ", unknown"
                   : fmt::format(", which depends on {}",
                                 prose(fmt::to_string(fmt::join(node->unknowns, ", "))));
    if (!node->type.is(Type::Kind::array))
        return {};
    if (node->kind == Node::Kind::data)
        return values_of(std::get<Numbers>(node->data->content).array);
    const auto is_plain = [](const NodeRef& part) {
        return part->kind != Node::Kind::simulation && !part->type.is(Type::Kind::field) &&
               part->type.shape.size() <= largest;
    };
    if (!std::ranges::all_of(nodes_below({&node, 1}), is_plain))
        return {};
    const Result<Array> array = host.value(node);
    return array ? values_of(*array) : "";
}

template <typename Wanted>
std::string claims_where(Analysis& analysis, Wanted wanted) {
    std::string text;
    if (const Certificate* certificate = analysis.certificate())
        for (const Claim& claim : certificate->claims)
            if (wanted(claim))
                text += fmt::format("\n- **{}** ({}): {}", name_of(claim.kind), name_of(claim.status),
                                    prose(claim.reason));
    return text.empty() ? text : text + '\n';
}

// The type of the innermost expression around these bytes.
const std::pair<Span, Type>* typed_around(const Compilation& compilation, Span span) {
    const std::pair<Span, Type>* inner = nullptr;
    for (const auto& entry : compilation.types) {
        const Span& outer = entry.first;
        if (outer.begin <= span.begin && span.end <= outer.end &&
            (inner == nullptr || outer.end - outer.begin < inner->first.end - inner->first.begin))
            inner = &entry;
    }
    return inner;
}

std::string type_at(const Compilation& compilation, Span span) {
    const auto* typed = typed_around(compilation, span);
    return typed != nullptr && typed->first == span ? describe(typed->second) : "";
}

std::string heading_of(const syntax::Statement& statement) {
    std::string heading = fmt::format("{} {}", spelling(statement.keyword), statement.name.text);
    if (statement.value.form != syntax::Form::function)
        return heading;
    std::vector<std::string_view> parameters;
    parameters.reserve(statement.value.names.size());
    for (const syntax::Name& parameter : statement.value.names)
        parameters.push_back(parameter.text);
    return fmt::format("{} = ({}) -> …", heading, fmt::join(parameters, ", "));
}

std::string name_markdown(Analysis& analysis, const std::string& name) {
    const syntax::Statement& statement = *analysis.outline.definition_of(name);
    const Compilation& compilation = analysis.problem.compilation;
    const auto named = std::ranges::find(compilation.model.definitions, name, &Named::name);
    std::string text = code_block(heading_of(statement));
    if (named != compilation.model.definitions.end())
        text += describe(named->value->type) + contents_of(named->value, analysis.problem.host);
    else
        text += type_at(compilation, statement.value.span);
    if (statement.keyword <= syntax::Keyword::let)
        return text;
    return text + '\n' + claims_where(analysis, [&](const Claim& claim) {
               return claim.subject == name ||
                      (claim.kind == ClaimKind::forward && statement.keyword == syntax::Keyword::forward);
           });
}

std::string keyword_markdown(Analysis& analysis, const std::string& keyword) {
    if (keyword != "observe" || analysis.certificate() == nullptr)
        return manual_markdown(keyword);
    return fmt::format("Verdict: **{}**\n{}\n{}", name_of(analysis.certificate()->verdict()),
                       claims_where(analysis, [](const Claim& claim) { return claim.subject.empty(); }),
                       manual_markdown(keyword));
}

std::string markdown_of(Analysis& analysis, const Mention& mention) {
    const std::string& name = mention.name.text;
    const std::string type = type_at(analysis.problem.compilation, mention.expression);
    switch (mention.kind) {
    case Mention::Kind::keyword:
        return keyword_markdown(analysis, name);
    case Mention::Kind::name:
        return name_markdown(analysis, name);
    case Mention::Kind::parameter:
        return code_block(name) + "a parameter" + (type.empty() ? "" : ": " + type);
    case Mention::Kind::builtin:
        return manual_markdown(name) +
               (type.empty() || !mention.builtin ? "" : fmt::format("Here it gives {}.", type));
    case Mention::Kind::argument:
        if (const auto position = mention.builtin ? mention.builtin->position_of(name) : std::nullopt)
            return fmt::format("{}`{}`: {}\n\n{}", code_block(signature_of(*mention.builtin)), name,
                               describe_parameter(*mention.builtin, *position),
                               prose(mention.builtin->manual, true));
        return {};
    case Mention::Kind::column:
        return type.empty() ? "" : code_block(name) + type;
    case Mention::Kind::undefined:
        return {};
    }
    std::unreachable();
}

} // namespace

std::string manual_markdown(std::string_view name) {
    std::string text;
    for (const ManualEntry* entry : entries_for(name)) {
        text += code_block(entry->form) + prose(entry->meaning, true) + "\n\n";
        if (!entry->example.empty())
            text += fmt::format("Example: `{}`\n\n", entry->example);
    }
    return text;
}

std::optional<Hover> hover_at(Analysis& analysis, std::uint32_t offset) {
    Hover hover;
    if (const Mention* mention = mention_at(analysis.mentions, offset))
        hover = {mention->name.span, markdown_of(analysis, *mention)};
    else if (const auto* typed = typed_around(analysis.problem.compilation, {0, offset, offset + 1}))
        hover = {typed->first, describe(typed->second)};
    return hover.markdown.empty() ? std::nullopt : std::optional(hover);
}

} // namespace bip::lsp
