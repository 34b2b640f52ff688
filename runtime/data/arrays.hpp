// What the readers of binary formats and images share: stored numbers, their limit, and the arrays they make.
#pragma once

#include "compiler/ir/data.hpp"
#include "compiler/limits.hpp"

#include <cstdint>
#include <optional>
#include <span>

namespace bip::formats {

// How one number is stored.
struct Storage {
    enum class Kind { unsigned_integer, signed_integer, real };

    Kind kind = Kind::real;
    std::size_t bytes = 8;
    bool swapped = false; // its byte order is not this processor's

    bool is_known() const;
};

// Fills `values` from numbers that lie `stride` bytes apart.
void decode(const char* first, std::size_t stride, Storage storage, std::span<double> values);

// How many more numbers one file may unpack to.
class Allowance {
public:
    // Takes room for an array of these lengths, or says why there is none. `name` is the array's.
    std::optional<Unreadable> take(std::span<const std::size_t> lengths, const std::string& name);

private:
    std::size_t left_ = limits::entries;
};

// Why an array of these lengths has no place in the language, if it has none.
std::optional<Unreadable> misfit(std::span<const std::size_t> lengths, const std::string& name);

// "NAME, row 2, column 3"
std::string place_in(const std::string& name, Shape shape, std::size_t entry);

Unreadable complex_numbers(const std::string& name);

// For formats that know only matrices: 1 × 1 is a number, and 1 × n or n × 1 a vector.
Shape squeezed(std::size_t rows, std::size_t columns);

Data array_data(Shape shape, std::vector<double> values, bool by_columns, const std::string& name);

struct SparseEntry {
    std::size_t row = 0;
    std::size_t column = 0;
    double value = 0;
};

// Entries at one place add up. All lie within the lengths, which are at most `limits::count`.
Data sparse_matrix_data(std::size_t rows, std::size_t columns, std::vector<SparseEntry> entries,
                        const std::string& name);
// Why a sparse matrix cannot have these lengths, if it cannot.
std::optional<Unreadable> sparse_misfit(std::size_t rows, std::size_t columns, const std::string& name);

// The luma of ITU-R BT.601, which leaves a grey as it is.
inline double grey_of(double red, double green, double blue) {
    return green + 0.299 * (red - green) + 0.114 * (blue - green);
}

} // namespace bip::formats
