#include "runtime/kernels/jumps/absorber.hpp"

#include "runtime/operators/factor.hpp"

#include <cmath>

namespace bip {
namespace {

Evaluator with_zeros(const Value& value, const std::vector<Value>& varying, const std::vector<Value>& zeros,
                     const std::vector<Value>& held) {
    Replacements replacements;
    for (const Value& input : zeros)
        replacements[input.get()] = filled(0, input->size);
    return evaluator_of({.varying = varying, .wanted = {with_replaced(value, replacements)}, .held = held});
}

std::size_t size_of(std::span<const Value> inputs) {
    std::size_t size = 0;
    for (const Value& input : inputs)
        size += input->size;
    return size;
}

bool are_alike(std::span<const double> first, std::span<const double> second) {
    const double tolerance = 1e-10 * std::sqrt(dot(first, first));
    return std::ranges::equal(first, second,
                              [&](double a, double b) { return std::abs(a - b) <= tolerance; });
}

// (I / β + A Aᵀ)⁻¹ A
std::optional<Matrix> damped_solution(Matrix wide, double power) {
    Matrix gram = product(wide.view(), wide.transposed());
    for (std::size_t i = 0; i < gram.rows; ++i)
        gram(i, i) += 1 / power;
    if (!cholesky(gram))
        return std::nullopt;
    solve_lower(gram, wide);
    solve_lower_transposed(gram, wide);
    return wide;
}

} // namespace

Absorber::Absorber(const Value& residuals, const std::vector<Value>& jumps, const std::vector<Value>& smooth,
                   const std::vector<Value>& held)
    : of_jumps_(with_zeros(residuals, jumps, smooth, held)),
      of_smooth_(with_zeros(residuals, smooth, jumps, held)), data_(residuals->size),
      smooth_(size_of(smooth)) {
    // Making M costs about as much as using it once for each of its rows or columns, whichever are fewer.
    constexpr double uses_in_a_step = 64;
    prepare(Buffer(size_of(held), 0), 1);
    if (!are_alike(probed_, probe(Buffer(size_of(held), 0.3))))
        affordable_share_ = std::min(1.0, uses_in_a_step / static_cast<double>(std::min(data_, smooth_)));
}

// J times a fixed vector, which shows whether J has changed.
Buffer Absorber::probe(std::span<const double> held) {
    Buffer states(2 * smooth_);
    for (std::size_t i = 0; i < smooth_; ++i)
        states[i] = std::cos(static_cast<double>(i * i));
    of_smooth_.hold(held);
    of_smooth_.run(states, 2);
    Buffer change(std::from_range, of_smooth_.output(0, 0));
    add_scaled(change, -1, of_smooth_.output(0, 1));
    return change;
}

// J or its transpose, whichever has fewer rows.
Matrix Absorber::jacobian() {
    Matrix wide(std::min(data_, smooth_), std::max(data_, smooth_));
    of_smooth_.run(Buffer(smooth_));
    const Buffer offsets(std::from_range, of_smooth_.output(0));
    Buffer unit(wide.rows);
    for (std::size_t i = 0; i < wide.rows; ++i) {
        unit[i] = 1;
        if (data_ < smooth_) {
            of_smooth_.pull_back(0, unit, wide.row(i));
        } else {
            of_smooth_.run(unit);
            std::ranges::transform(of_smooth_.output(0), offsets, wide.row(i).begin(), std::minus<>());
        }
        unit[i] = 0;
    }
    return wide;
}

bool Absorber::prepare(std::span<const double> held, double power) {
    of_jumps_.hold(held);
    if (Buffer probed = probe(held); power != power_ || !are_alike(probed, probed_)) {
        probed_ = std::move(probed);
        power_ = power;
        const std::optional<Matrix> solved = power > 0 ? damped_solution(jacobian(), power) : std::nullopt;
        map_ = solved
                   ? std::make_shared<const Matrix>(data_ < smooth_ ? solved->transposed() : solved->view())
                   : nullptr;
    }
    return map_ != nullptr;
}

void Absorber::add(double sign, std::span<const double> jumps, std::span<double> smooth) {
    of_jumps_.run(jumps);
    add_product(smooth, map_->view(), of_jumps_.output(0), sign);
}

} // namespace bip
