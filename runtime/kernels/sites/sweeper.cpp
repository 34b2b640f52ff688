#include "runtime/kernels/sites/sweeper.hpp"

#include <ranges>

namespace bip::sites {
namespace {

// An atom or a pole, which reflections seldom enter or leave.
bool has_spike(const Shape& shape) {
    const auto height = [&](double distance) {
        return shape.law->log_density(distance * std::sqrt(shape.variance));
    };
    return shape.has_atom || height(1e-8) > height(1e-2) + 1;
}

// Keeps the mean of a lattice within one slice of its law, for a whole sweep.
class LevelSlice {
public:
    LevelSlice(const StandardLaw& law, Quad standardised, Quad rate, Dice& dice)
        : law_(law), level_(standardised), rate_(rate), floor_(height(level_) - dice.exponential()) {}

    Site restricted(Site before, Site after) {
        const Quad level = level_ + rate_ * (after.value - before.value);
        const auto is_inside = height(level) > floor_;
        level_ = is_inside ? level : level_;
        return {is_inside ? after.value : before.value, is_inside ? after.slack : before.slack};
    }

private:
    Quad height(Quad level) const { return log_densities(law_, std::array{level})[0]; }

    const StandardLaw& law_;
    Quad level_;
    Quad rate_; // of the level, in any one site
    Quad floor_;
};

} // namespace

struct Sweeper::NetSetting {
    Quad rate;
    Quad shift;
};

Sweeper::Sweeper(const Problem& problem, std::span<Member> members, std::span<Random* const> randoms)
    : problem_(problem), members_(members), dice_(randoms), sites_(problem.size() + 1),
      gains_(problem.size()), residuals_(lanes * (problem.units.size() + Columns::run_length)),
      weights_(problem.is_weighted ? residuals_.size() : 0) {
    for (const Stretch& stretch : problem.free_sites)
        if (auto& own = coefficients_.emplace_back(); stretch.shape.kind == Shape::Kind::other)
            own.emplace(stretch, dice_);
    if (problem.counts)
        counts_.emplace(problem, residuals_.size());
}

Quad Sweeper::scale(std::size_t place) const {
    return each_lane([&](std::size_t lane) { return member(lane).setting.scales[place]; });
}

void Sweeper::load_values() {
    for (std::size_t j = 0; j < problem_.size(); ++j)
        sites_[j] = {each_lane([&](std::size_t lane) { return member(lane).state.values[j]; }),
                     each_lane([&](std::size_t lane) { return member(lane).state.slacks[j]; })};
    for (const auto& [stretch, own] : std::views::zip(problem_.free_sites, coefficients_))
        if (own)
            own->load(std::span(sites_).subspan(stretch.range.begin, stretch.range.size));
}

void Sweeper::load_setting() {
    for (std::size_t j = 0; j < problem_.size(); ++j)
        gains_[j] = problem_.lengths[j] * scale(j);
    precision_ = problem_.units.front() /
                 each_lane([&](std::size_t lane) { return member(lane).setting.noise_scales.front(); });
    precision_ *= precision_;
}

void Sweeper::load_residuals() {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        if (counts_)
            counts_->load(lane, member(lane).state.centres, weights_);
        else if (problem_.is_weighted)
            draw_weights(lane);
        const std::vector<double>& own = member(lane).residuals;
        for (std::size_t i = 0; i < own.size(); ++i)
            residuals_[lanes * i + lane] = static_cast<float>(own[i] / problem_.units[i] + shift(i, lane));
    }
}

void Sweeper::draw_weights(std::size_t lane) {
    const std::vector<double>& scales = member(lane).setting.noise_scales;
    std::vector<double> noise(scales.size());
    std::ranges::transform(member(lane).residuals, scales, noise.begin(), std::divides{});
    std::vector<double> variances(scales.size());
    for (const auto& [range, shape] : problem_.noises)
        shape.law->mixing()->draw_many_given(std::span(noise).subspan(range.begin, range.size),
                                             std::span(variances).subspan(range.begin, range.size),
                                             dice_.of(lane));
    for (std::size_t i = 0; i < scales.size(); ++i) {
        const double ratio = problem_.units[i] / scales[i];
        weights_[lanes * i + lane] = static_cast<float>(std::min(ratio * ratio / variances[i], 1e30));
    }
}

void Sweeper::store_values() {
    for (std::size_t lane = 0; lane < members_.size(); ++lane) {
        Carried& state = members_[lane].state;
        for (std::size_t j = 0; j < problem_.size(); ++j) {
            state.values[j] = sites_[j].value[lane];
            state.slacks[j] = sites_[j].slack[lane];
        }
    }
}

void Sweeper::store_residuals() {
    for (std::size_t lane = 0; lane < members_.size(); ++lane)
        for (std::size_t i = 0; i < problem_.units.size(); ++i)
            members_[lane].residuals[i] = residuals_[lanes * i + lane] * problem_.units[i] - shift(i, lane);
}

