// Several small random numbers, as the leading digits of one random fraction.
#pragma once

#include <cstdint>

namespace bip::collapsed {

class Digits {
public:
    explicit Digits(std::uint64_t fraction) : fraction_(fraction) {}

    std::size_t below(std::size_t count) {
        const auto product = static_cast<__uint128_t>(fraction_) * count;
        fraction_ = static_cast<std::uint64_t>(product);
        return static_cast<std::size_t>(product >> 64U);
    }

private:
    std::uint64_t fraction_;
};

} // namespace bip::collapsed
