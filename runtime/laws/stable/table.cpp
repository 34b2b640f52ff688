#include "runtime/laws/stable/table.hpp"

#include "runtime/laws/chebyshev.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/operators/vector_math.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <numbers>

namespace bip::stable {
namespace {

using std::numbers::pi;

constexpr std::size_t degree = 17; // the nodes include both ends, so that pieces join
constexpr int deepest = 12;
constexpr double table_tolerance = 2e-9;

using Polynomial = std::array<double, degree + 1>;

// Turns values at the nodes into the coefficients of powers, and says whether these hold between the nodes.
bool interpolate(Polynomial& values) {
    const double size = std::abs(std::ranges::min(values, {}, [](double value) { return std::abs(value); }));
    const Polynomial coefficients = chebyshev_coefficients(values);
    const double error = std::abs(coefficients[degree]) + std::abs(coefficients[degree - 1]);
    values = in_powers(coefficients);
    return std::isfinite(error) && error < table_tolerance * std::max(size, 1.0);
}

} // namespace

struct Table::Piece {
    double middle = 0;
    double stretch = 0; // 1 / its half width
    bool fits = false;
    bool is_split = false;
    Polynomial log_density{};
    Polynomial log_odds{};
    Polynomial slope{}; // of the first, by the place
    mutable std::array<Slot, 2> halves{};

