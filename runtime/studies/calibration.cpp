#include "runtime/studies/calibration.hpp"

#include "compiler/fault.hpp"
#include "runtime/studies/probes.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::studies {
namespace {

enum CalibrationPart : std::uint64_t { of_truth, of_prior_chains, of_data, of_posterior, of_ties };

constexpr std::size_t ranked_entries = 5;

// A prior that ties latents together has to be sampled. Its states are then taken further apart than the
// chains remember.
Matrix sampled_truths(const Study& study, std::span<const Probe> probes, std::size_t count, Doubts& doubts) {
    constexpr std::size_t spacing = 10;
    const auto prior = std::make_shared<DiscreteModel>(*study.discrete);
    prior->ignores_data = true;
    Workers workers(study.effort.threads);
    Chains chains(study.sampler_for(prior), study.effort.chains, study.seed_of(of_prior_chains), workers,
                  [&] { study.progress(0, "sampling the prior"); });
    note_mixing(chains.tabulate(std::array{reading_of(*prior, {}, probes)}, 500), "of the prior", doubts);
    Matrix truths(count, chains.target().state_size);
    for (std::size_t done = 0; done < count;) {
        const Matrix states = chains.states(spacing);
        for (std::size_t row = spacing - 1; row < states.rows && done < count; row += spacing)
            std::ranges::copy(states.row(row), truths.row(done++).begin());
    }
    return truths;
}

// Replicate i depends on the seed and on i alone, so it may be made on any thread or process.
class Replicator {
public:
    // `truths` has a row for each replicate, or none if they can be drawn directly.
    Replicator(const Study& study, std::span<const Probe> probes, Matrix truths)
        : study_(&study), probes_(probes), truths_(std::move(truths)),
          target_(study.sampler_for(study.discrete)),
          guards_(
              std::make_shared<const Program>(Schedule{.varying = inputs_of(study.discrete->latents),
                                                       .wanted = {concatenate(study.discrete->guards)}})) {}

    // The rank of each quantity, then 1 if the chains have mixed and 0 if not. The ESS is then a fifth of the
    // draws or more, so every eighth draw is nearly independent of the last.
    std::vector<double> operator()(std::size_t number, const std::function<void()>& poll) {
        const Buffer truth = truth_of(number);
        const DiscreteRef model = model_of(number, truth);
        const Reading reading = reading_of(*model, {log_likelihood_of(*model)}, probes_);
        Workers alone(1);
        const Effort& effort = study_->effort;
        const Table table = Chains(study_->sampler_for(model), effort.chains,
                                   study_->seed_of(of_posterior, number), alone, poll)
                                .tabulate({&reading, 1}, effort.draws);
        const Matrix true_values = read_at(reading, Matrix(MatrixView::of(truth, 1, truth.size())));
        Random random(study_->seed_of(of_ties, number));
        std::vector<double> result;
        result.reserve(table.rows.rows + 1);
        for (std::size_t row = 0; row < table.rows.rows; ++row)
            result.push_back(
                static_cast<double>(rank_among(table.rows.row(row), true_values(row, 0), random)));
        result.push_back(table.has_mixed ? 1 : 0);
        return result;
    }

private:
    Buffer truth_of(std::size_t number) const {
        constexpr int most_tries = 10'000;
        if (truths_.rows > 0)
            return {std::from_range, truths_.row(number)};
        Evaluator guards(guards_);
        Random random(study_->seed_of(of_truth, number));
        for (int tries = 0; tries < most_tries; ++tries) {
            std::optional<Buffer> state = draw_state(study_->discrete->latents, random);
            if (!state)
                continue;
            guards.run(*state);
            if (std::ranges::all_of(guards.output(0), [](double entry) { return entry >= 0; }))
                return *std::move(state);
        }
        fail("almost no draw from the prior has all the model's parameters in range");
    }

    DiscreteRef model_of(std::size_t number, std::span<const double> truth) {
        Random random(study_->seed_of(of_data, number));
        Buffer data(target_.data.size());
        std::array<double, 1> log_posterior{};
        const std::scoped_lock lock(discretiser_);
        target_.replay()->assess(truth, random, log_posterior, {}, data);
        if (!std::ranges::all_of(data, [](double datum) { return std::isfinite(datum); }))
            fail("its data are not all finite");
        return with_data(*study_, data);
    }

    // Values that differ only by rounding are tied, and ties are broken at random. NaN is the greatest.
    static std::size_t rank_among(std::span<const double> draws, double truth, Random& random) {
        std::size_t below = 0;
        std::size_t tied = 0;
        for (std::size_t i = 1; i < rank_bins; ++i) {
            const double draw = draws[i * draws.size() / (rank_bins - 1) - 1];
            if (draw == truth || std::abs(draw - truth) < 1e-13 * std::abs(truth) ||
                (std::isnan(draw) && std::isnan(truth)))
                ++tied;
            else if (draw < truth || std::isnan(truth))
                ++below;
        }
        return below + random.below(tied + 1);
    }

