// Rank 0's side of a job: it does all that one process does, but deals each round's chains to the ranks.
#pragma once

#include "runtime/cluster/network.hpp"
#include "runtime/problem.hpp"
#include "runtime/run/rounds.hpp"
#include "runtime/studies/calibration.hpp"

namespace bip {

class Cluster final : public RoundsMaker {
public:
    explicit Cluster(Network& network) : network_(&network) {}
    Cluster(const Cluster&) = delete;
    Cluster& operator=(const Cluster&) = delete;
    // Lets the other ranks end.
    ~Cluster() override;

    // The other ranks compile and plan this problem too, meanwhile.
    void brief(const Problem& problem, const SamplingChoices& choices, std::size_t threads);
    // A rank whose plan or solvers are not these will end the run. It comes between `brief` and `rounds`.
    void require(const PlannedRun& planned) { planned_ = &planned; }

    std::unique_ptr<Rounds> rounds(const Target& target, std::uint64_t seed, Workers& workers,
                                   CpuMeter& meter) override;

    // The other ranks begin their shares of the request's replicates, which it will then ask them for.
    void share(const Problem& problem, const std::optional<std::string>& sampler,
               const studies::Effort& effort, studies::CalibrationRequest& request);

private:
    Network* network_;
    const PlannedRun* planned_ = nullptr;
    std::size_t replies_due_ = 0; // from the last ranks
};

// serve.cpp: what each other rank does, until rank 0's Cluster ends.
void serve_rank_zero(Network& network);

} // namespace bip
