// Log densities, as a step of the graph.
#include "runtime/operators/not_finite.hpp"
#include "runtime/program/law_numerics.hpp"
#include "runtime/program/law_step.hpp"
#include "runtime/program/shape_steps.hpp"

namespace bip {
namespace {

// Of (entries − location) / scale. Its inputs are those three.
class LogDensities final : public LawStep {
public:
    using LawStep::laws;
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
            neighbours(parameters, which, run.first).write_slopes(&StandardLaw::log_density, values, out);
        }
    }
};

} // namespace

Value log_densities(const EntryLaws& laws, const Value& entries, const Value& location, const Value& scale) {
    // Where only the bounds vary, the whole laws are made once.
    const std::span shapes = std::span(laws.parameters).first(laws.family->shapes.size());
    if (laws.fixed.empty() && laws.is_truncated() && !laws.family->is_count &&
        std::ranges::all_of(shapes, &Vertex::is_constant)) {
        EntryLaws whole{laws.family, {shapes.begin(), shapes.end()}};
        whole.fixed = constant_laws(whole);
        return add(log_densities(whole, entries, location, scale),
                   log_cut_factors(whole.fixed, standardised(entries, location, scale),
                                   laws.parameters[shapes.size()], laws.parameters.back()));
    }
    const auto step = std::make_shared<const LogDensities>(laws);
    const auto exact = [&](const Value& of, const Value& less, const Value& over) {
        return stepped(step, step->with_parameters({of, less, over}), entries->size);
    };
    if (density_needs_a_table(laws))
        return tabulated_density(laws, exact(standardised(entries, location, scale), filled(0), filled(1)));
    return exact(entries, location, scale);
}

const EntryLaws* laws_of_density(const Vertex& vertex) {
    const auto* step = dynamic_cast<const LogDensities*>(vertex.step.get());
    return step != nullptr ? &step->laws() : nullptr;
}

Value log_densities(const EntryLaws& laws, const Value& entries) {
    return log_densities(laws, entries, filled(0), filled(1));
}

} // namespace bip
