// A fast draw in floats over the likely rungs, and an exact one over all of them behind it.
#include "runtime/kernels/collapsed/rung_sampler.hpp"

#include "runtime/operators/vector_math.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace bip::collapsed {
namespace {

// Single rungs keep within these, so that the lanes' arithmetic stays within the range of floats.
constexpr double least_single = 1e-30;
constexpr double most_single = 1e25;
constexpr double most_shifted = 1e34;
constexpr std::size_t most_shifted_lanes = 512;

// exp(−depth) for depth ≥ 0, to the precision of a float; 0 where that is under 1e-24.
FloatPack decay(FloatPack depth) {
    constexpr float rounder = 0x1.8p23F;
    const FloatPack power = depth * -std::numbers::log2e_v<float>;
    const FloatPack shifted = power + rounder; // its low bits hold the nearest integer
    const FloatPack rest = (power - (shifted - rounder)) * std::numbers::ln2_v<float>;
    const FloatPack square = rest * rest;
    const FloatPack series =
        (1 + rest) + square * ((0.5F + rest * (1.0F / 6)) +
                               square * ((1.0F / 24 + rest * (1.0F / 120)) + square * (1.0F / 720)));
    const auto bits = std::bit_cast<IntegerPack>(series) + (std::bit_cast<IntegerPack>(shifted) << 23U);
    return depth < 55 ? std::bit_cast<FloatPack>(bits) : FloatPack{};
}

FloatPack square_root(FloatPack pack) {
#pragma omp simd
    for (std::size_t lane = 0; lane < width_of<FloatPack>; ++lane)
        pack[lane] = std::sqrt(pack[lane]);
    return pack;
}

std::size_t pick(std::span<const double> running_weights, Random& random) {
    const double level = random.uniform() * running_weights.back();
    const auto found = std::ranges::upper_bound(running_weights.first(running_weights.size() - 1), level);
    return static_cast<std::size_t>(found - running_weights.begin());
}

} // namespace

RungSampler::RungSampler(Ladder ladder) : ladder_(std::move(ladder)) {
    if (has_means()) {
        pack_shifted();
        return;
    }
    const auto& variances = ladder_.variances;
    const auto& log_weights = ladder_.log_weights;
    const double least = variances.front() == 0 ? 0 : least_single;
    auto first = static_cast<std::size_t>(std::ranges::lower_bound(variances, least) - variances.begin());
    auto end = static_cast<std::size_t>(std::ranges::lower_bound(variances, most_single) - variances.begin());
    while (end - first > lane_count - 2) {
        if (log_weights[first] < log_weights[end - 1])
            ++first;
        else
            --end;
    }
    first_single_ = first;
    single_count_ = end - first;
    for (std::size_t rung = first; rung < end; ++rung)
        set_lane(1 + rung - first, std::exp(log_weights[rung]), variances[rung], variances[rung]);

    lower_ = tail(0, first, 0, first < end ? variances[first] : most_single);
    upper_ = tail(end, variances.size(), first < end ? variances[end - 1] : 0,
                  std::numeric_limits<double>::infinity());
    for (const auto& [lane, side] : {std::pair{0UZ, &lower_}, std::pair{lane_count - 1, &upper_}})
        if (!side->running_weights.empty())
            set_lane(lane, side->running_weights.back(), side->least, side->most);
}

void RungSampler::pack_shifted() {
    std::vector<std::size_t> rungs(ladder_.means.size());
    std::ranges::iota(rungs, 0UZ);
    std::ranges::stable_sort(rungs, std::greater{},
                             [&](std::size_t rung) { return ladder_.log_weights[rung]; });
    std::size_t lanes = 0;
    float left_out = 0;
    for (const std::size_t rung : rungs) {
        const double weight = std::exp(ladder_.log_weights[rung]);
        const bool fits = weight > 1e-30 && variance(rung) > least_single && lanes < most_shifted_lanes &&
                          variance(rung) + mean(rung) * mean(rung) < most_shifted;
        if (fits && lanes % width == 0)
            shifted_.push_back({.later_weight = left_out});
        for (Shifted& earlier : std::span(shifted_).first(shifted_.size() - (fits ? 1 : 0)))
            earlier.later_weight += static_cast<float>(weight);
        if (!fits) {
            left_out += static_cast<float>(weight);
            continue;
        }
        const std::size_t lane = lanes++ % width;
        shifted_.back().weights[lane] = static_cast<float>(weight);
        shifted_.back().means[lane] = static_cast<float>(mean(rung));
        shifted_.back().variances[lane] = static_cast<float>(variance(rung));
        shifted_.back().rungs[lane] = rung;
    }
}

