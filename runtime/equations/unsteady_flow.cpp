// Flow in time, by implicit steps, and its adjoint.
#include "runtime/equations/balance.hpp"

namespace bip {
namespace {

struct Course {
    NetworkRef network;
    Buffer times;
    OperatorRef sensors;
    bool is_known; // the conductances are, so no stage need be kept for their gradient

    std::size_t steps() const { return times.size() - 1; }
    double shift(std::size_t step) const { return 1 / (first_stage * (times[step + 1] - times[step])); }

    // Of the drives, or of their gradient: the initial values, the loads, then the held values.
    auto initial(auto drives) const { return drives.first(network->nodes()); }
    auto loads(auto drives) const { return drives.subspan(network->nodes(), network->nodes()); }
    auto held(auto drives, std::size_t stage) const {
        const auto all = drives.subspan(2 * network->nodes());
        const std::size_t count = network->held.size();
        return all.subspan(all.size() == count ? 0 : stage * count, count);
    }
    auto reading(auto out, std::size_t time) const {
        return out.subspan(time * sensors->rows(), sensors->rows());
    }
};

// A stage solves (K + shift · M) U = shift · M · base + loads. The first base is the step's start u, and the
// second is u + reach · (U₁ − u).
class March {
public:
    explicit March(const Course& course)
        : course_(&course), balance_(course.network), right_(course.network->nodes()),
          carried_(right_.size()), stages_(course.is_known ? 2 : 2 * course.steps(), right_.size()) {}

    void forward(StepInputs inputs, std::span<double> out) {
        const std::span<const double> drives = inputs[FlowStep::drives];
        is_new(inputs);
        std::span<const double> start = course_->initial(drives);
        read(start, 0, out);
        for (std::size_t step = 0; step < course_->steps(); ++step) {
            if (!prepare(inputs, step, step == 0)) {
                std::ranges::fill(out, not_a_number);
                return;
            }
            solve_stage(2 * step, start, start, drives);
            solve_stage(2 * step + 1, start, stage(2 * step), drives);
            start = stage(2 * step + 1);
            read(start, step + 1, out);
        }
    }

    void adjoint(StepInputs inputs, std::span<const double> weights, std::size_t input,
                 std::span<double> gradient) {
        if (input == FlowStep::conductances && is_new(inputs)) {
            Buffer out(weights.size());
            forward(inputs, out);
        }
        const Buffer& masses = course_->network->masses;
        const Buffer& multipliers = balance_.multipliers;
        std::ranges::fill(carried_, 0);
        for (std::size_t step = course_->steps(); step-- > 0;) {
            prepare(inputs, step, step + 1 == course_->steps());
            weigh(weights, step + 1);
            pull_stage(2 * step + 1, carried_, input, gradient);
            for (std::size_t i = 0; i < masses.size(); ++i) {
                right_[i] = reach * shift_ * masses[i] * multipliers[i];
                carried_[i] = (1 / reach - 1) * right_[i];
            }
            pull_stage(2 * step, right_, input, gradient);
            for (std::size_t i = 0; i < masses.size(); ++i)
                carried_[i] += shift_ * masses[i] * multipliers[i];
        }
        weigh(weights, 0);
        if (input == FlowStep::drives)
            add_scaled(course_->initial(gradient), 1, carried_);
    }

private:
    static constexpr double reach = (1 - first_stage) / first_stage;

    bool is_new(StepInputs inputs) {
        const bool has_new_drives = !course_->is_known && last_drives_.changes_to(inputs[FlowStep::drives]);
        return last_conductances_.changes_to(inputs[FlowStep::conductances]) || has_new_drives;
    }

    std::span<double> stage(std::size_t index) { return stages_.row(index % stages_.rows); }

    bool prepare(StepInputs inputs, std::size_t step, bool is_first) {
        const double before = std::exchange(shift_, course_->shift(step));
        return (!is_first && shift_ == before) || balance_.prepare(inputs[FlowStep::conductances], shift_);
    }

    void solve_stage(std::size_t index, std::span<const double> start, std::span<const double> first,
                     std::span<const double> drives) {
        const Buffer& masses = course_->network->masses;
        const std::span<const double> loads = course_->loads(drives);
        const double shift = shift_;
        for (std::size_t i = 0; i < masses.size(); ++i)
            right_[i] = shift * masses[i] * (start[i] + reach * (first[i] - start[i])) + loads[i];
        balance_.solve(right_, course_->held(drives, index), stage(index));
    }

    void pull_stage(std::size_t index, std::span<const double> weights, std::size_t input,
                    std::span<double> gradient) {
        balance_.pull_back(weights);
        if (input == FlowStep::conductances) {
            course_->network->subtract_link_products(gradient, balance_.multipliers, stage(index));
            return;
        }
        add_scaled(course_->loads(gradient), 1, balance_.multipliers);
        balance_.add_held_gradient(weights, course_->held(gradient, index));
    }

    void read(std::span<const double> values, std::size_t time, std::span<double> out) const {
        if (course_->sensors)
            course_->sensors->apply(values, course_->reading(out, time));
        else if (time == course_->steps())
            std::ranges::copy(values, out.begin());
    }

    void weigh(std::span<const double> weights, std::size_t time) {
        if (course_->sensors) {
            course_->sensors->adjoint(course_->reading(weights, time), right_);
            add_scaled(carried_, 1, right_);
        } else if (time == course_->steps()) {
            add_scaled(carried_, 1, weights);
        }
    }

    const Course* course_;
    Balance balance_;
    double shift_ = 0;
    Buffer right_;
    Buffer carried_; // the gradient of a step's end
    Matrix stages_;
    LastInput last_conductances_;
    LastInput last_drives_;
};

class UnsteadyFlow final : public FlowStep {
public:
    explicit UnsteadyFlow(Course course) : course_(std::move(course)) {}

    // A solve, with the work about it, costs about as much as two.
    double cost() const override {
        return 4 * (static_cast<double>(course_.steps()) * course_.network->solve_cost() +
                    course_.network->factor_cost());
    }
    void forward(StepInputs inputs, std::span<double> out) const override {
        marches_.own(course_).forward(inputs, out);
    }
    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        marches_.own(course_).adjoint(inputs, out_gradient, input, gradient);
    }

private:
    Course course_;
    PerThread<March> marches_;
};

} // namespace

Value unsteady_flow(const FlowInputs& inputs, const Value& initial, Buffer times, OperatorRef sensors) {
    const std::size_t size = sensors ? times.size() * sensors->rows() : initial->size;
    Course course{inputs.network, std::move(times), std::move(sensors), inputs.conductances->is_constant};
    return flow_of(std::make_shared<UnsteadyFlow>(std::move(course)), inputs, {initial, inputs.loads}, size);
}

} // namespace bip
