#include "runtime/kernels/markov/step_moves.hpp"

namespace bip::markov {
namespace {

constexpr double farthest_exchange = 20;
constexpr double least_exchanged = 30; // of the two standard variances together

// Accepts with probability exp(gain/2) · √(spread / new_spread). Most gains are so near 0 that the bounds
// 1 + g ≤ exp(g) ≤ 1/(1 − g) decide.
bool accepts(double uniform, double spread, double new_spread, double gain) {
    const double level = uniform * uniform * new_spread;
    return level < spread * (1 + gain) || (level * (1 - gain) < spread && level < spread * std::exp(gain));
}

} // namespace

void StepMoves::start(std::size_t begin, std::size_t end) {
    begin_ = next_ = begin;
    proposals_.resize(end - begin);
    uniforms_.resize(2 * proposals_.size());
    collapsed_.step_laws().draw_variances(begin, proposals_, random_);
    random_.fill_uniform(uniforms_);
}

Belief StepMoves::advance(std::size_t stop, Belief behind) {
    const std::span variances = collapsed_.step_variances();
    for (std::size_t t = next_; t < stop; ++t) {
        // The likelihood of a step's variance v is N(gap; 0, rest + v).
        const std::size_t i = t - begin_;
        const double scale = collapsed_.scale(t);
        const double gap = collapsed_.ahead(t).mean - behind.mean;
        const double rest = collapsed_.ahead(t).variance + behind.variance;
        const double before = rest + scale * scale * variances[t];
        const double after = rest + scale * scale * proposals_[i];
        if (accepts(uniforms_[2 * i], before, after, gap * gap * (after - before) / (after * before)))
            variances[t] = proposals_[i];

        // Only a large variance that the data can feel is worth moving. An exchange leaves the test as it is.
        const auto reach =
            static_cast<std::size_t>(1 + farthest_exchange * std::pow(uniforms_[2 * i + 1], 2));
        const std::size_t other = std::min(t + reach, collapsed_.path().size());
        const double pair = variances[t] + variances[other];
        if (scale * collapsed_.scale(other) * pair > behind.variance + collapsed_.ahead(other).variance &&
            pair > least_exchanged)
            try_exchange(t, other, behind);

        behind = combine(behind.widened(collapsed_.variance_added(t)), collapsed_.seen(t));
    }
    next_ = stop;
    return behind;
}

// The prior cancels. The likelihood is the product of the predictions that two filters make between the
// steps.
void StepMoves::try_exchange(std::size_t first, std::size_t second, Belief behind) {
    const LawList& laws = collapsed_.step_laws();
    if (&laws.law(first) != &laws.law(second))
        return;
    const std::span variances = collapsed_.step_variances();
    const auto added = [&](std::size_t t, std::size_t source) {
        return collapsed_.scale(t) * collapsed_.scale(t) * variances[source];
    };
    Belief kept = behind.widened(added(first, first));
    Belief exchanged = behind.widened(added(first, second));
    double spread_ratio = 1;
    double gain = 0;
    const auto compare = [&](Belief evidence) {
        const double kept_precision = 1 / (kept.variance + evidence.variance);
        spread_ratio *= kept_precision * (exchanged.variance + evidence.variance);
        gain += std::pow(kept.mean - evidence.mean, 2) * kept_precision -
                std::pow(exchanged.mean - evidence.mean, 2) / (exchanged.variance + evidence.variance);
    };
    for (std::size_t t = first; t < second; ++t) {
        compare(collapsed_.seen(t));
        kept = combine(kept, collapsed_.seen(t)).widened(added(t + 1, t + 1));
        exchanged =
            combine(exchanged, collapsed_.seen(t)).widened(added(t + 1, t + 1 == second ? first : t + 1));
    }
    compare(collapsed_.ahead(second));
    if (accepts(random_.uniform(), 1, spread_ratio, gain)) {
        std::swap(variances[first], variances[second]);
        collapsed_.look_ahead(first, second);
    }
}

} // namespace bip::markov
