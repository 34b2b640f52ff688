#include "runtime/kernels/markov/run_shift.hpp"

#include <numbers>

namespace bip::markov {
namespace {

double normal_density(double gap, double variance) {
    return std::exp(-gap * gap / (2 * variance)) / std::sqrt(2 * std::numbers::pi * variance);
}

// Student's law with 2 degrees of freedom, about the belief's mean.
double wide_density(double value, Belief belief) {
    const double spread = 2 * belief.variance + (value - belief.mean) * (value - belief.mean);
    return belief.variance / (spread * std::sqrt(spread));
}

double draw_wide(Belief belief, Random& random) {
    const double level = random.uniform();
    return belief.draw((2 * level - 1) / std::sqrt(2 * level * (1 - level)));
}

} // namespace

// Whether the run can move depends on the model and θ alone.
bool RunShifter::prepare(Belief behind) {
    const Path& path = collapsed_.path();
    const Terms& terms = collapsed_.terms();
    right_ = collapsed_.ahead(end_);
    if (collapsed_.scale(begin_) == 0 || (collapsed_.scale(end_) == 0 && !right_.is_vague()) ||
        path.data_of(begin_, end_).size == 0)
        return false;

    positions_.resize(end_ - begin_ + 2);
    collapsed_.draw_positions(begin_, behind, positions_, random_);
    left_ = {behind.mean - positions_[1], behind.variance};
    right_.mean -= positions_[end_ - begin_];

    residuals_.clear();
    tethers_ = {};
    for (std::size_t t = begin_; t < end_; ++t) {
        const double position = positions_[t - begin_ + 1];
        if (const Belief tether = collapsed_.tether(t); !tether.is_vague())
            tethers_ = combine(tethers_, {tether.mean - position, tether.variance});
        for (std::size_t k = path.first_datum[t]; k < path.first_datum[t + 1]; ++k)
            residuals_.push_back(terms.values[k] - position);
    }
    noises_.resize(residuals_.size());
    data_ = weighted_mean(residuals_, std::span(terms.noise_scales).subspan(path.first_datum[begin_]));
    data_.variance *= 1.5;
    return tethers_.variance > 2 * certain;
}

double RunShifter::step_density(std::size_t t, double difference) const {
    const double scale = collapsed_.scale(t);
    return collapsed_.step_laws().law(t).density(difference / scale) / scale;
}

double RunShifter::draw_step(std::size_t t) {
    return collapsed_.scale(t) * collapsed_.step_laws().law(t).draw(random_);
}

// With nothing known ahead, the step out is free: it integrates to 1 and plays no part.
RunShifter::Placing RunShifter::propose(Joint joint) {
    if (joint == both) {
        const double step_in = draw_step(begin_);
        const double step_out = draw_step(end_);
        const Belief shift =
            combine({left_.mean + step_in, left_.variance}, {right_.mean - step_out, right_.variance});
        return {shift.draw(random_.normal()), step_in, step_out};
    }
    const double left_place = left_.draw(random_.normal());
    const double right_place = right_.draw(random_.normal());
    if (joint == left) {
        const double step_in = draw_step(begin_);
        return {left_place + step_in, step_in, right_place - left_place - step_in};
    }
    if (joint == right) {
        const double step_out = draw_step(end_);
        return {right_place - step_out, right_place - step_out - left_place, step_out};
    }
    const double shift = draw_wide(data_, random_);
    return {shift, shift - left_place, right_place - shift};
}

double RunShifter::log_weight(const Placing& placing) {
    const std::size_t first = collapsed_.path().first_datum[begin_];
    for (std::size_t i = 0; i < residuals_.size(); ++i)
        noises_[i] = (residuals_[i] - placing.shift) / collapsed_.terms().noise_scales[first + i];
    const double log_data = collapsed_.path().noise_laws.log_density(first, noises_) -
                            std::pow(placing.shift - tethers_.mean, 2) / (2 * tethers_.variance);

    // Each joint's density, over that of the target without its data.
    const double step_in = step_density(begin_, placing.step_in);
    const double placed = wide_density(placing.shift, data_);
    if (right_.is_vague())
        return log_data - std::log(1 + placed / step_in);
    const double step_out = step_density(end_, placing.step_out);
    double mixture = 1 / step_out + 1 / step_in + placed / (step_in * step_out);
    if (const double slack = left_.variance + right_.variance; slack > 0)
        mixture += 1 / normal_density(right_.mean - left_.mean - placing.step_in - placing.step_out, slack);
    return log_data - std::log(mixture);
}

void RunShifter::shift(std::size_t begin, std::size_t end, Belief behind) {
    begin_ = begin;
    end_ = end;
    if (!prepare(behind))
        return;
    const std::span run = std::span(positions_).subspan(1, end - begin);
    Placing placing{0, run.front() - positions_.front(), positions_.back() - run.back()};
    double weight = log_weight(placing);
    // Where a density underflows, the weight is unknown. No move enters or leaves such a state.
    if (!std::isfinite(weight))
        return;
    bool moved = false;
    for (int attempt = 0; attempt < 2; ++attempt) {
        const Placing proposal = propose(static_cast<Joint>(random_.below(right_.is_vague() ? 2 : 4)));
        const double proposed = log_weight(proposal);
        ++proposals_;
        if (std::isfinite(proposed) && proposed - weight > -random_.exponential()) {
            placing = proposal;
            weight = proposed;
            moved = true;
            ++accepted_;
        }
    }
    if (!moved)
        return;
    for (double& position : run)
        position += placing.shift;
    collapsed_.redraw_step(begin, placing.step_in, random_);
    if (!right_.is_vague())
        collapsed_.redraw_step(end, placing.step_out, random_);
    collapsed_.redraw_data(begin, run, random_);
    collapsed_.look_ahead(begin, end);
}

void RunShifter::count_shifts(Chain& chain) const {
    chain.proposals += proposals_;
    chain.accepted += accepted_;
}

} // namespace bip::markov
