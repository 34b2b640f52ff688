// A resumed run ends as an unbroken one does, wherever it was broken.
#include "runtime/run/chain_log.hpp"
#include "runtime/run/folder.hpp"
#include "tests/runtime/run/mock_target.hpp"

#include <catch2/catch.hpp>
#include <rapidcheck.h>
#include <rapidcheck/catch.h>

namespace bip {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

// Slow enough to be thinned.
const mock::Autoregression slow = [] {
    mock::Autoregression kernel;
    kernel.correlation = 0.97;
    return kernel;
}();

Result<RunOutcome> run_as(RunOptions options, const fs::path& folder, bool resume,
                          const mock::Autoregression& kernel = slow, const RunSubject& subject = {}) {
    options.folder = folder;
    options.resume = resume;
    return run(mock::target_of(kernel), options, subject, {});
}

std::string draws_in(const fs::path& folder) {
    return mock::text_of_file(folder / "summary.csv") + mock::text_of_file(folder / log_name(0));
}

mock::Autoregression failing_in(std::size_t round) {
    mock::Autoregression kernel = slow;
    kernel.failing_round = round;
    return kernel;
}

} // namespace

TEST_CASE("logs cut at any byte resume to the same draws") {
    const mock::Scratch scratch;
    REQUIRE(run_as({}, "whole", false).value().iterations > 4000);
    rc::prop("each chain cut at its own place", [] {
        fs::remove_all("broken");
        fs::create_directories("broken/bip-unfinished");
        fs::copy("whole/log", "broken/bip-unfinished/log");
        const std::uintmax_t size = fs::file_size("whole" / log_name(0));
        const auto common = *rc::gen::inRange<std::uintmax_t>(0, size);
        for (std::size_t chain = 0; chain < 4; ++chain)
            fs::resize_file("broken/bip-unfinished" / log_name(chain),
                            std::min(size, common + *rc::gen::inRange<std::uintmax_t>(0, 9000)));
        RC_ASSERT(run_as({.threads = *rc::gen::inRange(1UZ, 4UZ)}, "broken", true).has_value());
        RC_ASSERT(draws_in("broken") == draws_in("whole"));
    });
}

TEST_CASE("a failed run keeps its rounds, and they are not drawn again") {
    const mock::Scratch scratch;
    REQUIRE(run_as({}, "whole", false));
    const std::size_t round = GENERATE(1UZ, 2UZ, 30UZ);
    const Result<RunOutcome> failed = run_as({}, "out", false, failing_in(round));
    REQUIRE_FALSE(failed);
    CHECK_THAT(failed.error().notes.at(0), Contains("--resume"));
    REQUIRE(run_as({}, "out", true, failing_in(round - 1)));
    CHECK(draws_in("out") == draws_in("whole"));
    CHECK_FALSE(fs::exists("out/bip-unfinished"));
}

TEST_CASE("a finished run is extended, and never shortened") {
    const mock::Scratch scratch;
    SECTION("to a higher ESS") {
        const RunOutcome first = run_as({}, "out", false).value();
        const RunOutcome more = run_as({.ess = 3000}, "out", true, failing_in(10)).value();
        CHECK((more.converged && more.min_ess >= 3000 && more.iterations > 2 * first.iterations));
        CHECK(run_as({.ess = 10}, "out", true).value().iterations == more.iterations);
        CHECK_THAT(run_as({.draws = 1'000'000}, "out", true).error().message, Contains("thinned"));
    }
    SECTION("to more draws") {
        REQUIRE(run_as({.draws = 300}, "whole", false));
        REQUIRE(run_as({.draws = 100}, "out", false));
        REQUIRE(run_as({.draws = 300}, "out", true, failing_in(3)));
        CHECK(draws_in("out") == draws_in("whole"));
        CHECK_THAT(run_as({.draws = 200}, "out", true).error().message, Contains("has 300 draws"));
        CHECK(draws_in("out") == draws_in("whole"));
    }
    CHECK_FALSE(fs::exists("out/bip-unfinished"));
}

TEST_CASE("another run's request is refused, and nothing is lost") {
    const mock::Scratch scratch;
    const RunSubject subject{.checksums = {{"d.csv", "1"}},
                             .details_json = R"({"model_hash": "a", "plan_hash": "a"})"};
    const bool finished = GENERATE(false, true);
    REQUIRE(run_as({.draws = 100}, "out", false, finished ? slow : failing_in(4), subject).has_value() ==
            finished);
    const fs::path log = latest_request("out").value().parent_path() / "chain-0.log";
    const std::string before = mock::text_of_file(log);
    const auto refusal = [&](const RunOptions& options, const RunSubject& other) {
        return run_as(options, "out", true, slow, other).error().message;
    };
    CHECK_THAT(refusal({.seed = 1}, subject), Contains("--seed 0"));
    CHECK_THAT(refusal({.chains = 2}, subject), Contains("--chains 4"));
    CHECK_THAT(refusal({.warm_up = 9}, subject), Contains("without --warmup"));
    CHECK_THAT(refusal({}, {.checksums = {{"d.csv", "2"}}}), Contains("d.csv has changed"));
    CHECK_THAT(refusal({}, {.details_json = R"({"model_hash": "b"})"}), Contains("model has changed"));
    CHECK_THAT(refusal({}, {.details_json = R"({"model_hash": "a", "plan_hash": "b"})"}),
               Contains("not those chosen"));
    CHECK_THAT(refusal({}, {.details_json = subject.details_json, .meshes = {64}}),
               Contains("not those chosen"));
    CHECK_THAT(refusal({.ess = 1e300}, subject), Contains("keeps at most"));
    CHECK(mock::text_of_file(log) == before);
}

} // namespace bip
