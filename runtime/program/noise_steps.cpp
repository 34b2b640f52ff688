// The map from normal noise to a law, as a step of the graph.
#include "runtime/laws/normal_map.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/operators/not_finite.hpp"
#include "runtime/program/law_step.hpp"
#include "runtime/program/shape_steps.hpp"

namespace bip {
namespace {

class FromNormal final : public LawStep {
public:
    explicit FromNormal(EntryLaws given) : LawStep(std::move(given)) {
        const std::vector<LawRef>& fixed = laws().fixed;
        for (std::size_t i = 0; i < fixed.size(); ++i)
            if (i > 0 && fixed[i] == fixed[i - 1])
                tables_.push_back(tables_.back());
            else
                tables_.push_back(MapTable::serves(*fixed[i]) ? std::make_shared<MapTable>(fixed[i])
                                                              : nullptr);
    }

    void forward(StepInputs inputs, std::span<double> out) const override {
        if (const LawRef law = worth_a_table(inputs)) {
            MapTable(law).from_normals(inputs[0], out);
            return;
        }
        for_each_run(inputs.subspan(1), out.size(), [&](const Run& run) {
            if (const MapTable* table = table_of(run))
                table->from_normals(run.of(inputs[0]), run.of(out));
            else if (run.law != nullptr)
                run.law->from_normals(run.of(inputs[0]), run.of(out));
            else
                std::ranges::fill(run.of(out), std::numeric_limits<double>::quiet_NaN());
        });
    }

    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        if (input > 0 && input <= shape_count() && worth_a_table(inputs)) {
            gradient[0] += shape_slope_by_tables(inputs, input - 1, out_gradient);
            return;
        }
        for_each_run(inputs.subspan(1), out.size(), [&](const Run& run) {
            if (run.law == nullptr || run.law->is_count())
                return;
            alignas(64) Run::Scratch slopes;
            if (const MapTable* table = table_of(run))
                table->from_normal_slopes(run.of(inputs[0]), run.of(out), run.in(slopes));
            else if (input == 0)
                run.law->from_normal_slopes(run.of(inputs[0]), run.of(out), run.in(slopes));
            else
                parameter_slopes(inputs, input - 1, run, run.of(out), run.in(slopes));
            run.add_to(gradient, out_gradient, slopes);
        });
    }

private:
    const MapTable* table_of(const Run& run) const {
        return tables_.empty() ? nullptr : tables_[tables_.size() == 1 ? 0 : run.first].get();
    }

    // The one law of all the entries, if it varies and they are so many that a table pays in a single use.
    LawRef worth_a_table(StepInputs inputs) const {
        constexpr std::size_t least_entries = 400;
        const StepInputs parameters = inputs.subspan(1);
        if (parameters.empty() || inputs[0].size() < least_entries ||
            std::ranges::any_of(parameters, [](std::span<const double> own) { return own.size() > 1; }))
            return nullptr;
        const std::vector<LawRef> found = laws().at(parameters);
        return !found.empty() && MapTable::serves(*found.front()) ? found.front() : nullptr;
    }

    double shape_slope_by_tables(StepInputs inputs, std::size_t shape,
                                 std::span<const double> weights) const {
        const auto [lower, upper, distance] = neighbours(inputs.subspan(1), shape, 0);
        Buffer before(weights.size());
        Buffer changes(weights.size());
        MapTable(lower).from_normals(inputs[0], before);
        MapTable(upper).from_normals(inputs[0], changes);
        add_scaled(changes, -1, before);
        return dot(weights, changes) / distance;
    }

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
        neighbours(parameters, which, run.first).write_slopes(&StandardLaw::to_normal, values, out);
        for (std::size_t i = 0; i < run.size; ++i)
            out[i] = std::isfinite(out[i]) ? -out[i] * stretches[i] : 0;
    }

    std::vector<std::shared_ptr<const MapTable>> tables_; // one for each fixed law; null where it needs none
};

} // namespace

Value from_normal(const EntryLaws& laws, const Value& noise) {
    if (!laws.fixed.empty() && std::ranges::all_of(laws.fixed, &StandardLaw::is_normal))
        return noise;
    const auto step = std::make_shared<const FromNormal>(laws);
    const Value exact = stepped(step, step->with_parameters({noise}), noise->size);
    return map_needs_a_table(laws) ? tabulated_map(laws, exact) : exact;
}

} // namespace bip
