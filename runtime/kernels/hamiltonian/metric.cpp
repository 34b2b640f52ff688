#include "runtime/kernels/hamiltonian/metric.hpp"

namespace bip::hamiltonian {

Metric::Metric(Ellipsoid ellipsoid) : ellipsoid_(std::move(ellipsoid)), shares_(ellipsoid_.stretches.size()) {
    const std::size_t size = ellipsoid_.scales.size();
    if (shares_.empty() || 2 * (shares_.size() + 8) < size)
        return;
    Matrix stretched = ellipsoid_.directions;
    for (std::size_t k = 0; k < shares_.size(); ++k)
        for (double& entry : stretched.row(k))
            entry *= ellipsoid_.stretches[k] - 1;
    dense_ = product(ellipsoid_.directions.transposed(), stretched.view());
    for (std::size_t i = 0; i < size; ++i) {
        dense_(i, i) += 1;
        for (double& entry : dense_.row(i))
            entry *= ellipsoid_.scales[i];
    }
}

void Metric::stretch(std::span<double> vector) {
    if (shares_.empty())
        return;
    std::ranges::fill(shares_, 0);
    add_product(shares_, ellipsoid_.directions.view(), vector);
    for (std::size_t k = 0; k < shares_.size(); ++k)
        shares_[k] *= ellipsoid_.stretches[k] - 1;
    add_product(vector, ellipsoid_.directions.transposed(), shares_);
}

void Metric::velocity(std::span<const double> momentum, std::span<double> out) {
    if (dense_.rows > 0) {
        std::ranges::fill(out, 0);
        add_product(out, dense_.view(), momentum);
        return;
    }
    std::ranges::copy(momentum, out.begin());
    stretch(out);
    for (std::size_t i = 0; i < out.size(); ++i)
        out[i] *= ellipsoid_.scales[i];
}

void Metric::force(std::span<const double> gradient, std::span<double> out) {
    if (dense_.rows > 0) {
        std::ranges::fill(out, 0);
        add_product(out, dense_.transposed(), gradient);
        return;
    }
    for (std::size_t i = 0; i < out.size(); ++i)
        out[i] = ellipsoid_.scales[i] * gradient[i];
    stretch(out);
}

} // namespace bip::hamiltonian
