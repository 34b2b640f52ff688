// The side of a job on each rank but 0.
#include "compiler/fault.hpp"
#include "runtime/cluster/cluster.hpp"
#include "runtime/cluster/messages.hpp"

#include <fmt/core.h>

namespace bip {
namespace {

using namespace cluster;

Problem problem_of(const Job& job) {
    const std::filesystem::path path = job.path;
    Problem problem = compile_problem(path, job.text, job.assignments, {},
                                      RuntimeHost::connected(path.parent_path(), job.hosts));
    if (!problem.compilation.diagnostics.empty())
        throw Fault(problem.compilation.diagnostics.front());
    if (model_hash(problem.compilation.model) != job.hash)
        fail("its data files differ from those of rank 0");
    return problem;
}

class Server {
public:
    explicit Server(const Job& job) : problem_(problem_of(job)), workers_(job.threads) {
        planned_ = or_fail(plan_run(problem_, problem_.certificate(), job.choices), {});
    }

    Message compare(Reader& reader) const {
        if (const auto outline = reader.take<std::string>(); outline != planned_.outline)
            fail(fmt::format(
                "it chose {}, but rank 0 chose {}; give all ranks one build, one kind of processor "
                "and the same solvers",
                planned_.outline, outline));
        if (const auto solver =
                planned_.subject.solvers->changed_since(reader.take<std::vector<SolverAnswer>>()))
            fail(*solver + " gives it other answers than it gave rank 0");
        return message_of(Reply::done, 0.0, std::vector<Chain>());
    }

    Message answer(Order order, Reader& reader) {
        const auto share = reader.take<Share>();
        CpuMeter meter;
        const auto rounds = rounds_on_threads(planned_.target, share.seed, workers_, meter, share.first);
        std::vector<Chain> chains(share.count);
        Drawn drawn(share.count);
        if (order == Order::start) {
            rounds->start(chains);
        } else {
            const auto round = reader.take<Round>();
            reader.part(chains);
            rounds->advance(chains, round, [&](const Delivery& delivery, std::size_t) {
                drawn[delivery.chain - share.first].emplace_back(
                    delivery.count, std::vector(std::from_range, delivery.states));
            });
        }
        return message_of(Reply::done, meter.seconds(), chains, drawn);
    }

private:
    Problem problem_;
    Workers workers_;
    PlannedRun planned_;
};

Message calibration_share(Reader& reader, const Network& network) {
    const auto job = reader.take<Job>();
    const auto effort = reader.take<studies::Effort>();
    const Problem problem = problem_of(job);
    studies::Doubts doubts; // rank 0 has the same
    return message_of(Reply::done,
                      replicate_share(study_of(problem.compilation.model, effort, job.choices.sampler),
                                      reader.take<std::size_t>(), network.own_rank(), network.ranks(),
                                      doubts));
}

} // namespace

// A job that cannot be planned is reported in answer to the next order.
void serve_rank_zero(Network& network) {
    std::optional<Server> server;
    Message reply;
    for (;;) {
        Reader reader(network.receive(0));
        const auto order = reader.take<Order>();
        if (order == Order::end)
            return;
        try {
            if (order == Order::job)
                server.emplace(reader.take<Job>());
            else if (order == Order::calibrate)
                reply = calibration_share(reader, network);
            else if (server)
                reply = order == Order::compare ? server->compare(reader) : server->answer(order, reader);
        } catch (const std::exception& error) {
            reply = message_of(Reply::failed, std::string(error.what()));
        }
        if (order != Order::job)
            network.send(0, reply);
    }
}

} // namespace bip
