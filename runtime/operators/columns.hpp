// Reading any operator column by column, without forming its matrix.
#pragma once

#include "runtime/operators/operator.hpp"

namespace bip {

struct SparseVector {
    std::vector<std::uint32_t> places;
    std::vector<double> values;
};

// An operator that can give any one column quickly, though they are too many to list.
class KnownColumns {
public:
    virtual ~KnownColumns() = default;
    virtual void write_column(std::size_t index, SparseVector& column) const = 0; // in any order of place
    virtual double column_size(std::size_t index) const = 0;                      // about
};

// It carries a unit vector through the operator's factors, as a sparse vector wherever that is cheaper.
class ColumnReader {
public:
    // Entries under `negligible` times the largest of their column are left out.
    ColumnReader(const OperatorRef& map, double negligible);
    ColumnReader(const ColumnReader&) = delete;
    ColumnReader& operator=(const ColumnReader&) = delete;
    ~ColumnReader();

    // In rising order of place. It lasts until the next call.
    const SparseVector& column(std::size_t index);

    // Of reading all the columns, as a sample of them suggests.
    struct Forecast {
        double entries = 0;
        double work = 0; // as Operator::cost counts it
    };
    Forecast forecast();

    class Stage;

private:
    std::size_t columns_;
    double negligible_;
    std::unique_ptr<Stage> stage_;
    SparseVector column_;
    double work_ = 0;
};

// The transpose of the operator's matrix: a row for each column.
Sparse columns_of(const OperatorRef& map, double negligible);

Sparse transposed(const Sparse& matrix);

// Up to `count` of the numbers below `size`, spread evenly but in step with no grid.
std::vector<std::size_t> scattered_places(std::size_t size, std::size_t count);

} // namespace bip
