#include "runtime/plan/replay.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

namespace bip {
namespace {

// Enough states at once for matrix products to be quick, and few enough to stay in the cache.
std::size_t batch_for(std::size_t state_size) {
    return std::clamp<std::size_t>((std::size_t{1} << 15U) / std::max<std::size_t>(state_size, 1), 1, 64);
}

// The outputs for each observation, before the prior's.
enum Output : std::size_t {
    residuals_output,
    log_slopes_output,
    location_output,
    scale_output,
    factor_output,
    outputs_each
};

struct Assessment {
    std::vector<Value> wanted;
    PriorDensity density;
    ProgramRef program;

    static std::vector<Value> outputs_of(const DiscreteModel& model) {
        std::vector<Value> outputs;
        for (const Observation& observation : model.observations) {
            const auto& [data, location, scale] = observation.independent;
            const Value log_slopes =
                subtract(observation.log_jacobian, entrywise("log", {entrywise("abs", {scale})}));
            outputs.insert(outputs.end(),
                           {divide(subtract(data, location), scale), spread(log_slopes, data->size),
                            observation.stated.location, spread(observation.stated.scale, data->size),
                            observation.factor ? observation.factor : filled(1)});
        }
        return outputs;
    }

    explicit Assessment(const DiscreteModel& model)
        : wanted(outputs_of(model)), density(model.latents, wanted),
          program(std::make_shared<const Program>(
              Schedule{.varying = inputs_of(model.latents), .wanted = wanted})) {}
};

struct Programs {
    std::shared_ptr<const DiscreteModel> model;
    ProgramRef saved;
    // Made when first needed, since sampling does without it.
    std::once_flag assessed;
    std::optional<Assessment> assessment;
};

class GraphReplay final : public Replay {
public:
    explicit GraphReplay(std::shared_ptr<Programs> programs)
        : programs_(std::move(programs)), state_size_(programs_->saved->state_size()),
          saved_(programs_->saved) {}

    void saved_entries(std::span<const double> states, std::span<double> rows) override {
        auto next = rows.begin();
        for_each_state(saved_, states, [&](std::size_t, std::size_t member) {
            for (std::size_t i = 0; i < programs_->model->saved.size(); ++i)
                next = std::ranges::copy(saved_.output(i, member), next).out;
        });
    }

    void assess(std::span<const double> states, Random& random, std::span<double> log_posterior,
                std::span<double> log_likelihood, std::span<double> predictive) override {
        std::call_once(programs_->assessed, [this] { programs_->assessment.emplace(*programs_->model); });
        if (!assessed_) {
            assessed_.emplace(programs_->assessment->program);
            density_ = programs_->assessment->density;
        }
        std::size_t written = 0;
        for_each_state(*assessed_, states, [&](std::size_t state, std::size_t member) {
            double sum = (*density_)(states.subspan(state * state_size_, state_size_), *assessed_, member);
            for (std::size_t i = 0; i < programs_->model->observations.size(); ++i) {
                const Observation& observation = programs_->model->observations[i];
                const auto output = [&](Output which) {
                    return assessed_->output(i * outputs_each + which, member);
                };
                terms_.resize(observation.stated.data->size);
                write_log_densities(observation.laws.fixed, output(residuals_output), terms_);
                add_scaled(terms_, 1, output(log_slopes_output));
                sum += std::reduce(terms_.begin(), terms_.end());
                if (!log_likelihood.empty())
                    std::ranges::copy(terms_, log_likelihood.subspan(written).begin());
                if (!predictive.empty())
                    predict(observation, output, random, predictive.subspan(written, terms_.size()));
                written += terms_.size();
            }
            log_posterior[state] = sum;
        });
    }

private:
    void for_each_state(Evaluator& evaluator, std::span<const double> states, auto use) const {
        const std::size_t count = states.size() / state_size_;
        const std::size_t batch = batch_for(state_size_);
        for (std::size_t first = 0; first < count; first += batch) {
            const std::size_t members = std::min(batch, count - first);
            evaluator.run(states.subspan(first * state_size_), members);
            for (std::size_t member = 0; member < members; ++member)
                use(first + member, member);
        }
    }

    static void predict(const Observation& observation, const auto& output, Random& random,
                        std::span<double> out) {
        const std::size_t size = out.size();
        Buffer noise = draw_entries(observation.laws.fixed, size, false, random);
        if (observation.factor)
            noise = product(MatrixView::of(output(factor_output), size, size), MatrixView::of(noise, size, 1))
                        .values;
        const std::span<const double> location = output(location_output);
        const std::span<const double> scale = output(scale_output);
        for (std::size_t i = 0; i < size; ++i)
            out[i] = location[i] + scale[i] * noise[i];
    }

    std::shared_ptr<Programs> programs_;
    std::size_t state_size_;
    Evaluator saved_;
    std::optional<Evaluator> assessed_;
    std::optional<PriorDensity> density_;
    Buffer terms_;
};

} // namespace

std::function<std::unique_ptr<Replay>()> replays(const std::shared_ptr<const DiscreteModel>& model) {
    Schedule schedule{.varying = inputs_of(model->latents)};
    for (const Quantity& quantity : model->saved)
        schedule.wanted.push_back(quantity.value);
    const auto programs = std::make_shared<Programs>(model, std::make_shared<const Program>(schedule));
    return [programs] { return std::make_unique<GraphReplay>(programs); };
}

} // namespace bip
