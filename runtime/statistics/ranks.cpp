#include "runtime/statistics/ranks.hpp"

#include "runtime/laws/special.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <utility>

namespace bip {
namespace {

constexpr unsigned digit_bits = 11;
constexpr std::size_t digit_values = 1U << digit_bits;
constexpr std::size_t most_for_two_digits = 20'000; // beyond this, too many values share 22 bits

std::uint32_t index_of(std::uint64_t item) {
    return static_cast<std::uint32_t>(item);
}

std::uint64_t key_of(std::uint64_t item) {
    return item >> 32U;
}

Buffer score_table(std::size_t size) {
    Buffer table(2 * size);
    for (std::size_t sum = 0; sum + 1 < size; ++sum) {
        const double level = (static_cast<double>(sum) / 2 + 0.625) / (static_cast<double>(size) + 0.25);
        table[sum] = normal_quantile(level);
        table[2 * size - 2 - sum] = -table[sum];
    }
    return table;
}

double rough_median(std::span<const double> values) {
    std::array<double, 9> sample{};
    for (std::size_t i = 0; i < sample.size(); ++i)
        sample[i] = values[i * values.size() / sample.size()];
    std::ranges::sort(sample);
    return std::isfinite(sample[4]) ? sample[4] : 0;
}

// One pass counts all the digits, and their running sums hide each other's latency.
template <unsigned digits>
void sort_by_digits(std::vector<std::uint64_t>& items, std::vector<std::uint64_t>& spare) {
    const auto digit_of = [](std::uint64_t item, unsigned digit) {
        return (key_of(item) >> (digit * digit_bits)) % digit_values;
    };
    std::array<std::array<std::uint32_t, digit_values>, digits> places{};
    for (const std::uint64_t item : items)
        for (unsigned digit = 0; digit < digits; ++digit)
            ++places[digit][digit_of(item, digit)];
    std::array<std::uint32_t, digits> totals{};
    for (std::size_t value = 0; value < digit_values; ++value)
        for (unsigned digit = 0; digit < digits; ++digit)
            places[digit][value] = std::exchange(totals[digit], totals[digit] + places[digit][value]);
    for (unsigned digit = 0; digit < digits; ++digit) {
        std::uint64_t* out = spare.data();
        for (const std::uint64_t item : items)
            out[places[digit][digit_of(item, digit)]++] = item;
        items.swap(spare);
    }
}

} // namespace

Ranks::Ranks(std::size_t size)
    : table_(std::make_shared<const Buffer>(score_table(size))), items_(size), spare_items_(size),
      tie_starts_(size), sorted_(size), distances_(size) {}

std::span<const double> Ranks::sort(std::span<const double> values) {
    if (values.empty())
        return {};
    sort_by_rough_keys(values);
    for (std::size_t i = 0; i < values.size(); ++i)
        sorted_[i] = values[index_of(items_[i])];
    settle_equal_keys(values);
    return sorted_;
}

// A radix sort on the leading bits of (value − median) as a float: an increasing function that tells most
// draws apart, whatever their location, scale and tails.
void Ranks::sort_by_rough_keys(std::span<const double> values) {
    const unsigned digits = values.size() <= most_for_two_digits ? 2 : 3;
    const unsigned dropped = digits == 2 ? 32 - 2 * digit_bits : 0;
    const double centre = rough_median(values);
    for (std::size_t i = 0; i < values.size(); ++i) {
        const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(values[i] - centre));
        const std::uint32_t key = bits ^ (-(bits >> 31U) | 0x8000'0000U);
        items_[i] = std::uint64_t{key >> dropped} << 32U | i;
    }
    digits == 2 ? sort_by_digits<2>(items_, spare_items_) : sort_by_digits<3>(items_, spare_items_);
}

void Ranks::settle_equal_keys(std::span<const double> values) {
    const std::size_t size = values.size();
    for (std::size_t i = 1; i < size; ++i) {
        if (sorted_[i - 1] <= sorted_[i])
            continue;
        const std::uint64_t key = key_of(items_[i]);
        std::size_t first = i - 1;
        while (first > 0 && key_of(items_[first - 1]) == key)
            --first;
        while (i + 1 < size && key_of(items_[i + 1]) == key)
            ++i;
        if (first + 1 == i) {
            std::swap(items_[first], items_[i]);
            std::swap(sorted_[first], sorted_[i]);
            continue;
        }
        std::ranges::sort(std::span(items_).subspan(first, i + 1 - first), {},
                          [&](std::uint64_t item) { return values[index_of(item)]; });
        for (; first <= i; ++first)
            sorted_[first] = values[index_of(items_[first])];
    }
}

void Ranks::normal_scores(std::span<double> scores) {
    scatter(sorted_, items_, scores);
}

// Distances fall up to the middle and rise after it, so a merge sorts them. It runs from the middle and from
// the ends at once, half the way each, which needs no test of bounds.
void Ranks::folded_normal_scores(std::span<double> scores) {
    const std::size_t size = sorted_.size();
    const std::size_t half = size / 2;
    const double middle = sorted_[half - 1] / 2 + sorted_[half] / 2;
    const double median = std::isnan(middle) ? 0 : middle;
    for (double& value : sorted_)
        value = value == median ? 0 : std::abs(value - median);

    std::size_t inner_right = half;
    std::size_t outer_left = 0;
    for (std::size_t step = 0; step < half; ++step) {
        const std::size_t inner_left = inner_right - step - 1;
        const auto right_is_nearer = static_cast<std::size_t>(sorted_[inner_right] < sorted_[inner_left]);
        const std::size_t nearest = inner_left + right_is_nearer * (step + 1);
        inner_right += right_is_nearer;
        distances_[step] = sorted_[nearest];
        spare_items_[step] = items_[nearest];

        const std::size_t gap = size - 1 - step;
        const std::size_t outer_right = outer_left + gap;
        const auto left_is_further = static_cast<std::size_t>(sorted_[outer_right] < sorted_[outer_left]);
        const std::size_t furthest = outer_right - left_is_further * gap;
        outer_left += left_is_further;
        distances_[gap] = sorted_[furthest];
        spare_items_[gap] = items_[furthest];
    }
    scatter(distances_, spare_items_, scores);
}

// Each value first gets the score of its own place, and then ties are put right.
void Ranks::scatter(std::span<const double> ascending, std::span<const std::uint64_t> items,
                    std::span<double> scores) {
    const auto size = static_cast<std::uint32_t>(ascending.size());
    const double* table = table_->data();
    for (std::size_t i = 0; i < size; ++i)
        scores[index_of(items[i])] = table[2 * i];

    std::size_t count = 0; // of the values that equal the next
    std::uint32_t* tied = tie_starts_.data();
    for (std::uint32_t block = 0; block + 1 < size; block += 64) {
        const std::uint32_t length = std::min(size - 1 - block, 64U);
        const double* values = &ascending[block];
        std::uint64_t marks = 0;
#pragma omp simd reduction(| : marks)
        for (std::uint64_t i = 0; i < length; ++i)
            marks |= static_cast<std::uint64_t>(values[i] == values[i + 1]) << i;
        for (; marks != 0; marks &= marks - 1)
            tied[count++] = block + static_cast<std::uint32_t>(std::countr_zero(marks));
    }
    for (std::size_t next = 0; next < count;) {
        const std::size_t first = tied[next];
        std::size_t last = first;
        for (; next < count && tied[next] == last; ++next)
            ++last;
        for (std::size_t i = first; i <= last; ++i)
            scores[index_of(items[i])] = table[first + last];
    }
}

} // namespace bip
