#include "runtime/kernels/gaussian/system.hpp"

#include "runtime/kernels/column_lengths.hpp"
#include "runtime/kernels/linear_facts.hpp"
#include "runtime/operators/columns.hpp"
#include "runtime/operators/sparse_cholesky.hpp"
#include "runtime/operators/vector_math.hpp"

#include <numeric>

namespace bip::gaussian {
namespace {

// outer · inner · outerᵀ, for a symmetric inner map.
class Congruent final : public VectorOperator {
public:
    Congruent(OperatorRef outer, OperatorRef inner)
        : VectorOperator(outer->rows(), outer->rows()), outer_(std::move(outer)), inner_(std::move(inner)) {}

    double cost() const override { return 2 * outer_->cost() + inner_->cost(); }

private:
    void add_applied(std::span<const double> in, std::span<double> out) const override {
        Buffer pulled(inner_->rows());
        Buffer image(inner_->rows());
        outer_->adjoint(in, pulled);
        inner_->apply(pulled, image);
        outer_->apply(image, out);
    }
    void add_adjoint(std::span<const double> in, std::span<double> out) const override {
        add_applied(in, out);
    }

    OperatorRef outer_;
    OperatorRef inner_;
};

void multiply_by(std::span<const double> factors, std::span<double> values) {
    std::ranges::transform(values, factors, values.begin(), std::multiplies{});
}

} // namespace

Equations::Equations(LargeModel large, std::span<const double> noise_scales)
    : model(std::move(large)), units(std::from_range, noise_scales),
      diagonal(squared_lengths(*model.map, units, 200)) {}

System::System(const Equations& equations, const Conditions& conditions)
    : scales(equations.model.fixed_scales), weights(conditions.noise_scales.size()), data(weights.size()),
      equations_(&equations) {
    multiply_by(conditions.scales, scales);
    const std::vector<double>& given = equations.model.linear->data;
    for (std::size_t i = 0; i < weights.size(); ++i) {
        weights[i] = 1 / conditions.noise_scales[i];
        data[i] = weights[i] * (given[i] - conditions.offsets[i]);
    }
    precision = std::pow(dot(weights, equations.units) / static_cast<double>(weights.size()), 2);
}

Buffer System::image(std::span<const double> latents) const {
    Buffer scaled(scales);
    multiply_by(latents, scaled);
    Buffer rows(weights.size());
    equations_->model.map->apply(scaled, rows);
    multiply_by(weights, rows);
    return rows;
}

Buffer System::pulled_back(std::span<const double> rows) const {
    Buffer weighted(weights);
    multiply_by(rows, weighted);
    Buffer latents(scales.size());
    equations_->model.map->adjoint(weighted, latents);
    multiply_by(scales, latents);
    return latents;
}

Sparse System::stacked(const Conditions& conditions) const {
    const auto& [seen, rough] = *equations_->sparse;
    Sparse stack = rough;
    for (std::size_t row = 0; row < seen.rows(); ++row) {
        for (std::size_t at = seen.starts[row]; at < seen.starts[row + 1]; ++at)
            stack.add(seen.places[at],
                      weights[row] * seen.values[at] *
                          conditions.scales[equations_->model.sparse.scaled_as[seen.places[at]]]);
        stack.end_row();
    }
    return stack;
}

OperatorRef System::by_diagonal() const {
    Buffer inverse(scales.size());
    for (std::size_t j = 0; j < inverse.size(); ++j)
        inverse[j] = 1 / (1 + strength(j));
    return diagonal_operator(inverse);
}

OperatorRef System::by_factor(const Conditions& conditions) const {
    OperatorRef inverse = equations_->sparse ? inverse_gram(stacked(conditions)) : nullptr;
    return inverse ? std::make_shared<Congruent>(equations_->model.sparse.to_latents, std::move(inverse))
                   : nullptr;
}

std::size_t System::solve(const Operator& preconditioner, double tolerance, std::size_t most_steps,
                          Buffer& solution, Buffer& residual) const {
    Buffer direction(solution.size());
    Buffer next(solution.size());
    std::size_t steps = 0;
    for (double before = HUGE_VAL; steps < most_steps; ++steps) {
        preconditioner.apply(residual, next);
        const double size = dot(residual, next);
        if (!(size > tolerance))
            break;
        add_scaled(next, size / std::exchange(before, size), direction);
        direction.swap(next);
        Buffer bent = pulled_back(image(direction));
        add_scaled(bent, 1, direction);
        const double length = size / dot(direction, bent);
        add_scaled(solution, length, direction);
        add_scaled(residual, -length, bent);
    }
    return steps;
}

// Entry j of Aᵀ (data − offsets), over its column's length, then has variance (1 + strength) / precision.
std::vector<double> rough_hyper(const Equations& equations, Conditioner& conditioner, Random& random) {
    const LinearModel& model = *equations.model.linear;
    HyperPoint point = possible_hyper(model, conditioner, random);
    if (point.hyper.empty())
        return {};
    const std::span<const double> offsets = conditioner.conditions(point.hyper).offsets;
    Buffer weighted(offsets.size());
    for (std::size_t i = 0; i < weighted.size(); ++i)
        weighted[i] = (model.data[i] - offsets[i]) / equations.units[i] / equations.units[i];
    Buffer pulled(equations.diagonal.size());
    equations.model.map->adjoint(weighted, pulled);
    const auto density = [&](std::span<const double> hyper) {
        const Conditions conditions = conditioner.conditions(hyper);
        if (!std::isfinite(conditions.log_prior))
            return -HUGE_VAL;
        const System system(equations, conditions);
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (std::size_t j = 0; j < pulled.size(); ++j) {
            const double precision = system.precision / (1 + system.strength(j));
            const double term =
                std::log(precision) - precision * pulled[j] * pulled[j] / equations.diagonal[j];
            sum += equations.diagonal[j] > 0 ? term : 0;
        }
        return conditions.log_prior + sum / 2;
    };
    point.log_density = density(point.hyper);
    if (std::isfinite(point.log_density))
        climb_to_mode(point, density);
    return point.hyper;
}

} // namespace bip::gaussian
