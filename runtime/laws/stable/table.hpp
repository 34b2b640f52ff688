// A stable law's log density and log odds, as polynomials on pieces of log(1 + |offset| / width).
// A piece is made when it is first needed, by any thread, and is the same whenever that is.
#pragma once

#include "runtime/laws/stable/integral.hpp"

#include <atomic>

namespace bip::stable {

class Table {
public:
    Table(double alpha, double beta);
    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;
    ~Table();

    // The side above the pivot, or the mirror image of that below.
    const Triangle& side(bool is_above) const { return is_above ? above_ : below_; }

    double width() const { return width_; }

    double log_density(double offset) const;
    double log_odds(double offset) const;
    double slope(double offset) const; // of the log density
    // `out` may be `offsets`.
    void log_densities(std::span<const double> offsets, std::span<double> out) const;
    void slopes(std::span<const double> offsets, std::span<double> out) const;

private:
    struct Piece;
    using Slot = std::atomic<const Piece*>;

    double place_of(double offset) const;
    const Piece* piece_at(double offset, double place) const; // null where no polynomial serves
    const Piece* made(Slot& slot, double sign, double low, double high, int depth) const;
    double log_density_at(double offset, double place) const;
    double slope_at(double offset, double place) const;
    void for_each_place(std::span<const double> offsets, std::span<double> out, auto function) const;

    void compute(std::span<const double> offsets, std::span<Point> out) const;
    Point computed(double offset) const;

    double beta_;
    Triangle above_;
    Triangle below_;
    double width_; // of the density's peak
    double log_width_;
    // For each sign, the places from 0 to 1, 2, 4, … 2048. A symmetric law uses only the positive sign.
    mutable std::array<std::array<Slot, 12>, 2> roots_{};
};

} // namespace bip::stable
