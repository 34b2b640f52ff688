#include "runtime/kernels/hamiltonian/density.hpp"

#include <algorithm>
#include <cmath>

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

} // namespace

Density::Density(const BlockGraph& graph, ChartRef chart)
    : graph_(&graph), chart_(std::move(chart)), height_(graph.height),
      forward_(evaluator_if_any(chart_->forward)), from_noise_(evaluator_if_any(chart_->from_noise)),
      to_noise_(evaluator_if_any(chart_->to_noise)), held_(graph.posterior->size_of(graph.others)),
      height_gradient_(graph.size) {}

void Density::enter(std::span<const double> position, double power, std::span<double> coordinates) {
    power_ = power;
    if (!held_.empty()) {
        graph_->posterior->gather(graph_->others, position, held_);
        height_.hold(held_);
        for (std::optional<Evaluator>* evaluator : {&forward_, &from_noise_, &to_noise_})
            if (evaluator->has_value())
                (*evaluator)->hold(held_);
    }
    graph_->posterior->gather(graph_->block, position, coordinates);
    if (from_noise_)
        std::ranges::copy(converted(from_noise_, coordinates), coordinates.begin());
}

bool Density::leave(std::span<const double> coordinates, std::span<double> position) {
    const std::span<const double> noise = converted(to_noise_, coordinates);
    if (to_noise_ && !std::ranges::all_of(noise, [](double entry) { return std::isfinite(entry); }))
        return false;
    graph_->posterior->scatter(graph_->block, noise, position);
    return true;
}

Level Density::operator()(std::span<const double> coordinates, std::span<double> gradient) {
    static constexpr std::array one{1.0};
    entries_ = converted(forward_, coordinates);
    const double log_prior = forward_ ? forward_->output(Chart::log_prior).front() : 0;
    if (log_prior == -std::numeric_limits<double>::infinity())
        return {log_prior};
    height_.run(entries_);
    const Height height{height_.output(BlockGraph::log_weight).front(),
                        height_.output(BlockGraph::log_likelihood).front()};
    const double log_height = height.at(power_);
    if (!std::isfinite(log_height))
        return {log_height};

    height_.pull_back(
        std::array{Seed{BlockGraph::log_weight, one}, Seed{BlockGraph::log_likelihood, {&power_, 1}}},
        height_gradient_);
    if (forward_)
        forward_->pull_back(std::array{Seed{Chart::entries, height_gradient_}, Seed{Chart::log_prior, one}},
                            gradient);
    // Any force that depends on the place alone keeps a move exact, so a slope that is undefined is dropped.
    const double* pulled = forward_ ? gradient.data() : height_gradient_.data();
    const double* is_noise = chart_->is_noise.data();
    const std::size_t size = coordinates.size();
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (std::size_t i = 0; i < size; ++i) {
        const double noise = is_noise[i] * coordinates[i];
        squares += noise * noise;
        gradient[i] = (std::abs(pulled[i]) <= std::numeric_limits<double>::max() ? pulled[i] : 0) - noise;
    }
    return {log_prior + log_height - squares / 2, height};
}

} // namespace bip::hamiltonian
