#include "runtime/kernels/sites/columns.hpp"

#include <string_view>

namespace bip::sites {

double Columns::append(std::span<const std::uint32_t> places, std::span<const double> values) {
    const double length = std::sqrt(bip::dot(values, values));
    Column column{.first_row = places.empty() ? 0 : places.front(),
                  .first_run = static_cast<std::uint32_t>(runs_.size())};
    std::size_t start = 0; // of the last run
    for (std::size_t i = 0; i < places.size() && length > 0; ++i) {
        const std::size_t row = places[i] - column.first_row;
        if (i == 0 || row >= start + run_length) {
            start = row;
            runs_.push_back({.offset = static_cast<std::uint32_t>(lanes * start)});
            ++column.count;
        }
        runs_.back().entries[row - start] = static_cast<float>(values[i] / length);
    }
    const std::span<const Run> own = runs_of(column);
    const std::size_t hash =
        std::hash<std::string_view>()({reinterpret_cast<const char*>(own.data()), own.size_bytes()});
    const auto [earlier, is_new] = by_hash_.try_emplace(hash, column);
    if (!is_new && std::ranges::equal(own, runs_of(earlier->second))) {
        runs_.resize(column.first_run);
        column.first_run = earlier->second.first_run;
    }
    columns_.push_back(column);
    total_runs_ += column.count;
    return length;
}

} // namespace bip::sites
