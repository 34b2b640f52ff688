#include "runtime/ask/draws.hpp"

#include "runtime/ask/prior_states.hpp"
#include "runtime/plan/refine.hpp"
#include "runtime/plan/replay.hpp"
#include "runtime/program/discretiser.hpp"
#include "runtime/run/schedule.hpp"
#include "runtime/sketch/drawn_form.hpp"

#include <algorithm>

namespace bip {
namespace {

using Visitor = std::function<void(std::span<const double>)>;

// Long quantities get fewer draws, so that an answer takes a moment and bounded memory.
constexpr std::size_t most_numbers = std::size_t{1} << 22U;
constexpr std::size_t fewest_draws = 100;
constexpr std::size_t most_prior_draws = 4000;
constexpr std::size_t most_picture_draws = 1000;
constexpr double least_acceptance = 0.03;

std::size_t size_of(std::span<const Latent> latents) {
    std::size_t size = 0;
    for (const Latent& latent : latents)
        size += latent.input->size;
    return size;
}

// The quantities are the model's saved ones. Its first `given` latents are the run's.
struct Graph {
    std::shared_ptr<DiscreteModel> model = std::make_shared<DiscreteModel>();
    std::vector<Places> places;
    std::size_t given = 0;
    unsigned level = 0;

    std::size_t width() const {
        std::size_t entries = 0;
        for (const Quantity& quantity : model->saved)
            entries += quantity.value->size;
        return entries;
    }
};

// The run's unknowns are met first, as `discretise` met them, so that their latents are those of its states.
Graph graph_of(const DrawRequest& request, unsigned level) {
    Discretiser discretiser(level);
    const auto meet = [&](const Model& model) {
        for (const Prior& prior : model.priors)
            saved_form(discretiser, {}, prior.unknown);
    };
    if (request.run) {
        discretiser.jump_room = request.run->jump_room;
        meet(request.run->model);
    }
    Graph graph{.given = discretiser.latents.size(), .level = level};
    discretiser.guards.clear();
    discretiser.prior_terms.clear();
    meet(with_unknowns_of(request.quantities, {}));
    graph.model->guards = discretiser.guards;
    graph.model->prior_terms = discretiser.prior_terms;
    for (const NodeRef& quantity : request.quantities) {
        DrawnForm form = request.for_picture ? drawn_form(discretiser, quantity) : DrawnForm{};
        graph.model->saved.push_back(request.for_picture ? Quantity{.value = form.values}
                                                         : saved_form(discretiser, {}, quantity));
        graph.places.push_back(std::move(form.places));
    }
    graph.model->finest_mesh = discretiser.quadrature.finest;
    graph.model->latents = std::move(discretiser.latents);
    return graph;
}

// The run's states, if there is a run, each with fresh draws of the other latents.
class States {
public:
    States(const Graph& graph, const DrawRequest& request)
        : request_(&request), state_(size_of(graph.model->latents)),
          given_size_(size_of(std::span(graph.model->latents).first(graph.given))) {
        if (given_size_ < state_.size())
            prior_.emplace(*graph.model, graph.given, request.seed);
    }

    // Whether the fresh latents can be drawn without a sampler.
    bool prepare() {
        if (!prior_ || !prior_->is_direct())
            return !prior_;
        if (request_->run)
            return true;
        const double acceptance = prior_->acceptance();
        if (acceptance == 1)
            prior_->share_noise(request_->quantities);
        return acceptance >= least_acceptance;
    }

    std::size_t state_size() const { return state_.size(); }

    // About `wanted`, unless the run has fewer.
    std::size_t count(std::size_t wanted) const {
        const KeptRun* run = request_->run;
        return run ? run->chains * (run->draws / stride(wanted)) : wanted;
    }

    void visit(std::size_t wanted, const Visitor& use) {
        std::size_t number = 0;
        const auto complete = [&](std::span<const double> given) {
            if (request_->stopped())
                fail("stopped");
            if (given.size() != given_size_)
                fail("the run's states do not fit its model");
            std::ranges::copy(given, state_.begin());
            if (prior_ && !prior_->draw(number++, state_))
                fail("a law's parameters are out of range at some of the draws");
            use(state_);
        };
        if (request_->run)
            visit_states(*request_->run, stride(wanted), complete);
        else
            for (std::size_t draw = 0; draw < wanted; ++draw)
                complete({});
    }

private:
    std::size_t stride(std::size_t wanted) const {
        const KeptRun& run = *request_->run;
        return std::min((run.chains * run.draws + wanted - 1) / wanted, run.draws);
    }

