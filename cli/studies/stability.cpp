#include "runtime/studies/stability.hpp"

#include "cli/studies/distances.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bip::studies {
namespace {

// d_H² ≤ d_TV, so a Lipschitz bound in total variation gives the exponent 1/2.
std::pair<std::optional<double>, std::string_view> proved_slope(const Certificate& certificate) {
    if (certificate.status(ClaimKind::lipschitz_hellinger) == Status::proved)
        return {1, "at least 1: the posterior is Lipschitz in the data"};
    if (certificate.status(ClaimKind::lipschitz_tv) == Status::proved)
        return {0.5, "at least 1/2, since the posterior is Lipschitz in total variation"};
    return {std::nullopt, certificate.status(ClaimKind::continuous) == Status::proved
                              ? "none, but the distance tends to 0"
                              : "none"};
}

} // namespace

Findings stability_findings(const Study& study, const StudyArguments& arguments,
                            const Certificate& certificate) {
    const Stability stability = measure_stability(study, arguments.sizes);
    Comparisons comparisons{.size_name = "change in data", .probes = stability.probes};
    Findings findings{.doubts = stability.doubts};
    for (const Perturbed& step : stability.steps) {
        comparisons.sizes.push_back(step.size);
        comparisons.distances.push_back(step.distance);
        comparisons.moves.push_back(step.moves);
    }
    const auto [proved, proof] = proved_slope(certificate);
    const std::optional<PowerLaw>& law = stability.law;

    findings.json["perturbation"] = comparisons.sizes;
    comparisons.add_to(findings.json);
    const auto or_null = [](auto value) { return value ? nlohmann::ordered_json(*value) : nullptr; };
    findings.json["slope"] = or_null(law.transform([](const PowerLaw& own) { return own.exponent; }));
    findings.json["slope_error"] = or_null(law.transform([](const PowerLaw& own) { return own.error; }));
    findings.json["proved_slope"] = or_null(proved);
    for (const Perturbed& step : stability.steps)
        findings.json["changes"].push_back(step.change);

    findings.table =
        "Distance from the posterior at the data, with Monte Carlo errors:\n" + comparisons.table();
    plot::Panel panel = comparisons.panel();
    if (law) {
        add_laws(panel, comparisons.sizes, *law, proved, comparisons.sizes.front());
        findings.conclusion =
            fmt::format("slope:   {}; for small changes, Hellinger ≈ {:.3g} · change^{:.2f}\n",
                        estimate_text(law->exponent, law->error), law->factor, law->exponent);
    }
    findings.figure = plot::figure_of(std::move(panel));
    const auto bridged = std::ranges::count(stability.steps, true, &Perturbed::is_bridged);
    findings.conclusion += fmt::format(
        "proved:  {}\nmethod:  {} of {} changes sampled and bridged, the others reweighted; seed {}\n", proof,
        bridged, stability.steps.size(), arguments.seed);
    return findings;
}

} // namespace bip::studies
