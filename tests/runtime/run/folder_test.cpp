// The run folder: nothing is lost, whatever fails.
#include "runtime/run/file.hpp"
#include "tests/runtime/run/mock_target.hpp"

#include <catch2/catch.hpp>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace bip {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

// Every path below a folder, with a hash of each file.
std::map<std::string, std::size_t> snapshot(const fs::path& folder = ".") {
    std::map<std::string, std::size_t> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder))
        files[entry.path().lexically_relative(folder)] =
            entry.is_regular_file() ? std::hash<std::string>{}(mock::text_of_file(entry)) : 0;
    return files;
}

Result<RunOutcome> run_in(const fs::path& folder, std::size_t chains = 2,
                          const std::function<void(const Progress&)>& progress = {}) {
    return run(mock::target_of({}), {.chains = chains, .threads = 2, .draws = 100, .folder = folder}, {},
               progress);
}

std::string message_of(const auto& result) {
    return result ? "no failure" : result.error().message;
}

// Writes past this size fail, as on a full disk.
class FileSizeLimit {
public:
    explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
        getrlimit(RLIMIT_FSIZE, &before_);
        const rlimit limit{bytes, before_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    ~FileSizeLimit() {
        setrlimit(RLIMIT_FSIZE, &before_);
        std::signal(SIGXFSZ, handler_);
    }

private:
    sighandler_t handler_;
    rlimit before_{};
};

} // namespace

TEST_CASE("without -o, a run takes the next free name") {
    const mock::Scratch scratch;
    const auto folder = [] {
        return run(mock::target_of({}), {.draws = 8}, {.model_path = "models/heat.v2.bip"}, {})
            .value()
            .folder;
    };
    CHECK(folder() == "heat.v2.out");
    write_text("heat.v2-2.out", "a file");
    fs::create_directory("heat.v2-3.out");
    const auto first = snapshot("heat.v2.out");
    CHECK(folder() == "heat.v2-4.out");
    CHECK(snapshot("heat.v2.out") == first);
}

TEST_CASE("-o takes a missing or empty folder, of any name") {
    const mock::Scratch scratch;
    fs::create_directory("empty");
    const std::string name = GENERATE("empty", "a/b/c/", "σ #mode=zarr", "file://x");
    REQUIRE(message_of(run_in(name)) == "no failure");
    std::string names;
    for (const auto& [path, hash] : snapshot(name))
        names += path + ' ';
    CHECK(names == "log log/chain-0.log log/chain-1.log log/request.json log/seconds.txt plots.json "
                   "posterior.nc run.json summary.csv ");
}

TEST_CASE("what is not bip's own is never touched") {
    const mock::Scratch scratch;
    fs::create_directory("theirs");
    write_text("theirs/run.json", GENERATE(R"({"format": 1, "files": []})", "[1", "3"));
    const auto before = snapshot();
    for (const char* name : {"theirs", "missing/../theirs", "."}) {
        CHECK_THAT(message_of(check_destination({.folder = name})), Contains("no run of bip's"));
        CHECK_THAT(message_of(run_in(name)), Contains("no run of bip's"));
    }
    CHECK_THAT(message_of(run_in("back\\slash")), Contains("backslash"));
    CHECK_THAT(message_of(run_in("theirs/run.json/out")), Contains("is not a folder"));
    CHECK(snapshot() == before);
}

TEST_CASE("a new run replaces an earlier one, and keeps the user's files") {
    const mock::Scratch scratch;
    REQUIRE(run_in("out", 3));
    for (const char* name : {"out/notes.txt", "out/log/mine.log", "out/log/chain-3.log"})
        write_text(name, name);
    REQUIRE(run_in("out", 4));
    REQUIRE(run_in("out", 2));
    REQUIRE(run_in("fresh", 2));
    CHECK(mock::text_of_file("out/summary.csv") == mock::text_of_file("fresh/summary.csv"));
    CHECK(mock::text_of_file("out/notes.txt") == "out/notes.txt");
    CHECK(mock::text_of_file("out/log/mine.log") == "out/log/mine.log");
    CHECK(mock::text_of_file("out/log/chain-3.log.kept") == "out/log/chain-3.log");
    CHECK(snapshot("out").size() == snapshot("fresh").size() + 3);
}

