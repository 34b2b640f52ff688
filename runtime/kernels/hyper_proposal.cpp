#include "runtime/kernels/hyper_proposal.hpp"

#include "runtime/kernels/antithetic.hpp"
#include "runtime/operators/factor.hpp"

#include <cmath>
#include <limits>
#include <ranges>

namespace bip {
namespace {

constexpr double unplaced = -std::numeric_limits<double>::infinity();

// Each mode has a nearly normal core, and a wide tail that covers skew and exponential decay.
constexpr double tail_chance = 0.08;
constexpr double tail_freedom = 2;
constexpr double tail_width = 1.5;

double log_student_height(double freedom, double dimension) {
    int sign = 0;
    return ::lgamma_r((freedom + dimension) / 2, &sign) - ::lgamma_r(freedom / 2, &sign) -
           dimension / 2 * std::log(freedom);
}

std::size_t mode_size(std::size_t dimension) {
    return 1 + dimension + dimension * dimension + (dimension + 1) * (dimension + 1);
}

} // namespace

HyperProposal::HyperProposal(std::span<const double> centre) : whitened_(centre.size()) {
    const std::size_t dimension = centre.size();
    Matrix identity(dimension, dimension);
    for (std::size_t i = 0; i < dimension; ++i)
        identity(i, i) = 1;
    add_mode(centre, std::move(identity), unplaced);
}

HyperProposal::HyperProposal(const Summits& modes) : HyperProposal(modes.front().top.hyper) {
    most_modes_ = std::max(modes.size(), few_modes);
    for (const Summit& mode : modes)
        add_mode(mode.top.hyper, mode.factor, mode.top.log_density);
}

std::size_t HyperProposal::saved_size(std::size_t dimension) {
    return 1 + few_modes * mode_size(dimension);
}

std::size_t HyperProposal::saved_size() const {
    return 1 + modes_.size() * mode_size(whitened_.size());
}

HyperProposal::HyperProposal(std::size_t dimension, std::span<const double> saved)
    : modes_(static_cast<std::size_t>(saved[0])), most_modes_(std::max(modes_.size(), few_modes)),
      whitened_(dimension) {
    auto next = saved.begin() + 1;
    for (Mode& mode : modes_) {
        mode = {*next++, whitened_, Matrix(dimension, dimension), Matrix(dimension + 1, dimension + 1)};
        for (const auto part :
             std::initializer_list<std::span<double>>{mode.centre, mode.factor.values, mode.moments.values})
            next = std::ranges::copy_n(next, std::ssize(part), part.begin()).in;
    }
    set_chances();
}

void HyperProposal::save(std::span<double> saved) const {
    auto next = saved.begin();
    *next++ = static_cast<double>(modes_.size());
    for (const Mode& mode : modes_) {
        *next++ = mode.log_mass;
        next = std::ranges::copy(mode.centre, next).out;
        next = std::ranges::copy(mode.factor.values, next).out;
        next = std::ranges::copy(mode.moments.values, next).out;
    }
}

const HyperProposal::Mode& HyperProposal::pick(Random& random) const {
    double level = modes_.size() > 1 ? random.uniform() : 0;
    for (const Mode& mode : modes_) {
        level -= mode.chance;
        if (level < 0)
            return mode;
    }
    return modes_.back();
}

void HyperProposal::draw(Random& random, std::span<double> hyper) const {
    const Mode& mode = pick(random);
    const bool in_tail = random.uniform() < tail_chance;
    const double half_freedom = (in_tail ? tail_freedom : core_freedom_) / 2;
    const double width = (in_tail ? tail_width : 1) * std::sqrt(half_freedom / random.gamma(half_freedom));
    std::ranges::generate(whitened_, [&] { return width * random.normal(); });
    place(mode, hyper);
}

// The mode is a mixture of normals. One of them is drawn given the point, and kept by the move.
void HyperProposal::draw_opposite(std::span<const double> from, Random& random,
                                  std::span<double> hyper) const {
    constexpr double opposition = 0.6;
    const Mode& mode = modes_.front();
    const double distance = squared_distance(mode, from);
    const auto [core, tail] = core_and_tail(distance);
    const bool in_tail = random.uniform() * (core + tail) < tail;
    const double freedom = in_tail ? tail_freedom : core_freedom_;
    const double width = std::sqrt((freedom * (in_tail ? tail_width * tail_width : 1) + distance) / 2 /
                                   random.gamma((freedom + static_cast<double>(hyper.size())) / 2));
    std::ranges::generate(hyper, [&] { return width * random.normal(); });
    oppose(hyper, whitened_, opposition);
    std::ranges::copy(hyper, whitened_.begin());
    place(mode, hyper);
}

std::optional<double> HyperProposal::draw_far(std::span<const double> from, Random& random,
                                              std::span<double> hyper) const {
    const auto dimension = static_cast<double>(hyper.size());
    const double before = squared_distance(modes_.front(), from);
    const double width = tail_width * std::sqrt(tail_freedom / 2 / random.gamma(tail_freedom / 2));
    std::ranges::generate(whitened_, [&] { return width * random.normal(); });
    const double after = dot(whitened_, whitened_);
    if (std::max(before, after) < dimension + 1.5 * std::sqrt(2 * dimension))
        return std::nullopt;
    place(modes_.front(), hyper);
    constexpr double core = tail_freedom * tail_width * tail_width;
    return (tail_freedom + dimension) / 2 * std::log((core + after) / (core + before));
}

void HyperProposal::place(const Mode& mode, std::span<double> hyper) const {
    for (std::size_t i = 0; i < hyper.size(); ++i) {
        double shift = 0;
        for (std::size_t j = 0; j <= i; ++j)
            shift += mode.factor(i, j) * whitened_[j];
        hyper[i] = mode.centre[i] + shift;
    }
}

void HyperProposal::draw_axis(Random& random, std::span<double> direction) const {
    const Mode& mode = pick(random);
    const std::size_t axis = random.below(direction.size());
    for (std::size_t i = 0; i < direction.size(); ++i)
        direction[i] = mode.factor(i, axis);
}

double HyperProposal::squared_distance(const Mode& mode, std::span<const double> hyper) const {
    std::ranges::transform(hyper, mode.centre, whitened_.begin(), std::minus{});
    solve_lower(mode.factor, whitened_);
    return dot(whitened_, whitened_);
}

std::array<double, 2> HyperProposal::core_and_tail(double squared_distance) const {
    const auto student = [&](double freedom, double width) {
        const double power = (freedom + static_cast<double>(whitened_.size())) / 2;
        return std::pow(1 + squared_distance / (freedom * width * width), -power);
    };
    return {student(core_freedom_, 1), tail_weight_ * student(tail_freedom, tail_width)};
}

double HyperProposal::density_from(const Mode& mode, std::span<const double> hyper) const {
    const auto [core, tail] = core_and_tail(squared_distance(mode, hyper));
    return mode.chance_by_volume * (core + tail);
}

double HyperProposal::log_density(std::span<const double> hyper) const {
    double density = 0;
    for (const Mode& mode : modes_)
        density += density_from(mode, hyper);
    return std::log(density);
}

double HyperProposal::Mode::log_volume() const {
    double sum = 0;
    for (std::size_t i = 0; i < factor.rows; ++i)
        sum += std::log(factor(i, i));
    return sum;
}

void HyperProposal::set_chances() {
    const auto dimension = static_cast<double>(whitened_.size());
    core_freedom_ = 20 + 10 * dimension;
    tail_weight_ = tail_chance / (1 - tail_chance) *
                   std::exp(log_student_height(tail_freedom, dimension) - dimension * std::log(tail_width) -
                            log_student_height(core_freedom_, dimension));

    std::ranges::stable_sort(modes_, std::greater{}, &Mode::log_mass);
    if (modes_.size() > most_modes_)
        modes_.resize(most_modes_);
    const double least_chance = std::min(0.03, 0.3 / static_cast<double>(modes_.size()));
    const Mode& first = modes_.front();
    double total = 0;
    for (Mode& mode : modes_) {
        mode.chance = &mode == &first ? 1 : std::max(std::exp(mode.log_mass - first.log_mass), least_chance);
        total += mode.chance;
    }
    for (Mode& mode : modes_) {
        mode.chance /= total;
        mode.chance_by_volume = mode.chance * std::exp(first.log_volume() - mode.log_volume());
    }
}

void HyperProposal::insert(Mode mode) {
    const double near = 2 + static_cast<double>(whitened_.size()) / 2;
    const auto is_twin = [&](const Mode& known) {
        return std::max(squared_distance(known, mode.centre), squared_distance(mode, known.centre)) < near;
    };
    const auto same = std::ranges::find(modes_, mode.centre, &Mode::centre);
    if (same != modes_.end() && same->factor.values == mode.factor.values)
        add_scaled(same->moments.values, 1, mode.moments.values);
    else if (modes_.empty() || modes_.front().log_mass == unplaced)
        modes_ = {std::move(mode)};
    else if (mode.log_mass != unplaced && std::ranges::none_of(modes_, is_twin))
        modes_.push_back(std::move(mode));
    set_chances();
}

void HyperProposal::add_mode(std::span<const double> centre, Matrix factor, double log_height) {
    Mode mode{log_height,
              {centre.begin(), centre.end()},
              std::move(factor),
              Matrix(centre.size() + 1, centre.size() + 1)};
    mode.log_mass += mode.log_volume();
    insert(std::move(mode));
}

void HyperProposal::merge(const HyperProposal& other) {
    for (const Mode& mode : other.modes_)
        insert(mode);
}

void HyperProposal::observe(std::span<const double> hyper) {
    Mode& nearest =
        *std::ranges::max_element(modes_, {}, [&](const Mode& mode) { return density_from(mode, hyper); });
    squared_distance(nearest, hyper);
    whitened_.push_back(1);
    for (std::size_t i = 0; i < whitened_.size(); ++i)
        add_scaled(nearest.moments.row(i), whitened_[i], whitened_);
    whitened_.pop_back();
}

// The old fit, N(0, I) in z, is kept in so far as the draws' departure from it could be chance (James and
// Stein). Each of the d (d + 3)/2 moments departs by chance with a variance of about 3/visits.
void HyperProposal::Mode::refit() {
    const std::size_t dimension = centre.size();
    double departure = 0;
    for (std::size_t i = 0; i <= dimension; ++i)
        for (std::size_t j = 0; j <= dimension; ++j)
            departure += std::pow(moments(i, j) / visits() - (i == j ? 1 : 0), 2) / 2;
    const double by_chance = 1.5 * static_cast<double>(dimension * (dimension + 3)) / visits();
    const double old_weight = 10 + visits() * by_chance / (departure - by_chance);
    const double total = visits() + old_weight;
    std::vector<double> mean(dimension);
    Matrix spread(dimension, dimension);
    for (std::size_t i = 0; i < dimension; ++i) {
        mean[i] = moments(dimension, i) / total;
        for (std::size_t j = 0; j <= i; ++j)
            spread(i, j) = (moments(i, j) + (i == j ? old_weight : 0)) / total - mean[i] * mean[j];
    }
    if (departure > by_chance && cholesky(spread)) {
        add_product(centre, factor.view(), mean);
        factor = product(factor.view(), spread.view());
    }
    std::ranges::fill(moments.values, 0);
}

void HyperProposal::refit() {
    if (std::ranges::none_of(modes_, [](const Mode& mode) { return mode.visits() > 0; }))
        return;
    // The old masses count as a few visits. A mode that chains no longer visit fades, and is dropped.
    const double heaviest = modes_.front().log_mass;
    for (Mode& mode : modes_) {
        const double old_share = heaviest == unplaced ? 1 : std::exp(mode.log_mass - heaviest);
        mode.log_mass = std::log(mode.visits() + 10 * old_share);
        mode.refit();
    }
    std::erase_if(modes_, [](const Mode& mode) { return mode.log_mass < std::log(1e-3); });
    set_chances();
}

} // namespace bip
