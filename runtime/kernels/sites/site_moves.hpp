// Moves of one site, in four chains at once. As a function of its change δ, the site's log density is
//
//     slope · δ − curvature · δ² / 2 + Σ log law(rates[k] · (value + δ − anchors[k])).
//
// Each site also carries a slack ~ Exp(1): the depth of its slice below the density. A move that keeps the
// slice's height, and has no preferred direction, needs no random number and no rejection.
#pragma once

#include "runtime/kernels/sites/dice.hpp"
#include "runtime/kernels/sites/problem.hpp"

#include <bit>

namespace bip::sites {

struct Site {
    Quad value;
    Quad slack;
};

template <std::size_t count>
struct Surroundings {
    Quad slope;
    Quad curvature;
    std::array<Quad, count> anchors;
    std::array<Quad, count> rates; // all of one size
    Support bounds;
};

// Keeps an unseen site's slice finite.
inline constexpr double least_curvature = 1e-280;

struct Interval {
    Quad lower;
    Quad upper;

    // To where curvature · δ² / 2 − slope · δ ≤ slack. No digits cancel in these forms of the roots.
    void cut(Quad slope, Quad curvature, Quad reciprocal, Quad slack) {
        const Quad sum = magnitude(slope) + root(slope * slope + 2 * curvature * slack);
        const Quad far = sum * reciprocal;
        const Quad near = 2 * slack / sum;
        lower = greater(lower, slope > 0 ? -near : -far);
        upper = lesser(upper, slope > 0 ? far : near);
    }
};

template <std::size_t count>
void sort_lanes(std::array<Quad, count>& values) {
    for (std::size_t pass = 0; pass < count; ++pass)
        for (std::size_t k = pass % 2; k + 1 < count; k += 2) {
            const Quad least = lesser(values[k], values[k + 1]);
            values[k + 1] = greater(values[k], values[k + 1]);
            values[k] = least;
        }
}

// For Laplace's law with this rate. The slice is an interval, and the site goes to its mirror image in that,
// or, if `fresh` is given, to a uniform point of it. The potential is the greatest of count + 1
// parabolas, one for each gap between the anchors, so its slice is the intersection of theirs.
template <std::size_t count>
Site across_slice(Site site, const Surroundings<count>& around, Quad rate, Dice* fresh) {
    std::array<Quad, count> kinks;
    Quad here{};      // Σ |kink|
    Quad intercept{}; // of the line that Σ |δ − kink| follows in a gap
    for (std::size_t k = 0; k < count; ++k) {
        kinks[k] = around.anchors[k] - site.value;
        here += magnitude(kinks[k]);
        intercept += kinks[k];
    }
    sort_lanes(kinks);
    const Quad curvature = around.curvature + least_curvature;
    const Quad reciprocal = 1 / curvature;
    Interval slice{around.bounds.lower - site.value, around.bounds.upper - site.value};
    for (std::size_t gap = 0; gap <= count; ++gap) {
        const double incline = 2 * static_cast<double>(gap) - count;
        slice.cut(around.slope - rate * incline, curvature, reciprocal,
                  site.slack + rate * greater(here - intercept, Quad{}));
        if (gap < count)
            intercept -= 2 * kinks[gap];
    }
    Quad change = slice.lower + slice.upper;
    if (fresh != nullptr)
        change = slice.lower + (slice.upper - slice.lower) * fresh->uniform();
    Quad there{};
    for (const Quad kink : kinks)
        there += magnitude(change - kink);
    const Quad rise = change * (curvature * change / 2 - around.slope) + rate * (there - here);
    return {lesser(greater(site.value + change, everywhere(around.bounds.lower)),
                   everywhere(around.bounds.upper)),
            greater(site.slack - rise, everywhere(1e-20))};
}

template <std::size_t count>
std::array<Quad, count> log_densities(const StandardLaw& law, const std::array<Quad, count>& points) {
    const auto numbers = std::bit_cast<std::array<double, count * lanes>>(points);
    std::array<double, count * lanes> terms;
    law.log_densities(numbers, terms);
    return std::bit_cast<std::array<Quad, count>>(terms);
}

// Metropolis moves of a cell, for any law.
template <std::size_t count>
class Metropolis {
public:
    Metropolis(Site site, const Surroundings<count>& around, const Shape& shape)
        : site_(site), start_(site.value), around_(around), shape_(shape),
          log_prior_(log_prior_at(site.value)) {}

