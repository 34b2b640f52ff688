// Checks that the kernel applies, and sums the data into a quadratic.
#include "runtime/kernels/banded/problem.hpp"

#include "runtime/kernels/collapsed/tuning.hpp"
#include "runtime/kernels/linear_facts.hpp"

#include <numeric>

namespace bip::banded {
namespace {

std::optional<std::string> obstacle_in(const LinearModel& model, const MarkovPath& path) {
    if (model.data.empty() || !are_normal(model.noise_laws) || !is_one_group(model.noise_groups))
        return "the noise is not normal, with at most one unknown scale";
    if (model.offsets_vary)
        return "the prediction has unknown terms beside the path";
    const auto is_whole = [&](IndexRange range) { return range.size == model.laws.size(); };
    if (!std::ranges::all_of(model.zero_sums, is_whole))
        return "only a part of the path is tied at both ends";
    const bool needs_density = path.first_is_mean || !model.zero_sums.empty();
    if (needs_density && model.laws[path.latents.front()]->mass_at_zero() > 0)
        return "the law of the path's mean, or of its tied steps, has an atom";
    return std::nullopt;
}

// The data in units of their noise, over that of the first.
void sum_data(Problem& problem, const Sparse& sight, const Conditions& conditions, std::size_t width) {
    const std::size_t first_node = problem.mean ? 0 : 1;
    problem.band = Matrix(problem.nodes(), width + 1);
    problem.pulls.resize(problem.nodes());
    problem.row_sums.resize(problem.nodes());
    std::vector<double> row;
    for (std::size_t i = 0; i < sight.rows(); ++i) {
        const double weight = conditions.noise_scales.front() / conditions.noise_scales[i];
        const double datum = weight * (problem.model->data[i] - conditions.offsets[i]);
        problem.data_squares += datum * datum;
        problem.greatest_datum = std::max(problem.greatest_datum, std::abs(datum));
        if (sight.starts[i] == sight.starts[i + 1])
            continue;
        const std::size_t first = sight.places[sight.starts[i]];
        row.assign(sight.places[sight.starts[i + 1] - 1] - first + 1, 0);
        for (std::size_t at = sight.starts[i]; at < sight.starts[i + 1]; ++at)
            row[sight.places[at] - first] += weight * sight.values[at];
        const double sum = std::reduce(row.begin(), row.end());
        for (std::size_t k = 0; k < row.size(); ++k) {
            const std::size_t node = first_node + first + k;
            add_scaled(problem.band.row(node).first(row.size() - k), row[k], std::span(row).subspan(k));
            problem.pulls[node] += row[k] * datum;
            problem.row_sums[node] += row[k] * sum;
        }
    }
    for (std::size_t node = 0; node < problem.nodes(); ++node) {
        double& strength = problem.strengths.emplace_back(-problem.band(node, 0));
        for (const double entry : problem.band.row(node))
            strength += 2 * std::abs(entry);
    }
}

// Beyond the data the path's variance has no bound, and would swamp the digits of the rest.
bool are_ends_seen(const Problem& problem) {
    constexpr std::size_t most_unseen = 4;
    std::vector<double> diagonal(problem.nodes());
    for (std::size_t node = 0; node < problem.nodes(); ++node)
        diagonal[node] = problem.band(node, 0);
    const auto is_seen = [least = 1e-6 * std::ranges::max(diagonal)](double own) { return own > least; };
    const std::size_t count = std::min(most_unseen + 1, diagonal.size());
    return std::ranges::any_of(std::span(diagonal).first(count), is_seen) &&
           std::ranges::any_of(std::span(diagonal).last(count), is_seen);
}

// Smooth stretches of data have tiny fourth differences, unless they are noisy.
double apparent_noise(std::span<const double> data) {
    if (data.size() <= 4)
        return std::ranges::max(data) - std::ranges::min(data);
    std::vector<double> sizes;
    for (std::size_t i = 4; i < data.size(); ++i)
        sizes.push_back(std::abs(data[i] + data[i - 4] - 4 * (data[i - 1] + data[i - 3]) + 6 * data[i - 2]));
    const auto quartile = sizes.begin() + static_cast<std::ptrdiff_t>(sizes.size() / 4);
    std::ranges::nth_element(sizes, quartile);
    return *quartile / 8;
}

std::optional<std::string> obstacle_in_data(const Problem& problem, const Conditions& conditions) {
    // The sight's least entries were dropped without regard to the units of their rows.
    constexpr double widest_ratio = 1e6;
    if (const auto [least, greatest] = std::ranges::minmax(conditions.noise_scales);
        greatest > widest_ratio * least)
        return "the data's noise scales are over a million times apart";
    if (!are_ends_seen(problem))
        return "the data do not reach both ends of the path";
    const double level =
        problem.is_noise_known() ? level_of(conditions) : std::pow(apparent_noise(problem.model->data), -2);
    if (!problem.keeps_digits(100 * level))
        return "the data are too precise";
    if (!problem.mean)
        return std::nullopt;
    const double scale = problem.mean->gain * conditions.scales[problem.mean->latent];
    if (scale * scale * level * std::reduce(problem.row_sums.begin(), problem.row_sums.end()) < 100)
        return "the data say too little of the path's mean, beside its prior";
    return std::nullopt;
}

// A blur leaves about four directions in each width of H.
bool is_collapsed_quicker(const Problem& problem) {
    const std::size_t width = problem.width_leaving(1e-3);
    const std::size_t rank =
        std::min({4 * problem.nodes() / width, problem.nodes(), problem.model->data.size()});
    return collapsed::draw_cost(problem.nodes(), rank) <
           static_cast<double>(problem.nodes()) * step_cost(width);
}

std::optional<std::string> fit_laws(Problem& problem) {
    std::vector<bool> is_left_out(problem.model->laws.size());
    if (problem.mean)
        is_left_out[problem.mean->latent] = true;
    if (auto reason = problem.fit(problem.model->laws, is_left_out))
        return reason;
    for (Step& step : problem.steps) {
        step.mixture = problem.mixture_of[step.latent];
        if (step.mixture == nullptr)
            continue;
        const collapsed::Ladder& ladder = step.mixture->rungs.ladder();
        if (ladder.variances.size() >= Lottery::most_rungs)
            return "a prior law spans too many orders of magnitude";
        step.lottery = &problem.lotteries.try_emplace(step.mixture, ladder).first->second;
    }
    return std::nullopt;
}

} // namespace

double step_cost(std::size_t width) {
    return 2000 + 18 * std::pow(static_cast<double>(width), 2);
}

std::size_t Problem::width_leaving(double share) const {
    std::vector<double> masses(band.columns);
    for (std::size_t node = 0; node < nodes(); ++node)
        for (std::size_t gap = 0; gap < masses.size(); ++gap)
            masses[gap] += std::abs(band(node, gap));
    double room = share * std::reduce(masses.begin(), masses.end());
    std::size_t width = full_width();
    for (; width > 1 && masses[width] <= room; --width)
        room -= masses[width];
    return width;
}

std::expected<Problem, std::string> prepare(const LinearModelRef& model, const MarkovPath& path,
                                            const Sparse& sight, bool is_wanted) {
    constexpr std::size_t most_width = 1024;
    if (const auto reason = obstacle_in(*model, path))
        return std::unexpected(*reason);
    std::size_t width = 1;
    for (std::size_t i = 0; i < sight.rows(); ++i)
        if (sight.starts[i] < sight.starts[i + 1])
            width = std::max<std::size_t>(width, sight.places[sight.starts[i + 1] - 1] -
                                                     sight.places[sight.starts[i]]);
    if (width > most_width)
        return std::unexpected("a datum sees cells that are over 1024 apart");

    Problem problem;
    problem.model = model;
    problem.is_tied = !model->zero_sums.empty();
    for (std::size_t t = path.first_is_mean ? 1 : 0; t < path.latents.size(); ++t)
        problem.steps.push_back({path.latents[t], path.gains[t]});
    if (path.first_is_mean)
        problem.mean = {path.latents.front(), path.gains.front()};

    const auto conditioner = model->conditioner();
    Random random(0);
    const Conditions conditions = conditioner->conditions(possible_hyper(*model, *conditioner, random).hyper);
    sum_data(problem, sight, conditions, width);
    if (const auto reason = obstacle_in_data(problem, conditions))
        return std::unexpected(*reason);
    if (!is_wanted && is_collapsed_quicker(problem))
        return std::unexpected("the blur is wide");
    if (const auto reason = fit_laws(problem))
        return std::unexpected(*reason);
    return problem;
}

} // namespace bip::banded
