#include "runtime/kernels/hamiltonian/density.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bip::hamiltonian {
namespace {

std::optional<Evaluator> evaluator_if_any(const ProgramRef& program) {
    return program ? std::optional(Evaluator(program)) : std::nullopt;
}

std::span<const double> converted(std::optional<Evaluator>& conversion, std::span<const double> values) {
    if (!conversion)
        return values;
    conversion->run(values);
    return conversion->output(0);
}

Height height_at(Evaluator& height, std::span<const double> entries) {
    height.run(entries);
    return {height.output(BlockGraph::log_weight).front(), height.output(BlockGraph::log_likelihood).front()};
}

// Any force that depends on the place alone keeps a move exact, so a slope that is undefined is dropped.
double if_finite(double slope) {
    return std::abs(slope) <= std::numeric_limits<double>::max() ? slope : 0;
}

} // namespace

Density::Density(const BlockGraph& graph, ChartRef chart, std::span<const Bend> bends,
                 const ProgramRef& stand_in)
    : graph_(&graph), chart_(std::move(chart)), bends_(bends), height_(stand_in ? stand_in : graph.height),
      exact_height_(evaluator_if_any(stand_in ? graph.height : nullptr)),
      forward_(evaluator_if_any(chart_->forward)), from_noise_(evaluator_if_any(chart_->from_noise)),
      to_noise_(evaluator_if_any(chart_->to_noise)), clearances_(evaluator_if_any(graph.clearances)),
      held_(graph.posterior->size_of(graph.others)), height_gradient_(graph.size) {}

void Density::enter(std::span<const double> position, double power, std::span<double> coordinates) {
    power_ = power;
    if (!held_.empty()) {
        graph_->posterior->gather(graph_->others, position, held_);
        height_.hold(held_);
        has_clearances_held_ = false;
        for (std::optional<Evaluator>* evaluator : {&exact_height_, &forward_, &from_noise_, &to_noise_})
            if (evaluator->has_value())
                (*evaluator)->hold(held_);
    }
    graph_->posterior->gather(graph_->block, position, coordinates);
    if (from_noise_)
        std::ranges::copy(converted(from_noise_, coordinates), coordinates.begin());
    bends_.apply(coordinates);
}

bool Density::leave(std::span<const double> coordinates, std::span<double> position) {
    const std::span<const double> noise = converted(to_noise_, bends_.undone(coordinates));
    if (to_noise_ && !std::ranges::all_of(noise, [](double entry) { return std::isfinite(entry); }))
        return false;
    graph_->posterior->scatter(graph_->block, noise, position);
    return true;
}

Level Density::operator()(std::span<const double> coordinates, std::span<double> gradient) {
    coordinates = bends_.undone(coordinates);
    entries_ = converted(forward_, coordinates);
    const double log_prior = forward_ ? forward_->output(Chart::log_prior).front() : 0;
    const Height height = height_at(height_, entries_);
    const double log_density =
        log_prior == -std::numeric_limits<double>::infinity() ? log_prior : log_prior + height.at(power_);
    return {std::isfinite(log_density) ? log_density + write_gradient(coordinates, gradient) : log_density,
            height};
}

std::optional<Height> Density::exact_height(std::span<const double> coordinates) {
    if (!exact_height_)
        return std::nullopt;
    return height_at(*exact_height_, converted(forward_, bends_.undone(coordinates)));
}

// Returns the log density of the coordinates that are noise, and of the bends. The coordinates are unbent.
double Density::write_gradient(std::span<const double> coordinates, std::span<double> gradient) {
    static constexpr std::array one{1.0};
    height_.pull_back(
        std::array{Seed{BlockGraph::log_weight, one}, Seed{BlockGraph::log_likelihood, {&power_, 1}}},
        height_gradient_);
    if (forward_)
        forward_->pull_back(std::array{Seed{Chart::entries, height_gradient_}, Seed{Chart::log_prior, one}},
                            gradient);
    const double* pulled = forward_ ? gradient.data() : height_gradient_.data();
    const double* is_noise = chart_->is_noise.data();
    const std::size_t size = coordinates.size();
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (std::size_t i = 0; i < size; ++i) {
        const double noise = is_noise[i] * coordinates[i];
        squares += noise * noise;
        gradient[i] = if_finite(pulled[i]) - noise;
    }
    return bends_.pull_density(gradient) - squares / 2;
}

bool Density::find_wall(std::span<const double> coordinates, std::span<double> gradient,
                        std::span<double> normal) {
    if (!clearances_)
        return false;
    if (!std::exchange(has_clearances_held_, true))
        clearances_->hold(held_);
    clearances_->run(entries_);
    crossed_.resize(clearances_->output(0).size());
    std::ranges::transform(clearances_->output(0), crossed_.begin(),
                           [](double clearance) { return clearance < 0 ? 1.0 : 0.0; });
    if (!std::ranges::contains(crossed_, 1.0))
        return false;
    clearances_->pull_back(0, crossed_, forward_ ? height_gradient_ : normal);
    if (forward_)
        forward_->pull_back(Chart::entries, height_gradient_, normal);
    std::ranges::transform(normal, normal.begin(), if_finite);
    write_gradient(bends_.undone(coordinates), gradient);
    bends_.pull_slope(normal);
    return true;
}

} // namespace bip::hamiltonian
