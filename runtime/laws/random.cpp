// Single draws come from PCG; many at once come from eight xoshiro generators side by side.
#include "runtime/laws/random.hpp"

#include "runtime/operators/vector_math.hpp"

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/seed_seq.hpp>

#include <algorithm>
#include <bit>
#include <numbers>

namespace bip {
namespace {

constexpr std::size_t batch = 256;

// The seed sequence hashes its input, so near seeds give unrelated states and increments.
pcg64 seeded_engine(std::uint64_t seed, std::uint64_t chain, std::uint64_t round) {
    boost::random::seed_seq sequence{seed & 0xFFFFFFFFU, seed >> 32U,         chain & 0xFFFFFFFFU,
                                     chain >> 32U,       round & 0xFFFFFFFFU, round >> 32U};
    return {sequence};
}

// In (0, 1), from the top 52 bits.
double to_unit(std::uint64_t word) {
    return std::bit_cast<double>(word >> 12U | 0x3FF0000000000000U) - (1 - 0x1p-53);
}

// Taylor's series, exact to rounding for |angle| ≤ π/4.
double small_sine(double angle) {
    double sum = 1;
#pragma GCC unroll 8
    for (int power = 15; power > 1; power -= 2)
        sum = 1 - sum * (angle * angle * (1.0 / (power * (power - 1))));
    return angle * sum;
}

// Marsaglia and Tsang (2000): a normal deviate proposes centre · root³, and a uniform level accepts it.
struct GammaProposal {
    double centre;
    double spread = 1 / std::sqrt(9 * centre);

    double cube(double deviate) const {
        const double root = 1 + spread * deviate;
        return root * root * root;
    }
    // False for a cube that is not positive.
    bool accepts(double deviate, double level) const {
        const double ratio = cube(deviate);
        return std::log(level) < deviate * deviate / 2 + centre * (1 - ratio + std::log(ratio));
    }
};

// The few proposals that fail are replaced singly.
void fill_gamma_by_rejection(Random& random, double shape, std::span<double> values) {
    if (!(shape >= 1 && shape < HUGE_VAL) || values.size() < 8) {
        std::ranges::generate(values, [&] { return random.gamma(shape); });
        return;
    }
    const GammaProposal proposal{shape - 1.0 / 3};
    random.fill_normal(values);
    alignas(64) std::array<double, batch> levels;
    for (std::size_t begin = 0; begin < values.size(); begin += batch) {
        const std::span part = values.subspan(begin, std::min(batch, values.size() - begin));
        random.fill_uniform(std::span(levels).first(part.size()));
#pragma omp simd
        for (std::size_t i = 0; i < part.size(); ++i)
            part[i] = proposal.accepts(part[i], levels[i]) ? proposal.centre * proposal.cube(part[i]) : 0;
        for (double& value : part)
            value = value > 0 ? value : random.gamma(shape);
    }
}

} // namespace

Random::Random(std::uint64_t seed, std::uint64_t chain, std::uint64_t round)
    : engine_(seeded_engine(seed, chain, round)) {
    for (auto& words : wide_)
        std::ranges::generate(words, [this] { return bits(); });
}

// The bias is under count / 2^64.
std::size_t Random::below(std::size_t count) {
    return static_cast<std::size_t>(static_cast<__uint128_t>(bits()) * count >> 64U);
}

double Random::normal() {
    return boost::random::normal_distribution<double>()(engine_);
}

double Random::exponential() {
    return boost::random::exponential_distribution<double>()(engine_);
}

double Random::gamma(double shape) {
    if (shape < 1)
        return std::exp(log_gamma(shape));
    const GammaProposal proposal{shape - 1.0 / 3};
    while (true) {
        const double deviate = normal();
        const double cube = proposal.cube(deviate);
        const double level = uniform();
        const double square = deviate * deviate;
        if (!std::isfinite(shape) || (cube > 0 && level < 1 - 0.0331 * square * square) ||
            proposal.accepts(deviate, level))
            return proposal.centre * cube;
    }
}

double Random::log_gamma(double shape) {
    if (!(shape < 1))
        return std::log(gamma(shape));
    const double boosted = std::log(gamma(shape + 1));
    return boosted - exponential() / shape;
}

void Random::fill_bits(std::uint64_t* words, std::size_t count) {
    auto first = wide_[0];
    auto second = wide_[1];
    auto third = wide_[2];
    auto fourth = wide_[3];
    for (std::size_t begin = 0; begin < count; begin += lanes) {
#pragma omp simd
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            words[begin + lane] = std::rotl(first[lane] + fourth[lane], 23) + first[lane];
            const std::uint64_t shifted = second[lane] << 17U;
            third[lane] ^= first[lane];
            fourth[lane] ^= second[lane];
            second[lane] ^= third[lane];
            first[lane] ^= fourth[lane];
            third[lane] ^= shifted;
            fourth[lane] = std::rotl(fourth[lane], 45);
        }
    }
    wide_ = {first, second, third, fourth};
}

