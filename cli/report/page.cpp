// The page's frame and style, its heading, and its sections on the check and the model.
#include "cli/report/page.hpp"

#include "cli/plot/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace bip {
namespace {

using plot::escaped;

// On a narrow screen the pictures shrink, so their text is enlarged.
constexpr std::string_view style = R"(
html { color-scheme: only light; -webkit-text-size-adjust: 100%; }
body { max-width: 46rem; margin: 2.5rem auto; padding: 0 1rem; color: #1a1a1a; background: #fff;
  font: 16px/1.5 system-ui, Helvetica, Arial, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 1.7rem; line-height: 1.2; margin: 0 0 .5rem; }
h2 { font-size: 1.2rem; margin: 2.4rem 0 .8rem; padding-bottom: .25rem; border-bottom: 1px solid #ddd; break-after: avoid; }
code, pre { font: .88em/1.5 ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
pre { font-size: .8rem; background: #f6f7f8; padding: .8rem; margin: .8rem 0; overflow-x: auto; }
pre i { color: #666; font-style: normal; }
figure { margin: 1.2rem 0 1.8rem; break-inside: avoid; }
figcaption, .aside, footer { font-size: .875rem; color: #555; }
figcaption { margin-top: .2rem; }
footer { margin-top: 2rem; }
.plot { display: block; width: 100%; height: auto; }
.across-2, .across-3 { display: grid; grid-template-columns: 1fr 1fr; align-items: end; }
.across-3 { grid-template-columns: 1fr 1fr 1fr; }
.legend { margin: 0; font-size: .8rem; display: flex; flex-wrap: wrap; justify-content: end; column-gap: 1rem; }
.legend svg { margin-right: .3rem; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-size: .9rem; }
th, td { padding: .3rem .5rem; border-bottom: 1px solid #e8e8e8; text-align: left; vertical-align: baseline; font-weight: normal; }
tr { break-inside: avoid; }
tr > :first-child { padding-left: 0; }
thead th { color: #555; border-bottom-color: #999; }
.numbers { font-variant-numeric: tabular-nums; overflow-wrap: normal; }
.numbers tr > :not(:first-child) { text-align: right; }
.claims { list-style: none; padding: 0; font-size: .9rem; }
.claims li { display: grid; grid-template-columns: 5.5rem 1fr; align-items: baseline; padding: .35rem 0;
  border-bottom: 1px solid #e8e8e8; break-inside: avoid; }
.claims b { white-space: nowrap; }
.claims small { display: block; font-size: .82rem; color: #555; }
.good { color: #00694d; } .unsure { color: #8a5a00; } .bad { color: #b3261e; }
.states b { display: inline-block; margin: 0 .4rem .3rem 0; padding: 0 .6rem; border: 1px solid; border-radius: 1rem;
  font-size: .85rem; font-weight: 600; }
.advice, .alarm { padding: .1rem 0 .1rem .8rem; border-left: 3px solid #e69f00; }
.alarm { border-color: #b3261e; }
@media screen and (max-width: 560px) {
  body { margin: 1.2rem auto; padding: 0 .7rem; font-size: 15px; }
  .plot { font-size: 18px; }
  .across-3 { grid-template-columns: 1fr 1fr; }
  .across-3 .plot { font-size: 14px; }
  .images { grid-template-columns: 1fr; }
  .plot.image { font-size: 12px; }
  .claims li { grid-template-columns: 5.2rem 1fr; }
}
@media print {
  body { max-width: none; margin: 0; font-size: 10.5pt; }
  pre { white-space: pre-wrap; }
}
)";

auto lines_of(std::string_view text) {
    return text | std::views::split('\n') | std::views::transform([](auto part) {
               const std::string_view line(part);
               return line.ends_with('\r') ? line.substr(0, line.size() - 1) : line;
           });
}

// The comment with which the model begins.
std::string leading_comment(std::string_view model) {
    std::string text;
    for (const std::string_view line : lines_of(model)) {
        const std::size_t start = line.find_first_not_of("# ");
        if (!line.starts_with('#') || start == std::string_view::npos)
            break;
        text += escaped(line.substr(start)) + ' ';
    }
    return text.empty() ? text : "<p>" + text + "</p>\n";
}

std::string_view tone_of(std::string_view status) {
    if (status == "proved" || status == "well-posed")
        return "good";
    return status == "refuted" || status == "ill-posed" ? "bad" : "unsure";
}

std::string heading(const SavedRun& run, const std::string& title) {
    const std::string& verdict = run.check.verdict;
    std::string html =
        fmt::format("<header>\n<h1>{}</h1>\n{}<p class=\"states\"><b class=\"{}\">{}</b> <b "
                    "class=\"{}\">{}converged</b>{}</p>\n",
                    title, leading_comment(run.subject.model_text), tone_of(verdict),
                    verdict == "unproved" ? "not proved well-posed" : escaped(verdict),
                    run.outcome.converged ? "good" : "bad", run.outcome.converged ? "" : "not ",
                    run.prior_only ? " <b class=\"unsure\">the prior, without the data</b>" : "");
    if (run.subject.forced)
        html += "<p class=\"alarm\"><strong>This run was forced.</strong> The check does not admit the "
                "model, so these "
                "draws may come from no posterior at all.</p>\n";
    if (!run.outcome.converged)
        html += "<p class=\"alarm\"><strong>This run has not converged.</strong> The diagnostics below say "
                "why, and what to do.</p>\n";
    return html + "</header>\n";
}

// `subjects` is markup.
std::string statement_of(const std::string& claim, const std::string& subjects) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 9> statements{
        {{"prior", "The prior is well defined for "},
         {"forward", "The forward map is defined on the prior's draws"},
         {"exists", "The posterior exists"},
         {"continuous", "It depends continuously on the data"},
         {"lipschitz_tv", "It is Lipschitz in the data, in total variation"},
         {"lipschitz_hellinger", "It is Lipschitz in the data, in Hellinger distance"},
         {"converges", "It converges as the modes grow in number"},
         {"mean", "The posterior has a mean for "},
         {"variance", "The posterior has a variance for "}}};
    const auto* const found =
        std::ranges::find(statements, claim, &std::pair<std::string_view, std::string_view>::first);
    return (found == statements.end() ? escaped(claim) + ' ' : std::string(found->second)) + subjects;
}

// Subjects share an item if the claim holds of them for one reason.
std::string claim_items(std::span<const SavedCheck::Claim> claims) {
    std::string html;
    for (const SavedCheck::Claim& claim : claims) {
        auto alike = claims | std::views::filter([&](const SavedCheck::Claim& other) {
                         return other.claim == claim.claim && other.status == claim.status &&
                                other.reason == claim.reason;
                     });
        if (&alike.front() != &claim)
            continue;
        std::string subjects;
        for (const SavedCheck::Claim& other : alike)
            if (!other.subject.empty())
                subjects += (subjects.empty() ? "" : ", ") + code(other.subject);
        html += fmt::format("<li><b class=\"{}\">{}</b> <div>{} <small>{}</small></div></li>\n",
                            tone_of(claim.status), escaped(claim.status), statement_of(claim.claim, subjects),
                            escaped(claim.reason));
    }
    return html;
}

std::string check_section(const SavedCheck& check) {
    std::string_view verdict =
        "The check could not prove that the problem is well-posed. <code>bip check --explain</code> "
        "says what is missing.";
    if (check.verdict == "well-posed")
        verdict = "The problem is well-posed on its function space, however finely it is computed.";
    if (check.verdict == "ill-posed")
        verdict = "The problem is ill-posed. <code>bip check</code> shows where, and what to change.";
    std::string items = claim_items(check.claims);
    for (const std::string& assumption : check.assumptions)
        items += fmt::format("<li><b class=\"unsure\">assumed</b> <div>{}</div></li>\n", escaped(assumption));
    return section("The check", fmt::format("<p>{}</p>\n<ul class=\"claims\">\n{}</ul>\n", verdict, items));
}

std::string model_section(const SavedRun& run) {
    std::string html = "<pre>\n";
    for (const std::string_view line : lines_of(run.subject.model_text))
        html += line.starts_with('#') ? "<i>" + escaped(line) + "</i>\n" : escaped(line) + '\n';
    html.resize(html.find_last_not_of('\n') + 1);
    html += "</pre>\n";
    for (const std::string& assignment : run.subject.assignments)
        html += fmt::format("<p>With {}.</p>\n", code("--set " + assignment));
    for (const auto& [path, checksum] : run.subject.checksums)
        html += fmt::format("<p class=\"aside\">{} had the checksum {}.</p>\n", code(path), code(checksum));
    return section("The model", html);
}

} // namespace

std::string report_page(const SavedRun& run) {
    // A file that is just called model.bip is known by its folder.
    const std::filesystem::path& path = run.subject.model_path;
    const std::string title =
        escaped((path.stem() == "model" ? path.parent_path().filename() / path.filename() : path.filename())
                    .string());
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{}{}</title>
<style>{}</style>
</head>
<body>
{}<main>
{}{}{}{}{}</main>
<footer>Made by bip {} from {}, with seed {}. Beside this page, summary.csv has every entry's figures and posterior.nc the
draws. <code>bip plot --svg</code> writes the pictures as files.</footer>
</body>
</html>
)",
                       title, run.subject.forced ? " (forced)" : "", style, heading(run, title),
                       answer_section(run), data_section(run), check_section(run.check),
                       diagnostics_section(run), model_section(run), escaped(run.version),
                       code(run.subject.model_path.string()), run.options.seed);
}

} // namespace bip
