#include "runtime/kernels/mode_survey.hpp"

#include "runtime/operators/factor.hpp"

#include <cmath>
#include <ranges>
#include <utility>

namespace bip {
namespace {

constexpr std::size_t most_maxima = 512;
constexpr double faint_prior = 1e-4;
// A summit lower than the highest by more than this is unlikely to hold mass, whatever its width.
constexpr double contending = 20;

double height_of(const Summit& summit) {
    return summit.top.log_density;
}

// Along a line over one hill, the log density stays near its chord or above. The uneven fractions keep clear
// of further summits, which a periodic density has at even ones.
bool share_a_hill(const HyperPoint& first, const HyperPoint& second, const LogDensity& density) {
    std::vector<double> between(first.hyper.size());
    return std::ranges::all_of(std::array{0.382, 0.854, 0.113}, [&](double fraction) {
        for (std::size_t i = 0; i < between.size(); ++i)
            between[i] = std::lerp(first.hyper[i], second.hyper[i], fraction);
        return density(between) > std::lerp(first.log_density, second.log_density, fraction) - 0.3;
    });
}

// Entries that change sign or place do so in the shape too.
void align(Summit& summit, const Summit& reference, const Landscape& landscape) {
    const std::vector<double> before = summit.top.hyper;
    landscape.align(summit.top.hyper, reference.top.hyper);
    if (summit.factor.rows == 0 || summit.top.hyper == before)
        return;
    std::vector<double> unused = before;
    Matrix root(before.size(), before.size());
    for (std::size_t i = 0; i < before.size(); ++i) {
        const double entry = summit.top.hyper[i];
        const auto source =
            std::ranges::find(unused, std::abs(entry), [](double old) { return std::abs(old); });
        add_scaled(root.row(i), *source == entry ? 1 : -1,
                   summit.factor.row(static_cast<std::size_t>(source - unused.begin())));
        *source = std::nan("");
    }
    summit.factor = gram_factor(std::move(root));
}

// True if the summit is new. Only the known one that is nearest, and the one nearest in height, can be its
// twin.
bool add_summit(Summits& known, Summit found, const Landscape& landscape) {
    if (!known.empty()) {
        if (landscape.align)
            align(found, known.front(), landscape);
        const auto nearest = std::ranges::min_element(known, {}, [&](const Summit& other) {
            return squared_distance(other.top.hyper, found.top.hyper);
        });
        const auto levelest = std::ranges::min_element(
            known, {}, [&](const Summit& other) { return std::abs(height_of(other) - height_of(found)); });
        for (const auto twin : {nearest, levelest}) {
            if (share_a_hill(twin->top, found.top, landscape.density())) {
                found.finds = twin->finds += found.finds;
                if (height_of(found) > height_of(*twin))
                    *twin = std::move(found);
                return false;
            }
            if (nearest == levelest)
                break;
        }
    }
    found.finds = std::max(found.finds, 1UZ);
    known.push_back(std::move(found));
    if (known.size() > most_maxima)
        known.erase(std::ranges::min_element(known, {}, height_of));
    return true;
}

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

// Shapes are measured from the highest summit down, while one could still matter. A summit is hardly wider
// than the prior, which is of unit width where shapes are measured apart from climbing.
void measure_shapes(Summits& summits, const Landscape& landscape) {
    double heaviest = -HUGE_VAL;
    std::size_t measured = 0;
    for (; measured < summits.size() && height_of(summits[measured]) > heaviest - contending; ++measured) {
        summits[measured].factor = landscape.shape(summits[measured].top);
        heaviest = std::max(heaviest, summits[measured].log_mass());
    }
    summits.resize(measured);
}

Summits distinct(Summits all, const Landscape& landscape) {
    Summits known;
    std::ranges::stable_sort(all, std::greater{}, height_of);
    for (Summit& summit : all)
        add_summit(known, std::move(summit), landscape);
    return known;
}

} // namespace

double Summit::log_mass() const {
    double sum = top.log_density;
    for (std::size_t i = 0; i < factor.rows; ++i)
        sum += std::log(factor(i, i));
    return sum;
}

void pack(const Summits& summits, Packer packer) {
    packer.count(summits.size());
    for (const Summit& summit : summits) {
        packer.list(summit.top.hyper);
        packer.number(summit.top.log_density);
        packer.count(summit.finds);
        packer.list(summit.factor.values);
    }
}

Summits unpack_summits(std::span<const double> numbers) {
    Unpacker packed(numbers);
    Summits summits(packed.count());
    for (Summit& summit : summits) {
        summit.top.hyper.assign_range(packed.list());
        summit.top.log_density = packed.number();
        summit.finds = packed.count();
        const std::span<const double> factor = packed.list();
        const std::size_t size = factor.empty() ? 0 : summit.top.hyper.size();
        summit.factor = Matrix(size, size);
        std::ranges::copy(factor, summit.factor.values.begin());
    }
    return summits;
}

Summits survey(const Landscape& landscape, HyperPoint start, const SurveyEffort& effort, Random& random) {
    const std::size_t dimension = start.hyper.size();
    return Surveyor(landscape, dimension, random).run(std::move(start), effort);
}

ModeMap merge_surveys(const Landscape& landscape, Summits all) {
    Summits modes = distinct(std::move(all), landscape);
    ModeMap map{.maxima = modes.size()};
    if (modes.empty())
        return map;
    if (modes.size() > 1 && landscape.shape) {
        measure_shapes(modes, landscape);
        modes = distinct(std::move(modes), landscape);
    }
    std::ranges::stable_sort(modes, std::greater{}, &Summit::log_mass);

    // Laplace's estimate is the rougher, the more dimensions there are.
    const std::size_t dimension = modes.front().top.hyper.size();
    const double doubt = modes.front().factor.rows == 0 ? 8 : std::sqrt(static_cast<double>(dimension)) / 2;
    const double heaviest = modes.front().log_mass();
    std::erase_if(modes, [&](const Summit& mode) { return mode.log_mass() < heaviest - 12 - doubt; });

    const std::size_t room = std::clamp(40'000 / (dimension * dimension), 8UZ, 128UZ);
    double total = 0;
    double unsure = 0;
    std::size_t unsure_count = 0;
    for (std::size_t i = 0; i < modes.size(); ++i) {
        const double mass = std::exp(modes[i].log_mass() - heaviest);
        total += mass;
        if (modes[i].log_mass() < heaviest - 5 - doubt)
            continue;
        map.heavy = std::min(i + 1, room);
        if (modes[i].finds == 1 || i >= room) {
            unsure += mass;
            ++unsure_count;
        }
    }
    map.is_crowded = unsure_count >= 3 && unsure > 0.02 * total;
    modes.resize(std::min(modes.size(), room));
    map.modes = std::move(modes);
    return map;
}

} // namespace bip
