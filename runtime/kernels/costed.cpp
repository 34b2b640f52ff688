#include "runtime/kernels/costed.hpp"

namespace bip {
namespace {

class WithCost final : public CostedKernel {
public:
    WithCost(KernelRef kernel, double cost) : kernel_(std::move(kernel)), cost_(cost) {}

    double iteration_cost(const Chain&) const override { return cost_; }

    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t> total) const override {
        return kernel_->warm_up_rounds(total);
    }
    Chain start(Random& random) const override { return kernel_->start(random); }
    void advance(std::span<Lane> group, const Round& round) const override { kernel_->advance(group, round); }
    std::size_t widest_group() const override { return kernel_->widest_group(); }
    void pool(std::span<Chain> chains, const Round& finished) const override {
        kernel_->pool(chains, finished);
    }
    std::vector<KernelEstimate> estimates(std::span<const Chain> chains) const override {
        return kernel_->estimates(chains);
    }
    std::string description() const override { return kernel_->description(); }

private:
    KernelRef kernel_;
    double cost_;
};

} // namespace

KernelRef with_cost(KernelRef kernel, double iteration_cost) {
    return std::make_shared<const WithCost>(std::move(kernel), iteration_cost);
}

} // namespace bip
