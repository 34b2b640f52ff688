#include "runtime/data/arrays.hpp"

#include "compiler/ir/sparse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <ranges>

namespace bip::formats {
namespace {

template <typename Number, typename Bits = std::make_unsigned_t<Number>>
void decode_as(const char* first, std::size_t stride, bool swapped, std::span<double> values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        Bits bits = 0;
        std::memcpy(&bits, first + i * stride, sizeof bits);
        values[i] = static_cast<double>(std::bit_cast<Number>(swapped ? std::byteswap(bits) : bits));
    }
}

using Decoder = void (*)(const char*, std::size_t, bool, std::span<double>);

Decoder decoder_of(Storage storage) {
    // By kind, then by the logarithm of the size.
    static constexpr std::array<std::array<Decoder, 4>, 3> decoders{{
        {decode_as<std::uint8_t>, decode_as<std::uint16_t>, decode_as<std::uint32_t>,
         decode_as<std::uint64_t>},
        {decode_as<std::int8_t>, decode_as<std::int16_t>, decode_as<std::int32_t>, decode_as<std::int64_t>},
        {nullptr, decode_as<_Float16, std::uint16_t>, decode_as<float, std::uint32_t>,
         decode_as<double, std::uint64_t>},
    }};
    if (!std::has_single_bit(storage.bytes) || storage.bytes > 8)
        return nullptr;
    return decoders.at(static_cast<std::size_t>(storage.kind))
        .at(static_cast<std::size_t>(std::countr_zero(storage.bytes)));
}

// In tiles, so that neither side strides through memory.
std::vector<double> by_rows(Shape shape, const std::vector<double>& by_columns) {
    constexpr std::size_t tile = 32;
    std::vector<double> values(by_columns.size());
    for (std::size_t left = 0; left < shape.columns; left += tile)
        for (std::size_t row = 0; row < shape.rows; ++row)
            for (std::size_t column = left; column < std::min(left + tile, shape.columns); ++column)
                values[row * shape.columns + column] = by_columns[column * shape.rows + row];
    return values;
}

} // namespace

std::string place_in(const std::string& name, Shape shape, std::size_t entry) {
    if (shape.rank == 2 && shape.columns > 0)
        return fmt::format("{}, row {}, column {}", name, entry / shape.columns + 1,
                           entry % shape.columns + 1);
    return shape.rank == 0 ? name : fmt::format("{}, entry {}", name, entry + 1);
}

bool Storage::is_known() const {
    return decoder_of(*this) != nullptr;
}

void decode(const char* first, std::size_t stride, Storage storage, std::span<double> values) {
    decoder_of(storage)(first, stride, storage.swapped, values);
}

std::optional<Unreadable> Allowance::take(std::span<const std::size_t> lengths, const std::string& name) {
    double count = 1;
    for (const std::size_t length : lengths)
        count *= static_cast<double>(length);
    if (count > static_cast<double>(left_))
        return Unreadable{
            fmt::format("{}: with these {:.0f} numbers, the file unpacks to more than the limit of {}", name,
                        count, limits::entries)};
    left_ -= static_cast<std::size_t>(count);
    return std::nullopt;
}

std::optional<Unreadable> misfit(std::span<const std::size_t> lengths, const std::string& name) {
    if (std::ranges::contains(lengths, 0))
        return Unreadable{name + " holds no numbers"};
    if (lengths.size() > 2)
        return Unreadable{
            fmt::format("{} has {} dimensions ({}), but at most 2 can be read: save a slice, or reshape it",
                        name, lengths.size(), fmt::join(lengths, " × "))};
    return std::nullopt;
}

Unreadable complex_numbers(const std::string& name) {
    return {name + " holds complex numbers: save its real and imaginary parts apart"};
}

Shape squeezed(std::size_t rows, std::size_t columns) {
    if (rows > 1 && columns > 1)
        return Shape::matrix(rows, columns);
    return rows * columns == 1 ? Shape{} : Shape::vector(rows * columns);
}

Data array_data(Shape shape, std::vector<double> values, bool by_columns, const std::string& name) {
    return {Numbers{{shape, by_columns && shape.rank == 2 ? by_rows(shape, values) : std::move(values)},
                    [=](std::size_t entry) { return place_in(name, shape, entry); }}};
}

std::optional<Unreadable> sparse_misfit(std::size_t rows, std::size_t columns, const std::string& name) {
    if (std::max(rows, columns) > limits::count)
        return Unreadable{fmt::format("{} is {} × {}, past the limit of {} rows or columns", name, rows,
                                      columns, limits::count)};
    return misfit(std::array{rows, columns}, name);
}

Data sparse_matrix_data(std::size_t rows, std::size_t columns, std::vector<SparseEntry> entries,
                        const std::string& name) {
    const Shape shape = squeezed(rows, columns);
    const auto position = [&](const SparseEntry& entry) { return entry.row * columns + entry.column; };
    if (shape.rank < 2) {
        std::vector<double> values(shape.size());
        for (const SparseEntry& entry : entries)
            values[position(entry)] += entry.value;
        return array_data(shape, std::move(values), false, name);
    }
    // An array cannot be empty, so a matrix of zeros keeps one of them.
    entries.emplace_back();
    std::ranges::stable_sort(entries, {}, position);
    std::array<std::vector<double>, 3> parts;
    for (const auto run :
         entries | std::views::chunk_by([&](auto& a, auto& b) { return position(a) == position(b); })) {
        const double value =
            std::ranges::fold_left(run | std::views::transform(&SparseEntry::value), 0.0, std::plus{});
        if (!std::isfinite(value))
            return {Unreadable{fmt::format("{}: an entry of a sparse matrix must be finite, but this is {}",
                                           place_in(name, shape, position(run.front())), value)}};
        if (value == 0 && (run.end() != entries.end() || !parts[2].empty()))
            continue;
        parts[0].push_back(static_cast<double>(run.front().row));
        parts[1].push_back(static_cast<double>(run.front().column));
        parts[2].push_back(value);
    }
    return sparse_data(shape, std::move(parts[0]), std::move(parts[1]), std::move(parts[2]));
}

} // namespace bip::formats
