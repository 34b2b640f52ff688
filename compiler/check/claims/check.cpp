// The check's driver: judge the claims, try the fixes, and word the findings.
#include "compiler/check/claims/claims.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip {
namespace {

using checking::Edit;
using checking::Finding;

constexpr int most_attempts = 8;

std::string replacement_of(const Edit& edit, const Sources& sources) {
    std::string text = edit.replacement;
    if (const std::size_t hole = text.find("{}"); hole != std::string::npos)
        text.replace(hole, 2, text_of(sources, edit.span));
    return text;
}

// Whether the changed model compiles, proves the claim, and refutes nothing that the verdict rests on.
bool repairs(const Fix& fix, Request request, Host& host) {
    request.sources[fix.span.source].text.replace(fix.span.begin, fix.span.end - fix.span.begin,
                                                  fix.replacement);
    const Compilation changed = compile(request, host);
    if (!changed.diagnostics.empty())
        return false;
    return std::ranges::all_of(checking::judge(changed.model, host, false).claims, [&](const Finding& claim) {
        const bool wanted = claim.kind == fix.kind && claim.subject == fix.subject;
        return wanted ? claim.judgement.proved()
                      : claim.kind > ClaimKind::continuous || !claim.judgement.refuted();
    });
}

Diagnostic diagnostic_of(const Finding& finding) {
    const checking::Judgement& judgement = finding.judgement;
    Diagnostic diagnostic{.message = finding.headline.empty() ? judgement.reason : finding.headline,
                          .span = judgement.span,
                          .label = judgement.label,
                          .severity = judgement.refuted() ? Severity::error : Severity::warning};
    if (!finding.headline.empty())
        diagnostic.notes.push_back(judgement.reason);
    diagnostic.notes.append_range(judgement.notes);
    diagnostic.notes.push_back(
        judgement.status == Status::unproved
            ? fmt::format("the rule {} does not prove `{}`", judgement.rule->name, name_of(finding.kind))
            : fmt::format("`{}` is {} by the rule {}", name_of(finding.kind), name_of(judgement.status),
                          judgement.rule->name));
    if (finding.kind > ClaimKind::continuous || judgement.status == Status::generic)
        diagnostic.severity = Severity::note;
    return diagnostic;
}

} // namespace

Certificate check(const Model& model, const Request& request, Host& host) {
    checking::Findings findings = checking::judge(model, host, true);
    Certificate certificate{.moment_conditions = std::move(findings.moment_conditions),
                            .assumptions = std::move(findings.assumptions)};
    int attempts = 0;
    bool lipschitz_told = false;
    for (const Finding& finding : findings.claims) {
        const checking::Judgement& judgement = finding.judgement;
        certificate.claims.push_back({finding.kind, finding.subject, judgement.status,
                                      std::string(judgement.rule->name), judgement.reason, judgement.span,
                                      std::string(judgement.rule->source), judgement.notes, finding.rate,
                                      finding.each_entry});
        // Beyond the verdict's claims, only the first that has edits to try gets a message.
        const bool decisive = finding.kind <= ClaimKind::continuous;
        if (judgement.proved() || judgement.rule == &checking::rules::premise ||
            (!decisive && (judgement.edits.empty() || lipschitz_told)))
            continue;
        Diagnostic diagnostic = diagnostic_of(finding);
        for (const Edit& edit : judgement.edits) {
            const Fix fix{finding.kind, finding.subject, edit.span, replacement_of(edit, request.sources)};
            if (++attempts > most_attempts || !repairs(fix, request, host))
                continue;
            diagnostic.help +=
                fmt::format("{}{}: `{}` in place of `{}`", diagnostic.help.empty() ? "" : "; or ",
                            edit.advice, fix.replacement, text_of(request.sources, edit.span));
            certificate.fixes.push_back(fix);
            if (diagnostic.help.contains("; or "))
                break;
        }
        lipschitz_told = lipschitz_told || !decisive;
        certificate.findings.push_back(std::move(diagnostic));
    }
    return certificate;
}

} // namespace bip
