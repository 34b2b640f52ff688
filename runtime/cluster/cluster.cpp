#include "runtime/cluster/cluster.hpp"

#include "runtime/cluster/messages.hpp"
#include "runtime/equations/externals.hpp"

#include <fmt/core.h>

namespace bip {
namespace {

using namespace cluster;

void require_done(Reader& reply, std::size_t rank) {
    if (reply.take<Reply>() == Reply::failed)
        throw std::runtime_error(fmt::format("rank {}: {}", rank, reply.take<std::string>()));
}

class RankRounds final : public Rounds {
public:
    RankRounds(Network& network, const PlannedRun& planned, std::uint64_t seed, Workers& workers,
               CpuMeter& meter)
        : network_(network), planned_(planned), seed_(seed), workers_(workers), meter_(meter),
          own_(rounds_on_threads(planned.target, seed, workers, meter)) {}

    void start(std::span<Chain> chains) override {
        deal(
            chains, [&](const Share& share) { return message_of(Order::start, share); },
            [&](std::span<Chain> own) { own_->start(own); }, [](const Share&, Reader&) {});
    }

    void advance(std::span<Chain> chains, const Round& round, const Receiver& receive) override {
        compare(chains);
        const auto order = [&](const Share& share) {
            return message_of(Order::advance, share, round, chains.subspan(share.first, share.count));
        };
        const auto deliver = [&](const Share& share, Reader& reply) {
            const auto drawn = reply.take<Drawn>();
            workers_.each(share.count, [&](std::size_t i, std::size_t worker) {
                std::size_t done = 0;
                for (const auto& [count, states] : drawn[i]) {
                    receive({share.first + i, done, count, states}, worker);
                    done += count;
                }
            });
        };
        deal(chains, order, [&](std::span<Chain> own) { own_->advance(own, round, receive); }, deliver);
    }

private:
    // Before the first round, and then whenever the record of the solvers has grown.
    void compare(std::span<Chain> chains) {
        const SolverRecord* solvers = planned_.subject.solvers.get();
        if (answers_compared_ == (solvers != nullptr ? solvers->size() : 0))
            return;
        const std::vector<SolverAnswer> answers =
            solvers != nullptr ? solvers->answers() : std::vector<SolverAnswer>();
        const Message order = message_of(Order::compare, planned_.outline,
                                         std::span(answers).subspan(answers_compared_.value_or(0)));
        deal(
            chains, [&](const Share&) -> const Message& { return order; }, [](std::span<Chain>) {},
            [](const Share&, Reader&) {});
        answers_compared_ = answers.size();
    }

    // Rank 0 has the first chains, and the fewest, since it also keeps the draws.
    Share share_of(std::size_t rank, std::size_t chains) const {
        const std::size_t used = std::min(network_.ranks(), chains);
        const std::size_t first = std::min(rank, used) * chains / used;
        return {seed_, first, std::min(rank + 1, used) * chains / used - first};
    }

    // Every reply is taken even after a failure, or its sender would wait for ever.
    void deal(std::span<Chain> chains, const std::function<Message(const Share&)>& order,
              const std::function<void(std::span<Chain>)>& do_own,
              const std::function<void(const Share&, Reader&)>& use) {
        const std::size_t used = std::min(network_.ranks(), chains.size());
        for (std::size_t rank = 1; rank < used; ++rank)
            network_.send(rank, order(share_of(rank, chains.size())));
        std::exception_ptr failure;
        const auto attempt = [&](const auto& work) {
            try {
                if (!failure)
                    work();
            } catch (...) {
                failure = std::current_exception();
            }
        };
        attempt([&] { do_own(chains.first(share_of(0, chains.size()).count)); });
        for (std::size_t rank = 1; rank < used; ++rank) {
            Reader reply(network_.receive(rank));
            attempt([&] {
                require_done(reply, rank);
                const Share share = share_of(rank, chains.size());
                meter_.add(reply.take<double>());
                std::ranges::move(reply.take<std::vector<Chain>>(), chains.subspan(share.first).begin());
                use(share, reply);
            });
        }
        if (failure)
            std::rethrow_exception(failure);
    }

    Network& network_;
    const PlannedRun& planned_;
    std::optional<std::size_t> answers_compared_;
    std::uint64_t seed_;
    Workers& workers_;
    CpuMeter& meter_;
    std::unique_ptr<Rounds> own_;
};

Job job_of(const Problem& problem, const SamplingChoices& choices, std::size_t threads) {
    const std::shared_ptr<const Externals> externals = problem.host.externals();
    return {.path = problem.path,
            .text = problem.request.sources.front().text,
            .hash = model_hash(problem.compilation.model),
            .assignments = problem.assignments(),
            .choices = choices,
            .threads = threads,
            .hosts = (externals ? externals->hosts : std::nullopt).value_or(std::vector<std::string>())};
}

void tell_all(Network& network, const Message& message) {
    for (std::size_t rank = 1; rank < network.ranks(); ++rank)
        network.send(rank, message);
}

} // namespace

Cluster::~Cluster() {
    for (; replies_due_ > 0; --replies_due_)
        network_->receive(network_->ranks() - replies_due_);
    tell_all(*network_, message_of(Order::end));
}

void Cluster::brief(const Problem& problem, const SamplingChoices& choices, std::size_t threads) {
    tell_all(*network_, message_of(Order::job, job_of(problem, choices, threads)));
}

void Cluster::share(const Problem& problem, const std::optional<std::string>& sampler,
                    const studies::Effort& effort, studies::CalibrationRequest& request) {
    tell_all(*network_, message_of(Order::calibrate, job_of(problem, {sampler}, effort.threads), effort,
                                   request.replicates));
    request.parts = network_->ranks();
    replies_due_ = network_->ranks() - 1;
    request.other_shares = [this] {
        std::vector<studies::ReplicateShare> shares;
        while (replies_due_ > 0) {
            const std::size_t rank = network_->ranks() - replies_due_--;
            Reader reply(network_->receive(rank));
            require_done(reply, rank);
            shares.push_back(reply.take<studies::ReplicateShare>());
        }
        return shares;
    };
}

std::unique_ptr<Rounds> Cluster::rounds(const Target&, std::uint64_t seed, Workers& workers,
                                        CpuMeter& meter) {
    return std::make_unique<RankRounds>(*network_, *planned_, seed, workers, meter);
}

} // namespace bip