    Site site() const { return site_; }

    // Finds a point near the mode, and about the precision there. Neither depends on the site's own value.
    void aim() {
        const Quad pull = around_.slope + around_.curvature * start_;
        for (int pass = 0; pass < (shape_.softening > 0 ? 3 : 1); ++pass) {
            Quad sum = pull;
            precision_ = around_.curvature + least_curvature;
            for (std::size_t k = 0; k < count; ++k) {
                const Quad rate = around_.rates[k];
                const Quad distance = pass == 0 ? Quad{} : rate * (centre_ - peak(k));
                const Quad weight = rate * rate / (shape_.variance + shape_.softening * distance * distance);
                sum += weight * peak(k);
                precision_ += weight;
            }
            centre_ = sum / precision_;
        }
    }

    void reflect() { try_value(2 * centre_ - site_.value); }

    // A random step, or a reflection that exchanges two of the factors' peaks.
    void wander(Dice& dice) {
        const Quad step = dice.normal() / root(precision_);
        try_value(each_lane([&](std::size_t lane) {
            const std::uint64_t bits = dice.of(lane).bits();
            if (count < 2 || bits % 2 == 0)
                return site_.value[lane] + (bits % 8 < 2 ? 6 : 2) * step[lane];
            const auto place = [&](std::size_t k) { return k < count ? peak(k)[lane] : likeliest(lane); };
            return place((bits >> 8U & 0xFFFFU) % (count + 1)) + place((bits >> 32U) % (count + 1)) -
                   site_.value[lane];
        }));
    }

private:
    Quad peak(std::size_t k) const { return around_.anchors[k] + shape_.middle / around_.rates[k]; }
    double likeliest(std::size_t lane) const {
        return start_[lane] + around_.slope[lane] / around_.curvature[lane];
    }

    Quad log_likelihood(Quad value) const {
        const Quad change = value - start_;
        return change * (around_.slope - around_.curvature * change / 2);
    }

    Quad log_prior_at(Quad value) const {
        std::array<Quad, count> points;
        for (std::size_t k = 0; k < count; ++k)
            points[k] = around_.rates[k] * (value - around_.anchors[k]);
        const std::array<Quad, count> terms = log_densities(*shape_.law, points);
        Quad sum{};
        for (std::size_t k = 0; k < count; ++k)
            sum += terms[k];
        return sum;
    }

    // The proposal must be symmetric. It is taken if it lies in the slice, whose height is then kept.
    void try_value(Quad value) {
        const Quad log_prior = log_prior_at(value);
        const Quad slack =
            site_.slack + (log_prior - log_prior_) + (log_likelihood(value) - log_likelihood(site_.value));
        auto is_taken =
            slack > 0 && slack < HUGE_VAL && value >= around_.bounds.lower && value <= around_.bounds.upper;
        if (shape_.has_atom)
            is_taken = is_taken && value != 0 && site_.value != 0;
        site_ = {is_taken ? value : site_.value, is_taken ? slack : site_.slack};
        log_prior_ = is_taken ? log_prior : log_prior_;
    }

    Site site_;
    Quad start_;
    const Surroundings<count>& around_;
    const Shape& shape_;
    Quad log_prior_;
    Quad centre_{};
    Quad precision_{};
};

// For a normal law or Laplace's.
template <std::size_t count>
Site moved_in_slice(Site site, const Surroundings<count>& around, const Shape& shape, Dice* fresh) {
    if (shape.kind == Shape::Kind::laplace)
        return across_slice(site, around, shape.rate * magnitude(around.rates[0]), fresh);
    Surroundings<0> merged{.slope = around.slope, .curvature = around.curvature, .bounds = around.bounds};
    for (std::size_t k = 0; k < count; ++k) {
        merged.curvature += around.rates[k] * around.rates[k];
        merged.slope += around.rates[k] * around.rates[k] * (around.anchors[k] - site.value);
    }
    return across_slice(site, merged, Quad{}, fresh);
}

// One reversible move of a cell. It is random if `fresh` is given.
template <std::size_t count>
Site moved(Site site, const Surroundings<count>& around, const Shape& shape, Dice* fresh) {
    if (shape.kind != Shape::Kind::other)
        return moved_in_slice(site, around, shape, fresh);
    Metropolis moves(site, around, shape);
    moves.aim();
    if (fresh == nullptr)
        moves.reflect();
    else
        moves.wander(*fresh);
    return moves.site();
}

} // namespace bip::sites
