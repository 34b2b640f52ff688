#include "runtime/graph/tabulated_matrix.hpp"

#include "runtime/graph/cost.hpp"
#include "runtime/laws/chebyshev.hpp"

#include <mutex>
#include <ranges>

namespace bip {
namespace {

bool is_smooth_step(const Vertex& vertex) {
    constexpr std::array smooth{"exp",  "log",  "log1p", "sin",     "cos",
                                "tanh", "atan", "erf",   "sigmoid", "softplus"};
    return vertex.map || (vertex.step && vertex.step->role != Step::Role::general) ||
           std::ranges::any_of(smooth,
                               [&](const char* name) { return vertex.step == scalar_function(name); });
}

bool is_smooth_function_of(const Value& value, const Value& parameter) {
    const Value free = new_input(1);
    Replacements cut{{parameter.get(), free}};
    return std::ranges::all_of(vertices_below(std::array{with_replaced(value, cut)}),
                               [&](const Value& vertex) {
                                   return vertex == free || vertex->is_constant || is_smooth_step(*vertex);
                               });
}

class TabulatedMatrix final : public CostlyStep {
public:
    TabulatedMatrix(std::size_t size, std::function<Buffer(double)> exact)
        : size_(size), exact_(std::move(exact)) {}

    double cost() const override { return dense_cost(tabulated_terms, size_); }

    void forward(StepInputs inputs, std::span<double> out) const override {
        const double parameter = inputs[0][0];
        const Piece* piece = piece_at(parameter);
        if (piece == nullptr) {
            std::ranges::copy(exact_(parameter), out.begin());
            return;
        }
        Terms monomials{1};
        for (std::size_t power = 1; power < tabulated_terms; ++power)
            monomials[power] = monomials[power - 1] * piece->place_of(parameter);
        std::ranges::fill(out, 0);
        add_product(out, piece->powers.transposed(), monomials);
    }

    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> out_gradient,
                 std::size_t, std::span<double> gradient) const override {
        const double parameter = inputs[0][0];
        const Piece* piece = piece_at(parameter);
        if (piece == nullptr) {
            const double step = 1e-6 * (parameter == 0 ? 1 : parameter);
            gradient[0] +=
                (dot(exact_(parameter + step), out_gradient) - dot(exact_(parameter - step), out_gradient)) /
                (2 * step);
            return;
        }
        double slope = 0;
        for (std::size_t power = tabulated_terms - 1; power > 0; --power)
            slope = slope * piece->place_of(parameter) +
                    static_cast<double>(power) * dot(piece->powers.row(power), out_gradient);
        gradient[0] += slope / piece->reach;
    }

private:
    using Terms = std::array<double, tabulated_terms>;
    static constexpr int octaves = 40; // on each side of 1
    static constexpr int most_halvings = 3;

    struct Piece {
        std::once_flag is_made;
        double middle = 0;
        double reach = 0;
        Matrix powers; // a row for each; empty if they do not fit
        std::unique_ptr<std::array<Piece, 2>> halves;

        double place_of(double parameter) const { return (parameter - middle) / reach; }
    };

    void make(Piece& piece, double middle, double reach, bool may_be_halved) const {
        piece.middle = middle;
        piece.reach = reach;
        Matrix values(tabulated_terms, size_);
        Matrix to_powers(tabulated_terms, tabulated_terms);
        Matrix to_last_terms(tabulated_terms, 2);
        for (std::size_t node = 0; node < tabulated_terms; ++node) {
            std::ranges::copy(exact_(middle + reach * chebyshev_node<tabulated_terms>(node)),
                              values.row(node).begin());
            Terms unit{};
            unit[node] = 1;
            const Terms coefficients = chebyshev_coefficients(unit);
            std::ranges::copy(in_powers(coefficients), to_powers.row(node).begin());
            std::ranges::copy(std::span(coefficients).last(2), to_last_terms.row(node).begin());
        }
        const double tolerance =
            2e-7 *
            std::abs(std::ranges::max(values.values, {}, [](double entry) { return std::abs(entry); }));
        if (std::ranges::all_of(product(to_last_terms.transposed(), values.view()).values,
                                [&](double term) { return std::abs(term) <= tolerance; }) &&
            std::isfinite(tolerance))
            piece.powers = product(to_powers.transposed(), values.view());
        else if (may_be_halved)
            piece.halves = std::make_unique<std::array<Piece, 2>>();
    }

    const Piece* piece_at(double parameter) const {
        const int octave = std::isnormal(parameter) ? std::ilogb(parameter) : octaves;
        if (std::abs(octave) >= octaves)
            return nullptr;
        const int root = octave + (parameter < 0 ? octaves : 3 * octaves);
        Piece* piece = &roots_[static_cast<std::size_t>(root)];
        double middle = std::copysign(std::ldexp(1.5, octave), parameter);
        double reach = std::ldexp(0.5, octave);
        for (int halvings = 0;; ++halvings) {
            std::call_once(piece->is_made, [&] { make(*piece, middle, reach, halvings < most_halvings); });
            if (!piece->halves)
                return piece->powers.rows > 0 ? piece : nullptr;
            piece = &(*piece->halves)[parameter > middle ? 1 : 0];
            reach /= 2;
            middle += parameter > middle ? reach : -reach;
        }
    }

    std::size_t size_;
    std::function<Buffer(double)> exact_;
    mutable std::array<Piece, 4UZ * octaves> roots_;
};

} // namespace

// The lowest would often be a standard normal draw, which has no natural octaves.
Value sole_parameter(const Value& value) {
    for (const Value& vertex : vertices_below({&value, 1}) | std::views::reverse)
        if (vertex->size == 1 && !vertex->is_constant && is_smooth_function_of(value, vertex))
            return vertex;
    return nullptr;
}

Value tabulated_matrix(const Value& parameter, std::size_t size, std::function<Buffer(double)> exact) {
    return stepped(std::make_shared<TabulatedMatrix>(size, std::move(exact)), {parameter}, size);
}

} // namespace bip
