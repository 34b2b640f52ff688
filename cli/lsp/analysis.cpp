#include "cli/lsp/analysis.hpp"

#include "cli/assist/completion.hpp"
#include "cli/assist/help.hpp"
#include "grammar/characters.hpp"
#include "grammar/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace bip::lsp {
namespace {

// The name in a help that reads "did you mean `name`?".
std::optional<std::string> suggested_name(const Diagnostic& diagnostic) {
    constexpr std::string_view opening = "did you mean `";
    if (!diagnostic.help.starts_with(opening) || !diagnostic.help.ends_with("`?"))
        return std::nullopt;
    std::string name = diagnostic.help.substr(opening.size(), diagnostic.help.size() - opening.size() - 2);
    return is_name(name) ? std::optional(std::move(name)) : std::nullopt;
}

// A parameter's name is the first in its part of the label.
void find_parameters(Signature& signature) {
    bool expected = false;
    for (const Token& token : tokens_of(signature.label)) {
        if (token.is("(") || token.is(",")) {
            expected = true;
        } else if (token.kind == Token::Kind::name && std::exchange(expected, false)) {
            const auto begin = static_cast<std::size_t>(token.text.data() - signature.label.data());
            signature.parameters.push_back({begin, begin + token.text.size()});
        }
    }
}

Signature builtin_signature(const Builtin& builtin, const OpenCall& call) {
    Signature signature{signature_of(builtin), std::string(builtin.manual), {}, parameter_at(call, builtin)};
    find_parameters(signature);
    signature.parameters.resize(builtin.parameters.size());
    for (std::size_t i = 0; i < builtin.parameters.size(); ++i)
        signature.parameters[i].meaning = describe_parameter(builtin, i);
    return signature;
}

Signature own_signature(const syntax::Statement& statement, const OpenCall& call) {
    Builtin alike{.name = statement.name.text};
    for (const syntax::Name& parameter : statement.value.names)
        alike.parameters.push_back({parameter.text});
    Signature signature{.label = signature_of(alike), .active = parameter_at(call, alike)};
    find_parameters(signature);
    return signature;
}

} // namespace

Analysis::Analysis(Problem compiled)
    : problem(std::move(compiled)), outline(problem.request.sources), mentions(mentions_in(outline)) {}

void Analysis::run_check() {
    if (diagnostics_)
        return;
    // A model that has no unknown yet is being started, and is not at fault.
    if (!problem.compilation.diagnostics.empty() || problem.compilation.model.priors.empty()) {
        diagnostics_ = problem.compilation.diagnostics;
        return;
    }
    certificate_ = problem.certificate();
    diagnostics_ = certificate_->findings;
}

const Certificate* Analysis::certificate() {
    run_check();
    return certificate_ ? &*certificate_ : nullptr;
}

const Diagnostics& Analysis::diagnostics() {
    run_check();
    return *diagnostics_;
}

std::vector<Cure> Analysis::cures() {
    const Sources& sources = problem.request.sources;
    std::vector<Cure> cures;
    for (const Diagnostic& diagnostic : diagnostics()) {
        const std::optional<std::string> name = suggested_name(diagnostic);
        if (name && diagnostic.span && is_name(text_of(sources, *diagnostic.span)))
            cures.push_back({fmt::format("Change to `{}`", *name), *diagnostic.span, *name, &diagnostic});
    }
    if (!certificate_)
        return cures;
    for (const Fix& fix : certificate_->fixes) {
        const auto finding = std::ranges::find_if(diagnostics(), [&](const Diagnostic& diagnostic) {
            return diagnostic.help.contains(
                fmt::format("`{}` in place of `{}`", fix.replacement, text_of(sources, fix.span)));
        });
        cures.push_back(
            {fmt::format("Write `{}` in place of `{}`, which proves `{}`", excerpt(fix.replacement),
                         excerpt(text_of(sources, fix.span)), name_of(fix.kind)),
             fix.span, fix.replacement, finding == diagnostics().end() ? nullptr : &*finding});
    }
    return cures;
}

std::vector<Signature> signatures_after(std::string_view before_cursor, const Outline& outline) {
    const Cursor cursor = cursor_after(before_cursor, Lines::statements);
    if (!cursor.call)
        return {};
    const bool is_parameter = std::ranges::contains(cursor.parameters, cursor.call->callee);
    std::vector<Signature> signatures;
    for (const Builtin* builtin : outline.builtins_called(cursor.call->callee, is_parameter))
        signatures.push_back(builtin_signature(*builtin, *cursor.call));
    const syntax::Statement* own = outline.definition_of(cursor.call->callee);
    if (!is_parameter && own != nullptr && own->value.form == syntax::Form::function)
        signatures.push_back(own_signature(*own, *cursor.call));
    return signatures;
}

} // namespace bip::lsp
