#include "runtime/kernels/collapsed/marginal.hpp"

#include "runtime/kernels/collapsed/triangular.hpp"

#include <cmath>

namespace bip::collapsed {

void Marginal::set(const Problem& problem, const Likelihood& likelihood) {
    const std::size_t latents = problem.latent_count();
    const std::size_t sums = problem.zero_sums.size();
    const std::size_t rank = likelihood.kept_data().size();
    size_ = sums + rank;
    columns_.rows = latents + rank + 1;
    columns_.columns = padded(size_);
    columns_.values.assign(columns_.rows * columns_.columns, 0);
    const auto kept = [&](std::size_t row) { return columns_.row(row).subspan(sums); };

    for (std::size_t k = 0; k < sums; ++k)
        for (std::size_t j = 0; j < problem.zero_sums[k].size; ++j)
            columns_(problem.zero_sums[k].begin + j, k) = 1;
    for (std::size_t j = 0; j < latents; ++j)
        add_scaled(kept(j), likelihood.scales()[j], problem.columns.row(j).first(rank));
    for (std::size_t k = 0; k < rank; ++k)
        add_scaled(kept(latents + k), likelihood.noise_size(), likelihood.noise_shape().row(k));
    add_scaled(kept(latents + rank), 1, likelihood.kept_data());
    log_jacobian_ = 0;
    mark_stale();
}

Precision& Marginal::updated_precision() {
    factored_ = false;
    return precision_;
}

void Marginal::mark_stale() {
    factored_ = false;
    inverted_ = false;
}

Matrix Marginal::covariance(std::span<const double> variances) const {
    Matrix scaled(columns_.rows - 1, size_);
    for (std::size_t j = 0; j < scaled.rows; ++j)
        add_scaled(scaled.row(j), j < variances.size() ? std::sqrt(variances[j]) : 1,
                   columns_.row(j).first(size_));
    return product(scaled.transposed(), scaled.view());
}

// Takes L⁻¹ y as the data, which changes no probability.
void Marginal::whiten(const Matrix& lower) {
    Matrix vectors(MatrixView{columns_.values.data(), columns_.rows, size_, columns_.columns}.transposed());
    solve_lower(lower, vectors);
    for (std::size_t j = 0; j < columns_.rows; ++j)
        for (std::size_t k = 0; k < size_; ++k)
            columns_(j, k) = vectors(k, j);
    log_jacobian_ -= log_diagonal(lower);
    inverted_ = false;
}

// Under very small noise K is nearly singular. Whitening by a rough factor then brings it near the identity,
// at the cost of only half of the digits that factorising it would lose.
bool Marginal::factorise(std::span<const double> variances) {
    for (int pass = 0; pass < 4 && !factored_; ++pass) {
        Matrix rough = factor_ = covariance(variances);
        factored_ = cholesky_keeping_digits(factor_);
        if (factored_)
            break;
        for (std::size_t k = 0; k < size_; ++k)
            rough(k, k) *= 1 + 1e-11;
        if (!cholesky(rough))
            break;
        whiten(rough);
    }
    return factored_;
}

double Marginal::log_density(std::span<const double> variances) {
    if (!factorise(variances))
        return -std::numeric_limits<double>::infinity();
    std::vector standard(std::from_range, data().first(size_));
    solve_lower(factor_, standard);
    return log_jacobian_ - log_diagonal(factor_) - dot(standard, standard) / 2;
}

bool Marginal::invert(std::span<const double> variances) {
    if (!inverted_ && factorise(variances)) {
        const Matrix inverse = lower_inverse(factor_);
        precision_.assign(product(inverse.transposed(), inverse.view()));
        inverted_ = true;
    }
    return inverted_;
}

// Moves z by V Cᵀ P (y − C z). Returns the length of that move, in prior standard deviations.
double Marginal::close_gap(std::span<const double> variances, std::span<double> values) const {
    const MatrixView columns = MatrixView::of(columns_.values, values.size(), columns_.columns);
    Buffer gap(std::from_range, data());
    add_product(gap, columns.transposed(), values, -1);
    Buffer pull(gap.size());
    precision_.multiply(gap, pull);
    Buffer moves(values.size());
    add_product(moves, columns, pull);
    std::ranges::transform(variances, moves, moves.begin(), std::multiplies{});
    add_scaled(values, 1, moves);
    return std::sqrt(std::abs(dot(gap, pull)));
}

// One move turns a draw from the prior into a draw given y. The next measures the error in P, and removes
// its effect, which matters where the posterior is far narrower than the prior.
bool Marginal::draw_latents(std::span<const double> variances, Random& random, std::span<double> latents) {
    if (!invert(variances))
        return false;
    Buffer values(columns_.rows - 1);
    random.fill_normal(values);
    for (std::size_t j = 0; j < variances.size(); ++j)
        values[j] *= std::sqrt(variances[j]);
    close_gap(variances, values);
    const double drift = close_gap(variances, values);
    if (!(drift < 1e-6) && !factored_) {
        mark_stale();
        return draw_latents(variances, random, latents);
    }
    if (drift > 1e-8)
        close_gap(variances, values);
    std::ranges::copy(std::span(values).first(latents.size()), latents.begin());
    return std::isfinite(drift);
}

} // namespace bip::collapsed