// Over t / base, the likelihood is at most 1.
std::size_t RungSampler::draw_shifted(const Evidence& evidence, Random& random) const {
    const double precision = std::max(evidence.slope / evidence.base, 1e-36);
    if (precision > 1e20 || precision * evidence.estimate * evidence.estimate > 1e30)
        return draw_from_all(evidence, random);
    const auto slope = static_cast<float>(precision);
    const auto root = static_cast<float>(std::sqrt(precision));
    const auto score = static_cast<float>(std::sqrt(precision) * evidence.estimate);

    std::array<FloatPack, most_shifted_lanes / width> running;
    FloatPack sum{};
    for (std::size_t i = 0; i < shifted_.size(); ++i) {
        const Shifted& pack = shifted_[i];
        const FloatPack height = 1 / square_root(1 + slope * pack.variances);
        const FloatPack gap = (score - root * pack.means) * height;
        running[i] = sum + running_total(pack.weights * height * decay(gap * gap / 2));
        sum = shuffled<[](std::size_t) { return width - 1; }>(running[i], running[i]);
        if (sum[0] < 1e-12F || pack.later_weight > 1e-8F * sum[0])
            continue;
        const FloatPack level = static_cast<float>(random.uniform()) * sum;
        IntegerPack passed{};
        for (const FloatPack& earlier : std::span(running).first(i + 1))
            passed -= std::bit_cast<IntegerPack>(earlier < level); // true is −1
        const auto lane = static_cast<std::size_t>(total(passed)[0]);
        return shifted_[lane / width].rungs[lane % width];
    }
    return draw_from_all(evidence, random);
}

RungSampler::Tail RungSampler::tail(std::size_t first, std::size_t end, double least, double most) const {
    Tail tail{.first = first, .least = least, .most = most};
    double sum = 0;
    for (std::size_t rung = first; rung < end; ++rung)
        tail.running_weights.push_back(sum += std::exp(ladder_.log_weights[rung]));
    return tail;
}

void RungSampler::set_lane(std::size_t lane, double weight, double least, double most) {
    weights_[lane % pack_count][lane / pack_count] = weight < 1e-30 ? 0 : static_cast<float>(weight);
    least_[lane % pack_count][lane / pack_count] = static_cast<float>(least);
    most_[lane % pack_count][lane / pack_count] = static_cast<float>(most);
}

std::size_t RungSampler::draw(const Evidence& evidence, Random& random) const {
    if (has_means())
        return draw_shifted(evidence, random);
    if (evidence.slope > 1e20 || evidence.surprise > 1e20)
        return draw_from_all(evidence, random);
    const auto share = static_cast<float>(random.uniform());
    const auto base = static_cast<float>(evidence.base);
    const auto slope = static_cast<float>(std::max(evidence.slope, 1e-36));
    const auto surprise = static_cast<float>(evidence.surprise);

    // Consecutive lanes lie in consecutive packs, so most of their running sum needs no shuffle.
    // The likelihood is highest at t = 2 · surprise.
    const FloatPack peak = FloatPack{} + 2 * surprise;
    Lanes running;
    FloatPack sum{};
    for (std::size_t i = 0; i < pack_count; ++i) {
        const FloatPack least = base + slope * least_[i];
        const FloatPack most = base + slope * most_[i];
        const FloatPack capped = peak < most ? peak : most;
        const FloatPack reciprocal = 1 / (capped > least ? capped : least);
        running[i] = sum += weights_[i] * square_root(reciprocal) * decay(surprise * reciprocal);
    }
    const FloatPack through = running_total(sum);
    const FloatPack before =
        shuffled<[](std::size_t lane) { return lane == 0 ? width : lane - 1; }>(through, FloatPack{});
    sum = shuffled<[](std::size_t) { return width - 1; }>(through, through);
    if (sum[0] < 1e-12F) // too little for floats: the data are in conflict with the prior
        return draw_from_all(evidence, random);

    IntegerPack passed{};
    for (const FloatPack& pack : running)
        passed -= std::bit_cast<IntegerPack>(pack < share * sum - before); // true is −1
    const auto lane = static_cast<std::size_t>(total(passed)[0]);
    if (lane - 1 < single_count_)
        return first_single_ + lane - 1;
    return draw_in_tail(lane == 0 ? lower_ : upper_, evidence, random);
}

// What rejection sampling would go on to find after a rejection is a draw from all the rungs.
std::size_t RungSampler::draw_in_tail(const Tail& tail, const Evidence& evidence, Random& random) const {
    if (tail.running_weights.empty())
        return draw_from_all(evidence, random);
    const auto spread = [&](double variance) {
        return evidence.base + std::max(evidence.slope, 1e-300) * variance;
    };
    const std::size_t rung = tail.first + pick(tail.running_weights, random);
    const double best = std::clamp(2 * evidence.surprise, spread(tail.least), spread(tail.most));
    const double actual = spread(variance(rung));
    const double chance = std::sqrt(best / actual) * std::exp(evidence.surprise * (1 / best - 1 / actual));
    return random.uniform() < chance ? rung : draw_from_all(evidence, random);
}

std::size_t RungSampler::draw_from_all(const Evidence& evidence, Random& random) const {
    const auto [base, slope, surprise, estimate] = evidence;
    std::vector<double> masses(ladder_.variances.size());
    for (std::size_t rung = 0; rung < masses.size(); ++rung) {
        const double spread = base + slope * ladder_.variances[rung];
        const double misfit = has_means() ? slope * std::pow(estimate - mean(rung), 2) / 2 : surprise;
        masses[rung] = ladder_.log_weights[rung] - std::log(spread) / 2 - misfit / spread;
    }
    const std::span range = exponentiate(masses).terms;
    std::partial_sum(range.begin(), range.end(), range.begin());
    return static_cast<std::size_t>(range.data() - masses.data()) + pick(range, random);
}

} // namespace bip::collapsed
