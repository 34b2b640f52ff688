// Piecewise polynomials at points, where the breaks or the points depend on unknowns.
#include "runtime/fields/moving.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace bip {
namespace {

// Visits points of a mesh. It is quickest when each is in the piece of the last.
class Cursor {
public:
    Cursor(std::span<const double> breaks, std::size_t count)
        : breaks_(used_breaks(breaks)), rule_(&gauss_rule(count)), count_(count),
          tolerance_(rounding_between(breaks.front(), breaks.back())) {}

    // Pieces are closed on the left, and the last on both sides.
    std::size_t find(double point) {
        if (!(point >= lower_ && point < upper_)) {
            constexpr double infinity = std::numeric_limits<double>::infinity();
            piece_ = piece_at(point + tolerance_);
            lower_ = piece_ == 0 ? -infinity : breaks_[piece_] - tolerance_;
            upper_ = piece_ + 2 == breaks_.size() ? infinity : breaks_[piece_ + 1] - tolerance_;
        }
        return piece_;
    }

    // For pieces of degree 0 or 1: the values at the first points, as far as they share a piece. Says how
    // many.
    std::size_t write_line(std::span<const double> values, std::span<const double> points,
                           std::span<double> out) {
        const std::span<const double> own = values.subspan(find(points.front()) * count_, count_);
        const double middle = std::midpoint(breaks_[piece_], breaks_[piece_ + 1]);
        const double level = (own.front() + own.back()) / 2;
        const double slope = count_ == 1 ? 0 : (own.back() - own.front()) * std::numbers::sqrt3 / width();
        std::size_t done = 0;
        for (const double lower = lower_, upper = upper_;
             done == 0 || (done < points.size() && points[done] >= lower && points[done] < upper); ++done)
            out[done] = level + slope * (points[done] - middle);
        return done;
    }

    // Empty pieces give many equal points.
    void go_to(double point) {
        if (point == point_)
            return;
        point_ = point;
        find(point);
        fraction_ = std::clamp((point - breaks_[piece_]) / width(), 0.0, 1.0);
        // The barycentric form has no long chain of products, but fails at a node.
        const double* const nodes = rule_->nodes.data();
        const double* const scales = rule_->scales.data();
        const std::size_t count = count_ > 4 ? count_ : 0;
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (std::size_t i = 0; i < count; ++i) {
            basis_[i] = scales[i] / (fraction_ - nodes[i]);
            sum += basis_[i];
        }
        const bool serves = std::isnormal(sum);
        scale_ = serves ? 1 / sum : 1;
        if (!serves)
            rule_->lagrange(fraction_, std::span(basis_).first(count_));
    }

    double value_of(std::span<const double> values) const {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (std::size_t i = 0; i < count_; ++i)
            sum += basis_[i] * values[piece_ * count_ + i];
        return scale_ * sum;
    }

    // `slopes` are those at the nodes of a piece of width 1.
    double slope_of(std::span<const double> slopes) const { return value_of(slopes) / width(); }

    void deposit(double mass, std::span<double> sums) const {
        for (std::size_t i = 0; i < count_; ++i)
            sums[piece_ * count_ + i] += mass * scale_ * basis_[i];
    }

    // The piece's polynomial moves and stretches with its ends.
    void pull_to_breaks(double by_point, std::span<double> gradient) const {
        gradient[piece_] -= by_point * (1 - fraction_);
        gradient[piece_ + 1] -= by_point * fraction_;
    }

private:
    // The pieces are often equal, so the search starts with a guess.
    std::size_t piece_at(double point) const {
        const auto count = static_cast<double>(breaks_.size() - 1);
        const double guess = count * (point - breaks_.front()) / (breaks_.back() - breaks_.front());
        if (guess >= 0 && guess < count)
            if (const auto piece = static_cast<std::size_t>(guess);
                breaks_[piece] <= point && point < breaks_[piece + 1])
                return piece;
        const auto inner = breaks_.subspan(1, breaks_.size() - 2);
        return static_cast<std::size_t>(std::ranges::upper_bound(inner, point) - inner.begin());
    }

    double width() const { return breaks_[piece_ + 1] - breaks_[piece_]; }

    std::span<const double> breaks_;
    const GaussRule* rule_;
    std::size_t count_;
    double tolerance_;
    std::size_t piece_ = 0;
    double lower_ = 0; // of the points that count as in it
    double upper_ = 0;
    double point_ = std::numeric_limits<double>::quiet_NaN();
    double fraction_ = 0;
    std::array<double, highest_degree + 1> basis_{};
    double scale_ = 1; // of the basis
};

Matrix slopes_at_nodes(std::span<const double> values, const Matrix& block) {
    return product(MatrixView::of(values, values.size() / block.rows, block.rows), block.transposed());
}

class Interpolation final : public Step {
public:
    enum Input : std::size_t { breaks, values, points };

