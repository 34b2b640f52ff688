// Ranks of many values as normal scores, Φ⁻¹((rank − 3/8) / (size + 1/4)), from one sort.
#pragma once

#include "runtime/operators/matrix.hpp"

#include <cstdint>
#include <memory>

namespace bip {

// Tied values share their mean rank. Copies share the table of scores.
class Ranks {
public:
    explicit Ranks(std::size_t size); // even, and below 2³¹

    // The values, none of them NaN, in ascending order. The next two calls refer to these values.
    std::span<const double> sort(std::span<const double> values);
    void normal_scores(std::span<double> scores);
    // Of the distances from the median. It uses up the sorted values.
    void folded_normal_scores(std::span<double> scores);

private:
    void sort_by_rough_keys(std::span<const double> values);
    void settle_equal_keys(std::span<const double> values);
    void scatter(std::span<const double> ascending, std::span<const std::uint64_t> items,
                 std::span<double> scores);

    std::shared_ptr<const Buffer> table_; // at the sum of a tie's first and last places, from 0
    std::vector<std::uint64_t> items_;    // a key in the upper half, an index in the lower
    std::vector<std::uint64_t> spare_items_;
    std::vector<std::uint32_t> tie_starts_;
    Buffer sorted_;
    Buffer distances_;
};

} // namespace bip
