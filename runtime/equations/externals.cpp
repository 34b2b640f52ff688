#include "runtime/equations/externals.hpp"

#include "compiler/fault.hpp"
#include "runtime/equations/umbridge.hpp"

#include <fmt/core.h>

namespace bip {
namespace {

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

ExternalMapRef Externals::map_for(const std::string& url, const std::string& name, const std::string& config,
                                  std::size_t inputs, std::size_t outputs) const {
    if (maps.contains(name))
        return record->watched(
            fmt::format("the function for `{}`, of {} numbers to {},", name, inputs, outputs),
            std::make_shared<FunctionMap>(name, maps.at(name), inputs, outputs));
    if (!hosts)
        fail("this value needs an external model, and this command never connects",
             "`bip run`, `bip eval` and the prompt do");
    return record->watched(
        fmt::format("the solver \"{}\" at {}{}", name, url, config == "{}" ? "" : " with " + config),
        umbridge_model(url, name, config, *hosts));
}

} // namespace bip
