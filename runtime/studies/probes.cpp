#include "runtime/studies/probes.hpp"

#include "runtime/program/discretiser.hpp"
#include "runtime/program/observations.hpp"
#include "runtime/statistics/diagnostics.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::studies {
namespace {

Probe array_probe(const std::string& name, const Shape& shape, const Value& whole, std::size_t most) {
    Probe probe{.name = name, .is_number = shape.rank == 0};
    std::vector<std::size_t> picks(std::min(whole->size, most));
    for (std::size_t i = 0; i < picks.size(); ++i) {
        const std::size_t pick = picks[i] = (2 * i + 1) * whole->size / (2 * picks.size());
        if (shape.rank == 2)
            probe.labels.push_back(
                fmt::format("{}[{}, {}]", name, pick / shape.columns + 1, pick % shape.columns + 1));
        else
            probe.labels.push_back(shape.rank == 0 ? name : fmt::format("{}[{}]", name, pick + 1));
    }
    probe.value = gathered(whole, picks);
    return probe;
}

// In the plane, the points are those of a Fibonacci lattice.
Probe field_probe(const std::string& name, const Domain& domain, const Field& field, std::size_t count) {
    Probe probe{.name = name};
    Buffer points;
    for (std::size_t i = 0; i < count; ++i) {
        const auto number = static_cast<double>(i);
        if (domain.kind == Domain::Kind::naturals) {
            points.push_back(number + 1);
            probe.labels.push_back(fmt::format("{}[{}]", name, i + 1));
            continue;
        }
        points.push_back(domain.low[0] + domain.length(0) * (number + 0.5) / static_cast<double>(count));
        if (domain.dimension() == 2)
            points.push_back(domain.low[1] +
                             domain.length(1) * std::fmod(0.5 + number * std::numbers::phi, 1));
        const auto place = std::span(points).last(static_cast<std::size_t>(domain.dimension()));
        probe.labels.push_back(fmt::format("{}({:.4g})", name, fmt::join(place, ", ")));
    }
    probe.value = field.at(points);
    return probe;
}

class Floored final : public Step {
public:
    void forward(StepInputs inputs, std::span<double> out) const override {
        out[0] = std::fmin(std::fmax(inputs[0][0], -1e100), 1e100);
    }
    void adjoint(StepInputs, std::span<const double>, std::span<const double> out_gradient, std::size_t,
                 std::span<double> gradient) const override {
        gradient[0] += out_gradient[0];
    }
};

struct Moments {
    Jackknifed mean;
    Jackknifed sd;
};

// They are taken about `low`, to keep their digits.
Moments clipped_moments(std::span<const double> draws, std::span<const double> weights, double low,
                        double high) {
    std::array<double, blocks + 1> masses{};
    std::array<double, blocks + 1> sums{};
    std::array<double, blocks + 1> squares{};
    for (std::size_t i = 0; i < draws.size(); ++i) {
        const double weight = weights.empty() ? 1 : weights[i];
        const double value = std::clamp(draws[i], low, high) - low;
        masses[block_of(i, draws.size())] += weight;
        sums[block_of(i, draws.size())] += weight * value;
        squares[block_of(i, draws.size())] += weight * value * value;
    }
    const double mass = std::reduce(masses.begin(), masses.end());
    const double sum = std::reduce(sums.begin(), sums.end());
    const double square = std::reduce(squares.begin(), squares.end());
    Moments moments;
    for (std::size_t block = 0; block <= blocks; ++block) {
        const double mean = (sum - sums[block]) / (mass - masses[block]);
        moments.mean.without[block] = low + mean;
        moments.sd.without[block] =
            std::sqrt(std::max((square - squares[block]) / (mass - masses[block]) - mean * mean, 0.0));
    }
    return moments;
}

std::pair<double, double> bulk_of(std::span<const double> first, std::span<const double> second) {
    std::vector<double> sorted(std::from_range, first);
    sorted.append_range(second);
    std::erase_if(sorted, [](double draw) { return std::isnan(draw); });
    if (sorted.empty())
        return {0, 0};
    std::ranges::sort(sorted);
    return {quantile(sorted, 0.005), quantile(sorted, 0.995)};
}

} // namespace