TEST_CASE("a failure is one message, and leaves all as it was but for the rounds to resume from") {
    const mock::Scratch scratch;
    REQUIRE(run_in("earlier"));
    const auto before = snapshot();
    RunOptions options{.threads = 2};
    options.folder = GENERATE(as<std::optional<fs::path>>{}, "earlier", "new/deeper", std::nullopt);
    const auto failure = [&](const Target& target) { return message_of(run(target, options, {}, {})); };

    SECTION("in the kernel") {
        mock::Autoregression kernel;
        kernel.failing_round = GENERATE(0UZ, 5UZ);
        CHECK(failure(mock::target_of(kernel)) == "the solver diverged");
    }
    SECTION("in a report") {
        CHECK(failure(mock::target_of({}, {[](double) -> double { throw std::domain_error("no"); }})) ==
              "no");
    }
    SECTION("of the disk") {
        const rlim_t bytes = GENERATE(100U, 5000U, 30'000U, 60'000U, 100'000U);
        const std::string message = [&] {
            const FileSizeLimit limit(bytes);
            return failure(mock::target_of({}));
        }();
        CHECK_THAT(message, Contains("cannot write") && Contains("File too large"));
    }
    SECTION("of a request that cannot fit") {
        options.draws = 1'000'000'000;
        CHECK_THAT(failure(mock::target_of({})), Contains("224 GB"));
        options = {.ess = 1e300, .folder = options.folder};
        CHECK_THAT(failure(mock::target_of({})), Contains("keeps at most"));
        options.chains = 0;
        CHECK_THAT(failure(mock::target_of({})), Contains("1 to 4096 chains"));
    }
    const auto after = snapshot();
    CHECK(std::ranges::includes(after, before));
    for (const auto& [path, hash] : after)
        CHECK((before.contains(path) || fs::is_directory(path) || path.contains("bip-unfinished/log/")));
}

TEST_CASE("two runs cannot write one folder") {
    const mock::Scratch scratch;
    const auto intrude = [](const Progress&) {
        CHECK_THAT(message_of(check_destination({.folder = "out"})), Contains("another run"));
        CHECK_THAT(message_of(run_in("out")), Contains("another run"));
    };
    CHECK(run_in("out", 2, intrude));
    CHECK(check_destination({.folder = "out"}));
}

TEST_CASE("a killed run neither harms the earlier one nor blocks the next") {
    const mock::Scratch scratch;
    if (GENERATE(false, true))
        REQUIRE(run_in("out"));
    const auto before = snapshot();
    const pid_t child = fork();
    if (child == 0) {
        const auto die = [](const Progress& progress) {
            if (progress.draws > 0)
                std::raise(SIGKILL);
        };
        _exit(run_in("out", 3, die) ? 0 : 1);
    }
    int status = 0;
    waitpid(child, &status, 0);
    REQUIRE(WIFSIGNALED(status));
    CHECK(fs::exists("out/bip-unfinished/log/chain-2.log"));
    CHECK(std::ranges::includes(snapshot(), before));
    REQUIRE(run_in("out"));
    CHECK(snapshot("out").size() == 9);
}

TEST_CASE("a whole run that was killed while moving into place is finished by the next") {
    const mock::Scratch scratch;
    REQUIRE(run_in("out", 3));
    REQUIRE(run_in("whole", 2));
    const auto whole = snapshot("whole");
    fs::rename("whole", "out/bip-unfinished");
    if (GENERATE(false, true)) {
        fs::remove("out/log/chain-2.log");
        fs::remove("out/run.json");
        fs::rename("out/bip-unfinished/posterior.nc", "out/posterior.nc");
    }
    CHECK_FALSE(run_in("out", 0));
    CHECK(snapshot("out") == whole);
}

} // namespace bip
