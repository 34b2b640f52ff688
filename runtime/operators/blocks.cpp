// Operators made of blocks, adjoints, and the merging of separable factors.
#include "runtime/operators/kronecker.hpp"
#include "runtime/operators/parts.hpp"

namespace bip {
namespace {

class Adjoint final : public Operator {
public:
    explicit Adjoint(OperatorRef map) : Operator(map->columns(), map->rows()), map_(std::move(map)) {}

    double cost() const override { return map_->cost(); }

private:
    void apply_each(std::span<const double> in, std::span<double> out, std::size_t) const override {
        map_->adjoint(in, out);
    }
    void adjoint_each(std::span<const double> in, std::span<double> out, std::size_t) const override {
        map_->apply(in, out);
    }

    OperatorRef map_;
};

// Each block takes the next entries of the input. Their rows follow each other too, if they are `stacked`.
OperatorRef joined(std::span<const OperatorRef> blocks, bool stacked) {
    if (blocks.size() == 1)
        return blocks.front();
    std::size_t rows = 0;
    std::size_t columns = 0;
    for (const OperatorRef& block : blocks) {
        rows += block->rows();
        columns += block->columns();
    }
    OperatorRef sum;
    std::ptrdiff_t row = 0;
    std::ptrdiff_t column = 0;
    for (const OperatorRef& block : blocks) {
        OperatorRef term = chain({window(block->columns(), columns, column), block});
        if (stacked)
            term = chain({term, window(rows, block->rows(), -row)});
        sum = sum ? operator_sum(sum, term) : term;
        row += static_cast<std::ptrdiff_t>(block->rows());
        column += static_cast<std::ptrdiff_t>(block->columns());
    }
    return sum;
}

// Its one entry, if it is a multiple of the identity.
std::optional<double> as_number(const Operator& map) {
    if (map.form() != Operator::Form::diagonal)
        return std::nullopt;
    const std::vector<double> entries = map.entries().value_or(Sparse{}).values;
    return std::ranges::adjacent_find(entries, std::not_equal_to{}) == entries.end()
               ? std::optional(entries.front())
               : std::nullopt;
}

// second · first, if that is one cheaper Kronecker product; else null.
OperatorRef separable_product(const Operator& first, const Operator& second) {
    const auto inner = kronecker_factors(first);
    if (!inner)
        return nullptr;
    const auto& [x, y] = *inner;
    OperatorRef product;
    if (const std::optional<double> number = as_number(second))
        return kronecker(cheapest_form(chain({x, diagonal_operator(Buffer(x->rows(), *number))})), y);
    if (const auto outer = kronecker_factors(second); outer && (*outer)[0]->columns() == x->rows())
        product = kronecker(cheapest_form(chain({x, (*outer)[0]})), cheapest_form(chain({y, (*outer)[1]})));
    // One pass over the array saves the other's copies, and a dense one runs at full speed.
    return product && product->cost() < 2 * (first.cost() + second.cost()) ? product : nullptr;
}

} // namespace

OperatorRef side_by_side(std::span<const OperatorRef> blocks) {
    return joined(blocks, false);
}

OperatorRef block_diagonal(std::span<const OperatorRef> blocks) {
    return joined(blocks, true);
}

OperatorRef adjoint_of(OperatorRef map) {
    return std::make_shared<Adjoint>(std::move(map));
}

OperatorRef merged(const OperatorRef& map) {
    std::vector<OperatorRef> factors;
    for (const OperatorRef& factor : factors_of(map)) {
        if (OperatorRef product = factors.empty() ? nullptr : separable_product(*factors.back(), *factor))
            factors.back() = std::move(product);
        else
            factors.push_back(factor);
    }
    return chain(std::move(factors));
}

} // namespace bip
