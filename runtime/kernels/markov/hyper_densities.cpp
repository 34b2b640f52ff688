#include "runtime/kernels/markov/hyper_densities.hpp"

#include <utility>

namespace bip::markov {
namespace {

bool is_at(const std::optional<std::vector<double>>& point, std::span<const double> hyper) {
    return point && std::ranges::equal(*point, hyper);
}

// Divides the standardised values' density by their scales. Runs of equal scales share a logarithm.
double sum_of_logs(std::span<const double> scales) {
    double sum = 0;
    for (auto next = scales.begin(); next != scales.end();) {
        const auto first = next;
        next = std::find_if(first + 1, scales.end(), [&](double scale) { return scale != *first; });
        sum += *first == 0 ? 0 : static_cast<double>(next - first) * std::log(std::abs(*first));
    }
    return sum;
}

} // namespace

HyperDensities::HyperDensities(const Path& path)
    : path_(path), conditioner_(path.model->conditioner()),
      scales_vary_(std::ranges::any_of(path.model->scale_groups,
                                       [](int group) { return group != LinearModel::fixed; })),
      smoother_(path) {}

const Terms& HyperDensities::terms(std::span<const double> hyper) {
    if (!is_at(read_at_, hyper)) {
        read_at_.emplace(std::from_range, hyper);
        const Conditions conditions = conditioner_->conditions(hyper);
        log_prior_ = conditions.log_prior;
        if (std::isfinite(log_prior_))
            path_.read(conditions, terms_);
    }
    return terms_;
}

LogDensity HyperDensities::given_variances(const Variances& variances) {
    return [this, &variances](std::span<const double> hyper) {
        terms(hyper);
        if (!std::isfinite(log_prior_))
            return -HUGE_VAL;
        smoothed_at_ = read_at_;
        return log_prior_ + smoother_.condition(terms_, variances);
    };
}

void HyperDensities::draw_steps(std::span<const double> hyper, const Variances& variances,
                                std::span<double> steps, Random& random) {
    if (!is_at(std::exchange(smoothed_at_, std::nullopt), hyper))
        smoother_.condition(terms(hyper), variances);
    smoother_.draw(steps, random);
}

LogDensity HyperDensities::given_positions(std::span<const double> hyper, std::span<const double> steps) {
    held_scales_.assign_range(terms(hyper).step_scales);
    held_steps_.assign_range(steps);
    positions_ = path_.positions(terms_, steps);
    return [this](std::span<const double> trial) {
        terms(trial);
        if (!std::isfinite(log_prior_))
            return -HUGE_VAL;
        const double log_steps = scales_vary_ ? log_step_density() : 0;
        scratch_.resize(path_.data.size());
        path_.noises(terms_, positions_, scratch_);
        return log_prior_ + log_steps + path_.noise_laws.log_density(0, scratch_) -
               sum_of_logs(terms_.noise_scales);
    };
}

// A step of scale 0 keeps its ξ, so this move cannot change which scales are 0.
double HyperDensities::log_step_density() {
    const std::vector<double>& scales = terms_.step_scales;
    const auto is_zero = [](double scale) { return scale == 0; };
    if (!std::ranges::equal(scales, held_scales_, {}, is_zero, is_zero))
        return -HUGE_VAL;
    scratch_.resize(path_.size());
    rescale_steps(*read_at_, scratch_);
    // The last of the returning steps is fixed by the others, so it has no Jacobian.
    return path_.step_laws.log_density(0, scratch_) -
           sum_of_logs(std::span(scales).first(path_.size() - (path_.returns() ? 1 : 0)));
}

void HyperDensities::rescale_steps(std::span<const double> hyper, std::span<double> steps) {
    const std::vector<double>& scales = terms(hyper).step_scales;
    for (std::size_t t = 0; t < steps.size(); ++t)
        steps[t] = held_steps_[t] * (scales[t] == 0 ? 1 : held_scales_[t] / scales[t]);
}

} // namespace bip::markov
