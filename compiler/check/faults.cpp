#include "compiler/check/faults.hpp"

#include "compiler/check/rules.hpp"

#include <algorithm>

namespace bip {

Diagnostics faults_in(const Certificate& certificate) {
    Diagnostics faults;
    for (const Claim& claim : certificate.claims) {
        const bool is_slip =
            (claim.kind == ClaimKind::prior && claim.rule == checking::rules::finite_terms.name) ||
            (claim.kind == ClaimKind::exists && claim.rule == checking::rules::counts.name);
        const auto finding = std::ranges::find(certificate.findings, claim.span, &Diagnostic::span);
        if (claim.status == Status::refuted && is_slip && finding != certificate.findings.end())
            faults.push_back(*finding);
    }
    return faults;
}

} // namespace bip
