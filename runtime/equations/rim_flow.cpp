// The step that solves a rim system.
#include "runtime/equations/frontal_factor.hpp"
#include "runtime/equations/per_thread.hpp"
#include "runtime/equations/rims.hpp"
#include "runtime/graph/cost.hpp"
#include "runtime/operators/not_finite.hpp"

namespace bip {
namespace {

// Each thread has its own.
class RimSolver {
public:
    RimSolver(const RimSystem& system, const Dissection& plan)
        : system_(&system), factor_(plan), right_(system.loads), multipliers_(right_.size()),
          rims_(system.matrix.rows, system.lattice.cells()), outflows_(rims_) {
        const Lattice& lattice = system.lattice;
        for (const Lattice::Node node : lattice.rim_of({0, 0}))
            offsets_.push_back(lattice.index_of(node));
        for (std::size_t cell = 0; cell < lattice.cells(); ++cell)
            corners_.push_back(lattice.index_of(lattice.cell_at(cell)));
        if (std::ranges::any_of(system.held_values, [](double value) { return value != 0; }))
            held_outflows_ = outflows_of(system.held_values);
    }

    bool solve(std::span<const double> conductivities, std::span<double> solution) {
        if (!prepare(conductivities))
            return false;
        if (held_outflows_.rows > 0)
            right_ = system_->loads;
        for (std::size_t k = 0; k < held_outflows_.rows; ++k)
            for (std::size_t cell = 0; cell < corners_.size(); ++cell)
                right_[corners_[cell] + offsets_[k]] -= conductivities[cell] * held_outflows_(k, cell);
        factor_.solve(right_, solution);
        if (held_outflows_.rows > 0)
            add_scaled(solution, 1, system_->held_values);
        return true;
    }

    // Each cell's is −multipliers · matrix · solution, on its rim.
    void add_gradient(std::span<const double> conductivities, std::span<const double> solution,
                      std::span<const double> weights, std::span<double> gradient) {
        prepare(conductivities);
        factor_.solve(weights, multipliers_);
        const Matrix& outflows = outflows_of(solution);
        gather(multipliers_);
        for (std::size_t k = 0; k < rims_.rows; ++k)
#pragma omp simd
            for (std::size_t cell = 0; cell < gradient.size(); ++cell)
                gradient[cell] -= rims_(k, cell) * outflows(k, cell);
    }

private:
    bool prepare(std::span<const double> conductivities) {
        if (last_.changes_to(conductivities))
            is_regular_ = std::ranges::all_of(conductivities, [](double own) { return own > 0; }) &&
                          factor_.factorise(conductivities);
        return is_regular_;
    }

    void gather(std::span<const double> values) {
        for (std::size_t k = 0; k < rims_.rows; ++k)
            std::ranges::transform(
                corners_, rims_.row(k).begin(),
                [from = &values[offsets_[k]]](std::size_t corner) { return from[corner]; });
    }

    // At unit conductivity.
    const Matrix& outflows_of(std::span<const double> values) {
        gather(values);
        std::ranges::fill(outflows_.values, 0);
        add_product(outflows_.values, system_->matrix.view(), rims_.view());
        return outflows_;
    }

    const RimSystem* system_;
    FrontalFactor factor_;
    LastInput last_;
    bool is_regular_ = false;
    std::vector<std::size_t> offsets_; // of a rim's nodes, from its corner
    std::vector<std::size_t> corners_;
    Buffer right_;
    Buffer multipliers_;
    // Each has a row for each node of a rim, and a column for each cell.
    Matrix rims_;
    Matrix outflows_;
    Matrix held_outflows_; // no rows if the held values are 0
};

class RimFlow final : public CostlyStep {
public:
    explicit RimFlow(RimSystem system)
        : system_(std::move(system)), plan_(dissected(system_.lattice, system_.matrix)) {}

    double cost() const override {
        return plan_.cost + static_cast<double>(2 * plan_.factor_size + system_.lattice.nodes());
    }

    Value stand_in(const std::vector<Value>& inputs, unsigned fineness) const override {
        constexpr std::array degrees{2, 3, 5};
        if (fineness >= degrees.size() || 4 * degrees[fineness] > 3 * std::ranges::max(system_.lattice.cell))
            return nullptr;
        auto [system, widening] = coarser_rims(system_, degrees[fineness]);
        return mapped(widening, rim_flow(std::move(system), inputs[0]));
    }

    void forward(StepInputs inputs, std::span<double> out) const override {
        const std::size_t nodes = system_.lattice.nodes();
        if (solvers_.own(system_, plan_).solve(inputs[0], out.first(nodes)))
            std::ranges::transform(inputs[0], &out[nodes], [](double own) { return 1 / own; });
        else
            std::ranges::fill(out, not_a_number);
    }

    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t, std::span<double> gradient) const override {
        const std::size_t nodes = system_.lattice.nodes();
        solvers_.own(system_, plan_)
            .add_gradient(inputs[0], out.first(nodes), out_gradient.first(nodes), gradient);
#pragma omp simd
        for (std::size_t cell = 0; cell < gradient.size(); ++cell)
            gradient[cell] -= out_gradient[nodes + cell] * out[nodes + cell] * out[nodes + cell];
    }

private:
    RimSystem system_;
    Dissection plan_;
    PerThread<RimSolver> solvers_;
};

} // namespace

Value rim_flow(RimSystem system, const Value& conductivities) {
    const std::size_t size = system.lattice.nodes() + conductivities->size;
    return stepped(std::make_shared<RimFlow>(std::move(system)), {conductivities}, size);
}

} // namespace bip
