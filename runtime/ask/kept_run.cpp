#include "runtime/ask/kept_run.hpp"

#include "compiler/fault.hpp"
#include "runtime/data/read.hpp"
#include "runtime/plan/plan.hpp"
#include "runtime/program/discretiser.hpp"
#include "runtime/run/chain_log.hpp"
#include "runtime/run/sampling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace bip {
namespace {

Hash record_in(const std::filesystem::path& folder) {
    return hash_of(read_bytes(folder / "run.json").value_or(""));
}

} // namespace

KeptRun keep_run(Model model, const DiscreteModel& sampled, const RunOptions& options,
                 const RunOutcome& outcome) {
    return {.model = std::move(model),
            .level = sampled.discretiser->quadrature.level,
            .jump_room = sampled.discretiser->jump_room,
            .folder = outcome.folder,
            .chains = options.chains,
            .draws = outcome.draws,
            .thinning = std::bit_floor(outcome.iterations / outcome.draws),
            .converged = outcome.converged,
            .record = record_in(outcome.folder)};
}

Hash posterior_hash(const Model& model) {
    std::vector<std::string> factors;
    factors.reserve(model.priors.size() + model.likelihoods.size());
    for (const Prior& prior : model.priors)
        factors.push_back(hexadecimal(prior.unknown->hash));
    for (const Likelihood& likelihood : model.likelihoods) {
        std::string& factor = factors.emplace_back();
        for (const NodeRef& part : {likelihood.data, likelihood.location, likelihood.scale, likelihood.law})
            factor += hexadecimal(part ? part->hash : Hash{});
    }
    std::ranges::sort(factors);
    return hash_of(std::ranges::fold_left(factors, std::string(), std::plus()));
}

void visit_states(const KeptRun& run, std::size_t stride,
                  const std::function<void(std::span<const double>)>& visit) {
    if (record_in(run.folder) != run.record)
        fail(run.folder.string() + " no longer holds the last run", "run the model again");
    for (std::size_t chain = 0; chain < run.chains; ++chain)
        replay_log(run.folder / log_name(chain), stride * run.thinning, run.draws * run.thinning, visit);
}

SampledPrior::Scratch::Scratch() {
    std::string name = std::filesystem::temp_directory_path() / "bip-prior-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
        throw std::system_error(errno, std::generic_category(), "cannot make " + name);
    path = name;
}

SampledPrior::Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
}

SampledPrior::SampledPrior(const Model& priors, std::uint64_t seed, const std::function<bool()>& stopped) {
    const Span place = priors.priors.back().span;
    const RunOptions options{.seed = seed};
    const Plan planned = or_fail(plan(priors), place);
    const Target& target = planned.target;
    const Limits limits =
        or_fail(limits_for(target, options, std::filesystem::space(scratch_.path).available), place);
    std::filesystem::create_directories((scratch_.path / log_name(0)).parent_path());
    Workers workers(1);
    std::stop_source stop;
    const auto poll = [&](const Progress&) {
        if (stopped())
            stop.request_stop();
    };
    Sampling sampling(target, options, limits, scratch_.path, workers);
    RunOutcome outcome = sampling.run(poll, stop.get_token());
    outcome.folder = scratch_.path;
    run_ = keep_run(priors, *planned.model, options, outcome);
}

} // namespace bip
