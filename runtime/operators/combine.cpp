// Chains and sums of operators, and writing an operator out.
#include "runtime/operators/parts.hpp"

#include <array>
#include <ranges>

namespace bip {
namespace {

Sparse sparse_product(const Sparse& left, const Sparse& right) {
    Sparse product{right.columns};
    for (std::size_t i = 0; i < left.rows(); ++i) {
        for (std::size_t at = left.starts[i]; at < left.starts[i + 1]; ++at)
            for (std::size_t inner = right.starts[left.places[at]]; inner < right.starts[left.places[at] + 1];
                 ++inner)
                product.add(right.places[inner], left.values[at] * right.values[inner]);
        product.end_row();
    }
    return product;
}

// Room for a vector between two operators. A short one is on the stack, since the heap would cost more than
// its arithmetic.
class Between {
public:
    explicit Between(std::size_t size) : size_(size), long_(size > longest_short ? size : 0) {}
    std::span<double> entries() { return {long_.empty() ? short_.data() : long_.data(), size_}; }

private:
    static constexpr std::size_t longest_short = 512;

    alignas(64) std::array<double, longest_short> short_;
    std::size_t size_;
    Buffer long_;
};

// Of calling one more operator.
constexpr double call_cost = 80;

class Composition final : public Operator {
public:
    Composition(OperatorRef inner, OperatorRef outer)
        : Operator(outer->rows(), inner->columns()), inner_(std::move(inner)), outer_(std::move(outer)),
          cost_(inner_->cost() + outer_->cost() + call_cost) {}

    double cost() const override { return cost_; }
    std::optional<Sparse> entries() const override {
        const std::optional<Sparse> outer = outer_->entries();
        const std::optional<Sparse> inner = outer ? inner_->entries() : std::nullopt;
        // A product has few entries only if one factor has at most about one a row.
        if (!inner || (outer->values.size() > outer->rows() && inner->values.size() > inner->rows()))
            return std::nullopt;
        return sparse_product(*outer, *inner);
    }
    void write_rows(std::size_t first, std::span<double> out) const override {
        Buffer between(out.size() / columns() * inner_->rows());
        outer_->write_rows(first, between);
        inner_->adjoint(between, out);
    }
    std::array<OperatorRef, 2> parts() const { return {inner_, outer_}; }

private:
    void apply_each(std::span<const double> in, std::span<double> out, std::size_t count) const override {
        Between between(count * inner_->rows());
        inner_->apply(in, between.entries());
        outer_->apply(between.entries(), out);
    }
    void adjoint_each(std::span<const double> in, std::span<double> out, std::size_t count) const override {
        Between between(count * inner_->rows());
        outer_->adjoint(in, between.entries());
        inner_->adjoint(between.entries(), out);
    }

    OperatorRef inner_;
    OperatorRef outer_;
    double cost_;
};

class OperatorSum final : public Operator {
public:
    OperatorSum(OperatorRef first, OperatorRef second)
        : Operator(first->rows(), first->columns()), first_(std::move(first)), second_(std::move(second)),
          cost_(first_->cost() + second_->cost() + dense_cost(rows(), 1)) {}

    double cost() const override { return cost_; }
    std::optional<Sparse> entries() const override {
        const std::array parts{first_->entries(), second_->entries()};
        if (!parts[0] || !parts[1])
            return std::nullopt;
        Sparse sum{columns()};
        for (std::size_t i = 0; i < rows(); ++i) {
            for (const std::optional<Sparse>& part : parts)
                for (std::size_t at = part->starts[i]; at < part->starts[i + 1]; ++at)
                    sum.add(part->places[at], part->values[at]);
            sum.end_row();
        }
        return sum;
    }
    std::array<OperatorRef, 2> parts() const { return {first_, second_}; }

private:
    void apply_each(std::span<const double> in, std::span<double> out, std::size_t) const override {
        Between other(out.size());
        first_->apply(in, out);
        second_->apply(in, other.entries());
        add_scaled(out, 1, other.entries());
    }
    void adjoint_each(std::span<const double> in, std::span<double> out, std::size_t) const override {
        Between other(out.size());
        first_->adjoint(in, out);
        second_->adjoint(in, other.entries());
        add_scaled(out, 1, other.entries());
    }

