// Linear maps. Chains of them stay unmultiplied, so that the plan can still see their structure.
#pragma once

#include "runtime/operators/matrix.hpp"

#include <cstdint>
#include <memory>
#include <optional>

namespace bip {

// A sparse matrix, built and stored row by row. Entries of one row in one column add up.
struct Sparse {
    std::size_t columns = 0;
    std::vector<std::size_t> starts{0}; // of each row, then the end
    std::vector<std::uint32_t> places;
    std::vector<double> values;

    std::size_t rows() const { return starts.size() - 1; }
    void add(std::size_t column, double value) {
        places.push_back(static_cast<std::uint32_t>(column));
        values.push_back(value);
    }
    void end_row() { starts.push_back(values.size()); }
};

class Operator;
using OperatorRef = std::shared_ptr<const Operator>;

class Operator {
public:
    enum class Form { general, diagonal, running_sum, centring };

    Operator(std::size_t rows, std::size_t columns) : rows_(rows), columns_(columns) {}
    virtual ~Operator() = default;

    std::size_t rows() const { return rows_; }
    std::size_t columns() const { return columns_; }

    // Each takes any number of vectors, one after another, and overwrites `out`.
    void apply(std::span<const double> in, std::span<double> out) const;
    void adjoint(std::span<const double> in, std::span<double> out) const;

    // Counted, in scalar multiply-adds a vector. Work on vector instructions counts for less.
    virtual double cost() const = 0;
    virtual Form form() const { return Form::general; }
    // If they are few.
    virtual std::optional<Sparse> entries() const { return std::nullopt; }
    // Some of the rows, written out into `out`, which holds zeros.
    virtual void write_rows(std::size_t first, std::span<double> out) const;

private:
    virtual void apply_each(std::span<const double> in, std::span<double> out, std::size_t count) const = 0;
    virtual void adjoint_each(std::span<const double> in, std::span<double> out, std::size_t count) const = 0;

    std::size_t rows_;
    std::size_t columns_;
};

// An operator that takes its vectors one at a time, adding to an output of zeros.
class VectorOperator : public Operator {
public:
    using Operator::Operator;

private:
    virtual void add_applied(std::span<const double> in, std::span<double> out) const = 0;
    virtual void add_adjoint(std::span<const double> in, std::span<double> out) const = 0;
    void apply_each(std::span<const double> in, std::span<double> out, std::size_t count) const final;
    void adjoint_each(std::span<const double> in, std::span<double> out, std::size_t count) const final;
};

// forms.cpp
double dense_cost(std::size_t rows, std::size_t columns);
OperatorRef dense_operator(Matrix matrix);
OperatorRef sparse_operator(Sparse matrix); // stored densely if that is cheaper
OperatorRef diagonal_operator(std::span<const double> diagonal);
OperatorRef running_sum(std::size_t size);
OperatorRef centring(std::size_t size); // subtracts the mean
// Row i takes entry picks[i], or 0 if that is past the end.
OperatorRef selection(std::span<const std::size_t> picks, std::size_t columns);
// Row i takes entry i + offset, or 0 if there is none.
OperatorRef window(std::size_t rows, std::size_t columns, std::ptrdiff_t offset);

// combine.cpp
OperatorRef chain(std::vector<OperatorRef> factors); // the first is applied first
OperatorRef operator_sum(OperatorRef first, OperatorRef second);
Matrix written_out(const Operator& map);
// The same map as one dense matrix, if that is cheaper to apply.
OperatorRef fused(const OperatorRef& map);

} // namespace bip
