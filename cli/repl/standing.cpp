#include "cli/repl/standing.hpp"

#include "grammar/characters.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::repl {
namespace {

Hash hash_of_prior(const Prior& prior) {
    return hash_of(hexadecimal(prior.unknown->hash) + (prior.space ? hexadecimal(prior.space->hash) : ""));
}

// Its message, its first note and its help, but not its place: that is the line just typed, as a rule.
std::string finding_text(const Diagnostic& finding) {
    const std::string reason = finding.notes.size() > 1 ? ": " + finding.notes.front() : "";
    return printable(finding.message + reason) + "\n" +
           (finding.help.empty() ? "" : "  help: " + printable(finding.help) + "\n");
}

std::string verdict_text(const Certificate& certificate) {
    std::string text(name_of(certificate.verdict()));
    if (certificate.verdict() != Verdict::well_posed)
        return text + (certificate.admits_sampling() ? ", though a posterior exists" : "") +
               "; `:explain` says why\n";
    if (certificate.status(ClaimKind::lipschitz_hellinger) == Status::proved)
        text += ", and Lipschitz in the data";
    if (!certificate.assumptions.empty())
        text += ", under assumptions that `:check` lists";
    return text + "\n";
}

// A short name is near to too many others for a suggestion to mean anything.
std::string awaited_text(const Standing& standing) {
    constexpr std::size_t shortest_slip = 4;
    std::vector<std::string> names;
    for (const Diagnostic& diagnostic : standing.awaited) {
        const std::string& name = diagnostic.awaited;
        const bool suggests = name.size() >= shortest_slip && !diagnostic.help.empty();
        std::string text =
            "`" + excerpt(name) + "`" + (suggests ? " (" + printable(diagnostic.help) + ")" : "");
        if (!std::ranges::contains(names, text))
            names.push_back(std::move(text));
    }
    return fmt::format("waiting for {}\n", fmt::join(names, ", "));
}

} // namespace

Standing::Standing(const Session& session) : problem(problem_of(session)) {
    for (const Diagnostic& diagnostic : problem.compilation.diagnostics)
        (diagnostic.awaited.empty() ? faults : awaited).push_back(diagnostic);
    if (!faults.empty() || problem.compilation.model.priors.empty())
        return;
    if (auto found = certify(problem))
        certificate = *std::move(found);
    else
        faults = std::move(found.error());
}

bool Standing::is_whole() const {
    return certificate && awaited.empty() && !problem.compilation.model.likelihoods.empty();
}

// An earlier fault, as from a data file that has changed, must not block the lines that would mend it.
void require_no_new_fault(const Standing& after, const Session& before, std::string_view key) {
    if (after.faults.empty())
        return;
    const Sources& sources = after.problem.request.sources;
    const Outline outline(sources.front().text);
    const auto key_around = [&](const Diagnostic& fault) {
        const syntax::Statement* statement = fault.span ? outline.around(*fault.span) : nullptr;
        return statement ? outline.key_of(*statement) : std::string();
    };
    const Diagnostics earlier = Standing(before).faults;
    Diagnostics faults = after.faults;
    std::erase_if(faults, [&](const Diagnostic& fault) {
        return key_around(fault) != key &&
               std::ranges::contains(earlier, fault.message, &Diagnostic::message);
    });
    if (faults.empty())
        return;
    if (const std::string other = key_around(faults.back()); !key.empty() && !other.empty() && other != key)
        faults.back().notes.push_back(fmt::format(
            "the line would break `{0}`, so it is not taken; to change both, first `:drop {0}`", other));
    throw Refusal(std::move(faults), sources);
}

std::string standing_text(const Standing& standing, Described& described) {
    std::string text;
    Described now;
    bool doubts_prior = false;
    const std::optional<Certificate>& certificate = standing.certificate;
    for (const Claim& claim : certificate ? certificate->claims : std::vector<Claim>()) {
        if (claim.kind != ClaimKind::prior)
            continue;
        const std::vector<Prior>& priors = standing.problem.compilation.model.priors;
        const Hash hash = now[claim.subject] =
            hash_of_prior(*std::ranges::find(priors, claim.subject, &Prior::name));
        if (described[claim.subject] == hash)
            continue;
        if (claim.status == Status::proved)
            text += printable(claim.reason) + "\n";
        doubts_prior = doubts_prior || claim.status != Status::proved;
    }
    described = std::move(now);

    if (doubts_prior || standing.is_whole())
        for (const Diagnostic& finding : certificate->findings)
            if (finding.severity != Severity::note)
                text += finding_text(finding);
    if (!standing.faults.empty())
        return text + "the model has a fault: " + printable(standing.faults.front().message) + "\n";
    if (!standing.awaited.empty())
        return text + awaited_text(standing);
    return standing.is_whole() ? text + verdict_text(*certificate) : text;
}

} // namespace bip::repl
