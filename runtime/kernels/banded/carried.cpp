#include "runtime/kernels/banded/carried.hpp"

#include "runtime/kernels/hyper_moves.hpp"
#include "runtime/kernels/packing.hpp"
#include "runtime/operators/not_finite.hpp"

namespace bip::banded {

Carried::Carried(const Problem& problem, Chain& chain) {
    const std::size_t dimension = problem.model->hyper_count;
    chain.carried.resize(HyperMoves::saved_size(dimension) + dimension + 5 * problem.steps.size() + 2 +
                         problem.band.columns);
    std::span<double> left = chain.carried;
    const auto take = [&](std::size_t count) { return take_front(left, count); };
    hyper_moves = take(HyperMoves::saved_size(dimension));
    hyper = take(dimension);
    rungs = take(problem.steps.size());
    normals = take(problem.nodes());
    width = take(1).data();
    passes = take(problem.steps.size());
    tallies = left;
    leverages = take(problem.steps.size());
    squared_leverages = take(problem.steps.size());
    scatters = left;
}

Chain starting_chain(const Problem& problem, Random& random) {
    Chain chain;
    const Carried carried(problem, chain);
    *carried.width = static_cast<double>(problem.width_leaving(1e-6));
    std::ranges::fill(carried.passes, 2);
    for (std::size_t t = 0; t < problem.steps.size(); ++t)
        if (const collapsed::Mixture* mixture = problem.steps[t].mixture)
            carried.rungs[t] = static_cast<double>(mixture->first_rung(random));
    const auto conditioner = problem.model->conditioner();
    const auto log_prior = [&](std::span<const double> hyper) {
        const Conditions conditions = conditioner->conditions(hyper);
        return std::isfinite(conditions.log_prior) && problem.keeps_digits(level_of(conditions))
                   ? conditions.log_prior
                   : impossible;
    };
    const HyperPoint point = draw_possible_hyper(*conditioner, carried.hyper.size(), log_prior, random);
    std::ranges::copy(point.hyper, carried.hyper.begin());
    HyperMoves(point.hyper).save(carried.hyper_moves);
    random.fill_normal(carried.normals);
    return chain;
}

} // namespace bip::banded