    OperatorRef first_;
    OperatorRef second_;
    double cost_;
};

template <typename Pair>
std::vector<OperatorRef> parts_of(const OperatorRef& map) {
    const auto* pair = dynamic_cast<const Pair*>(map.get());
    if (pair == nullptr)
        return {map};
    std::vector<OperatorRef> parts;
    for (const OperatorRef& part : pair->parts())
        parts.append_range(parts_of<Pair>(part));
    return parts;
}

// The entries of a short, wide map, if they are far fewer than its cost. One row shows whether to look.
std::optional<Sparse> few_entries_of(const Operator& map) {
    constexpr double most_work = 1e8;
    const auto rows = static_cast<double>(map.rows());
    if (map.rows() == 0 || map.rows() > map.columns() || rows * map.cost() > most_work)
        return std::nullopt;
    Sparse entries{map.columns()};
    Buffer row(map.columns());
    for (std::size_t i = 0; i < map.rows(); ++i) {
        std::ranges::fill(row, 0);
        map.write_rows(i, row);
        for (std::size_t j = 0; j < row.size(); ++j)
            if (row[j] != 0)
                entries.add(j, row[j]);
        entries.end_row();
        const double a_row = static_cast<double>(entries.values.size()) / static_cast<double>(i + 1) + 1;
        if (2 * rows * a_row > std::min(map.cost(), 1.5 * dense_cost(map.rows(), map.columns())))
            return std::nullopt;
    }
    return entries;
}

// A chain that passes through far fewer numbers than it has rows and columns, cut there: inner, then outer.
std::optional<std::array<OperatorRef, 2>> halves_at_waist(const Operator& map) {
    const auto* whole = dynamic_cast<const Composition*>(&map);
    if (whole == nullptr)
        return std::nullopt;
    std::vector<OperatorRef> factors = factors_of(whole->parts()[0]);
    factors.append_range(factors_of(whole->parts()[1]));
    const auto waist = std::ranges::min_element(factors, {}, &Operator::columns);
    const std::size_t size = (*waist)->columns();
    const std::size_t fewer = std::min(map.rows(), map.columns());
    if (4 * size >= fewer || dense_cost(size, map.rows() + map.columns() - fewer) > map.cost())
        return std::nullopt;
    return std::array{chain({factors.begin(), waist}), chain({waist, factors.end()})};
}

} // namespace

std::vector<OperatorRef> factors_of(const OperatorRef& map) {
    return parts_of<Composition>(map);
}

std::vector<OperatorRef> terms_of(const OperatorRef& map) {
    return parts_of<OperatorSum>(map);
}

OperatorRef chain(std::vector<OperatorRef> factors) {
    OperatorRef whole = std::move(factors.front());
    for (OperatorRef& factor : factors | std::views::drop(1))
        whole = std::make_shared<Composition>(std::move(whole), std::move(factor));
    return whole;
}

OperatorRef operator_sum(OperatorRef first, OperatorRef second) {
    return std::make_shared<OperatorSum>(std::move(first), std::move(second));
}

// By rows or by columns, whichever are fewer, a few at a time.
Matrix written_out(const Operator& map) {
    constexpr std::size_t batch = 32;
    if (const auto halves = halves_at_waist(map))
        return product(written_out(*halves->back()).view(), written_out(*halves->front()).view());
    const std::size_t rows = map.rows();
    const std::size_t columns = map.columns();
    Matrix matrix(rows, columns);
    for (std::size_t first = 0; first < std::min(rows, columns); first += batch) {
        const std::size_t count = std::min(batch, std::min(rows, columns) - first);
        if (rows <= columns) {
            map.write_rows(first, std::span(matrix.values).subspan(first * columns, count * columns));
            continue;
        }
        Matrix units(count, columns);
        Matrix images(count, rows);
        for (std::size_t j = 0; j < count; ++j)
            units(j, first + j) = 1;
        map.apply(units.values, images.values);
        for (std::size_t i = 0; i < rows; ++i)
            for (std::size_t j = 0; j < count; ++j)
                matrix(i, first + j) = images(j, i);
    }
    return matrix;
}

OperatorRef fused(const OperatorRef& map) {
    constexpr std::size_t most_entries = std::size_t{1} << 24U;
    if (dynamic_cast<const Composition*>(map.get()) != nullptr)
        if (std::optional<Sparse> entries = few_entries_of(*map))
            return sparse_operator(*std::move(entries));
    const bool pays = map->rows() * map->columns() <= most_entries &&
                      1.5 * dense_cost(map->rows(), map->columns()) < map->cost();
    return pays ? dense_operator(written_out(*map)) : map;
}

} // namespace bip
