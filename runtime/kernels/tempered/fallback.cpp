// Hands a run over to tempering, where warm-up shows that the chains would not cross between modes.
#include "runtime/kernels/exploring.hpp"
#include "runtime/kernels/tempered/tempered.hpp"

#include <mutex>

namespace bip {
namespace {

constexpr std::size_t tempered_rounds = 4;

// A chain carries what the kernel in charge does, and then 1 if that is the tempered one, else 0.
class Fallback final : public Kernel {
public:
    Fallback(std::shared_ptr<const ExploringKernel> first, std::function<KernelRef()> make_smc)
        : first_(std::move(first)), first_rounds_(first_->warm_up_rounds(std::nullopt).size()),
          make_smc_(std::move(make_smc)) {}

    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t> total) const override {
        return rounds_around(*first_, total, 0, tempered_rounds);
    }

    Chain start(Random& random) const override {
        Chain chain = first_->start(random);
        chain.carried.push_back(0);
        return chain;
    }

    void advance(std::span<Lane> group, const Round& round) const override {
        for (Lane& lane : group) {
            Chain& chain = *lane.chain;
            bool is_tempered = take_mark(chain);
            if (is_added(round) && round.number == first_rounds_ && first_->needs_tempering(chain)) {
                chain.carried = smc().start(lane.random).carried;
                is_tempered = true;
            }
            if (is_tempered)
                smc().advance({&lane, 1}, as_tempered(round));
            else if (round.draws > 0 && !is_added(round))
                first_->advance({&lane, 1}, round);
            chain.carried.push_back(is_tempered ? 1 : 0);
        }
    }

    void pool(std::span<Chain> chains, const Round& finished) const override {
        bool is_tempered = false;
        for (Chain& chain : chains)
            is_tempered = take_mark(chain);
        if (is_tempered)
            smc().pool(chains, as_tempered(finished));
        else if (finished.draws > 0 && !is_added(finished))
            first_->pool(chains, finished);
        for (Chain& chain : chains)
            chain.carried.push_back(is_tempered ? 1 : 0);
    }

    std::vector<KernelEstimate> estimates(std::span<const Chain> chains) const override {
        std::vector<Chain> unmarked(std::from_range, chains);
        bool is_tempered = false;
        for (Chain& chain : unmarked)
            is_tempered = take_mark(chain);
        return is_tempered ? smc().estimates(unmarked) : first_->estimates(unmarked);
    }

    std::string description() const override { return first_->description(); }

private:
    static bool take_mark(Chain& chain) {
        const bool mark = chain.carried.back() != 0;
        chain.carried.pop_back();
        return mark;
    }

    bool is_added(const Round& round) const {
        return round.warm_up && round.draws > 0 && round.number >= first_rounds_;
    }

    Round as_tempered(Round round) const {
        round.number -= first_rounds_;
        if (round.warm_up)
            round.draws = smc().warm_up_rounds(std::nullopt).at(round.number);
        return round;
    }

    const Kernel& smc() const {
        std::call_once(made_, [&] { smc_ = make_smc_(); });
        return *smc_;
    }

    std::shared_ptr<const ExploringKernel> first_;
    std::size_t first_rounds_;
    std::function<KernelRef()> make_smc_;
    mutable std::once_flag made_;
    mutable KernelRef smc_;
};

} // namespace

KernelRef with_tempering(KernelRef kernel, std::function<KernelRef()> smc) {
    auto exploring = std::dynamic_pointer_cast<const ExploringKernel>(kernel);
    if (!exploring || kernel->warm_up_rounds(std::nullopt).empty())
        return kernel;
    return std::make_shared<Fallback>(std::move(exploring), std::move(smc));
}

} // namespace bip