    const DrawRequest* request_;
    Buffer state_;
    std::size_t given_size_;
    std::optional<PriorStates> prior_;
};

// As for a run's reports, meshes are doubled until that hardly moves any quantity.
Graph refined(Graph coarse, const DrawRequest& request, States& states) {
    if (coarse.model->finest_mesh == 0)
        return coarse;
    constexpr std::size_t probe_count = 24;
    std::vector<Buffer> probes;
    states.visit(probe_count,
                 [&](std::span<const double> state) { probes.emplace_back(std::from_range, state); });
    for (unsigned level = coarse.level + 1;; ++level) {
        Graph fine = graph_of(request, level);
        if (saved_values_agree(*coarse.model, *fine.model, probes))
            return coarse;
        if (level >= most_mesh_levels)
            fail(request.quantities.front()->span, "these integrals do not settle as their mesh is refined",
                 "a smooth function, such as `sigmoid` in place of `step`, is easier to integrate");
        coarse = std::move(fine);
    }
}

JointDraws evaluated(const Graph& graph, States& states, std::size_t wanted) {
    const std::size_t width = graph.width();
    const std::size_t batch = batch_length(std::max(width, states.state_size()));
    const std::unique_ptr<Replay> replay = replays(graph.model)();
    Matrix rows(states.count(wanted), width);
    Buffer waiting;
    std::size_t done = 0;
    states.visit(wanted, [&](std::span<const double> state) {
        waiting.append_range(state);
        const std::size_t count = waiting.size() / state.size();
        if (count < batch && done + count < rows.rows)
            return;
        replay->saved_entries(waiting, std::span(rows.values).subspan(done * width, count * width));
        done += count;
        waiting.clear();
    });

    JointDraws draws;
    MatrixView columns = rows.view();
    for (std::size_t i = 0; i < graph.places.size(); ++i) {
        columns.columns = graph.model->saved[i].value->size;
        draws.quantities.push_back({graph.model->saved[i].variable, graph.places[i], Matrix(columns)});
        columns.data += columns.columns;
    }
    return draws;
}

JointDraws joint_draws(const DrawRequest& request) {
    const Graph graph = graph_of(request, request.run ? request.run->level : 0);
    States states(graph, request);
    if (!states.prepare()) {
        if (request.run)
            fail("this prior needs a sampler, so it cannot be joined to the draws of a run",
                 "make it part of the model, and run that");
        const SampledPrior sampled(with_unknowns_of(request.quantities, {}), request.seed, request.stopped);
        DrawRequest again = request;
        again.run = &sampled.run();
        return joint_draws(again);
    }
    const std::size_t width = request.run ? graph.width() : std::max(graph.width(), states.state_size());
    std::size_t wanted = std::max(most_numbers / width, fewest_draws);
    if (!request.run)
        wanted = std::min(wanted, most_prior_draws);
    if (request.for_picture && graph.width() > request.quantities.size())
        wanted = std::min(wanted, most_picture_draws);
    JointDraws draws = evaluated(refined(graph, request, states), states, wanted);
    if (request.run) {
        draws.chains = request.run->chains;
        draws.converged = request.run->converged;
    }
    return draws;
}

} // namespace

std::vector<double> JointDraws::entry(std::size_t quantity, std::size_t entry) const {
    std::vector<double> column(count());
    for (std::size_t draw = 0; draw < column.size(); ++draw)
        column[draw] = quantities[quantity].values(draw, entry);
    return column;
}

Result<JointDraws> draws_of(const DrawRequest& request) {
    try {
        return catching([&] { return joint_draws(request); });
    } catch (const std::runtime_error& error) {
        return refusal(error.what());
    }
}

Result<Curve> curve_of(const NodeRef& node) {
    return catching([&] {
        Discretiser discretiser;
        DrawnForm form = drawn_form(discretiser, node);
        return Curve{std::move(form.places), {std::from_range, form.values->entries}};
    });
}

} // namespace bip
