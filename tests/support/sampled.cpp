#include "tests/support/sampled.hpp"

#include "runtime/run/schedule.hpp"
#include "tests/support/model_text.hpp"

#include <cmath>

namespace bip::testing {

Result<Target> planned(const std::string& model, std::optional<std::string> sampler) {
    return plan(compiled(model).compilation.model, {.sampler = std::move(sampler)}).transform([](Plan made) {
        return std::move(made.target);
    });
}

Draws last_report(const Target& target, std::size_t draws, std::uint64_t seed) {
    const std::size_t width = entry_count(target.saved);
    const std::size_t size = target.saved.back().size();
    Draws result = run_chains(*target.kernel, target.state_size, draws, seed);
    for (Matrix& chain : result.chains) {
        Matrix saved(chain.rows, width);
        target.replay()->saved_entries(chain.values, saved.values);
        chain = Matrix(MatrixView{saved.values.data() + width - size, saved.rows, size, width});
    }
    return result;
}

std::vector<Estimate> by_importance(const std::string& model, std::size_t draws) {
    const DiscreteModel discrete = discretise(compiled(model).compilation.model, 0);
    Value log_likelihood = filled(0);
    for (const Observation& observation : discrete.observations)
        log_likelihood = add(log_likelihood, total(observation.log_likelihood));
    Evaluator evaluator = evaluator_of(
        {.varying = inputs_of(discrete.latents), .wanted = {log_likelihood, discrete.saved.back().value}});
    Random random(77);
    Buffer weights(draws);
    Matrix values(draws, discrete.saved.back().value->size);
    double sum = 0;
    for (std::size_t i = 0; i < draws; ++i) {
        evaluator.run(draw_state(discrete.latents, random).value());
        if (!std::isfinite(evaluator.output(0).front()))
            continue;
        sum += weights[i] = std::exp(evaluator.output(0).front());
        std::ranges::copy(evaluator.output(1), values.row(i).begin());
    }
    std::vector<Estimate> means(values.columns);
    for (std::size_t entry = 0; entry < means.size(); ++entry) {
        auto& [mean, error] = means[entry];
        for (std::size_t i = 0; i < draws; ++i)
            mean += weights[i] / sum * values(i, entry);
        for (std::size_t i = 0; i < draws; ++i)
            error += std::pow(weights[i] / sum * (values(i, entry) - mean), 2);
        error = std::sqrt(error);
    }
    return means;
}

double worst_score(const Draws& draws, std::span<const Estimate> truth) {
    double worst = 0;
    for (std::size_t entry = 0; entry < truth.size(); ++entry) {
        const Estimate found = draws.mean(entry);
        const double score =
            std::abs(found.value - truth[entry].value) / std::hypot(found.error, truth[entry].error);
        worst = std::isnan(score) ? HUGE_VAL : std::max(worst, score);
    }
    return worst;
}

} // namespace bip::testing
