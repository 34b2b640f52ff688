// A target with a known posterior for tests of the run, and a scratch folder to write it in.
#pragma once

#include "runtime/run/run.hpp"
#include "tests/support/scratch_folder.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>

namespace bip::mock {

// Independent AR(1) series, each standard normal. A chain carries its position, then its number.
struct Autoregression final : Kernel {
    std::size_t size = 3;
    double correlation = 0.5;
    std::size_t width = 1;
    std::size_t frozen_chains = 0;
    std::optional<std::size_t> failing_round;

    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t> total) const override {
        return {1, total.value_or(50) - 1};
    }
    Chain start(Random& random) const override {
        Chain chain{std::vector<double>(size + 1)};
        random.fill_normal(std::span(chain.carried).first(size));
        return chain;
    }
    void pool(std::span<Chain> chains, const Round&) const override {
        for (std::size_t i = 0; i < chains.size(); ++i) {
            chains[i].carried.back() = static_cast<double>(i);
            if (i < frozen_chains)
                std::fill_n(chains[i].carried.begin(), size, 0.7);
        }
    }
    void advance(std::span<Lane> group, const Round& round) const override {
        if (round.number == failing_round)
            throw std::runtime_error("the solver diverged");
        const double kept = std::pow(correlation, static_cast<double>(round.thinning));
        std::vector<double> noise(size);
        for (Lane& lane : group) {
            std::vector<double>& position = lane.chain->carried;
            const bool moves = position.back() >= static_cast<double>(frozen_chains);
            for (std::size_t draw = 0; draw < round.draws; ++draw) {
                lane.random.fill_normal(noise);
                for (std::size_t i = 0; i < size && moves; ++i)
                    position[i] = kept * position[i] + std::sqrt(1 - kept * kept) * noise[i];
                if (!round.warm_up)
                    std::copy_n(position.begin(), size, &lane.states[draw * size]);
            }
            lane.chain->proposals += round.draws;
            lane.chain->accepted += moves ? round.draws : 0;
        }
    }
    std::size_t widest_group() const override { return width; }
    std::string description() const override { return "An autoregression."; }
};

using Report = std::function<double(double)>;

// Saves the state, then each report of its first entry. With x that entry, lp is −x²/2, and datum j has
// log-likelihood x + j and predictions normal(j, 1).
struct Copying final : Replay {
    std::size_t size = 0;
    std::size_t saved = -1UZ; // of the state, at most
    std::vector<Report> reports;

    void saved_entries(std::span<const double> states, std::span<double> rows) override {
        auto out = rows.begin();
        for (std::size_t start = 0; start < states.size(); start += size) {
            out = std::ranges::copy(states.subspan(start, std::min(size, saved)), out).out;
            for (const Report& report : reports)
                *out++ = report(states[start]);
        }
    }
    void assess(std::span<const double> states, Random& random, std::span<double> log_posterior,
                std::span<double> log_likelihood, std::span<double> predictive) override {
        const std::size_t data = predictive.size() / log_posterior.size();
        random.fill_normal(predictive);
        for (std::size_t i = 0; i < log_posterior.size(); ++i) {
            const double x = states[i * size];
            log_posterior[i] = -x * x / 2;
            for (std::size_t j = 0; j < data; ++j) {
                log_likelihood[i * data + j] = x + static_cast<double>(j);
                predictive[i * data + j] += static_cast<double>(j);
            }
        }
    }
};

inline std::vector<double> counting(std::size_t count) {
    std::vector<double> values(count);
    for (std::size_t i = 0; i < count; ++i)
        values[i] = static_cast<double>(i + 1);
    return values;
}

inline Target target_of(const Autoregression& kernel, const std::vector<Report>& reports = {},
                        std::size_t data = 2) {
    Target target{.kernel = std::make_shared<Autoregression>(kernel),
                  .sampler = "mock",
                  .state_size = kernel.size,
                  .saved = {{"u", {{"x", counting(kernel.size)}}}},
                  .observed = {{"d.y", {{"", counting(data)}}}},
                  .data = counting(data)};
    for (std::size_t i = 0; i < reports.size(); ++i)
        target.saved.push_back({.name = "q" + std::to_string(i), .is_report = true});
    target.replay = [size = kernel.size, reports] {
        auto replay = std::make_unique<Copying>();
        replay->size = size;
        replay->reports = reports;
        return replay;
    };
    return target;
}

// The working folder while it lives.
class Scratch : testing::ScratchFolder {
public:
    Scratch() { std::filesystem::current_path(path); }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
        std::error_code ignored;
        std::filesystem::current_path(before_, ignored);
    }

private:
    std::filesystem::path before_ = std::filesystem::current_path();
};

using testing::text_of_file;

} // namespace bip::mock
