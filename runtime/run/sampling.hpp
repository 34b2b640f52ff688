// Warm-up, then rounds of sampling until the stopping rule, a cap or a request ends them.
#pragma once

#include "runtime/run/convergence.hpp"
#include "runtime/run/draw_store.hpp"
#include "runtime/run/run_log.hpp"
#include "runtime/run/schedule.hpp"

#include <chrono>

namespace bip {

// How far the chains have come. Counts are for each chain.
struct Tally {
    std::size_t rounds = 0;
    std::size_t warm_up = 0;
    std::size_t iterations = 0; // since warm-up ended
    std::size_t thinning = 1;
    std::vector<Chain> chains;
};

class Sampling {
public:
    // The logs go in `folder`. Rounds that they hold already are read, not drawn, and all else is done as it
    // first was, so a resumed run ends as an unbroken one would.
    Sampling(const Target& target, const RunOptions& options, const Limits& limits,
             const std::filesystem::path& folder, Workers& workers);

    // Throws what the kernel throws, and if it is stopped before the first draw.
    RunOutcome run(const std::function<void(const Progress&)>& progress, const std::stop_token& stop);

    DrawStore& store() { return store_; }
    const Tally& tally() const { return tally_; }
    double cpu_seconds() const { return earlier_seconds_ + meter_.seconds(); }

private:
    struct Saver {
        std::unique_ptr<Replay> replay;
        Buffer rows;
    };

    void adopt_log(std::size_t warm_up_rounds);
    bool is_logged() const { return tally_.rounds < log_.earlier_rounds().size(); }
    void warm_up_round(std::size_t length);
    void sampling_round();
    void draw(const Round& round);
    void replay(const Round& round);
    void save(const Delivery& delivery, Saver& saver);
    void restart_clock();
    std::size_t next_length() const;
    bool is_full() const;
    std::optional<std::string> reason_to_end();
    Progress estimate(std::size_t planned_warm_up) const;

    const Target& target_;
    const RunOptions& options_;
    Limits limits_;
    RunLog log_;
    std::size_t earlier_iterations_ = 0; // the run does not end short of them
    double earlier_seconds_ = 0;
    double recorded_seconds_ = 0;
    Workers& workers_;
    CpuMeter meter_;
    std::unique_ptr<Rounds> rounds_;
    DrawStore store_;
    Convergence convergence_;
    std::vector<Saver> savers_; // for each worker
    Tally tally_;
    std::size_t next_check_;
    double expected_iterations_;
    std::optional<double> min_ess_;
    std::chrono::steady_clock::time_point clock_start_; // of warm-up, then of sampling, or of the new rounds
    std::size_t done_at_clock_start_ = 0;
};

} // namespace bip
