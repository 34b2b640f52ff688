// Chooses among the ways to draw many normal latents, by their counted costs.
#include "runtime/kernels/gaussian/system.hpp"
#include "runtime/kernels/linear_facts.hpp"
#include "runtime/operators/columns.hpp"
#include "runtime/operators/sparse_cholesky.hpp"

namespace bip::gaussian {
namespace {

// Costs are in the units of `Cost`, of which Operator::cost counts so many as one.
constexpr double operator_unit = 2 * plain_operation;
constexpr double draws_in_a_run = 2000;
constexpr double slight_cost = 2e9; // of a run: not worth a search for better

// θ mixes more slowly beside the latents than on the marginal likelihood.
double iterations_in_a_run(const LinearModel& model) {
    return (model.hyper_count == 0 ? 1 : 5) * draws_in_a_run;
}

// The rows of the two maps, unless they or their Gram matrix would be too large.
std::optional<std::array<Sparse, 2>> sparse_rows(const SparseForm& form) {
    constexpr double negligible = 1e-9;
    constexpr double most_entries = 0x1p23;
    constexpr double most_work = 5e8;
    const ColumnReader::Forecast forecast = ColumnReader(form.seen, negligible).forecast();
    if (forecast.entries > most_entries || forecast.work > most_work)
        return std::nullopt;
    Sparse seen = transposed(columns_of(form.seen, negligible));
    double products = 0;
    for (std::size_t row = 0; row < seen.rows(); ++row)
        products += std::pow(seen.starts[row + 1] - seen.starts[row], 2);
    if (products > most_work / 4)
        return std::nullopt;
    return std::array{std::move(seen), transposed(columns_of(form.rough, 0))};
}

// Of a run with this preconditioner, from one trial draw. Infinite if that is over the limit, or does not
// converge.
double run_cost(const Equations& equations, const System& system, const Operator& preconditioner,
                double limit) {
    const LinearModel& model = *equations.model.linear;
    const auto lengths = static_cast<double>(model.laws.size() + model.data.size());
    const double each = iterations_in_a_run(model) * operator_unit *
                        (2 * equations.model.map->cost() + preconditioner.cost() + 2 * lengths);
    Random random(0);
    Buffer rows(model.data.size());
    random.fill_normal(rows);
    Buffer residual(model.laws.size());
    random.fill_normal(residual);
    add_scaled(residual, 1, system.pulled_back(rows));
    Buffer solution(residual.size());
    const auto most_steps = static_cast<std::size_t>(std::min<double>(limit / each + 1, most_solver_steps));
    const std::size_t steps = system.solve(preconditioner, 1e-3, most_steps, solution, residual);
    if (steps == most_steps)
        return HUGE_VAL;
    return each * static_cast<double>(steps + 1 + 3 * model.hyper_count);
}

// Gives the equations a sparse factor if that costs less than the diagonal, and returns the lesser cost.
double choose_preconditioner(Equations& equations, const Conditions& conditions, double limit) {
    constexpr double most_factor_entries = 0x1p25;
    const System system(equations, conditions);
    // With θ, each chain factorises in each round.
    const double factorisations = equations.model.linear->hyper_count == 0 ? 1 : 200;
    double by_factor = HUGE_VAL;
    equations.sparse = sparse_rows(equations.model.sparse);
    if (equations.sparse) {
        const CholeskyCost cost = cholesky_cost(system.stacked(conditions));
        const double set_up = factorisations * operator_unit * cost.factorisation;
        const bool may_pay =
            cost.entries <= most_factor_entries && cost.factorisation < 3e10 && set_up < limit;
        if (const OperatorRef factor = may_pay ? system.by_factor(conditions) : nullptr)
            by_factor = set_up + run_cost(equations, system, *factor, limit);
    }
    const double by_diagonal = run_cost(equations, system, *system.by_diagonal(), std::min(limit, by_factor));
    if (by_diagonal <= by_factor)
        equations.sparse.reset();
    return std::min(by_diagonal, by_factor);
}

// Of a whole run of `gaussian_kernel`, roughly. Infinite if the matrix is too large.
double dense_run_cost(const LinearModel& model) {
    constexpr double most_entries = 0x1p25;
    const auto data = static_cast<double>(model.data.size());
    const auto latents = static_cast<double>(model.laws.size());
    if (data * latents > most_entries)
        return HUGE_VAL;
    const double side = std::min(data, latents);
    const double draws = draws_in_a_run * 4 * data * latents;
    if (model.hyper_count == 0)
        return draws + side * data * latents;
    const bool is_spectral = is_one_group(model.noise_groups) &&
                             !std::ranges::contains(model.scale_groups, LinearModel::ungrouped);
    return draws + side * (is_spectral ? 60 * side * side + 12 * data * latents : 5000 * data * latents);
}

} // namespace

bool is_large(const LinearModel& model) {
    return dense_run_cost(model) >= slight_cost && model.zero_sums.empty() && are_normal(model.laws) &&
           are_normal(model.noise_laws);
}

KernelOrReason large_kernel(const LargeModel& model) {
    const LinearModel& linear = *model.linear;
    const double by_dense = dense_run_cost(linear);
    const auto conditioner = linear.conditioner();
    Random random(0);
    const std::vector<double> hyper = possible_hyper(linear, *conditioner, random).hyper;
    const std::span<const double> noise_scales = conditioner->conditions(hyper).noise_scales;
    if (std::unique_ptr<Solver> solver = diagonal_solver(model, noise_scales))
        return marginal_kernel(model.linear, std::move(solver));
    // The marginal likelihood serves the search for modes of θ too, so it is given up only for a clear gain.
    if (by_dense < 50 * slight_cost)
        return gaussian_kernel(model.linear);

    Equations equations(model, noise_scales);
    if (!std::ranges::all_of(equations.diagonal, [](double entry) { return std::isfinite(entry); }))
        return std::unexpected("the forward map is not finite");
    const Conditions typical = conditioner->conditions(rough_hyper(equations, *conditioner, random));
    const double by_gradients = choose_preconditioner(equations, typical, by_dense);
    if (by_gradients >= by_dense)
        return gaussian_kernel(model.linear);
    return iterative_kernel(std::move(equations), by_gradients / operator_unit / iterations_in_a_run(linear));
}

} // namespace bip::gaussian
