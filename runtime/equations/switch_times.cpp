// Finding the times at which a rate jumps, bends or peaks, so that no step passes over a short pulse.
#include "runtime/equations/rate_program.hpp"

#include <cmath>
#include <numeric>

namespace bip {
namespace {

struct Probe {
    double time = 0;
    std::size_t level = 0; // how many thresholds the subject has reached
    double above = 0;      // how far it is from the next threshold up
    double below = 0;
};

class Search {
public:
    Search(RateMachine& machine, const RateProgram::Switch& sought, double span)
        : machine_(&machine), switch_(sought), span_(span) {}

    Probe at(double time) const {
        machine_->run(time);
        const double subject = machine_->values_in({switch_.subject, 1}).front();
        const std::span<const double> thresholds = machine_->values_in(switch_.thresholds);
        const auto next = std::ranges::upper_bound(thresholds, subject);
        return {time, static_cast<std::size_t>(next - thresholds.begin()),
                next == thresholds.end() ? 0 : *next - subject,
                next == thresholds.begin() ? 0 : subject - next[-1]};
    }

    void add_changes(Probe from, const Probe& to, std::vector<double>& times) const {
        constexpr std::size_t most_times = 100'000;
        while (from.level != to.level && times.size() < most_times) {
            from = first_change(from, to);
            times.push_back(from.time);
        }
    }

private:
    // A few secant steps find a straight subject's crossing; bisection finds any other.
    Probe first_change(Probe before, Probe after) const {
        constexpr int secant_steps = 6;
        const double resolution = switch_resolution(std::max(-before.time, after.time), span_);
        for (int step = 0; after.time - before.time > resolution; ++step) {
            const bool rises = after.level > before.level;
            const double ahead = rises ? before.above : before.below;
            const double share = ahead / (ahead + (rises ? after.below : after.above));
            const bool is_next = after.level == before.level + 1 || after.level + 1 == before.level;
            double time = std::midpoint(before.time, after.time);
            if (is_next && step % (2 * secant_steps) < secant_steps && std::isfinite(share))
                time = std::min(
                    std::max(std::lerp(before.time, after.time, share), before.time + resolution / 2),
                    after.time - resolution / 2);
            const Probe probe = at(time);
            (probe.level == before.level ? before : after) = probe;
        }
        return after;
    }

    RateMachine* machine_;
    RateProgram::Switch switch_;
    double span_;
};

} // namespace

double switch_resolution(double time, double span) {
    return 2e-15 * std::abs(time) + 1e-30 * span;
}

std::vector<double> switch_times(RateMachine& machine, double low, double high, std::size_t grid) {
    std::vector<double> times;
    std::vector<double> probes;
    for (const RateProgram::Switch& sought : machine.program().switches) {
        probes = times;
        for (std::size_t i = 1; i <= grid; ++i)
            probes.push_back(std::lerp(low, high, static_cast<double>(i) / static_cast<double>(grid)));
        std::ranges::sort(probes);
        const Search search(machine, sought, high - low);
        Probe last = search.at(low);
        for (const double time : probes) {
            const Probe next = search.at(time);
            search.add_changes(std::exchange(last, next), next, times);
        }
    }
    std::ranges::sort(times);
    return times;
}

} // namespace bip
