#include "compiler/compile.hpp"

#include "compiler/lower/likelihood.hpp"
#include "compiler/lower/lowerer.hpp"
#include "compiler/lower/missing.hpp"
#include "grammar/parse.hpp"

#include <algorithm>
#include <tuple>

namespace bip {
namespace {

using syntax::Keyword;

std::uint32_t add_source(Sources& sources, std::string name, std::string text) {
    sources.push_back({std::move(name), std::move(text)});
    return static_cast<std::uint32_t>(sources.size() - 1);
}

NodeRef defined_node(Lowerer& lowerer, const std::string& name) {
    const auto* node = std::get_if<NodeRef>(&lowerer.definition(name));
    return node && !(*node)->failed() ? *node : nullptr;
}

void add_priors(Model& model, Lowerer& lowerer, Lowering& shared) {
    for (const std::string& name : shared.names.in_order()) {
        const Definition& definition = *shared.names.find(name);
        const syntax::Statement& statement = *definition.statement;
        const NodeRef unknown = defined_node(lowerer, name);
        if (!unknown || statement.keyword != Keyword::prior || definition.replacement)
            continue;
        lowerer.attempt([&] {
            const NodeRef space = statement.space ? lowerer.space(*statement.space) : nullptr;
            if (space)
                require_space_of(space, unknown->type, statement.space->span);
            require_nothing_missing(shared.builder, {&unknown, 1});
            model.priors.push_back({unknown, space, statement.span});
        });
    }
}

void add_statement(Model& model, const syntax::Statement& statement, Lowerer& lowerer, Lowering& shared) {
    if (statement.observed) {
        const bool left = shared.names.resolve(*statement.observed);
        if (shared.names.resolve(statement.value) && left)
            model.likelihoods.push_back(lowerer.likelihood(statement));
        return;
    }
    const Definition* definition = shared.names.find(statement.name.text);
    const NodeRef value = definition && definition->statement == &statement
                              ? defined_node(lowerer, statement.name.text)
                              : nullptr;
    if (!value || statement.keyword == Keyword::noise)
        return;
    const Named named{statement.name.text, statement.name.span, value};
    model.definitions.push_back(named);
    if (statement.keyword == Keyword::forward)
        model.forwards.push_back(named);
    if (statement.keyword == Keyword::report) {
        require_nothing_missing(shared.builder, {&value, 1});
        model.reports.push_back(named);
    }
}

// Data may be looked at as they are, missing entries and all.
NodeRef answer(const syntax::Expression& question, Lowerer& lowerer, Lowering& shared) {
    NodeRef result = make_error(question.span);
    if (shared.names.resolve(question)) {
        lowerer.attempt([&] {
            const NodeRef value = lowerer.node(question);
            require_no_noise(value, question.span);
            if (value->kind != Node::Kind::data)
                require_nothing_missing(shared.builder, {&value, 1});
            result = value;
        });
    }
    return result;
}

// A faulty function is met at each call, and an `observe` again when its data are simulated.
void sort_without_repeats(Diagnostics& diagnostics) {
    const auto key = [](const Diagnostic& diagnostic) {
        const Span span = diagnostic.span.value_or(Span{});
        return std::tuple(span.source, span.begin, std::string_view(diagnostic.message));
    };
    std::ranges::stable_sort(diagnostics, {}, key);
    diagnostics.erase(std::ranges::unique(diagnostics, {}, key).begin(), diagnostics.end());
}

} // namespace

Request Request::of_model(std::string name, std::string text) {
    Request request;
    add_source(request.sources, std::move(name), std::move(text));
    return request;
}

void Request::add_assignment(std::string text) {
    assignments.push_back(add_source(sources, "--set", std::move(text)));
}

void Request::add_question(std::string text) {
    questions.push_back(add_source(sources, "expression", std::move(text)));
}

Compilation compile(const Request& request, Host& host) {
    return compile_with_unknowns(request, host, {});
}

Compilation compile_with_unknowns(const Request& request, Host& host, const Model& earlier) {
    Compilation result;
    Diagnostics& diagnostics = result.diagnostics;

    const syntax::File file = parse_file(request.sources, 0, diagnostics);
    std::vector<syntax::Statement> assignments;
    assignments.reserve(request.assignments.size());
    for (const std::uint32_t source : request.assignments)
        assignments.push_back(parse_assignment(request.sources, source, diagnostics));
    std::vector<syntax::Expression> questions;
    questions.reserve(request.questions.size());
    for (const std::uint32_t source : request.questions)
        questions.push_back(parse_expression(request.sources, source, diagnostics));

    const Names names(file, assignments, request.sources, diagnostics);
    Lowering shared{names, request.sources, Builder(host), diagnostics};
    Lowerer lowerer(shared);
    for (const Prior& prior : earlier.priors)
        if (const Definition* definition = names.find(prior.name());
            definition && definition->statement->keyword == Keyword::prior && !definition->replacement)
            lowerer.take_as_given(prior.unknown);
    add_priors(result.model, lowerer, shared);
    for (const syntax::Statement& statement : file.statements)
        lowerer.attempt([&] { add_statement(result.model, statement, lowerer, shared); });
    for (const syntax::Expression& question : questions)
        result.answers.push_back(answer(question, lowerer, shared));

    result.model.checksums = std::move(shared.builder.checksums);
    for (const auto& [expression, type] : shared.types)
        result.types.emplace_back(expression->span, type);
    std::ranges::sort(result.types, {}, [](const auto& entry) {
        return std::tuple(entry.first.source, entry.first.begin, entry.first.end);
    });
    sort_without_repeats(diagnostics);
    return result;
}

} // namespace bip
