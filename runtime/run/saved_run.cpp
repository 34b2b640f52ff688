#include "compiler/fault.hpp"
#include "runtime/data/read.hpp"
#include "runtime/run/chain_log.hpp"
#include "runtime/run/folder.hpp"
#include "runtime/run/inputs.hpp"
#include "runtime/run/schedule.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <charconv>
#include <ranges>

namespace bip {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view sample_again = "`bip run` makes a run's folder";

double number_or_none(const Json& value) {
    return value.is_null() ? EntrySummary::none : value.get<double>();
}

std::size_t count_in(const Json& value) {
    if (!value.is_number_unsigned())
        throw std::runtime_error("a count is not a whole number");
    return value;
}

SavedCheck check_in(const Json& record) {
    SavedCheck check{.verdict = record.value("verdict", ""),
                     .assumptions = record.value("assumptions", std::vector<std::string>{})};
    for (const Json& claim : record.value("claims", Json::array()))
        check.claims.emplace_back(claim.at("claim"), claim.value("subject", ""), claim.at("status"),
                                  claim.at("reason"));
    return check;
}

RunOutcome outcome_in(const Json& record) {
    RunOutcome outcome{.converged = record.at("converged"),
                       .shortfall = record.at("shortfall"),
                       .draws = count_in(record.at("draws"))};
    outcome.iterations = count_in(record.at("iterations"));
    outcome.divergences = record.value("divergences", 0UZ);
    outcome.not_finite = record.value("not_finite", 0UZ);
    outcome.min_ess = number_or_none(record.at("min_ess"));
    outcome.max_r_hat = number_or_none(record.at("max_r_hat"));
    // JSON has no infinity.
    if (outcome.max_r_hat == std::numeric_limits<double>::max())
        outcome.max_r_hat = std::numeric_limits<double>::infinity();
    outcome.wall_seconds = record.at("wall_seconds");
    for (const auto& [name, value] : record.items())
        if (const auto error = record.find(name + "_se"); error != record.end())
            outcome.estimates.push_back({name, number_or_none(value), number_or_none(*error)});
    return outcome;
}

// A name has no line break, and the last ten cells of its row have no comma.
EntrySummary summary_in(std::string_view row) {
    EntrySummary summary;
    for (double* figure : {&summary.r_hat, &summary.ess_tail, &summary.ess_bulk, &summary.q95, &summary.q75,
                           &summary.q50, &summary.q25, &summary.q05, &summary.sd, &summary.mean}) {
        const std::size_t comma = row.rfind(',');
        const std::string_view cell = row.substr(comma + 1);
        if (comma == std::string_view::npos ||
            std::from_chars(cell.begin(), cell.end(), *figure).ptr != cell.end())
            throw std::runtime_error("a row is not as bip wrote it");
        row = row.substr(0, comma);
    }
    return summary;
}

std::vector<EntrySummary> summaries_in(std::string_view text, std::size_t entries) {
    std::vector<EntrySummary> summaries;
    const bool is_whole = text.ends_with('\n');
    for (const auto line : text | std::views::split('\n') | std::views::drop(1))
        if (const std::string_view row(line); !row.empty() && !row.starts_with('#'))
            summaries.push_back(summary_in(row));
    if (summaries.size() != entries || !is_whole)
        throw std::runtime_error(fmt::format("it should have {} whole rows", entries));
    return summaries;
}

void require_a_record(const fs::path& folder) {
    std::error_code ignored;
    if (!fs::is_directory(folder, ignored))
        fail(fs::exists(folder, ignored) ? "it is not a folder" : "there is no such folder",
             std::string(sample_again));
    if (!fs::exists(folder / "run.json", ignored) && !ignored)
        fail(fs::exists(folder / staging_name, ignored) ? "its run has not finished"
                                                        : "it has no run.json, so it is not a run of bip's",
             std::string(sample_again));
}

void parse_file(const fs::path& path, const std::function<void(std::string_view)>& parse) {
    const std::string text = or_fail(read_bytes(path), {});
    const auto damaged = [&](std::string_view cause) {
        fail(fmt::format("{} is damaged: {}", path.filename().string(), cause), "run the model again");
    };
    try {
        parse(text);
    } catch (const Json::parse_error&) {
        damaged("it is not whole JSON");
    } catch (const Json::exception&) {
        damaged("a key is missing, or holds the wrong kind of value");
    } catch (const std::runtime_error& error) {
        damaged(error.what());
    }
}

SavedRun read_folder(const fs::path& folder) {
    require_a_record(folder);
    SavedRun run;
    parse_file(folder / "run.json", [&](std::string_view text) { run = parse_run_json(text); });
    parse_file(folder / "plots.json", [&](std::string_view text) { parse_plots_json(text, run); });
    parse_file(folder / "summary.csv", [&](std::string_view text) {
        run.outcome.summaries = summaries_in(text, entry_count(run.variables));
    });
    run.outcome.folder = folder;
    run.draws =
        posterior_draws(folder / "posterior.nc", run.variables, run.options.chains, run.outcome.draws);
    return run;
}

} // namespace

