// Differences of a known field, integrated on its own pieces, for lags down to 1e-7 of the domain.
#include "compiler/fault.hpp"
#include "runtime/fields/norms.hpp"

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

class Quotients {
public:
    Quotients(const Field& field, double s, double p, std::size_t order)
        : field_(field.transformed([](const FieldSourceRef& source) {
              return piecewise(source->domain, source->pieces(), 0, true);
          })),
          mesh_(field.mesh()), s_(s), p_(p), order_(order), shortest_(1e-7 * field.domain().length()) {
        const double size =
            greatest(entrywise("abs", {field.at(midpoints(field.domain(), 61))}))->entries.front();
        const auto is_rounding = [&] { return greatest_difference(shortest_) <= 1e-8 * size; };
        while (is_rounding() && shortest_ < longest() / 1024)
            shortest_ *= 4;
        is_level_ = is_rounding();
    }

    double longest() const {
        return field_.domain().length() / (field_.domain().periodic() ? 2 : static_cast<double>(order_));
    }
    double shortest() const { return shortest_; }

    // lag^−s · ‖Δ v‖
    double at(double lag) const {
        if (std::isinf(p_))
            return std::pow(lag, -s_) * greatest_difference(lag);
        const Mesh mesh = mesh_for(lag);
        return std::pow(lag, -s_) *
               std::pow(dot(power(differences(mesh.nodes(), lag), p_)->entries, mesh.weights()), 1 / p_);
    }

    // The power of the lag with which the quotient falls there.
    double decay_at(double lag) const {
        lag = std::max(lag, shortest_);
        return is_level_ ? 1 : std::log(at(8 * lag) / at(lag)) / std::log(8);
    }

    // Raises a Fault unless the seminorm is finite.
    double last_decay() const {
        const double decay = decay_at(shortest());
        if (!(decay > (std::isinf(p_) ? -0.01 : 0.005)))
            fail("this norm is infinite, since the field is too steep");
        return decay;
    }

private:
    // Their sizes.
    Value differences(std::span<const double> points, double lag) const {
        const auto shifted = [&](double lags) {
            return field_.at(add(constant(points), filled(lags * lag)));
        };
        return entrywise("abs",
                         {order_ == 1 ? subtract(shifted(1), shifted(0))
                                      : add(add(shifted(2), shifted(0)), multiply(filled(-2), shifted(1)))});
    }

    double greatest_difference(double lag) const {
        const Mesh mesh = mesh_for(lag);
        Buffer points = mesh.nodes();
        points.append_range(mesh.breaks);
        return greatest(differences(points, lag))->entries.front();
    }

    // Each term of a difference is a polynomial on each piece.
    Mesh mesh_for(double lag) const {
        const Domain& domain = field_.domain();
        const double end = domain.high[0] - (domain.periodic() ? 0 : static_cast<double>(order_) * lag);
        Mesh inner;
        for (std::size_t lags = 0; lags <= order_; ++lags) {
            for (double place : mesh_.breaks) {
                place -= static_cast<double>(lags) * lag;
                place += domain.periodic() && place < 0 ? domain.length() : 0;
                if (place > domain.low[0] && place < end)
                    inner.breaks.push_back(place);
            }
        }
        inner.breaks.insert(inner.breaks.end(), {domain.low[0], std::max(end, domain.low[0])});
        std::ranges::sort(inner.breaks);
        inner.degree = 7;
        return inner;
    }

    Field field_;
    Mesh mesh_;
    double s_;
    double p_;
    std::size_t order_;
    double shortest_;       // lag whose differences are well above rounding
    bool is_level_ = false; // if there is none
};

} // namespace

bool has_fine_detail(const Field& field) {
    if (!field.is_known())
        return false;
    const Mesh mesh = field.mesh();
    const double fine = field.domain().length() / 100;
    return mesh.degree >= smooth_degree &&
           std::ranges::adjacent_find(
               mesh.breaks, [&](double from, double to) { return to - from < fine; }) != mesh.breaks.end();
}

// By trapezoids in log h, and below the shortest lag as the quotients fall there.
double graded_seminorm(const Field& field, double s, double p, std::size_t order) {
    constexpr int steps = 512;
    const Quotients quotients(field, s, p, order);
    const double decay = quotients.last_decay();
    const double step = std::log(quotients.longest() / quotients.shortest()) / steps;
    double result = 0;
    for (int i = 0; i <= steps; ++i) {
        const double quotient = quotients.at(quotients.longest() * std::exp(-step * i));
        const double width = (i == 0 || i == steps ? step / 2 : step) + (i == steps ? 1 / (decay * p) : 0);
        result = std::isinf(p) ? std::max(result, quotient) : result + width * std::pow(quotient, p);
    }
    return std::isinf(p) ? result : std::pow(result, 1 / p);
}

double measured_tail_exponent(const Field& field, double s) {
    const Quotients quotients(field, s, 2, 2);
    const double last = quotients.last_decay();
    const double near = quotients.decay_at(field.domain().length() / 8192);
    if (near < 0.005 || near < std::min(last - 0.1, 1.4 - s))
        fail("this field has details too narrow for the norm of a fractional H(s)");
    return -2 * near;
}

} // namespace bip
