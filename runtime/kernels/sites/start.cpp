// Where a chain starts. Reflections keep a site's energy, so a start far out would linger.
#include "runtime/kernels/jumps/line_slice.hpp"
#include "runtime/kernels/linear_facts.hpp"
#include "runtime/kernels/sites/member.hpp"
#include "runtime/program/discrete_model.hpp"

#include <numeric>
#include <stdexcept>

namespace bip::sites {
namespace {

// A rough fit, scales ∘ ξ, by a few conjugate gradient steps of least squares. Leaves its residuals.
Buffer rough_fit(const Problem& problem, Buffer& residuals, std::size_t steps) {
    Buffer fit(problem.size());
    Buffer direction(fit.size());
    Buffer gradient(fit.size());
    Buffer image(residuals.size());
    const auto weighted = [&](const Buffer& values) {
        Buffer out(values.size());
        for (std::size_t i = 0; i < out.size(); ++i)
            out[i] = values[i] / problem.units[i] / problem.units[i];
        return out;
    };
    // Left undamped, weak columns would get huge coefficients, and the scales would follow them.
    Buffer squares(fit.size());
    std::ranges::transform(problem.lengths, squares.begin(), [](double length) { return length * length; });
    for (const Stretch& stretch : problem.free_sites) {
        const std::span own = std::span(squares).subspan(stretch.range.begin, stretch.range.size);
        const double mean = std::reduce(own.begin(), own.end()) / static_cast<double>(own.size());
        std::ranges::transform(own, own.begin(), [&](double square) { return square + mean; });
    }
    for (double before = HUGE_VAL; steps-- > 0;) {
        problem.map->adjoint(weighted(residuals), gradient);
        Buffer scaled(fit.size());
        for (std::size_t j = 0; j < fit.size(); ++j)
            scaled[j] = squares[j] > 0 ? gradient[j] / squares[j] : 0;
        const double size = dot(gradient, scaled);
        add_scaled(scaled, size / std::exchange(before, size), direction);
        direction = std::move(scaled);
        problem.map->apply(direction, image);
        const double length = size / dot(image, weighted(image));
        if (!std::isfinite(length) || !(size > 0))
            break;
        add_scaled(fit, length, direction);
        add_scaled(residuals, -length, image);
    }
    return fit;
}

// As if all laws were Laplace's, which have no bounds and are not swayed by a few entries.
double rough_log_density(const Problem& problem, const Conditions& at, const Buffer& fit,
                         const Buffer& unexplained) {
    const auto term = [](double value, double scale) {
        return -std::abs(value / scale) - std::log(std::abs(scale));
    };
    double sum = at.log_prior;
    for (std::size_t i = 0; i < unexplained.size(); ++i)
        sum += term(unexplained[i] - at.offsets[i], at.noise_scales[i]);
    for (const auto& [range, shape] : problem.free_sites)
        for (std::size_t j = range.begin; j < range.begin + range.size; ++j)
            sum += fit[j] == 0 || at.scales[j] == 0
                       ? 0
                       : term(fit[j], at.scales[j] * std::sqrt(shape.variance + shape.middle * shape.middle));
    for (const Net& net : problem.nets) {
        const Lattice& lattice = net.lattice;
        const double scale = at.scales[lattice.sites.begin] * at.scales[net.first_parameter + Lattice::scale];
        for (const auto [after, before] : lattice.pairs)
            if (after != Lattice::outside && before != Lattice::outside)
                sum += term(fit[lattice.sites.begin + after] - fit[lattice.sites.begin + before], scale);
    }
    return sum;
}

// A draw from a vague prior could have the noise explain everything, and sweeps leave such a θ slowly.
// Leaves the rough fit that it was judged by.
std::vector<double> first_hyper(const Problem& problem, Conditioner& conditioner, Buffer& fit,
                                Random& random) {
    const LinearModel& model = *problem.model;
    std::vector<double> hyper = possible_hyper(model, conditioner, random).hyper;
    Buffer unexplained(std::from_range, model.data);
    const Buffer offsets(std::from_range, conditioner.conditions(hyper).offsets);
    add_scaled(unexplained, -1, offsets);
    fit = rough_fit(problem, unexplained, 5 + random.below(6));
    add_scaled(unexplained, 1, offsets);
    const auto density = [&](std::span<const double> point) {
        const Conditions at = conditioner.conditions(point);
        return std::isfinite(at.log_prior) ? rough_log_density(problem, at, fit, unexplained) : -HUGE_VAL;
    };
    double height = density(hyper);
    for (std::size_t step = 0; step < 12 * hyper.size(); ++step)
        slice_line(4 / random.uniform(), random, [&, least = height - random.exponential()](double offset) {
            std::vector<double> trial = hyper;
            trial[step % hyper.size()] += offset;
            const double there = density(trial);
            if (!(there > least) || std::isinf(there))
                return false;
            hyper = std::move(trial);
            height = there;
            return true;
        });
    return hyper;
}

// About the rough fit, as far as the bounds and the law of their mean allow.
void start_cells(const Net& net, const Conditions& at, const Buffer& fit, std::span<double> values,
                 Random& random) {
    const Lattice& lattice = net.lattice;
    const std::span<const double> given = at.scales.subspan(net.first_parameter);
    const std::span<double> cells = values.subspan(lattice.sites.begin, lattice.sites.size);
    const auto scatter = [&](double& cell, double middle, double half) {
        middle = std::clamp(std::isfinite(middle) ? middle : 0, lattice.bounds.lower, lattice.bounds.upper);
        cell = std::lerp(std::max(middle - half, lattice.bounds.lower),
                         std::min(middle + half, lattice.bounds.upper), random.uniform());
    };
    for (std::size_t j = 0; j < cells.size(); ++j)
        scatter(cells[j], fit[lattice.sites.begin + j] / at.scales[lattice.sites.begin + j],
                std::abs(given[Lattice::scale]));
    if (!lattice.level)
        return;
    const auto is_possible = [&] {
        const double mean = std::reduce(cells.begin(), cells.end()) / static_cast<double>(cells.size());
        return std::isfinite(lattice.level->log_density((mean - given[Lattice::level_location]) /
                                                        given[Lattice::level_scale]));
    };
    for (int tries = 0; !is_possible(); ++tries) {
        if (tries == 1000)
            throw std::runtime_error(
                "no start was found between the bounds of a `differences` prior that its level allows");
        const double middle =
            given[Lattice::level_location] + given[Lattice::level_scale] * lattice.level->draw(random);
        for (double& cell : cells)
            scatter(cell, middle, 1e-3 * std::abs(given[Lattice::scale]));
    }
}

} // namespace

// Each free site is within a few of the data's own standard deviations of 0, unless its law forbids that.
Carried first_state(const Problem& problem, Random& random) {
    const auto conditioner = problem.model->conditioner();
    Buffer fit;
    Carried state{.hyper = first_hyper(problem, *conditioner, fit, random)};
    state.windows.assign(state.hyper.size(), 0.3);
    state.strides.assign(state.hyper.size(), 0.1);
    const Conditions at = conditioner->conditions(state.hyper);
    const auto reach = [&](std::size_t site) {
        return 3 * at.noise_scales.front() /
               (problem.units.front() * problem.lengths[site] * std::abs(at.scales[site]));
    };
    state.values.resize(problem.size());
    for (const auto& [range, shape] : problem.free_sites)
        for (std::size_t j = range.begin; j < range.begin + range.size; ++j) {
            const double drawn = shape.law->from_normal(3 * random.uniform() - 1.5);
            const double shrunk = drawn * std::min(1.0, reach(j) / std::sqrt(shape.variance));
            state.values[j] =
                shape.law->log_density(shrunk) > shape.law->log_density(drawn) - 10 ? shrunk : drawn;
        }
    for (const Net& net : problem.nets)
        start_cells(net, at, fit, state.values, random);
    overlay(problem.model->start, state.values);
    if (problem.counts)
        for (const double count : problem.counts->values)
            state.centres.push_back(count + Counts::first_guess);
    state.slacks.resize(problem.size());
    std::ranges::generate(state.slacks, [&] { return random.exponential(); });
    return state;
}

} // namespace bip::sites
