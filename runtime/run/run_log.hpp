// The logs of all a run's chains, with the rounds that an earlier process left in them.
#pragma once

#include "runtime/run/chain_log.hpp"
#include "runtime/run/rounds.hpp"

namespace bip {

class RunLog {
public:
    // It changes nothing until `keep_rounds`.
    RunLog(std::filesystem::path folder, std::uint64_t seed, std::size_t chains, std::size_t state_size);

    // Those that every chain finished.
    std::span<const LoggedRound> earlier_rounds() const { return earlier_.front(); }
    // Cuts the logs after this many of them, ready for appending.
    void keep_rounds(std::size_t count);

    // Gives an earlier round's draws to `receive`, as they first came, and returns the chain after it.
    Chain replay(std::size_t chain, const Round& round,
                 const std::function<void(const Delivery&)>& receive) const;

    void append(std::size_t chain, const auto& record) const {
        append_to_log(folder_ / log_name(chain), record);
    }

    // The CPU time of all the processes that have sampled for this run; 0 if none is recorded.
    double recorded_seconds() const;
    void record_seconds(double seconds) const;

private:
    std::filesystem::path folder_;
    std::uint64_t seed_;
    std::size_t state_size_;
    std::vector<std::vector<LoggedRound>> earlier_; // for each chain
};

} // namespace bip