    const Study* study_;
    std::span<const Probe> probes_;
    Matrix truths_;
    Target target_;
    ProgramRef guards_;
    std::mutex discretiser_;
};

// Whether a replicate fails or mixes depends on its data alone, so the others' ranks are still uniform.
void note_lapses(std::span<const Replicate> replicates, Doubts& doubts) {
    const auto has_failed = [](const Replicate& replicate) { return replicate.result.empty(); };
    const auto failed = static_cast<std::size_t>(std::ranges::count_if(replicates, has_failed));
    if (failed > 0) {
        const std::string& first = std::ranges::find_if(replicates, has_failed)->failure;
        if (2 * failed > replicates.size())
            fail(fmt::format("{} of {} replicates failed, the first because {}", failed, replicates.size(),
                             first),
                 "narrow the priors, so that they give data like yours");
        doubts.reasons.push_back(
            fmt::format("{} of {} replicates failed and are left out, the first because {}", failed,
                        replicates.size(), first));
    }
    const auto stuck = static_cast<std::size_t>(std::ranges::count_if(
        replicates, [&](const Replicate& one) { return !has_failed(one) && one.result.back() == 0; }));
    if (stuck > 0)
        doubts.reasons.push_back(fmt::format("the chains of {} of {} replicates have not converged; their "
                                             "ranks are counted, and may be too extreme",
                                             stuck, replicates.size()));
    doubts.has_converged = doubts.has_converged && 10 * stuck <= replicates.size();
}

} // namespace

ReplicateShare replicate_share(const Study& study, std::size_t count, std::size_t part, std::size_t parts,
                               Doubts& doubts) {
    if (study.model.likelihoods.empty())
        fail("this model has no data to simulate", "add an `observe` line");
    for (const Observation& observation : study.discrete->observations)
        if (observation.variable.has_potential)
            fail(observation.span, "data cannot be simulated from a potential, so it cannot be calibrated",
                 "state the data's law instead");
    const std::vector<Probe> probes = probes_of(study.model, *study.discrete, ranked_entries);
    Replicator replicate(study, probes,
                         study.discrete->prior_terms.empty() ? Matrix()
                                                             : sampled_truths(study, probes, count, doubts));

    ReplicateShare replicates((count + parts - 1 - part) / parts);
    std::atomic<std::size_t> done = 0;
    const auto show = [&] {
        study.progress(static_cast<double>(done) / static_cast<double>(replicates.size()),
                       fmt::format("{} of {} replicates", std::min(done * parts, count), count));
    };
    Workers(study.effort.threads).each(replicates.size(), [&](std::size_t number, std::size_t worker) {
        try {
            replicates[number].result =
                replicate(part + number * parts, [&] { worker == 0 ? show() : void(); });
        } catch (const Fault& fault) {
            replicates[number].failure = fault.what();
        } catch (const std::runtime_error& error) {
            replicates[number].failure = error.what();
        }
        ++done;
    });
    return replicates;
}

Calibration calibrate(const Study& study, const CalibrationRequest& request) {
    Calibration result{.quantities = {{"log likelihood"}}};
    std::vector<ReplicateShare> shares{
        replicate_share(study, request.replicates, 0, request.parts, result.doubts)};
    if (request.parts > 1)
        shares.append_range(request.other_shares());
    std::vector<Replicate> replicates(request.replicates);
    for (std::size_t number = 0; number < replicates.size(); ++number)
        replicates[number] = shares.at(number % request.parts).at(number / request.parts);
    note_lapses(replicates, result.doubts);
    for (const Probe& probe : probes_of(study.model, *study.discrete, ranked_entries))
        for (const std::string& label : probe.labels)
            result.quantities.push_back({label});

    for (const Replicate& one : replicates)
        for (std::size_t i = 0; i + 1 < one.result.size(); ++i)
            result.quantities[i].ranks.push_back(static_cast<std::size_t>(one.result[i]));
    const UniformityTest test(result.quantities.front().ranks.size(), rank_bins);
    const double for_each = request.false_alarm_rate / static_cast<double>(result.quantities.size());
    result.band = test.band(for_each);
    for (RankedQuantity& quantity : result.quantities) {
        quantity.p_value = test.p_value(cumulative_counts(quantity.ranks, rank_bins));
        quantity.is_uniform = quantity.p_value > for_each;
        result.is_uniform = result.is_uniform && quantity.is_uniform;
    }
    return result;
}

} // namespace bip::studies
