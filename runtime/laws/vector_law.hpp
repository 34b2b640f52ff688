// Laws whose formulas run on vector instructions.
#pragma once

#include "runtime/laws/law.hpp"
#include "runtime/operators/vector_math.hpp"
#include "runtime/operators/vector_width.hpp"

#include <algorithm>

namespace bip {

// out[i] = formula(inputs[i]...). The last few entries are padded to a whole vector, which costs as much as
// one of them alone. `out` may be an input.
[[gnu::flatten]] void fill_in_lanes(std::span<double> out, auto formula, auto... inputs) {
    constexpr std::size_t lanes = std::max(pack_bytes / sizeof(double), 4UZ);
    using Lanes = std::array<double, lanes>;
    const auto fill = [&](double* results, const auto*... arguments) {
#pragma omp simd simdlen(lanes)
        for (std::size_t i = 0; i < lanes; ++i)
            results[i] = formula(arguments[i]...);
    };
    const std::size_t whole = out.size() / lanes * lanes;
    for (std::size_t first = 0; first < whole; first += lanes)
        fill(&out[first], &inputs[first]...);
    if (whole == out.size())
        return;
    const auto padded = [&](std::span<const double> input) {
        Lanes last;
        for (std::size_t i = 0; i < lanes; ++i)
            last[i] = input[std::min(whole + i, out.size() - 1)];
        return last;
    };
    Lanes results;
    fill(results.data(), padded(inputs).data()...);
    std::copy_n(results.begin(), out.size() - whole, &out[whole]);
}

// Gives `Law` the forms for many values of its `log_density` and `slope`, which should have no branches.
template <typename Law, typename Base>
class VectorLaw : public Base {
public:
    void log_densities(std::span<const double> values, std::span<double> out) const final {
        if (values.size() == 1)
            out[0] = law().log_density(values[0]);
        else
            fill_in_lanes(out, [this](double value) { return law().log_density(value); }, values);
    }
    void slopes(std::span<const double> values, std::span<double> out) const final {
        fill_in_lanes(out, [this](double value) { return law().slope(value); }, values);
    }

private:
    friend Law;
    using Base::Base;
    VectorLaw() = default;

    const Law& law() const { return static_cast<const Law&>(*this); }
};

// A law that computes its tails as logarithms.
class LogTailLaw : public StandardLaw {
public:
    double log_cdf(double value) const override = 0;
    double log_survival(double value) const override = 0;
    double cdf(double value) const final { return std::exp(log_cdf(value)); }
    double survival(double value) const final { return std::exp(log_survival(value)); }
};

// A law whose map from noise is a formula, which it states once, for many values.
inline double first_from_normals(const StandardLaw& law, double noise) {
    double value = 0;
    law.from_normals({&noise, 1}, {&value, 1});
    return value;
}

} // namespace bip
