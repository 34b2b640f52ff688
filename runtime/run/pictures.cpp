// plots.json and report.html.
#include "compiler/fault.hpp"
#include "runtime/run/chain_log.hpp"
#include "runtime/run/inputs.hpp"
#include "runtime/run/outputs.hpp"

namespace bip {
namespace {

// Each chain gives its share of the states, evenly spaced among those that it kept.
void visit_states(const std::filesystem::path& folder, const Tally& tally, std::size_t count,
                  const std::function<void(std::span<const double>)>& visit) {
    const std::size_t chains = tally.chains.size();
    const std::size_t draws = tally.iterations / tally.thinning;
    for (std::size_t chain = 0; chain < chains; ++chain) {
        const std::size_t share = (chain + 1) * count / chains - chain * count / chains;
        std::size_t draw = 0;
        if (share > 0)
            replay_log(folder / log_name(chain), tally.thinning, tally.iterations,
                       [&](std::span<const double> state) {
                           if (++draw * share % draws < share)
                               visit(state);
                       });
    }
}

Sketch plain_sketch(std::span<const Variable> variables) {
    Sketch sketch;
    for (const Variable& variable : variables)
        sketch.spreads.emplace_back(saved_places(variable));
    return sketch;
}

// A picture that is past some limit must not cost the run its draws.
Sketch sketch_of(const std::filesystem::path& folder, const RunRequest& request, const Tally& tally) {
    if (request.subject.sketcher) {
        Result<Sketch> sketch = catching([&] {
            return request.subject.sketcher(
                std::bind_front(visit_states, std::cref(folder), std::cref(tally)),
                tally.chains.size() * (tally.iterations / tally.thinning));
        });
        if (sketch)
            return *std::move(sketch);
    }
    return plain_sketch(request.target.saved);
}

} // namespace

void write_pictures(const std::filesystem::path& folder, const RunRequest& request, Sampling& sampling,
                    const RunOutcome& outcome) {
    Sketch sketch = sketch_of(folder, request, sampling.tally());
    write_text(folder / "plots.json", plots_json(request.target.saved, sketch, request.subject.forced));
    if (request.options.report_page == nullptr)
        return;
    // The page sees the run as a later reader of the folder would.
    SavedRun run = parse_run_json(run_json(request, sampling, outcome, {}));
    run.outcome = outcome;
    run.variables = request.target.saved;
    run.sketch = std::move(sketch);
    run.draws = {std::shared_ptr<void>(), &sampling.store()};
    write_text(folder / "report.html", request.options.report_page(run));
}

} // namespace bip
