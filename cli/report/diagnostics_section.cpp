// Whether the draws can be trusted, in plain words, and what to do if not.
#include "cli/plot/text.hpp"
#include "cli/report/numbers.hpp"
#include "cli/report/page.hpp"
#include "runtime/run/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

using plot::escaped;

constexpr std::size_t most_rows = 40;
constexpr std::size_t most_traced = 2;

std::string advice(std::string_view finding, std::string_view remedy) {
    return fmt::format("<p class=\"advice\"><strong>{}</strong> {}</p>\n", finding, remedy);
}

// Of the entries that have the figure.
double least(std::span<const EntrySummary> summaries, double EntrySummary::* figure, double sign = 1) {
    double found = EntrySummary::none;
    for (const EntrySummary& summary : summaries)
        found = std::fmin(found, sign * (summary.*figure));
    return sign * found;
}

// The median of normal draws has a standard error of √(π/2) sd / √ESS.
std::string converged_text(const SavedRun& run) {
    return fmt::format(
        "<p>The run has converged. {} (R-hat is at most {}, under the limit of {}), and the draws of every "
        "entry are worth at least {} independent ones (its effective sample size, ESS). So a median's "
        "sampling error is about {:.2g}% of the spread (the sd), or less. For half that error, run with "
        "<code>--ess {:.0f}</code>.</p>\n",
        run.options.chains > 1 ? "The chains agree" : "The halves of the chain agree",
        r_hat_text(run.outcome.max_r_hat), r_hat_limit, ess_text(run.outcome.min_ess),
        std::min(125 / std::sqrt(run.outcome.min_ess), 99.0), 100 * std::ceil(run.outcome.min_ess / 25));
}

std::string unconverged_text(const SavedRun& run) {
    constexpr double far_apart = 1.1;
    const RunOutcome& outcome = run.outcome;
    std::string html = fmt::format(
        "<p><strong>The run has not converged, so do not rely on its figures yet:</strong> {}.</p>\n",
        escaped(outcome.shortfall));
    const bool undefined = std::ranges::any_of(
        outcome.summaries, [](const EntrySummary& entry) { return std::isnan(entry.q50); });
    if (undefined)
        html += advice(
            "An entry is not a number in some draws.",
            "More draws will not mend that. Look in its formula for a division by 0, or for the logarithm or "
            "root of a negative number.");
    if (outcome.max_r_hat > far_apart && outcome.draws >= 100)
        return html +
               advice(
                   "The chains disagree.",
                   "If their traces lie at different levels, the posterior may have separate modes: try "
                   "<code>--sampler smc</code>, or rule the unwanted ones out in the prior. If they drift, "
                   "give a longer <code>--warmup</code>, or a good start with <code>--init</code>.");
    if (outcome.min_ess >= run.options.ess && outcome.max_r_hat < r_hat_limit)
        return html;
    return html + advice("There are too few draws.",
                         run.options.draws ? "Ask for more with <code>--draws</code>, or leave it out, and "
                                             "bip samples until there are enough."
                                           : "Let the run finish, or ask for more with <code>--draws</code>. "
                                             "Chains also move faster if a "
                                             "prior narrows what the data leave open.");
}

std::string warnings_text(const SavedRun& run) {
    constexpr double enough_in_tails = 100;
    const RunOutcome& outcome = run.outcome;
    std::string html;
    if (const double tail = least(outcome.summaries, &EntrySummary::ess_tail);
        outcome.converged && tail < enough_in_tails)
        html += advice(
            fmt::format("Some 5% and 95% quantiles are rough: the least tail ESS is {}.", ess_text(tail)),
            "If the edges of the intervals matter, run with a larger <code>--ess</code>.");
    if (const std::optional<std::string> caution = caution_about(run.subject.meshes))
        html += advice("The integrals are coarse:",
                       *caution + ". A smoother forward map, with <code>sigmoid</code> for "
                                  "<code>step</code>, needs a coarser mesh.");
    if (outcome.divergences > 0)
        html += advice(fmt::format("{} of the sampler's {} paths diverged.", outcome.divergences,
                                   run.options.chains * outcome.iterations),
                       "They met a narrow part of the posterior, which may be undersampled. A prior that "
                       "keeps scales away "
                       "from 0 usually helps; or compare with a run of another <code>--sampler</code>.");
    if (outcome.not_finite > 0)
        html += advice(
            fmt::format("The density was not finite at {} of the proposals.", outcome.not_finite),
            "They were rejected. That is harmless if they were far-fetched values that overflowed; if the "
            "forward map is undefined at plausible values, restrict the prior or mend the map.");
    return html;
}

std::string variables_table(const SavedRun& run) {
    std::string rows = table_row(
        std::array<std::string, 5>{"", "entries", "least ESS", "least tail ESS", "greatest R-hat"}, true);
    for (std::size_t i = 0; i < std::min(run.variables.size(), most_rows); ++i) {
        const std::span<const EntrySummary> entries = run.summaries_of(i);
        rows += table_row(std::array{run.variables[i].name, std::to_string(entries.size()),
                                     ess_text(least(entries, &EntrySummary::ess_bulk)),
                                     ess_text(least(entries, &EntrySummary::ess_tail)),
                                     r_hat_text(least(entries, &EntrySummary::r_hat, -1))});
    }
    return table(rows);
}

// A trace and a rank plot, side by side, for each of the slowest variables.
std::string chains_figure(const SavedRun& run) {
    const Selection slowest{.numbers = slowest_entries(run, most_traced), .is_named = true};
    if (slowest.numbers.empty())
        return {};
    const plot::Figure traces = figures_of(run, slowest, PlotKind::trace).front().figure;
    const plot::Figure ranks = figures_of(run, slowest, PlotKind::rank).front().figure;
    plot::Figure both{.columns = 2, .aspect = 0.5};
    for (std::size_t i = 0; i < traces.panels.size(); ++i) {
        both.panels.push_back(traces.panels[i]);
        if (run.options.chains > 1)
            both.panels.push_back(ranks.panels[i]);
    }
    return figure_html(both, run.options.chains > 1
                                 ? "Where the chains mix most slowly. Their traces should overlap, and have "
                                   "no trend. Each chain's "
                                   "distribution, less that of all the draws, should stay near the grey band."
                                 : "Where the chain mixes most slowly. Its trace should have no trend.");
}

} // namespace

std::string diagnostics_section(const SavedRun& run) {
    const std::string sampler = fmt::format(
        "<p class=\"aside\">The sampler is {}, because {}. Its method: {}. Each of {} chains kept {} draws "
        "of "
        "its {} iterations, "
        "after {} of warm-up. Sampling took {} of CPU time.</p>\n",
        code(run.sampler), escaped(run.sampler_reason), escaped(run.sampler_description), run.options.chains,
        run.outcome.draws, run.outcome.iterations, run.warm_up, duration_text(run.sampling_cpu_seconds));
    return section("Diagnostics", (run.outcome.converged ? converged_text(run) : unconverged_text(run)) +
                                      warnings_text(run) + variables_table(run) + chains_figure(run) +
                                      sampler);
}

} // namespace bip
