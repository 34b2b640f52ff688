// The certificate as a table for people, and as JSON for programs.
#include "compiler/check/certificate.hpp"
#include "grammar/columns.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

constexpr std::size_t indent = 23;
constexpr std::size_t width = 112;

std::string row(std::string_view status, std::string_view name, std::string_view text) {
    return fmt::format("  {:<9} {:<10} {}\n", status, name, wrapped(text, indent, width));
}

std::string derivation(const Claim& claim, const Sources& sources) {
    std::string text;
    for (const std::string& step : claim.steps)
        text += row("", "", "· " + step);
    const std::string place =
        claim.span
            ? fmt::format(", at line {}", position_of(sources[claim.span->source], claim.span->begin).line)
            : "";
    return text + row("", "", fmt::format("· rule {} ({}){}", claim.rule, claim.source, place));
}

std::string moment_rows(const Certificate& certificate) {
    if (certificate.moment_conditions.empty() || certificate.status(ClaimKind::forward) != Status::proved)
        return {};
    std::string text = row("", "moments", "the prior has " + certificate.moment_conditions.front().has);
    for (const MomentCondition& condition : certificate.moment_conditions) {
        const bool anyway = !condition.holds && certificate.status(condition.kind) == Status::proved;
        text += row("", "",
                    fmt::format("{} needs {}: {}{}", name_of(condition.kind), condition.needs,
                                condition.holds ? "holds" : "not shown",
                                anyway ? ", but a sharper rule proves the claim" : ""));
    }
    return text;
}

bool alike(const Claim& a, const Claim& b) {
    return a.status == b.status && a.reason == b.reason;
}

// The two Lipschitz claims share a row when they agree, and so do the subjects of a moment.
std::string claim_rows(std::span<const Claim> claims, const Claim& claim, const Sources& sources,
                       bool explain) {
    const auto same_row = [&](const Claim& other) {
        const auto is_lipschitz = [](ClaimKind kind) {
            return kind == ClaimKind::lipschitz_tv || kind == ClaimKind::lipschitz_hellinger;
        };
        return alike(other, claim) &&
               (other.kind == claim.kind ? claim.kind >= ClaimKind::mean && !explain
                                         : is_lipschitz(other.kind) && is_lipschitz(claim.kind));
    };
    std::string subjects = claim.subject;
    bool shared = false;
    for (const Claim& other : claims) {
        if (&other == &claim || !same_row(other))
            continue;
        if (&other < &claim)
            return {};
        shared = true;
        subjects += ", " + other.subject;
    }
    std::string_view name = name_of(claim.kind);
    std::string text = claim.reason;
    if (name.starts_with("lipschitz")) {
        const std::string_view distance =
            claim.kind == ClaimKind::lipschitz_tv ? "total variation" : "Hellinger distance";
        text = fmt::format("in {}{}: {}", distance, shared ? " and Hellinger distance" : "", text);
        name = "lipschitz";
    } else if (claim.kind >= ClaimKind::mean ||
               (claim.kind == ClaimKind::prior && claim.status != Status::proved)) {
        text = fmt::format("{}: {}", subjects, text);
    }
    return row(name_of(claim.status), name, text) + (explain ? derivation(claim, sources) : "");
}

} // namespace

std::string certificate_text(const Certificate& certificate, const Sources& sources, bool explain) {
    std::vector<Claim> claims = certificate.claims;
    std::ranges::stable_sort(claims, {}, &Claim::kind);
    std::string text;
    for (const Claim& claim : claims) {
        text += claim_rows(claims, claim, sources, explain);
        if (claim.kind == ClaimKind::lipschitz_hellinger)
            text += moment_rows(certificate);
    }
    for (const std::string& assumption : certificate.assumptions)
        text += row("assumed", "", assumption);
    return text + fmt::format("  {}\n", name_of(certificate.verdict()));
}

std::string certificate_json(const Certificate& certificate, const Sources& sources) {
    using Json = nlohmann::ordered_json;
    Json claims = Json::array();
    for (const Claim& claim : certificate.claims) {
        Json one{{"claim", name_of(claim.kind)}};
        if (!claim.subject.empty())
            one["subject"] = claim.subject;
        one["status"] = name_of(claim.status);
        if (claim.rate)
            one["rate"] = std::isinf(*claim.rate) ? Json("inf") : Json(*claim.rate);
        one["rule"] = claim.rule;
        one["reason"] = claim.reason;
        if (claim.span && claim.span->source == 0)
            one["line"] = position_of(sources.front(), claim.span->begin).line;
        claims.push_back(std::move(one));
    }
    Json conditions = Json::object();
    for (const MomentCondition& condition : certificate.moment_conditions)
        conditions[std::string(name_of(condition.kind))] = {
            {"needs", condition.needs}, {"has", condition.has}, {"holds", condition.holds}};
    Json fixes = Json::array();
    for (const Fix& fix : certificate.fixes) {
        const Position place = position_of(sources[fix.span.source], fix.span.begin);
        fixes.push_back({{"claim", name_of(fix.kind)},
                         {"line", place.line},
                         {"column", place.column},
                         {"old", text_of(sources, fix.span)},
                         {"new", fix.replacement}});
    }
    const Json whole{{"verdict", name_of(certificate.verdict())},
                     {"claims", claims},
                     {"moment_conditions", conditions},
                     {"assumptions", certificate.assumptions},
                     {"fixes", fixes}};
    return whole.dump(2, ' ', false, Json::error_handler_t::replace);
}

} // namespace bip
