#include "runtime/operators/waves.hpp"

#include "runtime/operators/fft.hpp"
#include "runtime/operators/vector_math.hpp"

#include <numbers>

namespace bip {
namespace {

constexpr double turn = 2 * std::numbers::pi;

class GridWaves final : public Operator {
public:
    GridWaves(std::span<const Wave> waves, std::size_t steps, std::size_t count,
              std::span<const double> offsets)
        : Operator(count * offsets.size(), waves.size()), fft_(steps), count_(count),
          shifts_(offsets.size()) {
        for (const Wave& wave : waves)
            bins_.push_back(std::min(wave.frequency % steps, steps - wave.frequency % steps));
        // On the grid, a frequency is an alias of its remainder, and one in the upper half of its mirror
        // image.
        for (const double offset : offsets) {
            for (const Wave& wave : waves) {
                const double phase =
                    static_cast<double>(wave.frequency) * offset / static_cast<double>(steps);
                const std::complex<double> factor = wave.amplitude * std::polar(1.0, turn * phase);
                factors_.push_back(2 * (wave.frequency % steps) > steps ? std::conj(factor) : factor);
            }
        }
    }

    double cost() const override {
        const auto size = static_cast<double>(fft_.size());
        return static_cast<double>(shifts_) *
               (size * std::log2(size) / 2 + 2 * static_cast<double>(columns()));
    }

private:
    void apply_each(std::span<const double> in, std::span<double> out, std::size_t count) const override {
        Spectrum spectrum(fft_.frequencies());
        Buffer values(fft_.size());
        for (std::size_t i = 0; i < count * shifts_; ++i) {
            const std::size_t vector = i / shifts_;
            const std::size_t shift = i % shifts_;
            std::ranges::fill(spectrum, 0);
            for (std::size_t k = 0; k < columns(); ++k)
                spectrum[bins_[k]] += factors_[shift * columns() + k] * in[vector * columns() + k];
            // The backward transform counts each bin twice, but for those that are their own mirror image.
            spectrum.front() = 2 * spectrum.front().real();
            if (fft_.size() % 2 == 0)
                spectrum.back() = 2 * spectrum.back().real();
            fft_.backward(spectrum, values);
            for (std::size_t j = 0; j < count_; ++j)
                out[vector * rows() + j * shifts_ + shift] = values[j] / 2;
        }
    }

    void adjoint_each(std::span<const double> in, std::span<double> out, std::size_t count) const override {
        Spectrum spectrum(fft_.frequencies());
        Buffer values(fft_.size());
        std::ranges::fill(out, 0);
        for (std::size_t i = 0; i < count * shifts_; ++i) {
            const std::size_t vector = i / shifts_;
            const std::size_t shift = i % shifts_;
            for (std::size_t j = 0; j < count_; ++j)
                values[j] = in[vector * rows() + j * shifts_ + shift];
            fft_.forward(values, spectrum);
            for (std::size_t k = 0; k < columns(); ++k) {
                const std::complex<double> factor = factors_[shift * columns() + k];
                out[vector * columns() + k] +=
                    factor.real() * spectrum[bins_[k]].real() + factor.imag() * spectrum[bins_[k]].imag();
            }
        }
    }

    RealFft fft_;
    std::size_t count_;
    std::size_t shifts_;
    std::vector<std::size_t> bins_;
    Spectrum factors_; // for each offset, then each wave
};

} // namespace

OperatorRef waves_at(std::span<const Wave> waves, std::span<const double> points) {
    Buffer frequencies;
    Buffer sizes;
    Buffer phases;
    for (const Wave& wave : waves) {
        frequencies.push_back(static_cast<double>(wave.frequency));
        sizes.push_back(std::abs(wave.amplitude));
        phases.push_back(std::arg(wave.amplitude) / turn + 0.25);
    }
    // With the angle reduced to a quarter turn either side of a zero, the zeros are exact.
    Matrix matrix(points.size(), waves.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
        const std::span<double> row = matrix.row(i);
        const double point = points[i];
        for (std::size_t k = 0; k < row.size(); ++k) {
            const double turns = frequencies[k] * point + phases[k];
            const double angle = turns - std::rint(turns);
            row[k] = sizes[k] *
                     std::sin(turn * std::copysign(std::min(std::abs(angle), 0.5 - std::abs(angle)), angle));
        }
    }
    return dense_operator(std::move(matrix));
}

OperatorRef waves_on_grid(std::span<const Wave> waves, std::size_t steps, std::size_t count,
                          std::span<const double> offsets) {
    return std::make_shared<GridWaves>(waves, steps, count, offsets);
}

} // namespace bip
