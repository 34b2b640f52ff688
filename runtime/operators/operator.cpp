#include "runtime/operators/operator.hpp"

#include <stdexcept>

namespace bip {
namespace {

std::size_t vector_count(std::size_t in, std::size_t in_length, std::size_t out, std::size_t out_length) {
    const std::size_t count = in == in_length ? 1 : in / in_length;
    if (count * in_length != in || count * out_length != out)
        throw std::logic_error("an operator was given vectors of the wrong length");
    return count;
}

} // namespace

void Operator::apply(std::span<const double> in, std::span<double> out) const {
    apply_each(in, out, vector_count(in.size(), columns_, out.size(), rows_));
}

void Operator::adjoint(std::span<const double> in, std::span<double> out) const {
    adjoint_each(in, out, vector_count(in.size(), rows_, out.size(), columns_));
}

void Operator::write_rows(std::size_t first, std::span<double> out) const {
    const std::size_t count = out.size() / columns_;
    Buffer units(count * rows_);
    for (std::size_t i = 0; i < count; ++i)
        units[i * rows_ + first + i] = 1;
    adjoint(units, out);
}

void VectorOperator::apply_each(std::span<const double> in, std::span<double> out, std::size_t count) const {
    std::ranges::fill(out, 0);
    for (std::size_t i = 0; i < count; ++i)
        add_applied(in.subspan(i * columns(), columns()), out.subspan(i * rows(), rows()));
}

void VectorOperator::adjoint_each(std::span<const double> in, std::span<double> out,
                                  std::size_t count) const {
    std::ranges::fill(out, 0);
    for (std::size_t i = 0; i < count; ++i)
        add_adjoint(in.subspan(i * rows(), rows()), out.subspan(i * columns(), columns()));
}

} // namespace bip
