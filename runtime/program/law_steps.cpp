// Log densities and maps from normal noise, as steps of the graph.
#include "runtime/laws/special.hpp"
#include "runtime/program/latents.hpp"

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double entry_of(std::span<const double> values, std::size_t entry) {
    return values[values.size() == 1 ? 0 : entry];
}

// Some consecutive entries that share a law, and are few enough for scratch space on the stack.
struct Run {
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
    void for_each_run(StepInputs parameters, std::size_t size, auto use) const {
        std::vector<LawRef> varying;
        if (laws_.fixed.empty())
            varying = laws_.at(parameters);
        const std::span<const LawRef> laws = laws_.fixed.empty() ? varying : laws_.fixed;
        for (std::size_t first = 0; first < size;) {
            std::size_t count = std::min(Run::longest, size - first);
            if (laws.size() > 1) {
                const std::span rest = laws.subspan(first, count);
                const auto differs = [&](const LawRef& law) { return law != rest.front(); };
                count = static_cast<std::size_t>(std::ranges::find_if(rest, differs) - rest.begin());
            }
            use(Run{first, count, laws.empty() ? nullptr : law_of_entry(laws, first).get()});
            first += count;
        }
    }

    // The derivatives of measure(law, value) in one shape, by central differences; one-sided at the end of
    // the shape's range.
    void shape_differences(StepInputs parameters, std::size_t shape, const Run& run,
                           std::span<const double> values, double (StandardLaw::*measure)(double) const,
                           std::span<double> out) const {
        std::vector<double> own;
        for (const std::span<const double> parameter : parameters)
            own.push_back(entry_of(parameter, run.first));
        const double middle = own[shape];
        const double step = 1e-5 * (middle > 0 ? middle : 1);
        own[shape] = middle - step;
        const LawRef lower = laws_.one(own);
        own[shape] = middle + step;
        const LawRef upper = laws_.one(own);
        const double width = lower && upper ? 2 * step : step;
        const StandardLaw& left = lower ? *lower : *run.law;
        const StandardLaw& right = upper ? *upper : *run.law;
        for (std::size_t i = 0; i < run.size; ++i)
            out[i] = ((right.*measure)(values[i]) - (left.*measure)(values[i])) / width;
    }

    // −∞ for a bound that cuts nothing off.
    static double log_density_at_bound(StepInputs parameters, std::size_t bound, const Run& run) {
        const double place = entry_of(parameters[bound], run.first);
        return std::isinf(place) || run.law->is_count() ? -infinity : run.law->log_density(place);
    }

    std::size_t shape_count() const { return laws_.family->shapes.size(); }

private:
    EntryLaws laws_;
};

// Of (entries − location) / scale. Its inputs are those three.
class LogDensities final : public LawStep {
public:
    using LawStep::LawStep;

    void forward(StepInputs inputs, std::span<double> out) const override {
        for_each_run(inputs.subspan(own_inputs), out.size(), [&](const Run& run) {
            alignas(64) Run::Scratch values;
            standardise(inputs, run, values);
            if (run.law != nullptr)
                run.law->log_densities(run.in(values), run.of(out));
            else
                std::ranges::fill(run.of(out), -infinity);
        });
    }

    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        const StepInputs parameters = inputs.subspan(own_inputs);
        for_each_run(parameters, out.size(), [&](const Run& run) {
            if (run.law == nullptr || (input < own_inputs && run.law->is_count()))
                return;
            alignas(64) Run::Scratch values;
            alignas(64) Run::Scratch slopes;
            standardise(inputs, run, values);
            if (input < own_inputs)
                own_slopes(inputs[2], input, run, values, slopes);
            else
                parameter_slopes(parameters, input - own_inputs, run, run.in(values), run.in(slopes));
            run.add_to(gradient, out_gradient, slopes);
        });
    }

