// The log, the store of draws, the pool of threads and the schedule.
#include "runtime/run/chain_log.hpp"
#include "runtime/run/draw_store.hpp"
#include "runtime/run/schedule.hpp"
#include "runtime/run/workers.hpp"
#include "tests/runtime/run/mock_target.hpp"

#include <catch2/catch.hpp>

#include <ranges>

namespace bip {
namespace {

using Values = std::vector<double>;

Values replayed(std::size_t thinning, std::size_t iterations) {
    Values values;
    replay_log("log", thinning, iterations,
               [&](std::span<const double> state) { values.append_range(state); });
    return values;
}

// Returns the size after the first round. The state after iteration i is (i, −i), but for the last.
std::uintmax_t write_two_rounds() {
    begin_log("log", 7, 3);
    append_to_log("log", LoggedStates{1, 1, 4, Values{1, -1, 2, -2, 3, -3, 4, -4}});
    append_to_log("log", Checkpoint{0, 4, 1, {{0.5}, 4, 3}});
    const std::uintmax_t size = std::filesystem::file_size("log");
    append_to_log("log", LoggedStates{6, 2, 1, Values{6, -6}});
    append_to_log("log", LoggedStates{8, 2, 1, Values{8, -8, 0}});
    append_to_log("log", Checkpoint{1, 8, 2, {{0.25, 9}, 8, 5}});
    return size;
}

} // namespace

TEST_CASE("a log replays its states, whatever their lengths, at its last thinning or a multiple") {
    const mock::Scratch scratch;
    write_two_rounds();
    CHECK(replayed(2, 8) == Values{2, -2, 4, -4, 6, -6, 8, -8, 0});
    CHECK(replayed(4, 8) == Values{4, -4, 8, -8, 0});
    CHECK(replayed(1, 3) == Values{1, -1, 2, -2, 3, -3});
    CHECK_THROWS_WITH(replayed(1, 8), Catch::Contains("after iteration 5"));

    const std::vector<LoggedRound> rounds = whole_rounds("log", 7, 3);
    REQUIRE(rounds.size() == 2);
    CHECK(rounds[1].iterations == 8);
    Values firsts;
    const Chain chain =
        read_round("log", rounds[1], [&](const LoggedStates& states) { firsts.push_back(states.values[0]); });
    CHECK(firsts == Values{6, 8});
    CHECK(chain.carried == Values{0.25, 9});
    CHECK(chain.accepted == 5);
    CHECK(whole_rounds("log", 7, 2).empty());
    CHECK(whole_rounds("log", 8, 3).empty());
}

TEST_CASE("a log has the documented layout") {
    const mock::Scratch scratch;
    write_two_rounds();
    std::vector<std::uint64_t> words(38);
    File("log", File::Mode::read).read(0, std::as_writable_bytes(std::span(words)));
    CHECK(mock::text_of_file("log").starts_with("bip log\n"));
    const auto starts = [&](std::size_t first, const std::vector<std::uint64_t>& expected) {
        return std::ranges::equal(std::span(words).subspan(first, expected.size()), expected);
    };
    CHECK(starts(1, {0, 1, 7, 3, 0, 0}));
    CHECK(starts(10, {1, 8, 1, 1, 4, 0, 0}));
    CHECK(starts(28, {2, 1, 0, 4, 1, 4, 3}));
}

TEST_CASE("a log that is cut or damaged at any byte of a round ends at the round before") {
    const mock::Scratch scratch;
    const std::uintmax_t whole = write_two_rounds();
    const std::string bytes = mock::text_of_file("log");
    for (std::size_t place = whole + 1; place < bytes.size(); ++place) {
        std::string damaged = bytes;
        ++damaged[place];
        for (const std::string& text : {bytes.substr(0, place), damaged}) {
            write_text("log", text);
            const std::vector<LoggedRound> rounds = whole_rounds("log", 7, 3);
            REQUIRE((rounds.size() == 1 && rounds[0].end == whole && rounds[0].iterations == 4));
        }
    }
    write_text("log", "something else");
    CHECK_THROWS_WITH(replayed(1, 1), Catch::Contains("not a log"));
}

TEST_CASE("the store of draws behaves as a list for each chain") {
    const mock::Scratch scratch;
    const std::size_t entries = GENERATE(1UZ, 37UZ);
    Random random(GENERATE(1U, 2U, 3U));
    DrawStore store("draws", 2, entries);
    std::vector<std::vector<Values>> rows(2);
    for (std::size_t step = 1; step <= 11; ++step) {
        const std::size_t count = random.below(700) + 1;
        for (std::size_t chain = 0; chain < 2; ++chain) {
            Values batch;
            for (std::size_t draw = 0; draw < count; ++draw) {
                random.fill_uniform(rows[chain].emplace_back(entries));
                batch.append_range(rows[chain].back());
            }
            store.append(chain, batch, count);
            if (step % 3 > 0)
                continue;
            store.halve(chain);
            for (std::size_t draw = 1; draw < rows[chain].size(); draw += 2)
                rows[chain][draw / 2] = rows[chain][draw];
            rows[chain].resize(rows[chain].size() / 2);
        }
    }

    Values expected;
    for (std::size_t entry = entries / 2; entry < entries; ++entry)
        for (const Values& row : rows | std::views::join)
            expected.push_back(row[entry]);
    Values read(expected.size());
    store.read_entries(entries / 2, read);
    CHECK((read == expected));

    std::vector drained(2, std::vector<Values>(store.draws()));
    store.drain([&](std::size_t chain, std::size_t first, MatrixView view) {
        for (std::size_t i = 0; i < view.rows; ++i)
            for (std::size_t j = 0; j < view.columns; ++j)
                drained[chain][first + i].push_back(view(i, j));
    });
    CHECK((drained == rows));
}

TEST_CASE("workers do each task once, and report the first failure") {
    Workers workers(GENERATE(1UZ, 4UZ));
    for (std::size_t count = 0; count < 100; ++count) {
        std::vector<int> done(count);
        workers.each(count, [&](std::size_t index, std::size_t) { ++done[index]; });
        REQUIRE(done == std::vector(count, 1));
        const auto failing = [](std::size_t index, std::size_t) {
            if (index >= 3)
                throw std::runtime_error(std::to_string(index));
        };
        REQUIRE_THROWS_WITH(workers.each(count + 4, failing), "3");
    }
}

TEST_CASE("rounds grow modestly, and line up with any thinning in use") {
    for (std::size_t done = round_length(0); done < 1UZ << 40U; done += round_length(done)) {
        const std::size_t length = round_length(done);
        REQUIRE(done % length == 0);
        REQUIRE(length % std::bit_ceil(done / 64 + 1) == 0);
        REQUIRE(length <= std::max(64UZ, done / 8));
    }
}

TEST_CASE("predictions are thinned to 100 MB") {
    CHECK(predictive_stride(4, 1000, 100) == 1UZ);
    CHECK(predictive_stride(4, 2000, 4050) == 6UZ); // 334 draws take 87 MB, and 400 would take 104
    CHECK_FALSE(predictive_stride(4, 1000, 2'000'000));
}

} // namespace bip
