// What steady and unsteady flow share.
#pragma once

#include "runtime/equations/flows.hpp"
#include "runtime/equations/per_thread.hpp"
#include "runtime/graph/cost.hpp"
#include "runtime/operators/not_finite.hpp"

namespace bip {

// Solves (K + shift · M) u = right at the free nodes, given u at the held ones. Each thread has its own.
class Balance {
public:
    explicit Balance(const NetworkRef& network)
        : multipliers(network->nodes()), network_(network), factor_(network->new_factor()),
          spare_(network->nodes()) {}

    // The conductances must stay in place while it is used.
    bool prepare(std::span<const double> conductances, double shift) {
        conductances_ = conductances;
        if (last_.changes_to(conductances) || shift != shift_)
            is_regular_ = factor_->factorise(conductances, shift);
        shift_ = shift;
        return is_regular_;
    }

    void solve(std::span<const double> right, std::span<const double> held_values,
               std::span<double> solution) {
        if (std::ranges::all_of(held_values, [](double value) { return value == 0; })) {
            factor_->solve(right, solution);
            return;
        }
        std::ranges::fill(solution, 0);
        put_held(held_values, solution);
        std::ranges::copy(right, spare_.begin());
        network_->add_outflow(spare_, -1, conductances_, solution);
        factor_->solve(spare_, solution);
        put_held(held_values, solution);
    }

    // Finds the multipliers, given the solution's gradient. They are the gradient of the right side.
    void pull_back(std::span<const double> weights) { factor_->solve(weights, multipliers); }

    // After pull_back.
    void add_held_gradient(std::span<const double> weights, std::span<double> gradient) {
        std::ranges::copy(weights, spare_.begin());
        network_->add_outflow(spare_, -1, conductances_, multipliers);
        for (std::size_t k = 0; k < gradient.size(); ++k)
            gradient[k] += spare_[network_->held[k]];
    }

    Buffer multipliers;

private:
    void put_held(std::span<const double> values, std::span<double> solution) const {
        for (std::size_t k = 0; k < values.size(); ++k)
            solution[network_->held[k]] = values[k];
    }

    NetworkRef network_;
    std::unique_ptr<NetworkFactor> factor_;
    std::span<const double> conductances_;
    LastInput last_;
    double shift_ = 0;
    bool is_regular_ = false;
    Buffer spare_;
};

// Its inputs are the conductances and the drives, in which it is linear. The adjoint for the drives reads
// only the conductances.
class FlowStep : public CostlyStep {
public:
    enum Input : std::size_t { conductances, drives };

    FlowStep() { linearity.groups = {{drives}}; }
};

// flows.cpp: the step's value, which is a linear map of the drives if the conductances are known. The held
// values join the drives.
Value flow_of(const std::shared_ptr<const FlowStep>& step, const FlowInputs& inputs,
              std::vector<Value> drives, std::size_t size);

} // namespace bip
