#include "runtime/run/run_log.hpp"

#include "runtime/run/file.hpp"

#include <fmt/core.h>

#include <fstream>

namespace bip {
namespace {

constexpr std::string_view seconds_name = "log/seconds.txt";

} // namespace

RunLog::RunLog(std::filesystem::path folder, std::uint64_t seed, std::size_t chains, std::size_t state_size)
    : folder_(std::move(folder)), seed_(seed), state_size_(state_size) {
    std::size_t common = -1UZ;
    for (std::size_t chain = 0; chain < chains; ++chain) {
        earlier_.push_back(whole_rounds(folder_ / log_name(chain), seed, chain));
        common = std::min(common, earlier_.back().size());
    }
    for (std::vector<LoggedRound>& rounds : earlier_)
        rounds.resize(common);
}

void RunLog::keep_rounds(std::size_t count) {
    for (std::size_t chain = 0; chain < earlier_.size(); ++chain) {
        earlier_[chain].resize(count);
        if (count == 0)
            begin_log(folder_ / log_name(chain), seed_, chain);
        else
            std::filesystem::resize_file(folder_ / log_name(chain), earlier_[chain].back().end);
    }
}

Chain RunLog::replay(std::size_t chain, const Round& round,
                     const std::function<void(const Delivery&)>& receive) const {
    const std::filesystem::path path = folder_ / log_name(chain);
    const auto require = [&](bool holds) {
        if (!holds)
            throw std::runtime_error(fmt::format("{} is damaged: round {} has other draws than it should",
                                                 path.string(), round.number));
    };
    const std::size_t wanted = round.warm_up ? 0 : round.draws;
    std::size_t done = 0;
    Chain after = read_round(path, earlier_[chain][round.number], [&](const LoggedStates& states) {
        require(states.count > 0 && states.count <= wanted - done &&
                states.values.size() == states.count * state_size_);
        receive({chain, done, states.count, states.values});
        done += states.count;
    });
    require(done == wanted);
    return after;
}

double RunLog::recorded_seconds() const {
    double seconds = 0;
    std::ifstream(folder_ / seconds_name) >> seconds;
    return seconds;
}

void RunLog::record_seconds(double seconds) const {
    write_text(folder_ / seconds_name, fmt::format("{:.6f}\n", seconds));
}

} // namespace bip
