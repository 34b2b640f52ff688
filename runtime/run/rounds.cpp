#include "runtime/run/rounds.hpp"

#include "runtime/operators/matrix.hpp"

namespace bip {
namespace {

constexpr std::size_t most_values_in_a_part = 1U << 21U; // 16 MB for each chain at work

class ThreadRounds final : public Rounds {
public:
    ThreadRounds(const Target& target, std::uint64_t seed, Workers& workers, CpuMeter& meter,
                 std::size_t first_chain)
        : kernel_(target.kernel), state_size_(target.state_size), seed_(seed), first_chain_(first_chain),
          workers_(workers), meter_(meter), states_(workers.size()) {}

    void start(std::span<Chain> chains) override {
        workers_.each(chains.size(), [&](std::size_t chain, std::size_t) {
            Random random(seed_, first_chain_ + chain, start_stream);
            meter_.measure([&] { chains[chain] = kernel_->start(random); });
        });
    }

    // Groups are as few as the kernel allows, since its vector lanes cost the same full or empty.
    void advance(std::span<Chain> chains, const Round& round, const Receiver& receive) override {
        const std::size_t groups = (chains.size() - 1) / std::max(kernel_->widest_group(), 1UZ) + 1;
        workers_.each(groups, [&](std::size_t group, std::size_t worker) {
            const std::size_t first = group * chains.size() / groups;
            const std::size_t end = (group + 1) * chains.size() / groups;
            advance_group(chains.subspan(first, end - first), first_chain_ + first, round, worker, receive);
        });
    }

private:
    // A round of many large states goes in parts, each with a stream of its own, so memory stays bounded.
    void advance_group(std::span<Chain> group, std::size_t first_chain, const Round& round,
                       std::size_t worker, const Receiver& receive) {
        const std::size_t longest =
            round.warm_up ? round.draws : std::max(most_values_in_a_part / std::max(state_size_, 1UZ), 16UZ);
        std::vector<Buffer>& states = states_[worker];
        states.resize(std::max(states.size(), group.size()));
        for (std::size_t done = 0; done < round.draws; done += longest) {
            Round part = round;
            part.draws = std::min(longest, round.draws - done);
            const std::uint64_t stream = round.number + (std::uint64_t{done / longest} << 32U);
            std::vector<Lane> lanes;
            for (std::size_t i = 0; i < group.size(); ++i) {
                states[i].resize(round.warm_up ? 0 : part.draws * state_size_);
                lanes.push_back({&group[i], Random(seed_, first_chain + i, stream), states[i]});
            }
            meter_.measure([&] { kernel_->advance(lanes, part); });
            if (round.warm_up)
                continue;
            for (std::size_t i = 0; i < group.size(); ++i)
                receive({first_chain + i, done, part.draws, states[i]}, worker);
        }
    }

    KernelRef kernel_;
    std::size_t state_size_;
    std::uint64_t seed_;
    std::size_t first_chain_;
    Workers& workers_;
    CpuMeter& meter_;
    std::vector<std::vector<Buffer>> states_; // for each worker, for each lane
};

} // namespace

std::unique_ptr<Rounds> rounds_on_threads(const Target& target, std::uint64_t seed, Workers& workers,
                                          CpuMeter& meter, std::size_t first_chain) {
    return std::make_unique<ThreadRounds>(target, seed, workers, meter, first_chain);
}

} // namespace bip
