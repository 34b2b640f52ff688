#include "runtime/kernels/markov/collapsed_path.hpp"

namespace bip::markov {

CollapsedPath::CollapsedPath(const Path& path, const Terms& terms, std::span<const double> steps,
                             Random& random)
    : path_(path), terms_(terms), variances_(path.unit_variances()), scales_(path.size() + 1),
      seen_(path.size()), ahead_(path.size() + 1), noises_(path.data.size()) {
    const std::vector<double> positions = path.positions(terms, steps);
    path.noises(terms, positions, noises_);
    path.noise_laws.draw_variances_given(0, noises_, variances_.data, random);
    path.step_laws.draw_variances_given(0, steps, variances_.steps, random);
    variances_.steps.push_back(1);
    std::ranges::transform(terms.step_scales, scales_.begin(), [](double scale) { return std::abs(scale); });
    cut_ties(positions, random);
    gather(0, path.size());
    look_ahead(0, path.size());
}

Variances CollapsedPath::release() && {
    variances_.steps.pop_back();
    if (path_.first_is_mean)
        variances_.steps[0] = mean_variance_;
    return std::move(variances_);
}

// A tie spoils the Markov property. Conditioning on auxiliary variables restores it, and leaves tethers:
// normal factors on single positions.
void CollapsedPath::cut_ties(std::span<const double> positions, Random& random) {
    if (path_.returns()) {
        tethers_.resize(path_.size());
        const Belief pin{path_.return_from == 0 ? 0 : positions[path_.return_from - 1], certain};
        tethers_.back() = pin;
        if (path_.return_from > 0)
            tethers_[path_.return_from - 1] = pin;
    }
    if (path_.first_is_mean) {
        // With P x = x − mean(x) and r = n τ², the prior on the mean is exp(−|x|²/2r + |P x|²/2r). The
        // density of c ~ N(P x, r P) cancels the second term, and leaves N(x[t]; c[t], r) at each step.
        mean_variance_ = variances_.steps[0];
        const auto count = static_cast<double>(path_.size());
        const double variance = count * variance_added(0);
        double mean = 0;
        for (const double position : positions) {
            tethers_.push_back({Belief{position, variance}.draw(random.normal()), variance});
            mean += tethers_.back().mean / count;
        }
        for (Belief& tether : tethers_)
            tether.mean -= mean;
        scales_[0] = std::sqrt(vague);
        variances_.steps[0] = 1;
    }
}

void CollapsedPath::gather(std::size_t begin, std::size_t end) {
    for (std::size_t t = begin; t < end; ++t) {
        Belief belief = tether(t);
        for (std::size_t k = path_.first_datum[t]; k < path_.first_datum[t + 1]; ++k) {
            const Belief datum{terms_.values[k],
                               terms_.noise_scales[k] * terms_.noise_scales[k] * variances_.data[k]};
            belief = belief.is_vague() ? datum : combine(belief, datum);
        }
        seen_[t] = belief;
    }
}

void CollapsedPath::look_ahead(std::size_t begin, std::size_t end) {
    Belief belief = ahead_[end];
    for (std::size_t t = end; t-- > begin;)
        ahead_[t] = belief = combine(belief.widened(variance_added(t + 1)), seen_[t]);
}

void CollapsedPath::draw_positions(std::size_t begin, Belief behind, std::span<double> positions,
                                   Random& random) const {
    if (positions.size() > 8)
        random.fill_normal(positions);
    else
        std::ranges::generate(positions, [&] { return random.normal(); });
    positions[0] = combine(behind, ahead_[begin].widened(variance_added(begin))).draw(positions[0]);
    for (std::size_t i = 1, t = begin; i < positions.size(); ++i, ++t)
        positions[i] = combine({positions[i - 1], variance_added(t)}, ahead_[t]).draw(positions[i]);
}

void CollapsedPath::redraw_step(std::size_t t, double difference, Random& random) {
    if (scales_[t] > 0 && !step_laws().is_normal(t))
        variances_.steps[t] = step_laws().mixing(t).draw_given(difference / scales_[t], random);
}

void CollapsedPath::redraw_data(std::size_t begin, std::span<const double> positions, Random& random) {
    const std::size_t end = begin + positions.size();
    const auto [first, count] = path_.data_of(begin, end);
    for (std::size_t t = begin; t < end; ++t)
        for (std::size_t k = path_.first_datum[t]; k < path_.first_datum[t + 1]; ++k)
            noises_[k - first] = (terms_.values[k] - positions[t - begin]) / terms_.noise_scales[k];
    path_.noise_laws.draw_variances_given(first, std::span(noises_).first(count),
                                          std::span(variances_.data).subspan(first, count), random);
    gather(begin, end);
}

void CollapsedPath::refresh(std::size_t begin, std::size_t end, Belief behind, Random& random) {
    positions_.resize(end - begin + 1);
    draw_positions(begin, behind, positions_, random);
    redraw_data(begin, std::span(positions_).subspan(1), random);
    for (std::size_t t = begin; t < end; ++t)
        redraw_step(t, positions_[t - begin + 1] - positions_[t - begin], random);
    look_ahead(begin, end);
}

} // namespace bip::markov
