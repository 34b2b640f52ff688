#include "runtime/kernels/gaussian/regression.hpp"

#include <cmath>

namespace bip::gaussian {
namespace {

// A pivot this much smaller than its diagonal entry has lost half its digits.
constexpr double most_cancellation = 1e8;

Matrix normal_matrix(std::size_t rows, std::size_t columns, Random& random) {
    Matrix matrix(rows, columns);
    random.fill_normal(matrix.values);
    return matrix;
}

} // namespace

Regression::Regression(Matrix design, std::vector<double> data)
    : design_(std::move(design)), data_(std::move(data)),
      side_(design_.columns <= design_.rows ? Side::latents : Side::data) {
    const MatrixView wide = side_ == Side::latents ? design_.transposed() : design_.view();
    fit(product(wide, wide.transposed()));
}

Regression::Regression(Matrix design, std::vector<double> data, Side side, Matrix gram)
    : design_(std::move(design)), data_(std::move(data)), side_(side) {
    fit(std::move(gram));
}

void Regression::fit(Matrix gram) {
    mean_.resize(design_.columns);
    // Beyond a ratio of signal to noise of 1e20, rounding in the design is far larger than the noise.
    if (!(dot(design_.values, design_.values) < 1e40))
        misfit_ = HUGE_VAL;
    else if (!fit_by_cholesky(std::move(gram)))
        fit_by_svd();
}

std::vector<double> Regression::residuals(std::span<const double> latents) const {
    std::vector<double> result = data_;
    add_product(result, design_.view(), latents, -1);
    return result;
}

bool Regression::fit_by_cholesky(Matrix gram) {
    for (std::size_t i = 0; i < gram.rows; ++i)
        gram(i, i) += 1;
    if (!cholesky(gram))
        return false;
    double log_determinant = 0;
    for (std::size_t i = 0; i < gram.rows; ++i) {
        const std::span row = gram.row(i).first(i + 1);
        if (dot(row, row) > most_cancellation * row[i] * row[i])
            return false;
        log_determinant += 2 * std::log(row[i]);
    }
    log_determinant_ = log_determinant;
    lower_ = std::move(gram);

    if (side_ == Side::latents) {
        add_product(mean_, design_.transposed(), data_);
        solve_lower(lower_, mean_);
        solve_lower_transposed(lower_, mean_);
        // A sum of squares, so nothing cancels however large the data are.
        const std::vector<double> left = residuals(mean_);
        misfit_ = dot(left, left) + dot(mean_, mean_);
    } else {
        std::vector<double> weights = data_;
        solve_lower(lower_, weights);
        misfit_ = dot(weights, weights);
        solve_lower_transposed(lower_, weights);
        add_product(mean_, design_.transposed(), weights);
    }
    return true;
}

void Regression::fit_by_svd() {
    svd_ = thin_svd(design_.view());
    std::vector<double> coordinates(svd_->values.size());
    add_product(coordinates, svd_->left.view(), data_);
    std::vector<double> outside = data_;
    add_product(outside, svd_->left.transposed(), coordinates, -1);
    misfit_ = dot(outside, outside);
    for (std::size_t k = 0; k < coordinates.size(); ++k) {
        const double gain = svd_->values[k];
        const double variance = 1 + gain * gain;
        log_determinant_ += std::log(variance);
        misfit_ += coordinates[k] * coordinates[k] / variance;
        coordinates[k] *= gain / variance;
    }
    add_product(mean_, svd_->right.transposed(), coordinates);
}

Matrix Regression::draw(std::size_t count, Random& random) const {
    Matrix draws = normal_matrix(design_.columns, count, random); // in columns, for now
    if (svd_) {
        // Shrinks a prior draw along each singular vector.
        Matrix changes = product(svd_->right.view(), draws.view());
        for (std::size_t k = 0; k < changes.rows; ++k) {
            const double shrinkage = 1 / std::hypot(1.0, svd_->values[k]) - 1;
            for (double& change : changes.row(k))
                change *= shrinkage;
        }
        add_product(draws.values, svd_->right.transposed(), changes.view());
    } else if (side_ == Side::latents) {
        solve_lower_transposed(lower_, draws);
    } else {
        // Matheron's rule: a prior draw, less its own posterior mean given data simulated from it.
        Matrix simulated = normal_matrix(design_.rows, count, random);
        add_product(simulated.values, design_.view(), draws.view());
        solve_lower(lower_, simulated);
        solve_lower_transposed(lower_, simulated);
        add_product(draws.values, design_.transposed(), simulated.view(), -1);
    }
    Matrix rows(draws.transposed());
    for (std::size_t i = 0; i < count; ++i)
        add_scaled(rows.row(i), 1, mean_);
    return rows;
}

} // namespace bip::gaussian
