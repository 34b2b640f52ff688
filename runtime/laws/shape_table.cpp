#include "runtime/laws/shape_table.hpp"

#include "runtime/laws/chebyshev.hpp"

#include <algorithm>

namespace bip {
namespace {

constexpr std::size_t patch_terms = 12;
constexpr int shape_octaves = 16; // on each side of 1
constexpr int key_units = 32;     // on each side of 0

using PatchRow = std::array<double, patch_terms>;
using PatchGrid = std::array<PatchRow, patch_terms>; // by the shape, then by the key

PatchGrid transposed_after(const PatchGrid& grid, PatchRow (*transform)(const PatchRow&)) {
    PatchGrid out;
    for (std::size_t i = 0; i < patch_terms; ++i) {
        const PatchRow row = transform(grid[i]);
        for (std::size_t j = 0; j < patch_terms; ++j)
            out[j][i] = row[j];
    }
    return out;
}

double last_two_rows(const PatchGrid& coefficients) {
    double sum = 0;
    for (const PatchRow& row : std::span(coefficients).last(2))
        sum += std::abs(std::ranges::max(row, {}, [](double entry) { return std::abs(entry); }));
    return sum;
}

} // namespace

struct ShapeTable::Side {
    double middle = 0;
    double reach = 0;
    int halvings_left = 0;

    double node(std::size_t i) const { return middle + reach * chebyshev_node<patch_terms>(i); }
    double place_of(double value) const { return (value - middle) / reach; }
    Side half(bool is_upper) const {
        return {middle + (is_upper ? reach : -reach) / 2, reach / 2, halvings_left - 1};
    }
};

struct ShapeTable::Slot {
    std::once_flag is_made;
    std::unique_ptr<Patch> patch;
};

struct ShapeTable::Patch {
    std::array<Side, 2> sides; // of the shape and the key
    bool fits = false;
    std::optional<std::size_t> halved_side;
    mutable std::array<Slot, 2> halves;
    PatchGrid powers{};

    double read(Reading reading, double shape, double key) const {
        const double along_shape = sides[0].place_of(shape);
        const bool is_derived = reading == Reading::shape_slope;
        PatchRow row{};
        for (std::size_t power = patch_terms; power-- > (is_derived ? 1 : 0);) {
            const double factor = is_derived ? static_cast<double>(power) / sides[0].reach : 1;
#pragma omp simd
            for (std::size_t i = 0; i < patch_terms; ++i)
                row[i] = row[i] * along_shape + factor * powers[power][i];
        }
        const auto own = [&](std::size_t power) { return row[power]; };
        return reading == Reading::key_slope
                   ? polynomial_slope(patch_terms, own, sides[1].place_of(key)) / sides[1].reach
                   : polynomial(patch_terms, own, sides[1].place_of(key));
    }
};

ShapeTable::ShapeTable(Family family, Function function, ErrorIn error_in)
    : family_(std::move(family)), function_(std::move(function)), error_in_(error_in),
      roots_(8UZ * shape_octaves * key_units) {}

ShapeTable::~ShapeTable() = default;

LawRef ShapeTable::law_at(double shape) const {
    const std::scoped_lock lock(finding_laws_);
    const auto [place, is_new] = laws_.try_emplace(shape);
    if (is_new)
        place->second = family_(shape);
    return place->second;
}

void ShapeTable::fit(Patch& patch) const {
    const auto& [shapes, keys] = patch.sides;
    PatchGrid values;
    double least_rise = HUGE_VAL;
    for (std::size_t i = 0; i < patch_terms; ++i) {
        const LawRef law = law_at(shapes.node(i));
        for (std::size_t j = 0; j < patch_terms; ++j) {
            values[i][j] = law ? function_(*law, keys.node(j)) : std::nan("");
            if (!std::isfinite(values[i][j]))
                return;
            if (j > 0)
                least_rise = std::min(least_rise,
                                      (values[i][j] - values[i][j - 1]) / (keys.node(j) - keys.node(j - 1)));
        }
    }
    const PatchGrid coefficients = transposed_after(
        transposed_after(values, chebyshev_coefficients<patch_terms>), chebyshev_coefficients<patch_terms>);
    const std::array errors{
        last_two_rows(coefficients),
        last_two_rows(transposed_after(coefficients, [](const PatchRow& row) { return row; }))};
    patch.fits = errors[0] + errors[1] < 3e-8 * (error_in_ == ErrorIn::key ? least_rise : 1);
    patch.powers =
        transposed_after(transposed_after(coefficients, in_powers<patch_terms>), in_powers<patch_terms>);
    if (const std::size_t worse = errors[0] > errors[1] ? 0 : 1;
        !patch.fits && patch.sides[worse].halvings_left > 0)
        patch.halved_side = worse;
}

const ShapeTable::Patch& ShapeTable::patch_in(Slot& slot, const std::array<Side, 2>& sides) const {
    std::call_once(slot.is_made, [&] {
        slot.patch = std::make_unique<Patch>(sides);
        fit(*slot.patch);
    });
    return *slot.patch;
}

// Shapes may be halved often, since a law can change sharply towards the end of their range.
void ShapeTable::read(Reading reading, double shape, std::span<const double> keys,
                      std::span<double> out) const {
    const int octave = std::isnormal(shape) ? std::ilogb(shape) : shape_octaves;
    if (std::abs(octave) >= shape_octaves) {
        std::ranges::fill(out, std::nan(""));
        return;
    }
    const Side shapes{std::copysign(std::ldexp(1.5, octave), shape), std::ldexp(0.5, octave), 10};
    const int first_root = (octave + (shape < 0 ? shape_octaves : 3 * shape_octaves)) * 2 * key_units;
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const std::array point{shape, keys[i]};
        out[i] = std::nan("");
        if (!(std::abs(point[1]) < key_units))
            continue;
        const double unit = std::floor(point[1]);
        const int root = first_root + key_units + static_cast<int>(unit);
        const Patch* patch =
            &patch_in(roots_[static_cast<std::size_t>(root)], {shapes, {unit + 0.5, 0.5, 5}});
        while (patch->halved_side) {
            const std::size_t side = *patch->halved_side;
            std::array sides = patch->sides;
            const bool is_upper = point[side] > sides[side].middle;
            sides[side] = sides[side].half(is_upper);
            patch = &patch_in(patch->halves[is_upper ? 1 : 0], sides);
        }
        if (patch->fits)
            out[i] = patch->read(reading, shape, point[1]);
    }
}

} // namespace bip
