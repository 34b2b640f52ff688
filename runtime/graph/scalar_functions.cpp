// The numerics of the operators and scalar functions: one row each, with its value and derivatives.
#include "runtime/graph/gamma_series.hpp"
#include "runtime/graph/value.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/operators/vector_math.hpp"

#include <map>
#include <numbers>

namespace bip {
namespace {

[[gnu::always_inline]] inline void fill_each(std::span<double> out, auto entry) {
    const std::size_t size = out.size();
#pragma omp simd
    for (std::size_t i = 0; i < size; ++i)
        out[i] = entry(i);
}

// Adds weights[i] · slope(i) to each entry of a gradient, or all of them to that of a number that spread.
[[gnu::always_inline]] inline void add_each(std::span<double> gradient, std::span<const double> weights,
                                            auto slope) {
    const std::size_t size = weights.size();
    if (gradient.size() == size) {
        fill_each(gradient, [=](std::size_t i) { return gradient[i] + weights[i] * slope(i); });
        return;
    }
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < size; ++i)
        sum += weights[i] * slope(i);
    gradient[0] += sum;
}

// Short arrays take the scalar library, which rounds correctly more often: 10^2 is exactly 100.
template <std::size_t shortest_vector>
[[gnu::always_inline]] inline void fill_by_library(std::span<double> out, auto entry) {
    const std::size_t size = out.size();
    if (size >= shortest_vector) {
        fill_each(out, entry);
        return;
    }
#pragma GCC novector
    for (std::size_t i = 0; i < size; ++i)
        out[i] = entry(i);
}

// `Slope` takes the argument and the value.
template <typename Function, typename Slope>
class Unary final : public Step {
public:
    void forward(StepInputs inputs, std::span<double> out) const override {
        fill_by_library<8>(out, [x = inputs[0]](std::size_t i) { return Function{}(x[i]); });
    }
    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t, std::span<double> gradient) const override {
        fill_each(gradient, [=, x = inputs[0]](std::size_t i) {
            return gradient[i] + out_gradient[i] * Slope{}(x[i], out[i]);
        });
    }
};

// Calls `use` with the entries of both inputs, as functions of the place.
[[gnu::always_inline]] inline void with_spread(StepInputs inputs, auto use) {
    const auto each = [](std::span<const double> x) { return [x](std::size_t i) { return x[i]; }; };
    const auto same = [](std::span<const double> x) { return [entry = x[0]](std::size_t) { return entry; }; };
    if (inputs[0].size() < inputs[1].size())
        use(same(inputs[0]), each(inputs[1]));
    else if (inputs[1].size() < inputs[0].size())
        use(each(inputs[0]), same(inputs[1]));
    else
        use(each(inputs[0]), each(inputs[1]));
}

// `Slopes` takes both arguments and the value, and gives both partial derivatives.
template <typename Function, typename Slopes, std::size_t shortest_vector = 0>
class Binary : public Step {
public:
    void forward(StepInputs inputs, std::span<double> out) const override {
        with_spread(inputs, [=](auto a, auto b) {
            fill_by_library<shortest_vector>(out, [=](std::size_t i) { return Function{}(a(i), b(i)); });
        });
    }
    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        with_spread(inputs, [=](auto a, auto b) {
            const auto slopes = [=](std::size_t i) { return Slopes{}(a(i), b(i), out[i]); };
            if (input == 0)
                add_each(gradient, out_gradient, [=](std::size_t i) { return slopes(i).first; });
            else
                add_each(gradient, out_gradient, [=](std::size_t i) { return slopes(i).second; });
        });
    }
};

struct Slopes {
    double first = 0;
    double second = 0;
};

constexpr auto raised = [](double a, double b) { return std::pow(a, b); };
constexpr auto slopes_of_power = [](double a, double b, double y) {
    const Slopes slopes{b * std::pow(a, b - 1), y * std::log(a)};
    return Slopes{b == 0 ? 0 : slopes.first, y == 0 ? 0 : slopes.second};
};

// The commonest exponents are exact, and far quicker.
class Power final : public Binary<decltype(raised), decltype(slopes_of_power), 32> {
public:
    Power() { role = Role::power; }
    void forward(StepInputs inputs, std::span<double> out) const override {
        const std::span<const double> x = inputs[0];
        const double exponent = inputs[1].size() == 1 ? inputs[1][0] : 0;
        if (exponent == 2)
            fill_each(out, [x](std::size_t i) { return x[i] * x[i]; });
        else if (exponent == -1)
            fill_each(out, [x](std::size_t i) { return 1 / x[i]; });
        else if (exponent == 0.5)
            fill_each(out, [x](std::size_t i) { return std::sqrt(x[i]); });
        else
            Binary::forward(inputs, out);
    }
    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        const std::span<const double> x = inputs[0];
        const double exponent = input == 0 && inputs[1].size() == 1 ? inputs[1][0] : 0;
        if (exponent == 2)
            add_each(gradient, out_gradient, [x](std::size_t i) { return 2 * x[i]; });
        else if (exponent == -1)
            add_each(gradient, out_gradient, [out](std::size_t i) { return -out[i] * out[i]; });
        else if (exponent == 0.5)
            add_each(gradient, out_gradient, [out](std::size_t i) { return 0.5 / out[i]; });
        else
            Binary::adjoint(inputs, out, out_gradient, input, gradient);
    }
};

