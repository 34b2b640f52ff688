#include "compiler/check/certificate.hpp"

#include "compiler/check/rules.hpp"

#include <algorithm>
#include <utility>

namespace bip {

Status Certificate::status(ClaimKind kind, std::string_view subject) const {
    Status worst = Status::proved;
    for (const Claim& claim : claims)
        if (claim.kind == kind && (subject.empty() || claim.subject == subject))
            worst = std::min(worst, claim.status);
    return worst;
}

Verdict Certificate::verdict() const {
    const Status worst = std::min({status(ClaimKind::prior), status(ClaimKind::forward),
                                   status(ClaimKind::exists), status(ClaimKind::continuous)});
    if (worst == Status::refuted)
        return Verdict::ill_posed;
    return worst == Status::proved ? Verdict::well_posed : Verdict::unproved;
}

bool Certificate::admits_sampling() const {
    return verdict() != Verdict::ill_posed && status(ClaimKind::prior) == Status::proved &&
           status(ClaimKind::forward) == Status::proved && status(ClaimKind::exists) >= Status::generic;
}

bool Certificate::each_entry_lacks(ClaimKind moment, std::string_view subject) const {
    return std::ranges::any_of(claims, [&](const Claim& claim) {
        return claim.kind == moment && claim.subject == subject && claim.status == Status::refuted &&
               claim.each_entry;
    });
}

std::optional<ClaimKind> claim_named(std::string_view name) {
    const auto* const found = std::ranges::find(claim_names, name);
    return found == claim_names.end() ? std::nullopt
                                      : std::optional(static_cast<ClaimKind>(found - claim_names.begin()));
}

std::string_view name_of(ClaimKind kind) {
    return claim_names[static_cast<std::size_t>(kind)];
}

std::string_view name_of(Status status) {
    return std::array{"refuted", "unproved", "generic", "proved"}[static_cast<std::size_t>(status)];
}

std::string_view name_of(Verdict verdict) {
    return std::array{"well-posed", "unproved", "ill-posed"}[static_cast<std::size_t>(verdict)];
}

std::span<const checking::Rule* const> checking::all_rules() {
    using namespace rules;
    static constexpr std::array all{
        &finite_prior, &finite_terms,    &sequence_test,   &trigonometric,
        &wavelet,      &legendre,        &obstruction,     &levy_paths,
        &grid_prior,   &independent_sum, &fixed_shift,     &operators,
        &point_values, &out_of_range,    &regular_noise,   &bounded_likelihood,
        &log_scale,    &counts,          &bounded_support, &unknown_scale,
        &no_fit,       &exact_fit,       &almost_all_data, &moments_against_growth,
        &runaway,      &truncation,      &prior_moments,   &observed_moments,
        &faint_modes,  &premise,
    };
    return all;
}

} // namespace bip