Matrix Sweeper::images(const Matrix& changes) const {
    Rows sums(residuals_.size());
    for (std::size_t j = 0; j < problem_.size(); ++j) {
        const Quad change =
            each_lane([&](std::size_t lane) { return lane < changes.rows ? changes(lane, j) : 0; });
        problem_.columns.subtract(j, -problem_.lengths[j] * change, sums);
    }
    Matrix out(changes.rows, problem_.units.size());
    for (std::size_t lane = 0; lane < out.rows; ++lane)
        for (std::size_t i = 0; i < out.columns; ++i)
            out(lane, i) = sums[lanes * i + lane] * problem_.units[i];
    return out;
}

template <std::size_t count>
Surroundings<count> Sweeper::seen_by_data(std::size_t site) const {
    const Quad gain = gains_[site];
    const Quad weight = gain * (problem_.is_weighted ? power_ : power_ * precision_);
    const Columns& columns = problem_.columns;
    if (problem_.is_weighted)
        return {.slope = weight * columns.dot(site, weights_, residuals_),
                .curvature = weight * gain * columns.squared_length(site, weights_)};
    return {.slope = weight * columns.dot(site, residuals_), .curvature = weight * gain};
}

void Sweeper::commit(std::size_t site, Site next) {
    problem_.columns.subtract(site, gains_[site] * (next.value - sites_[site].value), residuals_);
    sites_[site] = next;
}

// The new slack stays even if the move is refused, since it has had a part in that refusal.
bool Sweeper::begin_visit(std::size_t site, Turns& turns) {
    const bool is_fresh = turns.next();
    if (is_fresh)
        sites_[site].slack = dice_.exponential();
    return is_fresh;
}

// Weak sites are visited once in a step, and so have turns of their own.
[[gnu::flatten]] void Sweeper::sweep_free(IndexRange range, std::size_t number, std::size_t period,
                                          const auto& move) {
    const bool moves_weak = period == 1 || number % sweeps_in_a_step == 0;
    Turns of_strong(period, number);
    Turns of_weak(std::min(period, 3UZ), number / sweeps_in_a_step);
    for (std::size_t site = range.begin; site < range.begin + range.size; ++site) {
        const bool is_weak = problem_.is_weak[site] != 0;
        if (is_weak && !moves_weak)
            continue;
        Surroundings<1> around = seen_by_data<1>(site);
        around.rates[0] = everywhere(1);
        commit(site, move(site, around, begin_visit(site, is_weak ? of_weak : of_strong)));
    }
}

// The move was reversible under the likeness, which has this slope and curvature.
Site Sweeper::tested_on_counts(std::size_t site, Site next, Quad slope, Quad curvature) {
    const Site before = sites_[site];
    const Quad change = next.value - before.value;
    const Quad gain = counts_->gain(site, gains_[site] * change, residuals_);
    const auto is_taken = gain + dice_.exponential() > change * (slope - curvature * change / 2);
    return {is_taken ? next.value : before.value, is_taken ? next.slack : before.slack};
}

template <std::size_t count>
Site Sweeper::moved_in(const Net& net, const NetSetting& setting, std::size_t site, bool is_fresh) {
    const Ties& ties = net.ties[site - net.lattice.sites.begin];
    Surroundings<count> around = seen_by_data<count>(site);
    around.bounds = net.lattice.bounds;
    for (std::size_t k = 0; k < count; ++k) {
        const double sign = ties.signs[k];
        around.anchors[k] = sites_[ties.others[k]].value + sign * setting.shift;
        around.rates[k] = sign * setting.rate;
    }
    const Site next = moved(sites_[site], around, net.shape, is_fresh ? &dice_ : nullptr);
    return counts_ && !is_tempered_ ? tested_on_counts(site, next, around.slope, around.curvature) : next;
}

Sweeper::NetSetting Sweeper::setting_of(const Net& net) const {
    return {1 / scale(net.first_parameter + Lattice::scale), scale(net.first_parameter + Lattice::location)};
}

// Of all the ties that hold either site.
Quad Sweeper::log_ties(const Net& net, const NetSetting& setting, std::array<std::size_t, 2> pair) const {
    std::array<Quad, 2 * most_ties> points{};
    std::ptrdiff_t count = 0;
    for (const std::size_t site : pair) {
        const Ties& ties = net.ties[site - net.lattice.sites.begin];
        for (std::size_t k = 0; k < ties.count; ++k) {
            const Quad difference = sites_[site].value - sites_[ties.others[k]].value;
            if (site == pair[0] || ties.others[k] != pair[0])
                points[static_cast<std::size_t>(count++)] =
                    setting.rate * (static_cast<double>(ties.signs[k]) * difference - setting.shift);
        }
    }
    const std::array terms = log_densities(*net.shape.law, points);
    return std::accumulate(terms.begin(), terms.begin() + count, Quad{});
}

