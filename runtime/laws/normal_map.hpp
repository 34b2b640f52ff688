// The map from normal noise to a law, where it has no formula: it is solved for, or read from a table.
#pragma once

#include "runtime/laws/law.hpp"

#include <atomic>
#include <mutex>

namespace bip {

// A map's values stay this far from 0 and from infinity, so that their densities are finite, and products
// with them are normal doubles.
inline constexpr double least_magnitude = 1e-300;
inline constexpr double greatest_magnitude = 1e300;

// A rising coordinate on a support, in which the map is smooth and grows slowly: the logarithm of the
// distance from a lone bound, the logit between two bounds, and asinh on the line.
class Chart {
public:
    explicit Chart(Support support);
    // Of the positive half, for a symmetric law.
    static Chart of(const StandardLaw& law);

    double coordinate(double value) const;
    double value(double coordinate) const;
    void to_values(std::span<double> coordinates) const;
    double stretch(double value) const; // d value / d coordinate

    // The coordinates of the last values inside the support.
    Support range() const;

private:
    auto with_formula(auto use) const;

    double lower_;
    double upper_;
};

// The value at which law.to_normal gives this noise, by Newton's method inside a bracket.
double solve_for_noise(const StandardLaw& law, const Chart& chart, double noise, double guess);
// The same in the law's own chart. For a symmetric law, the guess is of the value's size.
double solve_for_noise(const StandardLaw& law, double noise, double guess);

// Near the logarithm of the gamma law's map, to start from.
double log_gamma_guess(double shape, double noise);

// law.from_normal as piecewise polynomials, to about 1e-11 in the noise. Each stretch of noise is fitted when
// it is first needed, from any thread. The few pieces that no polynomial fits are left to the law.
class MapTable {
public:
    explicit MapTable(LawRef law);

    // Whether a table can stand for the law's own map, and is quicker.
    static bool serves(const StandardLaw& law);

    void from_normals(std::span<const double> noise, std::span<double> out) const;
    void from_normal_slopes(std::span<const double> noise, std::span<const double> values,
                            std::span<double> out) const;

private:
    // The table's argument, the key, is log |noise| for a symmetric law, and else ±log(1 + |noise|).
    static constexpr int least_key = -14;
    static constexpr std::size_t block_count = 20; // each of unit length
    static constexpr std::size_t terms = 12;
    static constexpr std::size_t most_panels = 64; // in a block

    // The chart's coordinate, in powers of (key − middle) · inverse_reach. NaN where it is left to the law.
    struct Panel {
        double middle = 0;
        double inverse_reach = 0;
        std::array<double, terms> powers{};
    };
    struct Block {
        std::array<std::uint8_t, most_panels> panel_at{};
        std::vector<Panel> panels;
    };
    struct Fit;

    void write_keys(std::span<const double> noise, std::span<double> keys) const;
    const Panel* panel_at(double key) const;
    const Block& built(std::size_t index) const;
    Fit fit(double middle, double reach) const;
    void cover(Block& block, double start, std::size_t first, std::size_t count, double error_before) const;

    LawRef law_;
    bool is_folded_;
    Chart chart_;
    mutable std::mutex building_;
    mutable std::array<std::unique_ptr<const Block>, block_count> owned_;
    mutable std::array<std::atomic<const Block*>, block_count> blocks_{};
};

} // namespace bip
