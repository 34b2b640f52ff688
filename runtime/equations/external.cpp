#include "runtime/equations/external.hpp"

#include "compiler/fault.hpp"
#include "runtime/equations/per_thread.hpp"
#include "runtime/equations/roughness.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip {
namespace {

bool is_finite(std::span<const double> values) {
    return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

// The map is never given a number that is not finite, nor the same input twice running.
class ExternalStep final : public SolverStep {
public:
    explicit ExternalStep(ExternalMapRef map) : map_(std::move(map)) {}

    // About that of a request to a server on this machine.
    double cost() const override { return 1e6; }

    void forward(StepInputs inputs, std::span<double> out) const override {
        Answer& last = answers_.own();
        if (last.input.changes_to(inputs[0]) || last.output.empty()) {
            last.output.clear();
            if (is_finite(inputs[0]))
                map_->evaluate(inputs[0], out);
            if (!is_finite(inputs[0]) || !is_finite(out))
                std::ranges::fill(out, std::numeric_limits<double>::quiet_NaN());
            last.output.assign_range(out);
        }
        std::ranges::copy(last.output, out.begin());
    }

private:
    struct Answer {
        LastInput input;
        Buffer output; // empty if the map failed
    };

    void add_gradient(std::span<const double> numbers, std::span<const double> out,
                      std::span<const double> out_gradient, std::span<double> gradient) const override {
        if (map_->has_gradient() && is_finite(out) && is_finite(out_gradient))
            map_->add_gradient(numbers, out_gradient, gradient);
    }

    ExternalMapRef map_;
    PerThread<Answer> answers_;
};

} // namespace

Value externally_mapped(ExternalMapRef map, const Value& input, std::size_t outputs) {
    if (map->input_size() != input->size)
        fail(fmt::format("the external model takes {} numbers, but `input` has {}", map->input_size(),
                         input->size));
    if (map->output_size() != outputs)
        fail(fmt::format("the external model gives {} numbers, but `outputs` is {}", map->output_size(),
                         outputs));
    std::vector<Value> inputs(map->has_gradient() ? 1 : 2, input);
    return stepped(std::make_shared<ExternalStep>(std::move(map)), std::move(inputs), outputs);
}

} // namespace bip
