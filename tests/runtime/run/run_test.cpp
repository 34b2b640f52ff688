// Whole runs of a mock target: when they stop, and what they write.
#include "runtime/run/cautions.hpp"
#include "runtime/run/chain_log.hpp"
#include "runtime/run/saved_run.hpp"
#include "tests/runtime/run/mock_target.hpp"

#include <catch2/catch.hpp>
#include <netcdf.h>
#include <nlohmann/json.hpp>

#include <ranges>
#include <set>

namespace bip {
namespace {

using Catch::Contains;
using Values = std::vector<double>;

mock::Autoregression kernel_of(std::size_t size, double correlation) {
    mock::Autoregression kernel;
    kernel.size = size;
    kernel.correlation = correlation;
    return kernel;
}

RunOutcome finished(const Target& target, const RunOptions& options, const RunSubject& subject = {}) {
    const Result<RunOutcome> outcome = run(target, options, subject, {});
    if (!outcome)
        FAIL(outcome.error().message);
    return *outcome;
}

nlohmann::json record_of(const RunOutcome& outcome) {
    return nlohmann::json::parse(mock::text_of_file(outcome.folder / "run.json"));
}

struct Stored {
    std::vector<std::string> dimensions;
    Values values;
};

Stored stored(const RunOutcome& outcome, const char* group_name, const std::string& name) {
    INFO(group_name << ": " << name);
    int file = 0;
    int group = 0;
    int variable = 0;
    int rank = 0;
    std::array<int, 8> dimensions{};
    REQUIRE(nc_open((outcome.folder / "posterior.nc").c_str(), NC_NOWRITE, &file) == NC_NOERR);
    REQUIRE(nc_inq_grp_ncid(file, group_name, &group) == NC_NOERR);
    REQUIRE(nc_inq_varid(group, name.c_str(), &variable) == NC_NOERR);
    nc_inq_var(group, variable, nullptr, nullptr, &rank, dimensions.data(), nullptr);
    Stored result{.values = {0}};
    for (const int dimension : std::span(dimensions).first(static_cast<std::size_t>(rank))) {
        std::array<char, NC_MAX_NAME + 1> text{};
        std::size_t length = 0;
        nc_inq_dim(group, dimension, text.data(), &length);
        result.dimensions.emplace_back(text.data());
        result.values.resize(result.values.size() * length);
    }
    REQUIRE(nc_get_var_double(group, variable, result.values.data()) == NC_NOERR);
    nc_close(file);
    return result;
}

Values logged_states(const RunOutcome& outcome) {
    const auto record = record_of(outcome);
    Values states;
    for (std::size_t chain = 0; chain < record["chains"]; ++chain)
        replay_log(outcome.folder / log_name(chain), record["thinning"], record["iterations"],
                   [&](std::span<const double> state) { states.append_range(state); });
    return states;
}

} // namespace

TEST_CASE("a run stops soon after every entry meets the rule") {
    const mock::Scratch scratch;
    const std::uint64_t seed = GENERATE(1U, 2U, 3U);
    const RunOutcome outcome = finished(mock::target_of(kernel_of(40, 0.5)), {.seed = seed, .ess = 3000});
    CHECK(outcome.converged);
    CHECK(outcome.shortfall.empty());
    CHECK(outcome.min_ess >= 3000);
    CHECK(outcome.min_ess < 3000 * 1.25);
    for (const EntrySummary& summary : outcome.summaries) {
        CHECK(summary.ess_bulk >= outcome.min_ess);
        CHECK(summary.r_hat < 1.01);
        CHECK(std::abs(summary.mean) < 4.5 / std::sqrt(summary.ess_bulk));
    }
}

TEST_CASE("a slow chain is thinned, and the log, posterior.nc and the summary hold the same draws") {
    const mock::Scratch scratch;
    const RunOutcome outcome = finished(mock::target_of(kernel_of(1, 0.99)), {.threads = 2, .ess = 1000});
    const auto record = record_of(outcome);
    CHECK(outcome.converged);
    CHECK(outcome.draws <= 2000);
    CHECK(record["thinning"] >= 16);
    CHECK(record["iterations"] == outcome.draws * record["thinning"].get<std::size_t>());
    CHECK(whole_rounds(outcome.folder / log_name(3), record["seed"], 3).back().iterations ==
          record["iterations"]);

    const Values draws = stored(outcome, "posterior", "u").values;
    CHECK((draws == logged_states(outcome)));
    CHECK(summarise(draws, 4).ess_bulk == outcome.summaries[0].ess_bulk);
    CHECK(std::ranges::equal(stored(outcome, "sample_stats", "lp").values, draws, {}, {},
                             [](double x) { return -x * x / 2; }));
}

TEST_CASE("one seed gives the same draws on any number of threads, in groups of any width") {
    const mock::Scratch scratch;
    mock::Autoregression kernel = kernel_of(70, 0.9);
    const RunOutcome first = finished(mock::target_of(kernel), {.chains = 5, .seed = 9});
    kernel.width = GENERATE(1UZ, 3UZ);
    const RunOutcome second = finished(mock::target_of(kernel), {.chains = 5, .threads = 3, .seed = 9});
    for (const char* name : {"summary.csv", "log/chain-4.log"})
        CHECK((mock::text_of_file(first.folder / name) == mock::text_of_file(second.folder / name)));
    const Values predictions = stored(first, "posterior_predictive", "d.y").values;
    CHECK((predictions == stored(second, "posterior_predictive", "d.y").values));

    // No stream is used twice.
    const Values draws = stored(first, "posterior", "u").values;
    CHECK(std::set(std::from_range, draws).size() == draws.size());
    CHECK(std::set(std::from_range, predictions).size() == predictions.size());
    const RunOutcome other = finished(mock::target_of(kernel), {.chains = 5, .seed = 10});
    CHECK(other.summaries[0].mean != first.summaries[0].mean);
}

TEST_CASE("rounds of large states go in parts, and predictions for many data are thinned") {
    const mock::Scratch scratch;
    const std::size_t size = 70'000;
    Target target = mock::target_of(kernel_of(size, 0), {}, size);
    target.saved = {{"first"}};
    target.replay = [&] {
        auto replay = std::make_unique<mock::Copying>();
        replay->size = size;
        replay->saved = 1;
        return replay;
    };
    const RunOutcome outcome = finished(target, {.chains = 1, .draws = 101, .warm_up = 2});
    const Values draws = stored(outcome, "posterior", "first").values;
    CHECK(std::set(std::from_range, draws).size() == 101);
    const Values kept = stored(outcome, "log_likelihood", "draw").values;
    const Values likelihood = stored(outcome, "log_likelihood", "d.y").values;
    REQUIRE(kept.size() == 51);
    for (std::size_t i = 0; i < kept.size(); ++i) {
        CHECK(kept[i] == static_cast<double>(2 * i));
        CHECK(likelihood[i * size + 5] == draws[2 * i] + 5);
    }
}

TEST_CASE("--draws gives exactly that many, judged by the same rule") {
    const mock::Scratch scratch;
    const std::size_t draws = GENERATE(1UZ, 77UZ, 3001UZ);
    const RunOutcome outcome = finished(mock::target_of({}), {.draws = draws});
    CHECK(stored(outcome, "posterior", "u").values.size() == 4 * draws * 3);
    CHECK(outcome.converged == (draws == 3001));
    CHECK(outcome.shortfall.contains("too few") == !outcome.converged);
}

TEST_CASE("frozen chains never converge, and the run gives up") {
    const mock::Scratch scratch;
    mock::Autoregression kernel;
    kernel.frozen_chains = GENERATE(1UZ, 4UZ);
    const RunOutcome outcome = finished(mock::target_of(kernel), {});
    CHECK_FALSE(outcome.converged);
    CHECK_THAT(outcome.shortfall,
               Contains(kernel.frozen_chains == 1 ? "u(1) does not move" : "no chain has moved"));
    CHECK(record_of(outcome)["iterations"] < 200'000);
    CHECK(record_of(outcome)["acceptance"][0] == 0);
}

TEST_CASE("a constant does not hold a run up, nor does NaN, which is reported") {
    const mock::Scratch scratch;
    const RunOutcome plain = finished(mock::target_of({}), {});
    const RunOutcome constant = finished(mock::target_of({}, {[](double) { return 2.0; }}), {});
    CHECK(constant.converged);
    CHECK(constant.min_ess == plain.min_ess);
    CHECK_THAT(mock::text_of_file(constant.folder / "summary.csv"),
               Catch::EndsWith("\nq0,1,2,0,2,2,2,2,2,,,\n"));

    const RunOutcome undefined = finished(mock::target_of({}, {[](double x) { return std::log(x); }}), {});
    CHECK_FALSE(undefined.converged);
    CHECK(undefined.draws == plain.draws);
    CHECK(undefined.shortfall == "q0 is not a number in some draws");
}

TEST_CASE("chains that agree on far too coarse a mesh have not converged, wherever the run is read") {
    const mock::Scratch scratch;
    const auto [error, count] = GENERATE(std::pair(0.05, 0UZ), std::pair(0.2, 1UZ), std::pair(2.0, 2UZ));
    const auto outcome = run(mock::target_of({}), {}, {.meshes = {512, error}}, {});
    REQUIRE(outcome);
    const SavedRun saved = read_run(outcome->folder).value();
    CHECK(saved.outcome.converged == (error < 0.5));
    CHECK(pooled_outcome({&saved, 1})->converged == (error < 0.5));
    CHECK(cautions_about(saved.subject, saved.outcome).size() == count);
}

TEST_CASE("progress is reported between rounds, and a stop request keeps the draws so far") {
    const mock::Scratch scratch;
    std::stop_source source;
    std::vector<Progress> reports;
    const auto watch = [&](const Progress& progress) {
        reports.push_back(progress);
        if (progress.draws >= 512)
            source.request_stop();
    };
    const auto outcome = run(mock::target_of({}), {.ess = 1e4}, {}, watch, source.get_token());
    REQUIRE(outcome);
    CHECK(outcome->draws == 512);
    CHECK_THAT(outcome->shortfall, Contains("stopped on request") && Contains("the worst entry is u("));
    CHECK(reports.front().warming_up);
    CHECK_FALSE(reports.back().warming_up);
    CHECK(reports.back().fraction < 0.2);
    CHECK(reports.back().min_ess > 0.0);
    CHECK(reports.back().seconds_left > 0.0);
    CHECK_THAT(run(mock::target_of({}), {}, {}, {}, source.get_token()).error().message,
               Contains("in warm-up"));
}

TEST_CASE("any text gives legal, distinct names, and stays text in summary.csv") {
    const mock::Scratch scratch;
    const std::string long_text =
        "a" + std::string(std::from_range, std::views::repeat(std::string("σ"), 200) | std::views::join);
    const Axis grid{"x", {0.25, 0.75}};
    Target target = mock::target_of(kernel_of(18, 0));
    target.saved = {{"chain"},
                    {"chain_2"},
                    {"draw"},
                    {"x"},
                    {"σ", {grid}},
                    {"K", {grid, grid}},
                    {"v", {{"x", {7, 8}}}},
                    {"\u2126"},
                    {"\u03a9"},
                    {"=a,\"b\""},
                    {long_text},
                    {"\xff"},
                    {"\u2126_"}};
    target.observed = {{"log(y / 2)"}, {"log(y / 2)"}};
    const RunOutcome outcome = finished(target, {.chains = 1, .draws = 1});

    const Values state = logged_states(outcome);
    const std::map<std::string, std::size_t> entries{
        {"chain_3", 0}, {"chain_2", 1}, {"draw_2", 2},   {"x", 3},          {"σ", 4},
        {"K", 6},       {"v", 10},      {"\u03a9_", 13}, {"_=a,\"b\"", 14}, {long_text.substr(0, 199), 15}};
    for (const auto& [name, entry] : entries)
        CHECK(stored(outcome, "posterior", name).values[0] == state[entry]);
    CHECK(stored(outcome, "posterior", "K").dimensions ==
          std::vector<std::string>{"chain", "draw", "σ_x", "K_x"});
    CHECK(stored(outcome, "posterior", "σ_x").values == grid.coordinates);
    CHECK(stored(outcome, "posterior", "v_x").values == Values{7, 8});
    CHECK(stored(outcome, "observed_data", "log(y _ 2)_2").values == Values{2});
    CHECK_THAT(mock::text_of_file(outcome.folder / "summary.csv"), Contains("\n\"'=a,\"\"b\"\"\",1,"));
}

TEST_CASE("the outputs record the run, and mark a forced one") {
    const mock::Scratch scratch;
    Target target = mock::target_of({}, {[](double x) { return x + 1e6; }});
    target.saved[0].lacks_mean = true;
    const RunOutcome outcome = finished(target, {.seed = -1ULL},
                                        {.model_text = "prior σ",
                                         .checksums = {{"d.csv", "ab"}},
                                         .check_json = R"({"verdict": "unproved"})",
                                         .details_json = R"({"dropped": 2, "seed": 0})",
                                         .forced = true,
                                         .planning_cpu_seconds = 100});
    const auto record = record_of(outcome);
    const nlohmann::json expected{{"format", 1},
                                  {"model", "prior σ"},
                                  {"checksums", {{"d.csv", "ab"}}},
                                  {"seed", -1ULL},
                                  {"sampler", "mock"},
                                  {"check", {{"verdict", "unproved"}}},
                                  {"converged", true},
                                  {"min_ess", outcome.min_ess},
                                  {"max_r_hat", outcome.max_r_hat},
                                  {"forced", true},
                                  {"dropped", 2}};
    for (const auto& [key, value] : expected.items())
        CHECK(record.at(key) == value);
    CHECK(record["sampling_cpu_seconds"] > 100);
    CHECK(record["sampling_cpu_seconds"] < 100 + record["cpu_seconds"].get<double>());

    const std::string summary = mock::text_of_file(outcome.folder / "summary.csv");
    CHECK(summary.starts_with("name,index,mean,sd,q05,q25,q50,q75,q95,ess_bulk,ess_tail,r_hat\nu,1,,,-"));
    CHECK(std::stod(summary.substr(summary.find("q0,1,") + 5)) == outcome.summaries[3].mean);
    CHECK_THAT(summary, Contains("\n# forced"));
    CHECK(std::ranges::count(summary, ',') == 11 * std::ranges::count(summary, '\n'));
    CHECK(mock::text_of_file(outcome.folder / "posterior.nc").contains("forced: sampled against"));
}

} // namespace bip
