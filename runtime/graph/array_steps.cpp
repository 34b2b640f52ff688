// Steps on whole vectors and matrices.
#include "runtime/graph/value.hpp"
#include "runtime/operators/factor.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bip {
namespace {

class Concatenation final : public Step {
public:
    Concatenation() {
        role = Role::concatenation;
        linearity.in_all = true;
    }
    void forward(StepInputs inputs, std::span<double> out) const override {
        auto next = out.begin();
        for (const std::span<const double> input : inputs)
            next = std::ranges::copy(input, next).out;
    }
    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        std::size_t offset = 0;
        for (const std::span<const double> earlier : inputs.first(input))
            offset += earlier.size();
        add_scaled(gradient, 1, out_gradient.subspan(offset, gradient.size()));
    }
};

class Greatest final : public Step {
public:
    void forward(StepInputs inputs, std::span<double> out) const override {
        out[0] = inputs[0][place(inputs[0])];
    }
    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> out_gradient,
                 std::size_t, std::span<double> gradient) const override {
        gradient[place(inputs[0])] += out_gradient[0];
    }

private:
    // NaN counts as the greatest.
    static std::size_t place(std::span<const double> values) {
        const auto less = [](double a, double b) { return a < b || std::isnan(b); };
        return static_cast<std::size_t>(std::ranges::max_element(values, less) - values.begin());
    }
};

class MatrixProduct final : public Step {
public:
    explicit MatrixProduct(std::size_t inner) : inner_(inner) { linearity.groups = {{0}, {1}}; }
    void forward(StepInputs inputs, std::span<double> out) const override {
        std::ranges::fill(out, 0);
        add_product(out, left(inputs), right(inputs));
    }
    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        const MatrixView outer = MatrixView::of(out_gradient, left(inputs).rows, right(inputs).columns);
        if (input == 0)
            add_product(gradient, outer, right(inputs).transposed());
        else
            add_product(gradient, left(inputs).transposed(), outer);
    }

private:
    MatrixView left(StepInputs inputs) const {
        return MatrixView::of(inputs[0], inputs[0].size() / inner_, inner_);
    }
    MatrixView right(StepInputs inputs) const {
        return MatrixView::of(inputs[1], inner_, inputs[1].size() / inner_);
    }

    std::size_t inner_;
};

// x ↦ fixed · x, or x · fixed, for a matrix x.
class ProductWithConstant final : public VectorOperator {
public:
    ProductWithConstant(Matrix fixed, bool on_left, std::size_t other)
        : VectorOperator((on_left ? fixed.rows : fixed.columns) * other,
                         (on_left ? fixed.columns : fixed.rows) * other),
          fixed_(std::move(fixed)), on_left_(on_left), other_(other) {}
    double cost() const override { return dense_cost(fixed_.values.size(), other_); }

private:
    void multiply(MatrixView fixed, std::span<const double> in, std::span<double> out) const {
        if (on_left_)
            add_product(out, fixed, MatrixView::of(in, fixed.columns, other_));
        else
            add_product(out, MatrixView::of(in, other_, fixed.rows), fixed);
    }
    void add_applied(std::span<const double> in, std::span<double> out) const override {
        multiply(fixed_.view(), in, out);
    }
    void add_adjoint(std::span<const double> in, std::span<double> out) const override {
        multiply(fixed_.transposed(), in, out);
    }

    Matrix fixed_;
    bool on_left_;
    std::size_t other_; // the length of x's axis that is not summed over
};