private:
    static constexpr std::size_t own_inputs = 3;

    // values[i] = combine(values[i], operand[i]), where a number spreads.
    static void combine_with(std::span<const double> operand, const Run& run, Run::Scratch& values,
                             auto combine) {
        const std::size_t count = run.size;
        if (operand.size() == 1) {
            const double number = operand[0];
#pragma omp simd
            for (std::size_t i = 0; i < count; ++i)
                values[i] = combine(values[i], number);
            return;
        }
        const double* own = &operand[run.first];
#pragma omp simd
        for (std::size_t i = 0; i < count; ++i)
            values[i] = combine(values[i], own[i]);
    }

    static void standardise(StepInputs inputs, const Run& run, Run::Scratch& values) {
        std::ranges::copy(run.of(inputs[0]), values.begin());
        combine_with(inputs[1], run, values, std::minus<>());
        combine_with(inputs[2], run, values, std::divides<>());
    }

    static void own_slopes(std::span<const double> scale, std::size_t input, const Run& run,
                           Run::Scratch& values, Run::Scratch& slopes) {
        run.law->slopes(run.in(values), run.in(slopes));
        const double sign = input == 0 ? 1 : -1;
        combine_with(scale, run, slopes,
                     [sign](double slope, double width) { return slope * (sign / width); });
        for (std::size_t i = 0; input == 2 && i < run.size; ++i)
            slopes[i] = values[i] == 0 ? 0 : slopes[i] * values[i];
    }

    void parameter_slopes(StepInputs parameters, std::size_t which, const Run& run,
                          std::span<const double> values, std::span<double> out) const {
        if (which >= shape_count()) {
            const double density = std::exp(log_density_at_bound(parameters, which, run));
            std::ranges::fill(out, which == shape_count() ? density : -density);
        } else if (!run.law->shape_slopes(which, values, out)) {
            shape_differences(parameters, which, run, values, &StandardLaw::log_density, out);
        }
    }
};

class FromNormal final : public LawStep {
public:
    using LawStep::LawStep;

    void forward(StepInputs inputs, std::span<double> out) const override {
        for_each_run(inputs.subspan(1), out.size(), [&](const Run& run) {
            if (run.law != nullptr)
                run.law->from_normals(run.of(inputs[0]), run.of(out));
            else
                std::ranges::fill(run.of(out), std::numeric_limits<double>::quiet_NaN());
        });
    }

    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        for_each_run(inputs.subspan(1), out.size(), [&](const Run& run) {
            if (run.law == nullptr || run.law->is_count())
                return;
            alignas(64) Run::Scratch slopes;
            if (input == 0)
                run.law->from_normal_slopes(run.of(inputs[0]), run.of(out), run.in(slopes));
            else
                parameter_slopes(inputs, input - 1, run, run.of(out), run.in(slopes));
            run.add_to(gradient, out_gradient, slopes);
        });
    }

private:
    // The value moves so that its distribution function stays at Φ(noise).
    void parameter_slopes(StepInputs inputs, std::size_t which, const Run& run,
                          std::span<const double> values, std::span<double> out) const {
        const StepInputs parameters = inputs.subspan(1);
        const std::span<const double> noise = run.of(inputs[0]);
        if (which >= shape_count()) {
            const double at_bound = log_density_at_bound(parameters, which, run);
            const double side = which == shape_count() ? -1 : 1;
            for (std::size_t i = 0; i < run.size; ++i)
                out[i] = at_bound == -infinity ? 0
                                               : std::exp(at_bound + log_normal_cdf(side * noise[i]) -
                                                          run.law->log_density(values[i]));
            return;
        }
        Run::Scratch stretches;
        run.law->from_normal_slopes(noise, values, run.in(stretches));
        shape_differences(parameters, which, run, values, &StandardLaw::to_normal, out);
        for (std::size_t i = 0; i < run.size; ++i)
            out[i] = std::isfinite(out[i]) ? -out[i] * stretches[i] : 0;
    }
};

} // namespace

Value log_densities(const EntryLaws& laws, const Value& entries, const Value& location, const Value& scale) {
    const auto step = std::make_shared<const LogDensities>(laws);
    return stepped(step, step->with_parameters({entries, location, scale}), entries->size);
}

Value log_densities(const EntryLaws& laws, const Value& entries) {
    return log_densities(laws, entries, filled(0), filled(1));
}

Value from_normal(const EntryLaws& laws, const Value& noise) {
    if (!laws.fixed.empty() && std::ranges::all_of(laws.fixed, &StandardLaw::is_normal))
        return noise;
    const auto step = std::make_shared<const FromNormal>(laws);
    return stepped(step, step->with_parameters({noise}), noise->size);
}

} // namespace bip
