#include "runtime/equations/balance.hpp"

namespace bip {
namespace {

class KnownFlow final : public VectorOperator {
public:
    KnownFlow(std::shared_ptr<const FlowStep> step, Value conductances, std::size_t rows, std::size_t columns)
        : VectorOperator(rows, columns), step_(std::move(step)), conductances_(std::move(conductances)) {}

    double cost() const override { return step_->cost(); }

private:
    using Arguments = std::array<std::span<const double>, 2>;

    void add_applied(std::span<const double> in, std::span<double> out) const override {
        step_->forward(Arguments{conductances_->entries, in}, out);
    }
    void add_adjoint(std::span<const double> in, std::span<double> out) const override {
        step_->adjoint(Arguments{conductances_->entries}, {}, in, FlowStep::drives, out);
    }

    std::shared_ptr<const FlowStep> step_;
    Value conductances_;
};

// The drives are the loads and the held values.
class SteadyFlow final : public FlowStep {
public:
    SteadyFlow(NetworkRef network, bool is_known) : network_(std::move(network)), is_known_(is_known) {}

    double cost() const override {
        return network_->solve_cost() + (is_known_ ? 0 : network_->factor_cost());
    }

    void forward(StepInputs inputs, std::span<double> out) const override {
        Balance& balance = balances_.own(network_);
        if (balance.prepare(inputs[conductances], 0))
            balance.solve(inputs[drives].first(out.size()), inputs[drives].subspan(out.size()), out);
        else
            std::ranges::fill(out, not_a_number);
    }

    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        Balance& balance = balances_.own(network_);
        balance.prepare(inputs[conductances], 0);
        balance.pull_back(out_gradient);
        if (input == conductances) {
            network_->subtract_link_products(gradient, balance.multipliers, out);
            return;
        }
        add_scaled(gradient.first(network_->nodes()), 1, balance.multipliers);
        balance.add_held_gradient(out_gradient, gradient.subspan(network_->nodes()));
    }

private:
    NetworkRef network_;
    bool is_known_;
    PerThread<Balance> balances_;
};

} // namespace

Value flow_of(const std::shared_ptr<const FlowStep>& step, const FlowInputs& inputs,
              std::vector<Value> drives, std::size_t size) {
    if (inputs.held_values)
        drives.push_back(inputs.held_values);
    const Value all = concatenate(std::move(drives));
    if (inputs.conductances->is_constant)
        return mapped(std::make_shared<KnownFlow>(step, inputs.conductances, size, all->size), all);
    return stepped(step, {inputs.conductances, all}, size);
}

Value steady_flow(const FlowInputs& inputs) {
    return flow_of(std::make_shared<SteadyFlow>(inputs.network, inputs.conductances->is_constant), inputs,
                   {inputs.loads}, inputs.network->nodes());
}

} // namespace bip