SavedRun parse_run_json(std::string_view text) {
    const Json record = Json::parse(text);
    if (!record.contains("program") || record["program"] != "bip")
        fail("its run.json is not bip's", std::string(sample_again));
    if (const std::size_t format = count_in(record.at("format")); format > folder_format)
        fail(fmt::format("it has format {}, and this version of bip reads format {}", format, folder_format),
             fmt::format("it was written by bip {}", record.value("version", "of a later version")));
    SavedRun run{.outcome = outcome_in(record),
                 .check = check_in(record.at("check")),
                 .version = record.at("version"),
                 .model_hash = record.value("model_hash", ""),
                 .prior_only = record.value("prior_only", false),
                 .dropped_observations = record.value("dropped_observations", 0UZ),
                 .sampler = record.at("sampler"),
                 .sampler_reason = record.at("sampler_reason"),
                 .sampler_description = record.at("sampler_description"),
                 .warm_up = count_in(record.at("warmup")),
                 .thinning = count_in(record.at("thinning")),
                 .sampling_cpu_seconds = record.at("sampling_cpu_seconds")};
    run.options.chains = count_in(record.at("chains"));
    run.options.seed = count_in(record.at("seed"));
    run.options.ess = record.at("asked").at("ess");
    if (const Json& draws = record["asked"].at("draws"); !draws.is_null())
        run.options.draws = count_in(draws);
    run.subject.model_path = record.at("model_path").get<std::string>();
    run.subject.model_text = record.at("model");
    record.at("set").get_to(run.subject.assignments);
    record.at("checksums").get_to(run.subject.checksums);
    run.subject.forced = record.at("forced");
    if (const Json meshes = record.value("quadrature", Json()); !meshes.is_null())
        run.subject.meshes = {count_in(meshes.at("pieces")), number_or_none(meshes.at("error"))};
    if (run.options.chains == 0 || run.outcome.draws == 0 ||
        run.outcome.draws > most_draws / run.options.chains)
        throw std::runtime_error("no run has so many draws, or so few");
    return run;
}

Result<SavedRun> read_run(const fs::path& folder) {
    return catching([&] { return read_folder(folder); }).transform_error([&](Diagnostic diagnostic) {
        return Diagnostic{
            .message = fmt::format("cannot read the run in {}: {}", folder.string(), diagnostic.message),
            .help = std::move(diagnostic.help)};
    });
}

std::size_t SavedRun::first_entry(std::size_t variable) const {
    return entry_count(std::span(variables).first(variable));
}

std::span<const EntrySummary> SavedRun::summaries_of(std::size_t variable) const {
    return std::span(outcome.summaries).subspan(first_entry(variable), variables[variable].size());
}

Spread SavedRun::spread_of(std::size_t variable) const {
    Spread spread = sketch.spreads[variable];
    if (Band& band = spread.band; band.q50.empty()) {
        for (const EntrySummary& entry : summaries_of(variable)) {
            band.q05.push_back(entry.q05);
            band.q25.push_back(entry.q25);
            band.q50.push_back(entry.q50);
            band.q75.push_back(entry.q75);
            band.q95.push_back(entry.q95);
        }
    }
    return spread;
}

} // namespace bip
