// Factorises and inverts K, and draws the latents given the data.
#include "runtime/kernels/collapsed/marginal.hpp"

#include "runtime/kernels/collapsed/triangular.hpp"

#include <cmath>
#include <utility>

namespace bip::collapsed {

bool Marginal::set(const Conditions& conditions, std::span<const double> noise_variances, std::size_t rank) {
    size_ = problem_->zero_sums.size() + rank;
    log_jacobian_ = 0;
    has_columns_ = false;
    whitened_ = false;
    mark_stale();
    return likelihood_.set(conditions, noise_variances, rank);
}

void Marginal::make_columns() {
    if (std::exchange(has_columns_, true))
        return;
    const std::size_t latents = problem_->latent_count();
    const std::size_t sums = problem_->zero_sums.size();
    const std::size_t rank = size_ - sums;
    if (std::exchange(rank_of_columns_, rank) != rank || columns_.rows == 0)
        columns_ = Matrix(padded(latents + rank) + 1, padded(size_));
    const auto write = [&](std::size_t row, double factor, std::span<const double> kept) {
        const auto out = std::ranges::fill_n(columns_.row(row).begin(), static_cast<std::ptrdiff_t>(sums), 0);
        std::ranges::transform(kept.first(rank), out, [factor](double entry) { return factor * entry; });
    };
    for (std::size_t j = 0; j < latents; ++j)
        write(j, likelihood_.scales()[j], problem_->columns.row(j));
    for (std::size_t k = 0; k < rank; ++k)
        write(latents + k, likelihood_.noise_size(), likelihood_.noise_shape().row(k));
    write(columns_.rows - 1, 1, likelihood_.kept_data());
    for (std::size_t k = 0; k < sums; ++k)
        for (std::size_t j = 0; j < problem_->zero_sums[k].size; ++j)
            columns_(problem_->zero_sums[k].begin + j, k) = 1;
}

void Marginal::centre_data(const Rungs& rungs) {
    make_columns();
    centred_.assign_range(data());
    for (std::size_t j = 0; problem_->has_means && j < rungs.means.size(); ++j)
        shift(j, rungs.means[j]);
}

void Marginal::shift(std::size_t latent, double change) {
    add_scaled(centred_, -change, column(latent));
}

StripMatrix& Marginal::updated_precision() {
    factored_ = false;
    return precision_;
}

void Marginal::mark_stale() {
    factored_ = false;
    inverted_ = false;
}

Matrix Marginal::covariance(std::span<const double> variances) {
    if (!whitened_)
        return covariance_->at(likelihood_, variances);
    Matrix scaled(columns_.rows - 1, size_);
    for (std::size_t j = 0; j < scaled.rows; ++j)
        add_scaled(scaled.row(j), j < variances.size() ? std::sqrt(variances[j]) : 1,
                   columns_.row(j).first(size_));
    return product(scaled.transposed(), scaled.view());
}

// Takes L⁻¹ y as the data, which changes no probability.
void Marginal::whiten(const Matrix& lower) {
    make_columns();
    Matrix vectors(MatrixView{columns_.values.data(), columns_.rows, size_, columns_.columns}.transposed());
    solve_lower(lower, vectors);
    for (std::size_t j = 0; j < columns_.rows; ++j)
        for (std::size_t k = 0; k < size_; ++k)
            columns_(j, k) = vectors(k, j);
    log_jacobian_ -= log_diagonal(lower);
    whitened_ = true;
    inverted_ = false;
}

// Under very small noise K is nearly singular. Whitening by a rough factor then brings it near the identity,
// at the cost of only half of the digits that factorising it would lose.
bool Marginal::factorise(std::span<const double> variances) {
    for (int pass = 0; pass < 4 && !factored_; ++pass) {
        factor_ = covariance(variances);
        factored_ = cholesky_keeping_digits(factor_);
        if (factored_)
            break;
        Matrix rough = covariance(variances);
        for (std::size_t k = 0; k < size_; ++k)
            rough(k, k) *= 1 + 1e-11;
        if (!cholesky(rough))
            break;
        whiten(rough);
    }
    return factored_;
}

double Marginal::log_density(const Rungs& rungs) {
    if (!factorise(rungs.variances))
        return -std::numeric_limits<double>::infinity();
    std::vector<double> standard(size_);
    const bool needs_columns = whitened_ || problem_->has_means;
    if (needs_columns)
        centre_data(rungs);
    std::ranges::copy_backward(needs_columns ? centred_data().first(size_) : likelihood_.kept_data(),
                               standard.end());
    solve_lower(factor_, standard);
    return likelihood_.log_remainder() + log_jacobian_ - log_diagonal(factor_) - dot(standard, standard) / 2;
}

bool Marginal::invert(const Rungs& rungs) {
    if (!inverted_ && factorise(rungs.variances)) {
        centre_data(rungs);
        const Matrix inverse = lower_inverse(factor_);
        precision_.assign(product(inverse.transposed(), inverse.view()));
        inverted_ = true;
    }
    return inverted_;
}

// Moves z by V Cᵀ P (y − C z), and brings the excess up to date. Returns the length of the move, in prior
// standard deviations.
double Marginal::close_gap() {
    pull_.resize(excess_.size());
    precision_.multiply(excess_, pull_);
    const double length = std::sqrt(std::abs(dot(excess_, pull_)));
    std::ranges::transform(data(), excess_.begin(), std::negate{});
    for (std::size_t first = 0; first < values_.size(); first += block_size) {
        std::array<double, block_size> moves{};
        block_dots(pull_, column(first).data(), moves.data());
#pragma omp simd
        for (std::size_t i = 0; i < block_size; ++i)
            values_[first + i] -= variances_[first + i] * moves[i];
        add_rows(excess_, &values_[first], column(first).data());
    }
    return length;
}

// The draw is exact for data that differ from y by the excess. That can be judged only in the noise's units.
bool Marginal::is_gap_negligible() const {
    return !whitened_ && problem_->zero_sums.empty() && problem_->noise_is_normal &&
           std::sqrt(dot(excess_, excess_)) < 1e-8 * likelihood_.noise_size();
}

// One move turns a draw from the prior into a draw given y. The next measures the error in P, and removes
// its effect, which matters where the posterior is far narrower than the prior.
bool Marginal::latents_from(std::span<const double> normals, const Rungs& rungs, std::span<double> latents) {
    if (!invert(rungs))
        return false;
    centre_data(rungs); // clears the rounding errors of the shifts
    variances_.assign(columns_.rows - 1, 1);
    std::ranges::copy(rungs.variances, variances_.begin());
    values_.assign(variances_.size(), 0);
    std::ranges::copy(rungs.means, values_.begin());
    for (std::size_t j = 0; j < normal_count(); ++j)
        values_[j] += std::sqrt(variances_[j]) * normals[j];
    excess_.resize(columns_.columns);
    std::ranges::transform(data(), excess_.begin(), std::negate{});
    for (std::size_t first = 0; first < values_.size(); first += block_size)
        add_rows(excess_, &values_[first], column(first).data());

    close_gap();
    const double drift = is_gap_negligible() ? 0 : close_gap();
    if (!(drift < 1e-6) && !factored_) {
        mark_stale();
        return latents_from(normals, rungs, latents);
    }
    if (drift > 1e-8)
        close_gap();
    std::ranges::copy(std::span(values_).first(latents.size()), latents.begin());
    return std::isfinite(drift);
}

} // namespace bip::collapsed
