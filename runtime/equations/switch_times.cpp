// Finding the times at which a rate jumps, bends or peaks, so that no step passes over a short pulse.
#include "runtime/equations/rate_program.hpp"

#include <cmath>
#include <numeric>

namespace bip {
namespace {

struct Probe {
    double time = 0;
    double level = 0; // how many thresholds the subject has reached
    double above = 0; // how far it is from the next threshold up
    double below = 0;
};

class Search {
public:
    Search(RateMachine& machine, const RateProgram::Switch& sought, double span)
        : machine_(&machine), switch_(sought), span_(span) {}

    // After the machine has run at this time.
    Probe read(double time) const {
        const double subject = machine_->values_in({switch_.subject, 1}).front();
        if (switch_.period > 0) {
            const double level = std::isfinite(subject) ? std::floor(subject / switch_.period) : 0;
            return {time, level, (level + 1) * switch_.period - subject, subject - level * switch_.period};
        }
        const std::span<const double> thresholds = machine_->values_in(switch_.thresholds);
        const auto next = std::ranges::upper_bound(thresholds, subject);
        return {time, static_cast<double>(next - thresholds.begin()),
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
            const bool is_next = std::abs(after.level - before.level) == 1;
            double time = std::midpoint(before.time, after.time);
            if (is_next && step % (2 * secant_steps) < secant_steps && std::isfinite(share))
                time = std::min(
                    std::max(std::lerp(before.time, after.time, share), before.time + resolution / 2),
                    after.time - resolution / 2);
            machine_->run(time);
            const Probe probe = read(time);
            (probe.level == before.level ? before : after) = probe;
        }
        return after;
    }

    RateMachine* machine_;
    RateProgram::Switch switch_;
    double span_;
};

// Between each two of the rising times.
std::vector<double> changes_among(std::span<const double> probed, RateMachine& machine) {
    std::vector<Search> searches;
    for (const RateProgram::Switch& sought : machine.program().switches)
        searches.emplace_back(machine, sought, probed.back() - probed.front());
    std::vector<double> times;
    std::vector<Probe> last;
    std::vector<Probe> next;
    for (const double time : probed) {
        machine.run(time);
        next.clear();
        for (const Search& search : searches)
            next.push_back(search.read(time));
        for (std::size_t i = 0; i < last.size(); ++i)
            searches[i].add_changes(last[i], next[i], times);
        last.swap(next);
    }
    return times;
}

} // namespace

double switch_resolution(double time, double span) {
    return 2e-15 * std::abs(time) + 1e-30 * span;
}

std::vector<double> switch_times(RateMachine& machine, double low, double high, std::size_t grid) {
    const std::size_t switches = machine.program().switches.size();
    std::vector<double> times;
    // A short change of one switch may show only at the times of another, so passes go on while they find
    // more.
    for (std::size_t pass = 0; pass < switches; ++pass) {
        std::vector<double> probed = times;
        for (std::size_t i = 0; i <= grid; ++i)
            probed.push_back(std::lerp(low, high, static_cast<double>(i) / static_cast<double>(grid)));
        std::ranges::sort(probed);
        std::vector<double> found = changes_among(probed, machine);
        if (found.size() <= times.size())
            break;
        times = std::move(found);
    }
    std::ranges::sort(times);
    return times;
}

} // namespace bip
