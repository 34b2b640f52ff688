// Multiplies out a rate's program, as a polynomial in the state.
#include "runtime/equations/mass_action.hpp"

#include <map>

namespace bip {
namespace {

class RateExpansion {
public:
    explicit RateExpansion(RateProgram rate) : rate_(std::move(rate)), zero_(number(0)) {
        const Register one = number(1);
        for (Register entry = 0; entry < rate_.results.size(); ++entry)
            varying_[RateProgram::first_state + entry] = {{{0, entry + 1}, one}};
    }

    std::optional<RateProgram> expanded() && {
        if (!std::ranges::all_of(rate_.body, [this](const auto& instruction) { return take(instruction); }) ||
            std::ranges::contains(rate_.results, RateProgram::time))
            return std::nullopt;
        const std::size_t width = mass_action_width(rate_.results.size());
        rate_.coefficients.assign(width * (mass_action_term(width, width) + 1), zero_);
        for (std::size_t entry = 0; entry < rate_.results.size(); ++entry)
            for (const auto& [factors, coefficient] : polynomial_in(rate_.results[entry]))
                rate_.coefficients[width * mass_action_term(factors[0], factors[1]) + entry] = coefficient;
        return std::move(rate_);
    }

private:
    // From the two rising factors of each term, as in `mass_action_term`, to its coefficient.
    using Polynomial = std::map<std::array<std::size_t, 2>, Register>;

    Register number(double value) {
        rate_.registers.push_back(value);
        return static_cast<Register>(rate_.registers.size() - 1);
    }

    Polynomial polynomial_in(Register place) const {
        const auto found = varying_.find(place);
        return found != varying_.end() ? found->second : Polynomial{{{0, 0}, place}};
    }

    bool take(const RateProgram::Instruction& instruction) {
        using enum RateProgram::Operation;
        const auto [operation, out, a, b, c] = instruction;
        if (operation == invert || operation == call || std::min({a, b, c}) == RateProgram::time)
            return false;
        Polynomial sum = operation == multiply_add ? polynomial_in(c) : Polynomial();
        for (const auto& [left, first] : polynomial_in(a)) {
            for (const auto& [right, second] : polynomial_in(b)) {
                std::array factors{left[0], left[1], right[0], right[1]};
                std::ranges::sort(factors);
                if (factors[1] != 0)
                    return false;
                Register& coefficient = sum.try_emplace({factors[2], factors[3]}, zero_).first->second;
                rate_.setup.push_back({multiply_add, number(0), first, second, coefficient});
                coefficient = rate_.setup.back().out;
            }
        }
        varying_[out] = std::move(sum);
        return true;
    }

    RateProgram rate_;
    Register zero_;
    std::map<Register, Polynomial> varying_;
};

} // namespace

void expand_mass_action(RateProgram& rate) {
    if (mass_action_width(rate.results.size()) == 0)
        return;
    if (std::optional<RateProgram> expanded = RateExpansion(rate).expanded())
        rate = *std::move(expanded);
}

} // namespace bip