std::vector<Probe> probes_of(const Model& model, const DiscreteModel& discrete, std::size_t most) {
    std::vector<Probe> probes;
    const auto add = [&](const std::string& name, const NodeRef& node) {
        Discretiser& discretiser = *discrete.discretiser;
        probes.push_back(node->type.is(Type::Kind::array)
                             ? array_probe(name, node->type.shape, discretiser.value(node), most)
                             : field_probe(name, node->type.domain, discretiser.field(node), most));
    };
    for (const Prior& prior : model.priors)
        add(prior.name(), prior.unknown);
    for (const Named& report : model.reports)
        add(report.name, report.value);
    return probes;
}

Value log_likelihood_of(const DiscreteModel& model) {
    Value sum = filled(0);
    for (const Observation& observation : model.observations)
        sum = add(sum, total(observation.log_likelihood));
    for (const Value& guard : model.guards)
        sum = add(sum, total(entrywise("times_log", {filled(0), guard})));
    return stepped(std::make_shared<Floored>(), {sum}, 1);
}

Reading reading_of(const DiscreteModel& model, std::vector<Value> log_likelihoods,
                   std::span<const Probe> probes) {
    Reading reading{inputs_of(model.latents), std::move(log_likelihoods)};
    for (const Probe& probe : probes)
        reading.wanted.push_back(probe.value);
    return reading;
}

DiscreteRef with_data(const Study& study, std::span<const double> data) {
    const auto changed = std::make_shared<DiscreteModel>(*study.discrete);
    for (std::size_t i = 0; i < changed->observations.size(); ++i) {
        Likelihood likelihood = study.model.likelihoods[i];
        const Shape shape = likelihood.data->type.shape;
        likelihood.data = make_array({.shape = shape, .values = {std::from_range, data.first(shape.size())}},
                                     likelihood.span);
        data = data.subspan(shape.size());
        changed->observations[i] =
            observe(*changed->discretiser, likelihood, changed->observations[i].variable);
    }
    return changed;
}

std::vector<double> log_ratios(const Matrix& rows, std::size_t first, std::size_t second) {
    std::vector<double> ratios(rows.columns);
    std::ranges::transform(rows.row(second), rows.row(first), ratios.begin(), std::minus<>());
    return ratios;
}

std::vector<Move> moves_between(std::span<const Probe> probes, const ProbeDraws& first,
                                const ProbeDraws& second) {
    std::vector<Move> moves;
    std::size_t row = 0;
    for (const Probe& probe : probes) {
        Move& move = moves.emplace_back();
        Jackknifed squares;
        double varying = 0;
        for (std::size_t entry = 0; entry < probe.labels.size(); ++entry, ++row) {
            const std::span<const double> here = first.rows->row(first.first_row + row);
            const std::span<const double> there = second.rows->row(second.first_row + row);
            const auto [low, high] = bulk_of(here, there);
            const Moments before = clipped_moments(here, first.weights, low, high);
            const Moments after = clipped_moments(there, second.weights, low, high);
            if (entry == 0)
                move = {.mean = after.mean.value(), .sd = after.sd.value()};
            if (!(std::ranges::min(before.sd.without) > 1e-13 * std::abs(before.mean.value())))
                continue;
            ++varying;
            for (std::size_t block = 0; block <= blocks; ++block)
                squares.without[block] += std::pow(
                    (after.mean.without[block] - before.mean.without[block]) / before.sd.without[block], 2);
        }
        move.in_spreads = Jackknifed::of(
            [&](std::size_t block) { return std::sqrt(squares.without[block] / std::max(varying, 1.0)); });
    }
    return moves;
}

void note_mixing(const Table& table, std::string_view where, Doubts& doubts) {
    if (table.has_mixed)
        return;
    doubts.has_converged = false;
    doubts.reasons.push_back(
        fmt::format("the chains {} have not converged: the least ESS is {:.0f} of {} draws", where,
                    table.least_ess, table.rows.columns));
}

} // namespace bip::studies
