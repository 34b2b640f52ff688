#include "runtime/kernels/sites/member.hpp"

#include "runtime/kernels/jumps/line_slice.hpp"
#include "runtime/kernels/linear_facts.hpp"
#include "runtime/kernels/packing.hpp"
#include "runtime/kernels/sites/counts.hpp"
#include "runtime/operators/vector_math.hpp"

#include <numeric>

namespace bip::sites {
namespace {

auto lists_of(auto& carried) {
    return std::array{&carried.hyper,      &carried.windows,       &carried.strides,
                      &carried.values,     &carried.slacks,        &carried.centres,
                      &carried.watch.sums, &carried.watch.squares, &carried.watch.squared_jumps};
}

} // namespace

Carried Carried::of(const Chain& chain) {
    Unpacker packed(chain.carried);
    Carried carried{.sweeps = packed.count(), .steps = packed.count(), .watch = {.draws = packed.number()}};
    for (std::vector<double>* list : lists_of(carried))
        list->assign_range(packed.list());
    return carried;
}

void Carried::save(Chain& chain) const {
    chain.carried.clear();
    Packer packer(chain.carried);
    packer.count(sweeps);
    packer.count(steps);
    packer.number(watch.draws);
    for (const std::vector<double>* list : lists_of(*this))
        packer.list(*list);
}

void Setting::assign(const Conditions& conditions) {
    log_prior = conditions.log_prior;
    scales.assign_range(conditions.scales);
    offsets.assign_range(conditions.offsets);
    noise_scales.assign_range(conditions.noise_scales);
}

Member::Member(const Problem& problem, Carried carried, Random& random)
    : state(std::move(carried)), problem_(&problem), random_(&random),
      conditioner_(problem.model->conditioner()) {
    setting.assign(conditioner_->conditions(state.hyper));
}

void Member::compute_residuals() {
    Buffer products(state.values.size());
    std::ranges::transform(state.values, setting.scales, products.begin(), std::multiplies{});
    Buffer fit(setting.offsets.size());
    problem_->map->apply(products, fit);
    residuals.resize(fit.size());
    for (std::size_t i = 0; i < fit.size(); ++i)
        residuals[i] = problem_->model->data[i] - setting.offsets[i] - fit[i];
}

double Member::log_density_sum(const StandardLaw& law, std::span<const double> points) {
    terms_.resize(points.size());
    law.log_densities(points, terms_);
    return std::reduce(terms_.begin(), terms_.end());
}

double Member::log_prior_of(const Net& net, std::span<const double> values, std::span<const double> scales) {
    const Lattice& lattice = net.lattice;
    const std::span<const double> cells = values.subspan(lattice.sites.begin, lattice.sites.size);
    const std::span<const double> given = scales.subspan(net.first_parameter);
    const auto [least, greatest] = std::ranges::minmax(cells);
    if (least < lattice.bounds.lower || greatest > lattice.bounds.upper)
        return -HUGE_VAL;
    const auto cell = [&](std::size_t place) { return place == Lattice::outside ? 0 : cells[place]; };
    points_.resize(lattice.pairs.size());
    const double rate = 1 / given[Lattice::scale];
    for (std::size_t i = 0; i < points_.size(); ++i)
        points_[i] =
            rate * (cell(lattice.pairs[i].after) - cell(lattice.pairs[i].before) - given[Lattice::location]);
    const auto rank = static_cast<double>(cells.size() - (lattice.level ? 1 : 0));
    const double of_ties = log_density_sum(*lattice.law, points_) + rank * std::log(std::abs(rate));
    if (!lattice.level)
        return of_ties;
    const double mean = std::reduce(cells.begin(), cells.end()) / static_cast<double>(cells.size());
    return of_ties - std::log(std::abs(given[Lattice::level_scale])) +
           lattice.level->log_density((mean - given[Lattice::level_location]) / given[Lattice::level_scale]);
}

double Member::log_prior_of(std::span<const double> values, std::span<const double> scales) {
    double sum = 0;
    for (const auto& [range, shape] : problem_->free_sites)
        sum += log_density_sum(*shape.law, values.subspan(range.begin, range.size));
    for (const Net& net : problem_->nets)
        sum += log_prior_of(net, values, scales);
    return sum;
}

double Member::log_likelihood_of(std::span<const double> residuals_there,
                                 std::span<const double> noise_scales) {
    if (problem_->counts)
        return log_likelihood_of_counts(*problem_, state.centres, residuals_there);
    points_.resize(residuals_there.size());
    std::ranges::transform(residuals_there, noise_scales, points_.begin(), std::divides{});
    double sum = -log_product(noise_scales);
    for (const auto& [range, shape] : problem_->noises)
        sum += log_density_sum(*shape.law, std::span(points_).subspan(range.begin, range.size));
    return sum;
}

// Sets the trial values that keep scales ∘ ξ, and returns the Jacobian's logarithm. A site at 0 stays there.
double Member::hold_products(std::span<const double> scales) {
    trial_values_.resize(state.values.size());
    points_.resize(state.values.size());
    for (std::size_t j = 0; j < points_.size(); ++j) {
        points_[j] =
            scales[j] == setting.scales[j] || state.values[j] == 0 ? 1 : setting.scales[j] / scales[j];
        trial_values_[j] = state.values[j] * points_[j];
    }
    return log_product(points_);
}

void Member::shift_residuals(std::span<const double> offsets) {
    trial_residuals_.resize(residuals.size());
    for (std::size_t i = 0; i < residuals.size(); ++i)
        trial_residuals_[i] = residuals[i] + (setting.offsets[i] - offsets[i]);
}

void Member::take_trial() {
    std::swap(state.hyper, trial_hyper_);
    std::swap(state.values, trial_values_);
    std::swap(setting, trial_setting_);
    std::swap(residuals, trial_residuals_);
}

void Member::slice_coordinate(std::size_t coordinate, bool tunes) {
    std::optional<double> prior_here;
    std::optional<double> likelihood_here;
    const auto gain_at = [&](const Conditions& there) {
        double gain = there.log_prior - setting.log_prior;
        if (std::ranges::equal(there.scales, setting.scales)) {
            trial_values_ = state.values;
        } else {
            prior_here = prior_here ? *prior_here : log_prior_of(state.values, setting.scales);
            gain += hold_products(there.scales);
            gain += log_prior_of(trial_values_, there.scales) - *prior_here;
        }
        shift_residuals(there.offsets);
        if (trial_residuals_ == residuals && std::ranges::equal(there.noise_scales, setting.noise_scales))
            return gain;
        likelihood_here =
            likelihood_here ? *likelihood_here : log_likelihood_of(residuals, setting.noise_scales);
        return gain + log_likelihood_of(trial_residuals_, there.noise_scales) - *likelihood_here;
    };
    const double depth = random_->exponential();
    double& window = state.windows[coordinate];
    // The window's heavy tail takes the place of stepping out.
    slice_line(window / std::sqrt(random_->uniform()), *random_, [&](double offset) {
        trial_hyper_ = state.hyper;
        trial_hyper_[coordinate] += offset;
        const Conditions there = conditioner_->conditions(trial_hyper_);
        const double gain = std::isfinite(there.log_prior) ? gain_at(there) : -HUGE_VAL;
        if (!std::isfinite(gain) || gain < -depth)
            return false;
        trial_setting_.assign(there);
        take_trial();
        if (tunes)
            window += 0.1 * (4 * std::abs(offset) - window);
        return true;
    });
}

void Member::move_hyper(bool tunes) {
    for (std::size_t coordinate = 0; coordinate < state.hyper.size(); ++coordinate)
        slice_coordinate(coordinate, tunes);
}

// Typical of the data, in the problem's units.
double Member::precision_of(std::span<const double> noise_scales) const {
    double sum = 0;
    for (std::size_t i = 0; i < noise_scales.size(); ++i)
        sum += problem_->units[i] / noise_scales[i];
    return std::pow(sum / static_cast<double>(noise_scales.size()), 2);
}

// Scales the modes of the trial's cells, and returns the Jacobian's logarithm.
double Member::follow_scale(const Net& net, double precision) {
    const Lattice& lattice = net.lattice;
    const std::array places{lattice.sites.begin, net.first_parameter + Lattice::scale};
    const auto log_growth = [&](std::size_t place) {
        return std::log(std::abs(trial_setting_.scales[place] / setting.scales[place]));
    };
    const double if_seen = -log_growth(places[0]);
    const double if_unseen = log_growth(places[1]);
    if (net.mode_squares.empty() || (if_seen == 0 && if_unseen == 0))
        return 0;
    for (const std::size_t place : places)
        precision *= std::abs(trial_setting_.scales[place] * setting.scales[place]);
    const std::span cells = std::span(trial_values_).subspan(lattice.sites.begin, lattice.sites.size);
    Buffer modes(net.mode_squares.size());
    lattice.whitening->apply(Buffer(std::from_range, cells), modes);
    double log_jacobian = 0;
#pragma omp simd reduction(+ : log_jacobian)
    for (std::size_t k = 0; k < modes.size(); ++k) {
        const double strength = precision * net.mode_squares[k];
        const double exponent = (strength * if_seen + if_unseen) / (1 + strength);
        modes[k] *= std::exp(exponent) - 1;
        log_jacobian += exponent;
    }
    Buffer changes(cells.size());
    lattice.colouring->apply(modes, changes);
    add_scaled(cells, 1, changes);
    return log_jacobian;
}

// Each share is symmetric in the two θ, so the move back undoes this one.
bool Member::propose_joint(std::size_t coordinate, std::span<double> changes) {
    trial_hyper_ = state.hyper;
    trial_hyper_[coordinate] += state.strides[coordinate] * random_->normal();
    trial_gain_ = -HUGE_VAL;
    const Conditions there = conditioner_->conditions(trial_hyper_);
    if (!std::isfinite(there.log_prior))
        return false;
    trial_setting_.assign(there);
    const double precision = std::sqrt(precision_of(setting.noise_scales) * precision_of(there.noise_scales));
    trial_values_ = state.values;
    double log_jacobian = 0;
    for (const Stretch& stretch : problem_->free_sites) {
        const double* const before = setting.scales.data();
        const double* const after = there.scales.data();
        const double* const lengths = problem_->lengths.data();
        double* const values = trial_values_.data();
        const double factor = precision * stretch.shape.variance;
        const std::size_t end = stretch.range.begin + stretch.range.size;
#pragma omp simd reduction(+ : log_jacobian)
        for (std::size_t j = stretch.range.begin; j < end; ++j) {
            const double strength = factor * lengths[j] * lengths[j] * std::abs(before[j] * after[j]);
            const double held = strength / (1 + strength) * std::log(std::abs(before[j] / after[j]));
            const double exponent = strength > 0 && values[j] != 0 ? held : 0;
            values[j] *= std::exp(exponent);
            log_jacobian += exponent;
        }
    }
    for (const Net& net : problem_->nets)
        log_jacobian += follow_scale(net, precision);
    for (std::size_t j = 0; j < changes.size(); ++j)
        changes[j] = there.scales[j] * trial_values_[j] - setting.scales[j] * state.values[j];
    trial_gain_ = there.log_prior - setting.log_prior + log_jacobian +
                  log_prior_of(trial_values_, there.scales) - log_prior_of(state.values, setting.scales);
    return std::isfinite(trial_gain_);
}

bool Member::settle_joint(std::size_t coordinate, std::span<const double> fit_changes, bool tunes) {
    double gain = trial_gain_;
    if (std::isfinite(gain)) {
        shift_residuals(trial_setting_.offsets);
        add_scaled(trial_residuals_, -1, fit_changes);
        gain += log_likelihood_of(trial_residuals_, trial_setting_.noise_scales) -
                log_likelihood_of(residuals, setting.noise_scales);
    }
    const bool is_taken = std::isfinite(gain) && gain > -random_->exponential();
    if (is_taken)
        take_trial();
    if (tunes)
        state.strides[coordinate] *= is_taken ? 1.25 : 0.85; // settles where 4 in 10 are taken
    return is_taken;
}

} // namespace bip::sites
