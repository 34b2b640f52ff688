#include "runtime/plan/replay.hpp"

#include "runtime/plan/jumps.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

namespace bip {
namespace {

// Enough states at once for matrix products to be quick, and few enough to stay in the cache.
std::size_t batch_for(std::size_t state_size) {
    return std::clamp<std::size_t>((std::size_t{1} << 15U) / std::max<std::size_t>(state_size, 1), 1, 64);
}

// The outputs for each observation, which the parameters of its laws follow if they vary.
enum ReplayOutput : std::size_t {
    log_likelihood_output,
    location_output,
    scale_output,
    factor_output,
    outputs_each
};

struct DataChecks {
    std::vector<std::size_t> first_outputs; // of each observation
    std::vector<Value> wanted;              // the prior's terms, the observations' outputs, then the prior's
    PriorDensity density;
    ProgramRef program;

    explicit DataChecks(const DiscreteModel& model)
        : wanted(outputs_of(model)), density(model.latents, wanted),
          program(std::make_shared<const Program>(
              Schedule{.varying = inputs_of(model.latents), .wanted = wanted})) {}

private:
    std::vector<Value> outputs_of(const DiscreteModel& model) {
        std::vector<Value> outputs{concatenate(model.prior_terms)};
        for (const Observation& observation : model.observations) {
            const auto& [data, location, scale] = observation.stated;
            first_outputs.push_back(outputs.size());
            outputs.insert(outputs.end(), {observation.log_likelihood, location, spread(scale, data->size),
                                           observation.factor ? observation.factor : filled(1)});
            if (observation.laws.fixed.empty())
                outputs.append_range(observation.laws.parameters);
        }
        return outputs;
    }
};

double sum_of(std::span<const double> terms) {
    return std::reduce(terms.begin(), terms.end());
}

struct Programs {
    std::shared_ptr<const DiscreteModel> model;
    ProgramRef saved;
    // Made when first needed, since sampling does without it.
    std::once_flag assessed;
    std::optional<DataChecks> assessment;
};

class GraphReplay final : public Replay {
public:
    explicit GraphReplay(std::shared_ptr<Programs> programs)
        : programs_(std::move(programs)), state_size_(programs_->saved->state_size()),
          saved_(programs_->saved) {}

    void saved_entries(std::span<const double> states, std::span<double> rows) override {
        auto next = rows.begin();
        for_each_state(saved_, states, [&](std::size_t state, std::size_t member) {
            require_spare_slots(*programs_->model, states.subspan(state * state_size_, state_size_));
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
            double sum = (*density_)(states.subspan(state * state_size_, state_size_), *assessed_, member) +
                         sum_of(assessed_->output(0, member));
            for (std::size_t i = 0; i < programs_->model->observations.size(); ++i) {
                const Observation& observation = programs_->model->observations[i];
                const auto output = [&](std::size_t which) {
                    return assessed_->output(programs_->assessment->first_outputs[i] + which, member);
                };
                const std::size_t size = observation.stated.data->size;
                const std::span<const double> terms = output(log_likelihood_output);
                sum += programs_->model->ignores_data ? 0 : sum_of(terms);
                if (!log_likelihood.empty()) {
                    const std::span<double> row = log_likelihood.subspan(written, size);
                    std::ranges::fill(std::ranges::copy(terms, row.begin()).out, row.end(), 0);
                }
                if (!predictive.empty())
                    predict(observation, output, random, predictive.subspan(written, size));
                written += size;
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
        std::vector<LawRef> varying;
        if (observation.laws.fixed.empty() && !observation.variable.has_potential) {
            std::vector<std::span<const double>> parameters(observation.laws.parameters.size());
            for (std::size_t i = 0; i < parameters.size(); ++i)
                parameters[i] = output(outputs_each + i);
            varying = observation.laws.at(parameters);
        }
        const std::vector<LawRef>& laws = varying.empty() ? observation.laws.fixed : varying;
        if (laws.empty()) {
            std::ranges::fill(out, std::numeric_limits<double>::quiet_NaN());
            return;
        }
        Buffer noise = draw_entries(laws, size, false, random);
        if (observation.factor)
            noise = product(MatrixView::of(output(factor_output), size, size), MatrixView::of(noise, size, 1))
                        .values;
        const std::span<const double> location = output(location_output);
        const std::span<const double> scale = output(scale_output);
        if (observation.is_sorted) {
            // A negative multiple of a law turns the order of ε, as the data's own ε shows.
            const auto own = [&](std::size_t i) {
                return (observation.stated.data->entries[i] - location[i]) / scale[i];
            };
            std::ranges::sort(noise);
            if (own(0) > own(size - 1))
                std::ranges::reverse(noise);
        }
        for (std::size_t i = 0; i < size; ++i)
            out[i] = location[i] + scale[i] * noise[i];
    }

    std::shared_ptr<Programs> programs_;
    std::size_t state_size_;
    Evaluator saved_;
    std::optional<Evaluator> assessed_;
    std::optional<PriorDensity> density_;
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