    double operator()(const Polynomial& powers, double place) const {
        return polynomial(
            powers.size(), [&](std::size_t power) { return powers[power]; }, (place - middle) * stretch);
    }
    ~Piece() {
        for (const Slot& half : halves)
            delete half.load();
    }
};

// The symmetric density is f(0) · (1 − (x / width)² / 2 + …).
Table::Table(double alpha, double beta)
    : beta_(beta), above_(alpha, beta), below_(alpha, -beta),
      width_(std::exp(std::fmax((log_gamma_function(1 / alpha) - log_gamma_function(3 / alpha)) / 2, -650))),
      log_width_(std::log(width_)) {}

Table::~Table() {
    for (const auto& side : roots_)
        for (const Slot& root : side)
            delete root.load();
}

void Table::compute(std::span<const double> offsets, std::span<Point> out) const {
    const double alpha = above_.alpha();
    // The integral's peak must lie within its range, unless α is so small that there is no peak.
    const double flat = std::max(1e-17 * width_, alpha > 0.008 ? 1e-200 : 1e-300);
    Integral above(above_, flat);
    Integral below(below_, flat);
    for (std::size_t i = 0; i < offsets.size(); ++i) {
        const double sign = std::copysign(1.0, offsets[i]);
        const double log_distance = std::log(std::abs(offsets[i]));
        if (std::isnan(offsets[i])) {
            out[i] = {offsets[i], offsets[i]};
        } else if (std::isinf(offsets[i])) {
            out[i] = {-log_distance, offsets[i]};
        } else if (alpha * log_distance > 50 && sign * beta_ > -1) { // the power law is exact to rounding
            const double weight = (1 + sign * beta_) * std::sin(pi / 2 * std::min(alpha, 2 - alpha)) / pi;
            const double log_tail = std::log(weight) + log_gamma_function(alpha) - alpha * log_distance;
            out[i] = {std::log(alpha) + log_tail - log_distance, -sign * log_tail};
        } else if (above_.height(offsets[i]) >= 0) {
            out[i] = above.at(offsets[i]);
        } else {
            out[i] = below.at(-offsets[i]);
            out[i].log_odds = -out[i].log_odds;
        }
    }
}

Point Table::computed(double offset) const {
    Point point;
    compute({&offset, 1}, {&point, 1});
    return point;
}

const Table::Piece* Table::made(Slot& slot, double sign, double low, double high, int depth) const {
    auto piece = std::make_unique<Piece>((low + high) / 2, 2 / (high - low));
    Polynomial offsets;
    for (std::size_t i = 0; i <= degree; ++i) {
        const double place = piece->middle + chebyshev_node<degree + 1>(i) / piece->stretch;
        offsets[i] = -sign * std::exp(log_width_ + place) * std::expm1(-place);
    }
    std::array<Point, degree + 1> points;
    compute(offsets, points);
    std::ranges::transform(points, piece->log_density.begin(), &Point::log_density);
    std::ranges::transform(points, piece->log_odds.begin(), &Point::log_odds);
    const bool is_empty = std::ranges::none_of(piece->log_density, [](double v) { return std::isfinite(v); });
    piece->fits = interpolate(piece->log_density) && interpolate(piece->log_odds);
    piece->is_split = !piece->fits && !is_empty && depth < deepest;
    for (std::size_t k = 0; k < degree; ++k)
        piece->slope[k] = static_cast<double>(k + 1) * piece->stretch * piece->log_density[k + 1];

    const Piece* earlier = nullptr;
    return slot.compare_exchange_strong(earlier, piece.get()) ? piece.release() : earlier;
}

double Table::place_of(double offset) const {
    return std::log(width_ + std::abs(offset)) - log_width_;
}

inline const Table::Piece* Table::piece_at(double offset, double place) const {
    if (!(place < 2048))
        return nullptr;
    const bool is_negative = offset < 0 && beta_ != 0;
    const auto index = static_cast<unsigned>(std::bit_width(static_cast<unsigned>(std::max(place, 0.0))));
    Slot* slot = &roots_[is_negative ? 1 : 0][index];
    double low = (1U << index) >> 1U;
    double high = 1U << index;
    for (int depth = 0;; ++depth) {
        const Piece* piece = slot->load(std::memory_order_acquire);
        if (piece == nullptr) [[unlikely]]
            piece = made(*slot, is_negative ? -1 : 1, low, high, depth);
        if (!piece->is_split)
            return piece->fits ? piece : nullptr;
        const bool is_upper = place >= piece->middle;
        low = is_upper ? piece->middle : low;
        high = is_upper ? high : piece->middle;
        slot = &piece->halves[is_upper ? 1 : 0];
    }
}

double Table::log_density_at(double offset, double place) const {
    const Piece* const piece = piece_at(offset, place);
    return piece != nullptr ? (*piece)(piece->log_density, place) : computed(offset).log_density;
}

double Table::slope_at(double offset, double place) const {
    if (offset == 0 && beta_ == 0)
        return 0;
    if (const Piece* const piece = piece_at(offset, place))
        return (*piece)(piece->slope, place) / (offset < 0 ? offset - width_ : offset + width_);
    const double step = 1e-7 * std::max(std::abs(offset), 1e-300);
    const double rise = computed(offset + step).log_density - computed(offset - step).log_density;
    return std::isfinite(rise) ? rise / (2 * step) : 0;
}

double Table::log_density(double offset) const {
    return log_density_at(offset, place_of(offset));
}

double Table::slope(double offset) const {
    return slope_at(offset, place_of(offset));
}

double Table::log_odds(double offset) const {
    const double place = place_of(offset);
    const Piece* const piece = piece_at(offset, place);
    if (piece == nullptr)
        return computed(offset).log_odds;
    const double value = (*piece)(piece->log_odds, place);
    if (beta_ != 0 || offset > 0)
        return value;
    return offset < 0 ? -value : 0;
}

void Table::for_each_place(std::span<const double> offsets, std::span<double> out, auto function) const {
    std::array<double, 64> places;
    for (std::size_t first = 0; first < offsets.size(); first += places.size()) {
        const std::size_t count = std::min(places.size(), offsets.size() - first);
        for (std::size_t i = 0; i < count; ++i)
            places[i] = place_of(offsets[first + i]);
        for (std::size_t i = 0; i < count; ++i)
            out[first + i] = function(offsets[first + i], places[i]);
    }
}

void Table::log_densities(std::span<const double> offsets, std::span<double> out) const {
    for_each_place(offsets, out,
                   [this](double offset, double place) { return log_density_at(offset, place); });
}

void Table::slopes(std::span<const double> offsets, std::span<double> out) const {
    for_each_place(offsets, out, [this](double offset, double place) { return slope_at(offset, place); });
}

} // namespace bip::stable
