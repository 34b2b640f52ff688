#include "runtime/studies/refinement.hpp"

#include "cli/report/numbers.hpp"
#include "cli/studies/distances.hpp"
#include "grammar/characters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bip::studies {
namespace {

constexpr std::array<std::string_view, 3> against_names{"modes", "mesh", "grid"}; // as in Against

std::string_view name_of(Against against) {
    return against_names[std::to_underlying(against)];
}

RefinementRequest request_of(const StudyArguments& arguments) {
    RefinementRequest request{.counts = arguments.counts, .reference = arguments.reference};
    request.tolerance = arguments.tolerance.value_or(request.tolerance);
    if (arguments.against)
        request.against = static_cast<Against>(std::ranges::find(against_names, *arguments.against) -
                                               against_names.begin());
    return request;
}

// The posterior mean and sd of each single number, from grid to grid.
std::string levels_table(const Refinement& result, nlohmann::ordered_json& json) {
    std::vector<Rung> rungs = result.rungs;
    rungs.push_back(result.reference);
    TextTable rows{{"modes"}};
    for (const Rung& rung : rungs)
        rows.push_back({std::to_string(rung.count)});
    for (std::size_t probe = 0; probe < result.probes.size(); ++probe) {
        if (!result.probes[probe].is_number)
            continue;
        rows.front().insert(rows.front().end(), {excerpt(result.probes[probe].name), "sd"});
        for (std::size_t i = 0; i < rungs.size(); ++i) {
            const Move& move = rungs[i].moves[probe];
            rows[i + 1].insert(rows[i + 1].end(),
                               {number_text(move.mean, move.sd), fmt::format("{:.2g}", move.sd)});
            json["moves"][result.probes[probe].name]["mean"].push_back(move.mean);
        }
    }
    return rows.front().size() == 1 ? "" : "\nPosterior means:\n" + aligned(rows);
}

std::string advice_of(const Refinement& result, std::string_view what, double tolerance) {
    if (!result.enough)
        return fmt::format("nothing up to {} = {} is within {} of the limit", what, result.rungs.back().count,
                           tolerance);
    return fmt::format("{} = {} is {}within {} of the limit; the model's {} is {}", what, *result.enough,
                       result.is_extrapolated ? "predicted to be " : "", tolerance, result.stated,
                       result.stated >= *result.enough ? "enough" : "not shown to be enough");
}

// A distance is near 1 if any one combination of the unknowns is misplaced, so the means are judged too.
std::string means_text(const Refinement& result, std::string_view what) {
    constexpr double small_move = 0.1;
    const auto greatest_move = [](const Rung& rung) {
        double greatest = 0;
        for (const Move& move : rung.moves)
            greatest = std::max(greatest, move.in_spreads.value());
        return greatest;
    };
    const auto unsettled =
        std::ranges::find_if(result.rungs.rbegin(), result.rungs.rend(),
                             [&](const Rung& rung) { return greatest_move(rung) > small_move; });
    if (unsettled == result.rungs.rbegin())
        return fmt::format("between {} = {} and {}, they still move by {:.2g} sds", what, unsettled->count,
                           result.reference.count, greatest_move(*unsettled));
    return fmt::format("from {} = {} on, they move by under {} sds", what, unsettled.base()->count,
                       small_move);
}

std::string rate_text(const Refinement& result) {
    if (result.ends_at_zero)
        return "faster than any power: the distance falls to 0";
    return result.law ? estimate_text(-result.law->exponent, result.law->error) : "none could be fitted";
}

std::string proof_text(const Claim* claim) {
    if (claim == nullptr)
        return "none: the check takes solves to be exact";
    if (claim->status != Status::proved)
        return fmt::format("none: convergence is {}", name_of(claim->status));
    if (!claim->rate)
        return "none, but the distance tends to 0";
    return std::isinf(*claim->rate) ? "faster than any power" : fmt::format("at least {:.3g}", *claim->rate);
}

// As `bip check --json` writes it.
nlohmann::ordered_json rate_json(std::optional<double> rate) {
    if (!rate)
        return nullptr;
    return std::isinf(*rate) ? nlohmann::ordered_json("inf") : nlohmann::ordered_json(*rate);
}

} // namespace

Findings refinement_findings(const Study& study, const StudyArguments& arguments,
                             const Certificate& certificate) {
    const RefinementRequest request = request_of(arguments);
    const Refinement result = measure_refinement(study, request);
    Comparisons comparisons{.size_name = result.against == Against::mesh ? "mesh" : "modes",
                            .probes = result.probes};
    Findings findings{.doubts = result.doubts};
    nlohmann::ordered_json& json = findings.json;
    for (const Rung& rung : result.rungs) {
        json["modes"].push_back(rung.count);
        comparisons.sizes.push_back(static_cast<double>(rung.count));
        comparisons.moves.push_back(rung.moves);
        if (rung.distance)
            comparisons.distances.push_back(*rung.distance);
    }
    const auto found = std::ranges::find(certificate.claims, ClaimKind::converges, &Claim::kind);
    const Claim* claim =
        result.against == Against::modes && found != certificate.claims.end() ? &*found : nullptr;
    const std::optional<double> proved =
        claim && claim->status == Status::proved ? claim->rate : std::nullopt;
    const std::optional<PowerLaw>& law = result.law;

    comparisons.add_to(json);
    json["rate"] =
        rate_json(result.ends_at_zero ? std::optional<double>(INFINITY)
                                      : law.transform([](const PowerLaw& own) { return -own.exponent; }));
    json["rate_error"] = rate_json(law.transform([](const PowerLaw& own) { return own.error; }));
    json["proved_rate"] = rate_json(proved);
    json["against"] = name_of(result.against);
    json["reference"] = result.reference.count;
    json["enough"] = result.enough ? nlohmann::ordered_json(*result.enough) : nullptr;

    plot::Panel panel = comparisons.panel();
    if (law)
        add_laws(panel, comparisons.sizes, *law, proved.transform(std::negate()), comparisons.sizes.back());
    findings.figure = plot::figure_of(std::move(panel));
    findings.table = fmt::format("Against the posterior at {} = {}, with Monte Carlo errors:\n{}",
                                 comparisons.size_name, result.reference.count, comparisons.table());
    if (result.against == Against::grid) {
        findings.table += levels_table(result, json);
        findings.conclusion =
            "Each grid gives a `differences` prior of its own, so there is no distance or rate.\n";
    } else {
        findings.conclusion =
            fmt::format("rate:    {}\nproved:  {}\nadvice:  {}\n", rate_text(result), proof_text(claim),
                        advice_of(result, comparisons.size_name, request.tolerance));
    }
    if (!result.enough && result.against != Against::grid)
        findings.conclusion += fmt::format("means:   {}\n", means_text(result, comparisons.size_name));
    for (const Against other : result.others)
        findings.conclusion += fmt::format("also:    try --against {}\n", name_of(other));
    findings.conclusion += fmt::format("seed:    {}\n", arguments.seed);
    return findings;
}

} // namespace bip::studies
