#include "grammar/parse.hpp"

#include "grammar/rules.hpp"

#include <limits>

namespace bip {
namespace {

namespace rules = grammar::rules;
using grammar::Builder;
using rules::ahead;
using syntax::Expression;
using syntax::Keyword;
using syntax::Statement;

template <typename Rule>
std::string_view after(std::string_view text) {
    return text.substr(ahead<Rule>(text).size());
}

bool check_encoding(const Sources& sources, std::uint32_t source, Diagnostics& diagnostics) {
    const std::string_view text = sources[source].text;
    if (text.size() >= std::numeric_limits<std::uint32_t>::max()) {
        diagnostics.push_back(
            {.message = sources[source].name + " is larger than 4 GB, the limit for a model"});
        return false;
    }
    const auto valid = static_cast<std::uint32_t>(ahead<rules::star<rules::utf8::not_one<0>>>(text).size());
    if (valid == text.size())
        return true;
    diagnostics.push_back({.message = "this is not UTF-8 text",
                           .span = Span{source, valid, valid + 1},
                           .label = "the first byte that cannot be read",
                           .help = "save the file with the encoding UTF-8"});
    return false;
}

// `text` is a view into the source.
template <typename Rule>
Builder build(const Sources& sources, std::uint32_t source, std::string_view text) {
    Builder builder(sources, source);
    rules::Input input(text.begin(), text.end(), "");
    try {
        rules::parse<Rule>(input, builder);
        builder.statement.span = {source, builder.span_of(text).begin, builder.last_token().end};
    } catch (const grammar::Abandoned&) {
        Statement& statement = builder.statement;
        statement.span = builder.span_of(text);
        statement.value = {.span = statement.span};
        statement.distributed |= statement.keyword == Keyword::prior || statement.keyword == Keyword::noise;
        if (statement.keyword == Keyword::observe && !statement.observed)
            statement.observed = statement.value;
    }
    return builder;
}

// Keywords are also legal names, so while a statement is unfinished a keyword alone does not start the next.
bool starts_statement(std::string_view line, bool unfinished) {
    const std::string_view word = ahead<rules::Name>(line);
    const auto keyword = syntax::keyword_spelt(word);
    const std::string_view rest = after<rules::LineGap>(line.substr(word.size()));
    const bool name_follows = !ahead<rules::Name>(rest).empty();
    if (!keyword) {
        // A misspelt or missing keyword.
        return !unfinished && !word.empty() &&
               (name_follows || rest.starts_with('=') || rest.starts_with('~'));
    }
    const bool value_follows = !rest.empty() && std::string_view("([-0123456789").contains(rest.front());
    return !unfinished || name_follows || (keyword == Keyword::observe && value_follows);
}

// The text of the faulty statement that `text` starts with, up to its last token.
std::string_view faulty_statement(std::string_view text) {
    std::size_t open_brackets = 0;
    std::string_view rest = text;
    while (true) {
        const std::string_view token = ahead<rules::AnyToken>(rest);
        rest.remove_prefix(token.size());
        const std::string_view statement = text.substr(0, text.size() - rest.size());
        if (token == "(" || token == "[")
            ++open_brackets;
        else if ((token == ")" || token == "]") && open_brackets > 0)
            --open_brackets;

        const std::string_view gap = ahead<rules::FreeGap>(rest);
        rest.remove_prefix(gap.size());
        const bool unfinished = open_brackets > 0 || std::string_view("+-*/@^<>=~,").contains(token.back());
        const bool new_line = gap.find_first_of("\r\n") != std::string_view::npos;
        if (rest.empty() || (new_line && starts_statement(rest, unfinished)))
            return statement;
    }
}

std::vector<Span> comments_in(std::string_view text, std::uint32_t source) {
    using Code = rules::star<rules::sor<rules::String, rules::OpenString, rules::not_one<'#'>>>;
    std::vector<Span> comments;
    for (std::string_view rest = after<Code>(text); !rest.empty(); rest = after<Code>(rest)) {
        const auto begin = static_cast<std::uint32_t>(text.size() - rest.size());
        rest = after<rules::Comment>(rest);
        comments.push_back({source, begin, static_cast<std::uint32_t>(text.size() - rest.size())});
    }
    return comments;
}

template <typename Rule>
Statement parse_whole(const Sources& sources, std::uint32_t source, Diagnostics& diagnostics) {
    if (!check_encoding(sources, source, diagnostics))
        return {.span = {source}, .value = {.span = {source}}};
    Builder builder = build<Rule>(sources, source, after<rules::FreeGap>(sources[source].text));
    if (builder.fault)
        diagnostics.push_back(explain(*builder.fault, sources));
    return std::move(builder.statement);
}

} // namespace

syntax::File parse_file(const Sources& sources, std::uint32_t source, Diagnostics& diagnostics) {
    if (!check_encoding(sources, source, diagnostics))
        return {};
    const std::string_view text = sources[source].text;
    syntax::File file{.comments = comments_in(text, source)};
    for (std::string_view rest = after<rules::FreeGap>(text); !rest.empty();) {
        Builder builder = build<rules::Statement>(sources, source, rest);
        // The first try may have run on into the next statement, so the fault is sought in this one's text
        // alone.
        if (builder.fault)
            builder = build<rules::Statement>(sources, source, faulty_statement(rest));
        if (builder.fault)
            diagnostics.push_back(explain(*builder.fault, sources));
        rest = after<rules::FreeGap>(text.substr(builder.statement.span.end));
        if (!builder.fault || builder.fault->problem != grammar::Problem::statement)
            file.statements.push_back(std::move(builder.statement));
    }
    return file;
}

Expression parse_expression(const Sources& sources, std::uint32_t source, Diagnostics& diagnostics) {
    return parse_whole<rules::LoneExpression>(sources, source, diagnostics).value;
}

Statement parse_assignment(const Sources& sources, std::uint32_t source, Diagnostics& diagnostics) {
    return parse_whole<rules::Assignment>(sources, source, diagnostics);
}

} // namespace bip
