#include "runtime/sketch/predictions.hpp"

#include "compiler/check/priors/law.hpp"
#include "runtime/fields/mesh.hpp"
#include "runtime/laws/special.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bip {
namespace {

// Evenly spaced among `size`.
std::vector<std::size_t> even_picks(std::size_t size, std::size_t count) {
    std::vector<std::size_t> picks(count);
    for (std::size_t i = 0; i < count; ++i)
        picks[i] = i * size / count;
    return picks;
}

// Thins the places, and gives the indexes of those that it keeps.
std::vector<std::size_t> thin(Places& places) {
    constexpr std::size_t most_data = 8192;
    constexpr std::size_t most_pixels = 1U << 17U;
    if (!places.is_image()) {
        std::vector<std::size_t> picks = even_picks(places.size(), std::min(places.size(), most_data));
        for (std::size_t i = 0; i < picks.size(); ++i)
            places.x[i] = places.x[picks[i]];
        places.x.resize(picks.size());
        return picks;
    }
    const double share = std::min(1.0, std::sqrt(most_pixels / static_cast<double>(places.size())));
    const auto thin_side = [share](std::vector<double>& edges) {
        const std::size_t size = edges.size() - 1;
        const auto count = static_cast<std::size_t>(std::ceil(share * static_cast<double>(size)));
        edges = Mesh::uniform({Domain::Kind::interval, {edges.front()}, {edges.back()}}, count).breaks;
        return even_picks(size, count);
    };
    const std::size_t stride = places.y.size() - 1;
    const std::vector<std::size_t> along_y = thin_side(places.y);
    std::vector<std::size_t> picks;
    for (const std::size_t i : thin_side(places.x))
        for (const std::size_t j : along_y)
            picks.push_back(i * stride + j);
    return picks;
}

enum Output : std::size_t { location_output, scale_output, first_parameter_output };

// Correlated noise is normal, and each datum's sd is the length of its row of the factor.
Value marginal_scale(const Observation& observation) {
    const auto& [data, location, scale] = observation.stated;
    if (!observation.factor)
        return scale;
    return multiply(
        scale, power(matrix_product(power(observation.factor, 2), filled(1, data->size), data->size), 0.5));
}

double entry_of(std::span<const double> values, std::size_t entry) {
    return values[values.size() == 1 ? 0 : entry];
}

// Of a law of counts.
double mean_count(const LawFamily& family, StepInputs parameters, std::size_t entry) {
    const checking::Counts& counts = *checking::facts_of(builtin_named(family.name))->counts;
    double mean = 1;
    for (std::size_t i = 0; i < family.shapes.size(); ++i)
        if (std::ranges::contains(std::array{counts.mean, counts.chance, counts.trials}, family.shapes[i]))
            mean *= entry_of(parameters[i], entry);
    return mean;
}

// The golden ratio's multiples fill (0, 1) evenly, however many are taken.
double even_normal(std::size_t draw) {
    return normal_quantile(std::fmod(0.5 + std::numbers::phi * static_cast<double>(draw), 1.0));
}

} // namespace

Predictions::Predictions(const Observation& observation, Places places, std::vector<Value>& wanted)
    : observation_(&observation), first_output_(wanted.size()),
      fit_{observation.variable.name, std::move(places)}, laws_(observation.laws) {
    const std::vector<std::size_t> picks = thin(fit_.places);
    for (std::size_t i = 0; i < picks.size(); ++i) {
        fit_.data.push_back(observation.stated.data->entries[picks[i]]);
        if (laws_.fixed.size() > 1)
            laws_.fixed[i] = laws_.fixed[picks[i]];
    }
    const auto want = [&](const Value& value) {
        wanted.push_back(value->size <= picks.size() ? value : gathered(value, picks));
    };
    want(observation.stated.location);
    want(marginal_scale(observation));
    std::ranges::for_each(laws_.parameters, want);
}

void Predictions::add(const Evaluator& evaluator, std::size_t member, std::size_t count) {
    constexpr double none = std::numeric_limits<double>::quiet_NaN();
    const std::size_t size = fit_.data.size();
    const std::span<const double> location = evaluator.output(first_output_ + location_output, member);
    const std::span<const double> scale = evaluator.output(first_output_ + scale_output, member);
    std::vector<std::span<const double>> parameters(laws_.parameters.size());
    for (std::size_t i = 0; i < parameters.size(); ++i)
        parameters[i] = evaluator.output(first_output_ + first_parameter_output + i, member);
    const std::vector<LawRef> varying = laws_.fixed.empty() ? laws_.at(parameters) : std::vector<LawRef>{};
    const std::vector<LawRef>& laws = varying.empty() ? laws_.fixed : varying;

    // Quantiles are exact but slow, so only a law that all the data share is asked for them.
    const bool is_shared = laws.size() == 1;
    const double shared_noise = is_shared ? laws.front()->from_normal(even_normal(draws_)) : none;
    const double shared_median =
        is_shared && !laws.front()->is_symmetric() ? laws.front()->from_normal(0) : 0;
    const Random stream(0, 0, draws_++);
    centres_.reserve(count * size);
    new_data_.reserve(count * size);
    for (std::size_t i = 0; i < size; ++i) {
        double noise = shared_noise;
        double centre = shared_median;
        if (laws.size() > 1) {
            Random random = stream;
            noise = laws[i]->draw(random);
            centre = laws[i]->is_symmetric() ? 0 : none;
        }
        if (laws_.family->is_count)
            centre = laws_.is_truncated() ? none : mean_count(*laws_.family, parameters, i);
        centres_.push_back(entry_of(location, i) + entry_of(scale, i) * centre);
        new_data_.push_back(entry_of(location, i) + entry_of(scale, i) * noise);
    }
}

Fit Predictions::fit() const {
    Fit fit = fit_;
    const auto has_gaps = [](const Band& band) {
        return std::ranges::any_of(band.q50, [](double value) { return std::isnan(value); });
    };
    fit.prediction = band_of(MatrixView::of(centres_, draws_, fit.data.size()));
    if (has_gaps(fit.prediction))
        fit.prediction = {};
    if (!observation_->is_sorted)
        fit.new_data = band_of(MatrixView::of(new_data_, draws_, fit.data.size()));
    return fit;
}

} // namespace bip