class Cholesky final : public Step {
public:
    explicit Cholesky(std::size_t size) : size_(size) {}
    void forward(StepInputs inputs, std::span<double> out) const override {
        Matrix factor(MatrixView::of(inputs[0], size_, size_));
        if (is_symmetric(factor) && cholesky(factor))
            std::ranges::copy(factor.values, out.begin());
        else
            std::ranges::fill(out, std::numeric_limits<double>::quiet_NaN());
    }
    // The gradient is L⁻ᵀ P L⁻¹, where P is half the symmetric matrix with the lower triangle of Lᵀ L̄.
    void adjoint(StepInputs, std::span<const double> out, std::span<const double> out_gradient, std::size_t,
                 std::span<double> gradient) const override {
        const Matrix factor(MatrixView::of(out, size_, size_));
        Matrix middle = product(factor.transposed(), MatrixView::of(out_gradient, size_, size_));
        for (std::size_t i = 0; i < size_; ++i)
            for (std::size_t j = 0; j < i; ++j)
                middle(j, i) = middle(i, j);
        solve_lower_transposed(factor, middle);
        Matrix turned(middle.transposed());
        solve_lower_transposed(factor, turned);
        add_scaled(gradient, 0.5, turned.values);
    }

private:
    static bool is_symmetric(const Matrix& matrix) {
        for (std::size_t i = 0; i < matrix.rows; ++i)
            for (std::size_t j = 0; j < i; ++j)
                if (std::abs(matrix(i, j) - matrix(j, i)) > 1e-8 * std::sqrt(matrix(i, i) * matrix(j, j)))
                    return false;
        return true;
    }

    std::size_t size_;
};

class LowerSolve final : public Step {
public:
    LowerSolve() { linearity.groups = {{1}}; }
    void forward(StepInputs inputs, std::span<double> out) const override {
        std::ranges::copy(inputs[1], out.begin());
        solve_lower(Matrix(MatrixView::of(inputs[0], out.size(), out.size())), out);
    }
    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        const std::size_t size = out.size();
        Buffer pulled(out_gradient.begin(), out_gradient.end());
        solve_lower_transposed(Matrix(MatrixView::of(inputs[0], size, size)), pulled);
        if (input == 1)
            add_scaled(gradient, 1, pulled);
        for (std::size_t i = 0; input == 0 && i < size; ++i)
            add_scaled(gradient.subspan(i * size), -pulled[i], out.first(i + 1));
    }
};

} // namespace

Value concatenate(std::vector<Value> parts) {
    if (parts.size() == 1)
        return parts.front();
    std::size_t size = 0;
    for (const Value& part : parts)
        size += part->size;
    return stepped(std::make_shared<Concatenation>(), std::move(parts), size);
}

Value gathered(const Value& value, std::span<const std::size_t> picks) {
    if (std::ranges::none_of(picks, [&](std::size_t pick) { return pick < value->size; }))
        return filled(0, picks.size());
    return mapped(selection(picks, value->size), value);
}

Value greatest(const Value& value) {
    return stepped(std::make_shared<Greatest>(), {value}, 1);
}

Value matrix_product(const Value& left, const Value& right, std::size_t inner) {
    const std::size_t rows = left->size / inner;
    const std::size_t columns = right->size / inner;
    if (left->is_constant == right->is_constant)
        return stepped(std::make_shared<MatrixProduct>(inner), {left, right}, rows * columns);
    const bool on_left = left->is_constant;
    const MatrixView fixed =
        on_left ? MatrixView::of(left->entries, rows, inner) : MatrixView::of(right->entries, inner, columns);
    const std::size_t other = on_left ? columns : rows;
    const OperatorRef map = other == 1 ? dense_operator(Matrix(on_left ? fixed : fixed.transposed()))
                                       : std::make_shared<ProductWithConstant>(Matrix(fixed), on_left, other);
    return mapped(map, on_left ? right : left);
}

Value cholesky_factor(const Value& matrix, std::size_t size) {
    return stepped(std::make_shared<Cholesky>(size), {matrix}, matrix->size);
}

Value solved_lower(const Value& factor, const Value& vector) {
    if (!factor->is_constant || vector->is_constant)
        return stepped(std::make_shared<LowerSolve>(), {factor, vector}, vector->size);
    Matrix inverse(vector->size, vector->size);
    for (std::size_t i = 0; i < vector->size; ++i)
        inverse(i, i) = 1;
    solve_lower(Matrix(MatrixView::of(factor->entries, vector->size, vector->size)), inverse);
    return mapped(dense_operator(std::move(inverse)), vector);
}

} // namespace bip