    explicit Interpolation(std::size_t count) : count_(count), slopes_(nodal_slopes(count)) {
        linearity.groups = {{values}};
    }

    void forward(StepInputs inputs, std::span<double> out) const override {
        Cursor cursor(inputs[breaks], count_);
        for (std::size_t i = 0; i < out.size();) {
            if (count_ <= 2) {
                i += cursor.write_line(inputs[values], inputs[points].subspan(i), out.subspan(i));
            } else {
                cursor.go_to(inputs[points][i]);
                out[i++] = cursor.value_of(inputs[values]);
            }
        }
    }

    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        if (input != values && count_ == 1)
            return;
        const Matrix slopes = input == values ? Matrix() : slopes_at_nodes(inputs[values], slopes_);
        Cursor cursor(inputs[breaks], count_);
        for (std::size_t i = 0; i < out_gradient.size(); ++i) {
            cursor.go_to(inputs[points][i]);
            if (input == values)
                cursor.deposit(out_gradient[i], gradient);
            else if (input == points)
                gradient[i] += out_gradient[i] * cursor.slope_of(slopes.values);
            else
                cursor.pull_to_breaks(out_gradient[i] * cursor.slope_of(slopes.values), gradient);
        }
    }

private:
    std::size_t count_;
    Matrix slopes_;
};

class Deposit final : public Step {
public:
    enum Input : std::size_t { masses, points };

    explicit Deposit(Mesh mesh) : mesh_(std::move(mesh)), slopes_(nodal_slopes(mesh_.degree + 1)) {
        linearity.groups = {{masses}};
    }

    void forward(StepInputs inputs, std::span<double> out) const override {
        std::ranges::fill(out, 0);
        Cursor cursor(mesh_.breaks, mesh_.degree + 1);
        for (std::size_t i = 0; i < inputs[points].size(); ++i) {
            cursor.go_to(inputs[points][i]);
            cursor.deposit(inputs[masses][i], out);
        }
    }

    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        const Matrix slopes = input == masses ? Matrix() : slopes_at_nodes(out_gradient, slopes_);
        Cursor cursor(mesh_.breaks, mesh_.degree + 1);
        for (std::size_t i = 0; i < gradient.size(); ++i) {
            cursor.go_to(inputs[points][i]);
            gradient[i] += input == masses ? cursor.value_of(out_gradient)
                                           : inputs[masses][i] * cursor.slope_of(slopes.values);
        }
    }

private:
    Mesh mesh_;
    Matrix slopes_;
};

} // namespace

Value interpolated_at(const Value& breaks, const Value& values, const Value& points) {
    if (values->size == 1)
        return spread(values, points->size);
    return stepped(std::make_shared<Interpolation>(values->size / (breaks->size - 1)),
                   {breaks, values, points}, points->size);
}

std::vector<Value> inputs_crossing_jumps(const Vertex& vertex) {
    const std::vector<Value>& inputs = vertex.inputs;
    if (dynamic_cast<const Interpolation*>(vertex.step.get()) == nullptr ||
        inputs[Interpolation::values]->size >= inputs[Interpolation::breaks]->size)
        return {};
    return {inputs[Interpolation::breaks], inputs[Interpolation::points]};
}

Value points_read_by(const Vertex& vertex) {
    const bool reads = dynamic_cast<const Interpolation*>(vertex.step.get()) != nullptr;
    return reads ? vertex.inputs[Interpolation::points] : nullptr;
}

Value interpolated_slopes(const Vertex& vertex) {
    const Value& breaks = vertex.inputs[Interpolation::breaks];
    const Value& values = vertex.inputs[Interpolation::values];
    if (!breaks->is_constant || !values->is_constant)
        return nullptr;
    const Mesh mesh{{std::from_range, breaks->entries}, values->size / (breaks->size - 1) - 1};
    return interpolated_at(breaks, nodal_slopes_of({mesh, values}), vertex.inputs[Interpolation::points]);
}

Value deposited_on(const Mesh& mesh, const Value& masses, const Value& points) {
    return stepped(std::make_shared<Deposit>(mesh), {masses, points}, mesh.pieces() * (mesh.degree + 1));
}

} // namespace bip