template <typename Function, typename Slope>
StepRef unary(Function, Slope) {
    return std::make_shared<Unary<Function, Slope>>();
}

template <typename Function, typename Partials>
StepRef binary_step(Function, Partials, Step::Role role = Step::Role::general,
                    std::string_view linear_as = {}) {
    auto step = std::make_shared<Binary<Function, Partials>>();
    step->role = role;
    if (!linear_as.empty())
        step->linearity = builtin_named(linear_as).linearity;
    return step;
}

// NaN stays NaN through comparisons, minima and steps, so that an undefined value is never hidden.
template <typename Compare>
StepRef comparison() {
    return binary_step(
        [](double a, double b) {
            return std::isunordered(a, b) ? a + b : static_cast<double>(Compare{}(a, b));
        },
        [](double, double, double) { return Slopes{}; });
}

template <typename Compare>
StepRef choice() {
    return binary_step(
        [](double a, double b) { return Compare{}(a, b) || std::isnan(a) ? a : b; },
        [](double a, double b, double) { return Compare{}(a, b) ? Slopes{1, 0} : Slopes{0, 1}; });
}

double sigmoid(double x) {
    return 1 / (1 + std::exp(-x));
}

std::map<std::string_view, StepRef> operators() {
    return {
        {"+", binary_step(
                  std::plus<>(), [](double, double, double) { return Slopes{1, 1}; }, Step::Role::sum, "+")},
        {"*", binary_step(
                  std::multiplies<>(), [](double a, double b, double) { return Slopes{b, a}; },
                  Step::Role::product, "*")},
        {"/",
         binary_step(std::divides<>(), [](double, double b, double y) { return Slopes{1 / b, -y / b}; })},
        {"^", std::make_shared<Power>()},
        {"<", comparison<std::less<>>()},
        {"<=", comparison<std::less_equal<>>()},
        {">", comparison<std::greater<>>()},
        {">=", comparison<std::greater_equal<>>()},
        {"==", comparison<std::equal_to<>>()},
        {"!=", comparison<std::not_equal_to<>>()},
        {"min", choice<std::less<>>()},
        {"max", choice<std::greater<>>()},
    };
}

std::map<std::string_view, StepRef> functions() {
    return {
        {"exp", unary([](double x) { return std::exp(x); }, [](double, double y) { return y; })},
        {"log", unary([](double x) { return std::log(x); }, [](double x, double) { return 1 / x; })},
        {"log1p",
         unary([](double x) { return std::log1p(x); }, [](double x, double) { return 1 / (1 + x); })},
        {"abs",
         unary([](double x) { return std::abs(x); }, [](double x, double) { return std::copysign(1.0, x); })},
        {"sin", unary([](double x) { return std::sin(x); }, [](double x, double) { return std::cos(x); })},
        {"cos", unary([](double x) { return std::cos(x); }, [](double x, double) { return -std::sin(x); })},
        {"tan", unary([](double x) { return std::tan(x); }, [](double, double y) { return 1 + y * y; })},
        {"tanh", unary([](double x) { return std::tanh(x); }, [](double, double y) { return 1 - y * y; })},
        {"atan",
         unary([](double x) { return std::atan(x); }, [](double x, double) { return 1 / (1 + x * x); })},
        {"erf", unary([](double x) { return std::erf(x); },
                      [](double x, double) { return 2 * std::numbers::inv_sqrtpi * std::exp(-x * x); })},
        {"sigmoid",
         unary([](double x) { return sigmoid(x); }, [](double x, double y) { return y * sigmoid(-x); })},
        {"softplus", unary([](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); },
                           [](double x, double) { return sigmoid(x); })},
        {"step", unary([](double x) { return std::isnan(x) ? x : static_cast<double>(x >= 0); },
                       [](double, double) { return 0.0; })},
        {"times_or_zero", binary_step([](double a, double b) { return a == 0 || b == 0 ? 0 : a * b; },
                                      [](double a, double b, double) { return Slopes{b, a}; })},
        {"times_log",
         binary_step([](double a, double b) { return times_log(a, b); },
                     [](double a, double b, double) { return Slopes{std::log(b), a == 0 ? 0 : a / b}; })},
        {"log_rising_ratio",
         binary_step([](double a, double b) { return log_rising_ratio(a, b); },
                     [](double a, double b, double) { return Slopes{log_rising_ratio_slope(a, b), 0}; })},
        {"log_gamma", unary([](double x) { return log_gamma_by_series(x); },
                            [](double x, double) { return digamma_by_series(x); })},
    };
}

} // namespace

StepRef scalar_function(std::string_view name) {
    static const std::map<std::string_view, StepRef> table = [] {
        std::map<std::string_view, StepRef> rows = operators();
        rows.merge(functions());
        return rows;
    }();
    return table.at(name);
}

} // namespace bip