void Random::fill_uniform(std::span<double> values) {
    alignas(64) std::array<std::uint64_t, batch> words;
    for (std::size_t begin = 0; begin < values.size(); begin += batch) {
        const std::size_t count = std::min(batch, values.size() - begin);
        fill_bits(words.data(), count);
        for (std::size_t i = 0; i < count; ++i)
            values[begin + i] = to_unit(words[i]);
    }
}

// Box and Muller's method. The angle lies in one quarter of the circle, and two spare bits choose which.
void Random::fill_normal(std::span<double> values) {
    alignas(64) std::array<std::uint64_t, batch> words;
    alignas(64) std::array<double, batch> normals;
    for (std::size_t begin = 0; begin < values.size(); begin += batch) {
        const std::size_t count = std::min(batch, values.size() - begin);
        const std::size_t pairs = (count + 2 * lanes - 1) / (2 * lanes) * lanes;
        fill_bits(words.data(), 2 * pairs);
#pragma omp simd
        for (std::size_t i = 0; i < pairs; ++i)
            normals[i] = std::sqrt(-2 * std::log(to_unit(words[i])));
#pragma omp simd
        for (std::size_t i = 0; i < pairs; ++i) {
            const std::uint64_t word = words[pairs + i];
            const double sine = small_sine((to_unit(word) - 0.5) * (std::numbers::pi / 2));
            const double cosine = std::sqrt(1 - sine * sine);
            const double radius = (word & 1U) != 0 ? normals[i] : -normals[i];
            const bool turned = (word & 2U) != 0;
            normals[i] = radius * (turned ? sine : cosine);
            normals[pairs + i] = radius * (turned ? cosine : sine);
        }
        std::copy_n(normals.begin(), count, &values[begin]);
    }
}

// A small shape that is a multiple of 1/2 gives a sum of exponentials, and of half a squared normal.
void Random::fill_gamma(double shape, std::span<double> values) {
    const double whole = std::floor(shape);
    if (shape > 6 || (shape != whole && shape != whole + 0.5)) {
        fill_gamma_by_rejection(*this, shape, values);
        return;
    }
    if (values.size() < lanes) {
        for (double& value : values) {
            value = shape > whole ? std::pow(normal(), 2) / 2 : 0;
            for (int term = 0; term < static_cast<int>(whole); ++term)
                value += exponential();
        }
        return;
    }
    alignas(64) std::array<double, batch> sums;
    alignas(64) std::array<double, batch> draws;
    for (std::size_t begin = 0; begin < values.size(); begin += batch) {
        const std::span part(draws.data(), std::min(batch, values.size() - begin));
        std::fill_n(sums.begin(), part.size(), whole > 0 ? 1 : 0);
        for (int factor = 0; factor < static_cast<int>(whole); ++factor) {
            fill_uniform(part);
            std::ranges::transform(part, sums, sums.begin(), std::multiplies{});
        }
        if (whole > 0) {
#pragma omp simd
            for (std::size_t i = 0; i < part.size(); ++i)
                sums[i] = -std::log(sums[i]);
        }
        if (shape > whole) {
            fill_normal(part);
            for (std::size_t i = 0; i < part.size(); ++i)
                sums[i] += part[i] * part[i] / 2;
        }
        std::copy_n(sums.begin(), part.size(), &values[begin]);
    }
}

} // namespace bip
