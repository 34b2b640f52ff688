// What the graph's steps on laws share.
#pragma once

#include "runtime/program/latents.hpp"

#include <algorithm>
#include <cmath>

namespace bip {

// A number spreads.
template <typename T>
T& entry_of(std::span<T> values, std::size_t entry) {
    return values[values.size() == 1 ? 0 : entry];
}

// Some consecutive entries that share a law, and are few enough for scratch space on the stack.
struct LawRun {
    static constexpr std::size_t longest = 256;
    using Scratch = std::array<double, longest>;

    std::size_t first;
    std::size_t size;
    const StandardLaw* law; // null if the parameters are out of range

    template <typename T>
    std::span<T> of(std::span<T> all) const {
        return all.subspan(first, size);
    }
    std::span<double> in(Scratch& scratch) const { return {scratch.data(), size}; }

    // Adds weights ∘ slopes. An entry that has no weight adds nothing, even if its slope is not finite.
    void add_to(std::span<double> gradient, std::span<const double> weights, const Scratch& slopes) const {
        const double* weight = &weights[first];
        const std::size_t count = size;
        if (gradient.size() == 1) {
            double sum = 0;
#pragma omp simd reduction(+ : sum)
            for (std::size_t i = 0; i < count; ++i)
                sum += weight[i] == 0 ? 0 : weight[i] * slopes[i];
            gradient[0] += sum;
            return;
        }
        double* target = &gradient[first];
#pragma omp simd
        for (std::size_t i = 0; i < count; ++i)
            target[i] += weight[i] == 0 ? 0 : weight[i] * slopes[i];
    }
};

// Its last inputs are the laws' parameters, unless the laws are fixed.
class LawStep : public Step {
public:
    explicit LawStep(EntryLaws laws) : laws_(std::move(laws)) {}

    std::vector<Value> with_parameters(std::vector<Value> inputs) const {
        if (laws_.fixed.empty())
            inputs.append_range(laws_.parameters);
        return inputs;
    }

protected:
    using Run = LawRun;

    void for_each_run(StepInputs parameters, std::size_t size, auto use) const {
        std::vector<LawRef> varying;
        if (laws_.fixed.empty())
            varying = laws_.at(parameters);
        const std::span<const LawRef> all = laws_.fixed.empty() ? varying : laws_.fixed;
        for (std::size_t first = 0; first < size;) {
            std::size_t count = std::min(Run::longest, size - first);
            if (all.size() > 1) {
                const std::span rest = all.subspan(first, count);
                const auto differs = [&](const LawRef& law) { return law != rest.front(); };
                count = static_cast<std::size_t>(std::ranges::find_if(rest, differs) - rest.begin());
            }
            use(Run{first, count, all.empty() ? nullptr : law_of_entry(all, first).get()});
            first += count;
        }
    }

    // The laws on each side of a run's, in one shape, for central differences. At the end of the shape's
    // range, one is the run's own.
    struct Neighbours {
        LawRef lower;
        LawRef upper;
        double distance;

        void write_slopes(double (StandardLaw::*measure)(double) const, std::span<const double> values,
                          std::span<double> out) const {
            for (std::size_t i = 0; i < out.size(); ++i)
                out[i] = (((*upper).*measure)(values[i]) - ((*lower).*measure)(values[i])) / distance;
        }
    };
    Neighbours neighbours(StepInputs parameters, std::size_t shape, std::size_t entry) const {
        std::vector<double> own;
        for (const std::span<const double> parameter : parameters)
            own.push_back(entry_of(parameter, entry));
        const double middle = own[shape];
        const double step = 1e-5 * (middle > 0 ? middle : 1);
        const auto at = [&](double value) {
            own[shape] = value;
            return laws_.one(own);
        };
        const LawRef lower = at(middle - step);
        const LawRef upper = at(middle + step);
        return {lower ? lower : at(middle), upper ? upper : at(middle), lower && upper ? 2 * step : step};
    }

    // −∞ for a bound that cuts nothing off.
    static double log_density_at_bound(StepInputs parameters, std::size_t bound, const Run& run) {
        const double place = entry_of(parameters[bound], run.first);
        return std::isinf(place) || run.law->is_count() ? -std::numeric_limits<double>::infinity()
                                                        : run.law->log_density(place);
    }

    std::size_t shape_count() const { return laws_.family->shapes.size(); }
    const EntryLaws& laws() const { return laws_; }

private:
    EntryLaws laws_;
};

} // namespace bip
