#include "runtime/kernels/markov/path.hpp"

#include "runtime/laws/standard.hpp"

#include <cmath>
#include <numeric>

namespace bip::markov {

void LawList::push_back(const StandardLaw& law) {
    if (laws_.empty() || laws_.back() != &law)
        stretch_ends_.push_back(laws_.size());
    stretch_of_.push_back(stretch_ends_.size() - 1);
    ++stretch_ends_.back();
    laws_.push_back(&law);
    mixings_.push_back(law.is_normal() ? nullptr : law.mixing());
}

bool LawList::all_normal() const {
    return std::ranges::all_of(laws_, &StandardLaw::is_normal);
}

void LawList::for_each_stretch(std::size_t first, std::size_t count, auto use) const {
    for (std::size_t offset = 0; offset < count;) {
        const std::size_t end = std::min(stretch_ends_[stretch_of_[first + offset]] - first, count);
        use(first + offset, offset, end - offset);
        offset = end;
    }
}

double LawList::log_density(std::size_t first, std::span<const double> values) const {
    double sum = 0;
    for_each_stretch(first, values.size(), [&](std::size_t i, std::size_t offset, std::size_t count) {
        sum += law(i).log_density_sum(values.subspan(offset, count));
    });
    return sum;
}

void LawList::draw_variances(std::size_t first, std::span<double> variances, Random& random) const {
    for_each_stretch(first, variances.size(), [&](std::size_t i, std::size_t offset, std::size_t count) {
        if (is_normal(i))
            std::ranges::fill(variances.subspan(offset, count), 1);
        else
            mixing(i).draw_many(variances.subspan(offset, count), random);
    });
}

void LawList::draw_variances_given(std::size_t first, std::span<const double> values,
                                   std::span<double> variances, Random& random) const {
    for_each_stretch(first, values.size(), [&](std::size_t i, std::size_t offset, std::size_t count) {
        if (!is_normal(i))
            mixing(i).draw_many_given(values.subspan(offset, count), variances.subspan(offset, count),
                                      random);
    });
}

Path::Path(LinearModelRef linear_model, const MarkovPath& path)
    : model(std::move(linear_model)), latents(path.latents), gains(path.gains),
      first_is_mean(path.first_is_mean), return_from(size()), data(path.seen.size()), first_datum(size() + 1),
      normal_(normal_law()) {
    for (std::size_t t = 0; t < size(); ++t) {
        step_laws.push_back(*model->laws[latents[t]]);
        untied_step_laws.push_back(first_is_mean && t == 0 ? *normal_ : step_laws.law(t));
    }
    if (!model->zero_sums.empty())
        return_from -= model->zero_sums.front().size;

    const auto step_of = [&](std::size_t datum) {
        return path.weights[datum] == 0 ? size() : std::min(path.seen[datum], size());
    };
    std::ranges::iota(data, 0UZ);
    std::ranges::stable_sort(data, {}, step_of);
    for (const std::size_t datum : data) {
        const bool sees = step_of(datum) < size();
        if (sees)
            ++first_datum[step_of(datum) + 1];
        inverse_weights.push_back(sees ? 1 / path.weights[datum] : 1);
        noise_laws.push_back(*model->noise_laws[datum]);
    }
    std::partial_sum(first_datum.begin(), first_datum.end(), first_datum.begin());
}

void Path::read(const Conditions& conditions, Terms& terms) const {
    terms.step_scales.resize(size());
    terms.values.resize(data.size());
    terms.noise_scales.resize(data.size());
    for (std::size_t t = 0; t < size(); ++t)
        terms.step_scales[t] = gains[t] * conditions.scales[latents[t]];
    for (std::size_t k = 0; k < data.size(); ++k) {
        terms.values[k] = (model->data[data[k]] - conditions.offsets[data[k]]) * inverse_weights[k];
        terms.noise_scales[k] = conditions.noise_scales[data[k]] * std::abs(inverse_weights[k]);
    }
}

Variances Path::unit_variances() const {
    return {std::vector(size(), 1.0), std::vector(data.size(), 1.0)};
}

std::vector<double> Path::positions(const Terms& terms, std::span<const double> steps) const {
    std::vector<double> result(size());
    double position = 0;
    double sum = 0;
    for (std::size_t t = 0; t < size(); ++t) {
        result[t] = position += terms.step_scales[t] * steps[t];
        sum += position;
    }
    if (first_is_mean) {
        const double excess = sum / static_cast<double>(size()) - result.front();
        for (double& entry : result)
            entry -= excess;
    }
    return result;
}

void Path::noises(const Terms& terms, std::span<const double> positions, std::span<double> out) const {
    std::ranges::copy(terms.values, out.begin());
    for (std::size_t t = 0; t < size(); ++t)
        for (std::size_t k = first_datum[t]; k < first_datum[t + 1]; ++k)
            out[k] -= positions[t];
    std::ranges::transform(out, terms.noise_scales, out.begin(), std::divides{});
}

void Path::to_model_order(std::span<const double> steps, std::span<double> model_latents) const {
    for (std::size_t t = 0; t < size(); ++t)
        model_latents[latents[t]] = steps[t];
}

} // namespace bip::markov