// It is tried only across a jump, and where the prior changes little. Neither test changes with the exchange.
void Sweeper::exchange(const Net& net, const NetSetting& setting, std::array<std::size_t, 2> pair) {
    constexpr double least_jump = 8; // in scales
    constexpr double most_prior_gain = 12;
    const auto is_any = [](auto truths) { return (truths[0] | truths[1] | truths[2] | truths[3]) != 0; };
    const Site first = sites_[pair[0]];
    const Site second = sites_[pair[1]];
    auto is_tried = magnitude((second.value - first.value) * setting.rate) > least_jump;
    if (!is_any(is_tried))
        return;
    Quad gain = -log_ties(net, setting, pair);
    std::swap(sites_[pair[0]], sites_[pair[1]]);
    gain += log_ties(net, setting, pair);
    std::swap(sites_[pair[0]], sites_[pair[1]]);
    is_tried = is_tried && magnitude(gain) < most_prior_gain;
    if (!is_any(is_tried))
        return;
    const auto data_gain = [&](std::size_t site, Quad change) {
        const Surroundings<0> around = seen_by_data<0>(site);
        return change * (around.slope - around.curvature * change / 2);
    };
    gain += data_gain(pair[0], second.value - first.value);
    commit(pair[0], {is_tried ? second.value : first.value, first.slack});
    gain += data_gain(pair[1], first.value - second.value);
    const auto is_taken = gain > each_lane([&](std::size_t lane) {
                              return is_tried[lane] != 0 ? -dice_.of(lane).exponential() : HUGE_VAL;
                          });
    commit(pair[0], {is_taken ? second.value : first.value, first.slack});
    if (is_any(is_taken))
        commit(pair[1], {is_taken ? first.value : second.value, second.slack});
}

// Each cell may exchange values with one that is up to three ties away. That reshapes an edge and keeps the
// mass that the data see, where a move of either cell alone would not.
void Sweeper::exchange_across_jumps(const Net& net, std::size_t sweep_number) {
    const NetSetting setting = setting_of(net);
    const auto [begin, size] = net.lattice.sites;
    Random routes(sweep_number); // the same for any chain
    for (std::size_t site = begin; site < begin + size; ++site) {
        std::uint64_t route = routes.bits();
        std::size_t other = site;
        for (std::uint64_t steps = 1 + route % 3; steps > 0 && other != problem_.size(); --steps) {
            const Ties& ties = net.ties[other - begin];
            route >>= 8U;
            other = ties.others[(route & 0xFFU) * ties.count >> 8U];
        }
        if (other != site && other != problem_.size())
            exchange(net, setting, {site, other});
    }
}

void Sweeper::sweep_net(const Net& net, Turns turns) {
    const Lattice& lattice = net.lattice;
    const auto [begin, size] = lattice.sites;
    const auto given = [&](Lattice::Parameter which) { return scale(net.first_parameter + which); };
    const NetSetting setting = setting_of(net);
    std::optional<LevelSlice> level;
    if (lattice.level) {
        Quad sum{};
        for (const Site& site : std::span(sites_).subspan(begin, size))
            sum += site.value;
        const Quad rate = 1 / static_cast<double>(size) / given(Lattice::level_scale);
        level.emplace(*lattice.level,
                      rate * sum - given(Lattice::level_location) / given(Lattice::level_scale), rate, dice_);
    }
    static constexpr std::array by_ties{&Sweeper::moved_in<1>, &Sweeper::moved_in<2>, &Sweeper::moved_in<3>,
                                        &Sweeper::moved_in<most_ties>};
    for (std::size_t site = begin; site < begin + size; ++site) {
        const Site next =
            (this->*by_ties[net.ties[site - begin].count - 1])(net, setting, site, begin_visit(site, turns));
        commit(site, level ? level->restricted(sites_[site], next) : next);
    }
}

// Reflections suit only a density with one rounded peak, so other laws get fresh moves more often.
void Sweeper::sweep(std::size_t number, std::size_t period) {
    for (const auto& [stretch, own] : std::views::zip(problem_.free_sites, coefficients_)) {
        if (own) {
            own->begin_sweep(number);
            sweep_free(stretch.range, number, std::min(period, has_spike(stretch.shape) ? 2UZ : 5UZ),
                       [&](std::size_t site, const Surroundings<1>& around, bool is_fresh) {
                           return own->moved(site - stretch.range.begin, sites_[site], around, is_fresh);
                       });
        } else {
            sweep_free(stretch.range, number, period,
                       [&](std::size_t site, const Surroundings<1>& around, bool is_fresh) {
                           return moved_in_slice(sites_[site], around, stretch.shape,
                                                 is_fresh ? &dice_ : nullptr);
                       });
        }
    }
    for (const Net& net : problem_.nets) {
        sweep_net(net, Turns(net.shape.kind == Shape::Kind::other ? std::min(period, 3UZ) : period, number));
        if (net.shape.softening > 0 && net.shape.kind == Shape::Kind::other && !counts_)
            exchange_across_jumps(net, number);
    }
}

} // namespace bip::sites
