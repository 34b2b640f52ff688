// What the static check finds: a status for each claim, with its reason and its place.
#pragma once

#include "compiler/compile.hpp"

namespace bip {

enum class Status { refuted, unproved, generic, proved };
enum class Verdict { well_posed, unproved, ill_posed };

enum class ClaimKind {
    prior,
    forward,
    exists,
    continuous,
    lipschitz_tv,
    lipschitz_hellinger,
    converges,
    mean,
    variance
};

struct Claim {
    ClaimKind kind = ClaimKind::prior;
    std::string subject; // an unknown or report, for `prior`, `mean` and `variance`
    Status status = Status::unproved;
    std::string rule;
    std::string reason;
    std::optional<Span> span;
    std::string source;             // of the rule
    std::vector<std::string> steps; // the derivation, for --explain
    std::optional<double> rate;     // of `converges`; infinite if faster than any power
    bool each_entry = false;        // a refuted moment fails for every entry
};

// A sufficient condition for a claim: what the potential's growth needs, beside what the prior has.
struct MomentCondition {
    ClaimKind kind = ClaimKind::exists;
    std::string needs;
    std::string has;
    bool holds = false;
};

// A change to the text under which the check has proved a claim that it could not prove before.
struct Fix {
    ClaimKind kind = ClaimKind::prior;
    std::string subject;
    Span span;
    std::string replacement;
};

struct Certificate {
    std::vector<Claim> claims;
    std::vector<MomentCondition> moment_conditions;
    std::vector<std::string> assumptions;
    std::vector<Fix> fixes;
    Diagnostics findings; // what is refuted or unproved, at its place, with what to change

    Verdict verdict() const;
    // The worst status among the claims of this kind, or among those about one subject.
    Status status(ClaimKind kind, std::string_view subject = {}) const;
    // Whether `bip run` samples without --force.
    bool admits_sampling() const;
    // Whether it is proved that each entry of an unknown or report lacks this moment (`mean` or `variance`).
    bool each_entry_lacks(ClaimKind moment, std::string_view subject) const;
};

// In the order of ClaimKind.
inline constexpr std::array<std::string_view, 9> claim_names{
    "prior",     "forward", "exists",  "continuous", "lipschitz_tv", "lipschitz_hellinger",
    "converges", "mean",    "variance"};

std::optional<ClaimKind> claim_named(std::string_view name);
std::string_view name_of(ClaimKind kind);
std::string_view name_of(Status status);
std::string_view name_of(Verdict verdict);

// The model must be the whole result of compiling the request, which is compiled again to try fixes.
Certificate check(const Model& model, const Request& request, Host& host);

// The table that `bip check` prints; `explain` adds the derivation. Findings are rendered by the caller.
std::string certificate_text(const Certificate& certificate, const Sources& sources, bool explain);
std::string certificate_json(const Certificate& certificate, const Sources& sources);

} // namespace bip
