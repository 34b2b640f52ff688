#include "runtime/kernels/mode_survey.hpp"

#include <cmath>
#include <ranges>
#include <utility>

namespace bip {
namespace {

constexpr double faint_prior = 1e-4;

class Surveyor {
public:
    Surveyor(const Landscape& landscape, std::size_t dimension, Random& random)
        : landscape_(landscape), dimension_(dimension), random_(random) {}

    Summits run(HyperPoint start, const SurveyEffort& effort) {
        climb_from(std::move(start), true);
        for (std::size_t turn = 0; !is_done(effort); ++turn) {
            if (mirror_.empty())
                take_turn(turn);
            else
                climb_from(std::exchange(mirror_, {}), false);
        }
        std::ranges::stable_sort(known_, std::greater{}, height_of);
        return std::move(known_);
    }

private:
    using Drawing = std::function<void(std::span<double>)>;

    // By Good and Turing, the share of climbs whose summit was found only once is the chance of a new one.
    bool is_done(const SurveyEffort& effort) const {
        if (climbs_ < effort.least_climbs)
            return unfinished_ >= 2 && known_.empty();
        if (known_.size() <= 1 || evaluations_ >= effort.most_evaluations)
            return true;
        // Among several maxima the highest may have a narrow basin, as when a period is fitted.
        if (dimension_ <= few_dimensions && known_.size() >= 3 && climbs_ < 16)
            return false;
        double lone = 0;
        for (const Summit& summit : known_)
            if (summit.finds == 1)
                lone += contends(summit) ? 3 : 1;
        // Slight maxima may be endless, so the standard eases as the climbs mount.
        const auto climbs = static_cast<double>(climbs_);
        return lone <= effort.new_share * climbs * (1 + climbs / 50);
    }

    bool contends(const Summit& summit) const { return height_of(summit) > highest_ - contending; }

    void take_turn(std::size_t turn) {
        const Drawing plain = [&](std::span<double> point) { landscape_.draw_from_prior(random_, point); };
        const Drawing stretched = [&](std::span<double> point) { draw_stretched(point); };
        switch (turn % 5) {
        case 0:
            climb_from(best_of(1, plain), true);
            break;
        case 1:
            hop();
            break;
        case 2:
            climb_from(best_of(1, stretched), true);
            break;
        case 3:
            climb_from(best_of(screening(), plain), true);
            break;
        default:
            // Where data and prior conflict, the mode that the data favour is out of the prior's reach.
            Summit first{best_of(1, turn % 2 == 0 ? plain : stretched)};
            if (dimension_ <= few_dimensions && std::isfinite(first.top.log_density))
                ascend(first, faint_prior);
            climb_from(std::move(first.top.hyper), true);
        }
    }

    // As many draws as a climb takes evaluations, or fewer.
    std::size_t screening() {
        const double most =
            std::min(static_cast<double>(evaluations_) / static_cast<double>(climbs_), 1000.0);
        return static_cast<std::size_t>(std::pow(std::max(most, 1.0), std::sqrt(random_.uniform())));
    }

    // The highest of so many possible draws. Its density is −∞ if there is none.
    HyperPoint best_of(std::size_t count, const Drawing& draw) {
        constexpr std::size_t most_failures = 200;
        HyperPoint best{std::vector<double>(dimension_), -HUGE_VAL};
        HyperPoint trial = best;
        for (std::size_t failures = 0; count > 0 && failures < most_failures; ++evaluations_) {
            draw(trial.hyper);
            trial.log_density = landscape_.log_density(trial.hyper, 1);
            if (!std::isfinite(trial.log_density)) {
                ++failures;
                continue;
            }
            --count;
            if (trial.log_density > best.log_density)
                best = trial;
        }
        return best;
    }

    // Up to four times as wide as the prior.
    void draw_stretched(std::span<double> point) {
        std::vector<double> other(dimension_);
        landscape_.draw_from_prior(random_, point);
        landscape_.draw_from_prior(random_, other);
        const double stretch = (dimension_ <= few_dimensions ? 2.5 : 0.7) * random_.uniform();
        for (std::size_t i = 0; i < dimension_; ++i)
            point[i] += stretch * (point[i] - other[i]);
    }

    // From a high summit with one coordinate drawn afresh. A scalar unknown is as likely as a whole field.
    void hop() {
        std::vector<const Summit*> high;
        for (const Summit& summit : known_)
            if (contends(summit))
                high.push_back(&summit);
        const std::vector<std::size_t> offsets =
            landscape_.offsets.empty() ? std::vector{0UZ, dimension_} : landscape_.offsets;
        const std::size_t unknown = random_.below(offsets.size() - 1);
        if (high.empty() || offsets[unknown + 1] == offsets[unknown])
            return;
        const std::size_t place = offsets[unknown] + random_.below(offsets[unknown + 1] - offsets[unknown]);
        const std::vector<double>& base = high[random_.below(high.size())]->top.hyper;
        const auto redraw = [&](std::span<double> point) {
            landscape_.draw_from_prior(random_, point);
            const double fresh = point[place];
            std::ranges::copy(base, point.begin());
            point[place] = fresh;
        };
        climb_from(
            best_of(offsets[unknown + 1] - offsets[unknown] <= few_dimensions ? screening() : 1, redraw),
            false);
    }

    bool ascend(Summit& summit, double prior_power) {
        const LogDensity counted = [&](std::span<const double> point) {
            ++evaluations_;
            return landscape_.log_density(point, prior_power);
        };
        if (landscape_.climb)
            return landscape_.climb(summit.top, prior_power, evaluations_);
        summit.top.log_density = counted(summit.top.hyper);
        summit.factor = climb_to_mode(summit.top, counted);
        return true;
    }

    void climb_from(std::vector<double> start, bool is_independent) {
        const double height = landscape_.log_density(start, 1);
        climb_from(HyperPoint{std::move(start), height}, is_independent);
    }

    // A likelihood that is even has a mode opposite each mode, even if the prior is not.
    void climb_from(HyperPoint start, bool is_independent) {
        ++climbs_;
        Summit found{.top = std::move(start), .finds = is_independent ? 1UZ : 0UZ};
        if (!std::isfinite(found.top.log_density))
            return;
        if (!ascend(found, 1)) {
            ++unfinished_;
            return;
        }
        highest_ = std::max(highest_, height_of(found));
        std::vector<double> mirror(std::from_range, found.top.hyper | std::views::transform(std::negate{}));
        const bool is_high = contends(found);
        if (add_summit(known_, std::move(found), landscape_) && is_high && is_independent)
            mirror_ = std::move(mirror);
    }

    const Landscape& landscape_;
    std::size_t dimension_;
    Random& random_;
    Summits known_;
    std::vector<double> mirror_; // the next start, if any
    double highest_ = -HUGE_VAL;
    std::size_t climbs_ = 0;
    std::size_t unfinished_ = 0; // climbs that reached no top
    std::size_t evaluations_ = 0;
};

} // namespace

Summits survey(const Landscape& landscape, HyperPoint start, const SurveyEffort& effort, Random& random) {
    const std::size_t dimension = start.hyper.size();
    return Surveyor(landscape, dimension, random).run(std::move(start), effort);
}

} // namespace bip
