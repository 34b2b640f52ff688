#include "runtime/operators/wavelets.hpp"

#include <boost/math/filters/daubechies.hpp>

#include <cmath>
#include <numbers>
#include <numeric>
#include <ranges>
#include <utility>

namespace bip {
namespace {

class WaveletSynthesis final : public VectorOperator {
public:
    WaveletSynthesis(std::span<const double> mask, std::size_t size)
        : VectorOperator(size, size), smooth_(mask.begin(), mask.end()) {
        for (std::size_t k = 0; k < mask.size(); ++k)
            detail_.push_back((k % 2 == 0 ? 1 : -1) * mask[mask.size() - 1 - k]);
    }

    double cost() const override { return static_cast<double>(rows() * smooth_.size()); }

private:
    // A wavelet of a level with `count` of them is √count · Σ detail[k] · φ(2 · count · x − 2i − k).
    void add_applied(std::span<const double> in, std::span<double> out) const override {
        Buffer coarse(rows() / 2);
        out[0] = in[0];
        for (std::size_t count = 1; count < rows(); count *= 2) {
            const double height = std::sqrt(static_cast<double>(count));
            std::ranges::copy(out.first(count), coarse.begin());
            std::ranges::fill(out.first(count), 0);
            for (std::size_t k = 0; k < smooth_.size(); ++k)
                for (std::size_t i = 0; i < count; ++i)
                    out[(2 * i + k) & (2 * count - 1)] +=
                        smooth_[k] * coarse[i] + height * detail_[k] * in[count + i];
        }
    }

    void add_adjoint(std::span<const double> in, std::span<double> out) const override {
        Buffer fine(in.begin(), in.end());
        out[0] = in[0];
        for (std::size_t count = rows() / 2; count > 0; count /= 2) {
            const double height = std::sqrt(static_cast<double>(count));
            std::ranges::fill(out.first(2 * count), 0);
            for (std::size_t k = 0; k < smooth_.size(); ++k) {
                for (std::size_t i = 0; i < count; ++i) {
                    const double value = fine[(2 * i + k) & (2 * count - 1)];
                    out[i] += smooth_[k] * value;
                    out[count + i] += height * detail_[k] * value;
                }
            }
            std::ranges::copy(out.first(count), fine.begin());
        }
    }

    std::vector<double> smooth_;
    std::vector<double> detail_;
};

template <unsigned Moments = 10>
std::vector<double> orthonormal_filter(std::size_t moments) {
    if constexpr (Moments > 2)
        if (moments < Moments)
            return orthonormal_filter<Moments - 1>(moments);
    const auto filter = boost::math::filters::daubechies_scaling_filter<double, Moments>();
    return {filter.begin(), filter.end()};
}

} // namespace

std::vector<double> daubechies_mask(std::size_t moments) {
    if (moments == 1)
        return {1, 1};
    std::vector<double> mask = orthonormal_filter(moments);
    for (double& tap : mask)
        tap *= std::numbers::sqrt2;
    return mask;
}

OperatorRef wavelet_synthesis(std::span<const double> mask, std::size_t size) {
    return std::make_shared<WaveletSynthesis>(mask, size);
}

OperatorRef subdivision(std::span<const double> mask, std::size_t size) {
    Sparse matrix{size};
    for (std::size_t row = 0; row < 2 * size; ++row) {
        for (std::size_t k = row % 2; k < mask.size(); k += 2)
            matrix.add((row + 2 * size * mask.size() - k) / 2 % size, mask[k]);
        matrix.end_row();
    }
    return sparse_operator(std::move(matrix));
}

// The values at the integers are the fixed point of halving at t = 0, which keeps their sum at 1.
Refinable::Refinable(std::vector<double> mask)
    : mask_(std::move(mask)), at_integers_(mask_.size() - 1, 1 / static_cast<double>(mask_.size() - 1)) {
    constexpr int iterations = 1000;
    for (int i = 0; i < iterations; ++i)
        at_integers_ = halved(at_integers_, 0);
    const double sum = std::reduce(at_integers_.begin(), at_integers_.end());
    for (double& value : at_integers_)
        value /= sum;
}

// From the values at t + j to those at (t + digit) / 2 + i.
std::vector<double> Refinable::halved(const std::vector<double>& values, std::size_t digit) const {
    std::vector<double> result(values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
        for (std::size_t j = 0; j < values.size() && j <= 2 * i + digit; ++j)
            if (2 * i + digit - j < mask_.size())
                result[i] += mask_[2 * i + digit - j] * values[j];
    return result;
}

// Daubechies and Lagarias: one halving for each binary digit of t, the last first.
std::vector<double> Refinable::values_from(double t) const {
    constexpr std::size_t most_digits = 53;
    std::vector<std::size_t> digits;
    while (t > 0 && digits.size() < most_digits) {
        digits.push_back(t >= 0.5 ? 1 : 0);
        t = 2 * t - static_cast<double>(digits.back());
    }
    std::vector<double> values = at_integers_;
    for (const std::size_t digit : digits | std::views::reverse)
        values = halved(values, digit);
    return values;
}

// The mask's polynomial is multiplied by (1 + z) / 2.
Refinable Refinable::averaged() const {
    std::vector<double> mask(mask_.size() + 1);
    add_scaled(mask, 0.5, mask_);
    add_scaled(std::span(mask).subspan(1), 0.5, mask_);
    return Refinable(std::move(mask));
}

// The mask's polynomial is divided by (1 + z) / 2.
Refinable Refinable::differentiated() const {
    std::vector<double> mask;
    for (std::size_t k = 0; k + 1 < mask_.size(); ++k)
        mask.push_back(2 * mask_[k] - (k == 0 ? 0 : mask.back()));
    return Refinable(std::move(mask));
}

} // namespace bip
