#include "runtime/equations/supplied.hpp"

#include "compiler/fault.hpp"

#include <fmt/core.h>

#include <atomic>

namespace bip {
namespace {

std::recursive_mutex turns;
std::atomic<const SuppliedMaps*> in_scope = nullptr;

class FunctionMap final : public ExternalMap {
public:
    FunctionMap(std::string name, SuppliedMap map, std::size_t inputs, std::size_t outputs)
        : name_(std::move(name)), map_(std::move(map)), inputs_(inputs), outputs_(outputs) {}

    std::size_t input_size() const override { return inputs_; }
    std::size_t output_size() const override { return outputs_; }
    bool has_gradient() const override { return static_cast<bool>(map_.gradient); }

    // An entry that the function leaves unwritten rules the input out.
    void evaluate(std::span<const double> input, std::span<double> output) const override {
        std::ranges::fill(output, std::numeric_limits<double>::quiet_NaN());
        call([&] { map_.evaluate(input, output); });
    }

    void add_gradient(std::span<const double> input, std::span<const double> weights,
                      std::span<double> gradient) const override {
        Buffer own(inputs_, 0.0);
        call([&] { map_.gradient(input, weights, own); });
        std::ranges::transform(gradient, own, gradient.begin(), std::plus{});
    }

private:
    void call(const auto& function) const {
        try {
            function();
        } catch (const std::exception& error) {
            fail(fmt::format("the function for `{}` failed: {}", name_, error.what()));
        }
    }

    std::string name_;
    SuppliedMap map_;
    std::size_t inputs_;
    std::size_t outputs_;
};

} // namespace

SupplyScope::SupplyScope(const SuppliedMaps& maps) : turn_(turns), outer_(in_scope.exchange(&maps)) {}

SupplyScope::~SupplyScope() {
    in_scope = outer_;
}

ExternalMapRef supplied_map(const std::string& name, std::size_t inputs, std::size_t outputs) {
    const SuppliedMaps* maps = in_scope;
    if (maps == nullptr || !maps->contains(name))
        return nullptr;
    return std::make_shared<FunctionMap>(name, maps->at(name), inputs, outputs);
}

} // namespace bip
