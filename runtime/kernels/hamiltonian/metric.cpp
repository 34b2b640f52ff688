#include "runtime/kernels/hamiltonian/metric.hpp"

#include <cmath>

namespace bip::hamiltonian {

Metric::Metric(Ellipsoid ellipsoid) : ellipsoid_(std::move(ellipsoid)), between_(ellipsoid_.scales.size()) {
    if (ellipsoid_.stretches.empty())
        return;
    if (2 * (ellipsoid_.stretches.size() + 8) < ellipsoid_.scales.size())
        leave_out_untouched();
    else
        multiply_out();
}

// Data reach few of a series' many modes. Without the rest, the precision in any direction is off by 1% at
// most.
void Metric::leave_out_untouched() {
    Matrix& directions = ellipsoid_.directions;
    Buffer weights(directions.columns);
    for (std::size_t k = 0; k < directions.rows; ++k) {
        const double stiffness = std::pow(std::max(ellipsoid_.stretches[k], 1 / ellipsoid_.stretches[k]), 2);
        for (std::size_t i = 0; i < weights.size(); ++i)
            weights[i] += stiffness * directions(k, i) * directions(k, i);
    }
    for (std::size_t i = 0; i < weights.size(); ++i)
        if (weights[i] * static_cast<double>(weights.size()) > 0.01)
            touched_.push_back(i);
    if (2 * touched_.size() > weights.size()) {
        touched_.clear();
        return;
    }
    Matrix kept(directions.rows, touched_.size());
    for (std::size_t k = 0; k < kept.rows; ++k)
        for (std::size_t i = 0; i < kept.columns; ++i)
            kept(k, i) = directions(k, touched_[i]);
    directions = std::move(kept);
}

void Metric::multiply_out() {
    const std::size_t size = ellipsoid_.scales.size();
    Matrix stretched = ellipsoid_.directions;
    for (std::size_t k = 0; k < stretched.rows; ++k)
        for (double& entry : stretched.row(k))
            entry *= ellipsoid_.stretches[k] - 1;
    dense_ = product(ellipsoid_.directions.transposed(), stretched.view());
    for (std::size_t i = 0; i < size; ++i) {
        dense_(i, i) += 1;
        for (double& entry : dense_.row(i))
            entry *= ellipsoid_.scales[i];
    }
}

void Metric::stretch(std::span<double> vector, Room& room) const {
    if (ellipsoid_.stretches.empty())
        return;
    room.gathered.resize(touched_.size());
    const std::span<double> part = touched_.empty() ? vector : room.gathered;
    for (std::size_t i = 0; i < touched_.size(); ++i)
        part[i] = vector[touched_[i]];
    room.shares.assign(ellipsoid_.stretches.size(), 0);
    add_product(room.shares, ellipsoid_.directions.view(), part);
    for (std::size_t k = 0; k < room.shares.size(); ++k)
        room.shares[k] *= ellipsoid_.stretches[k] - 1;
    add_product(part, ellipsoid_.directions.transposed(), room.shares);
    for (std::size_t i = 0; i < touched_.size(); ++i)
        vector[touched_[i]] = part[i];
}

void Metric::apply(std::span<const double> in, std::span<double> out, Room& room) const {
    if (dense_.rows > 0) {
        std::ranges::fill(out, 0);
        add_product(out, dense_.view(), in);
        return;
    }
    std::ranges::copy(in, out.begin());
    stretch(out, room);
    for (std::size_t i = 0; i < out.size(); ++i)
        out[i] *= ellipsoid_.scales[i];
}

void Metric::apply_transposed(std::span<const double> in, std::span<double> out, Room& room) const {
    if (dense_.rows > 0) {
        std::ranges::fill(out, 0);
        add_product(out, dense_.transposed(), in);
        return;
    }
    for (std::size_t i = 0; i < out.size(); ++i)
        out[i] = ellipsoid_.scales[i] * in[i];
    stretch(out, room);
}

void Metric::velocity(std::span<const double> momentum, std::span<double> out) {
    apply(momentum, base_ ? between_ : out, room_);
    if (base_)
        base_->apply(between_, out, room_);
}

void Metric::force(std::span<const double> gradient, std::span<double> out) {
    if (base_)
        base_->apply_transposed(gradient, between_, room_);
    apply_transposed(base_ ? between_ : gradient, out, room_);
}

void Metric::to_base(std::span<const double> travelled, std::span<double> step, std::span<double> change) {
    if (!base_)
        return;
    apply(travelled, step, room_);
    base_->apply_transposed(change, between_, room_);
    std::ranges::copy(between_, change.begin());
}

} // namespace bip::hamiltonian
