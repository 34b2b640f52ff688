#include "runtime/laws/chebyshev.hpp"
#include "runtime/laws/normal_map.hpp"
#include "runtime/laws/vector_law.hpp"
#include "runtime/operators/not_finite.hpp"

namespace bip {

struct MapTable::Fit {
    Panel panel;
    double error = 0;         // as a change of the key, past what rounding explains
    bool is_hopeless = false; // the chart is too coarse for these values
};

MapTable::MapTable(LawRef law)
    : law_(std::move(law)), is_folded_(law_->is_symmetric()), chart_(Chart::of(*law_)) {}

bool MapTable::serves(const StandardLaw& law) {
    return !law.has_quick_map() && !law.is_count() && law.mass_at_zero() == 0;
}

MapTable::Fit MapTable::fit(double middle, double reach) const {
    constexpr double rounding = 0x1p-50;
    std::array<double, terms> values{};
    std::array<double, terms> coordinates{};
    double resolution = infinity; // of the coordinate, at best
    double round_trip = 0;
    for (std::size_t i = 0; i < terms; ++i) {
        const double key = middle + reach * chebyshev_node<terms>(i);
        values[i] =
            law_->from_normal(is_folded_ ? std::exp(key) : std::copysign(std::expm1(std::abs(key)), key));
        coordinates[i] = chart_.coordinate(values[i]);
        const double size = std::abs(values[i]);
        resolution =
            std::min(resolution, rounding * (std::abs(coordinates[i]) + size / chart_.stretch(values[i])));
        round_trip = std::max(round_trip, std::abs(chart_.value(coordinates[i]) - values[i]) - 1e-12 * size);
    }
    const std::array coefficients = chebyshev_coefficients(coordinates);
    const double rise = std::abs(coordinates.front() - coordinates.back()) / (2 * reach);
    const double tail = std::abs(coefficients[terms - 1]) + std::abs(coefficients[terms - 2]);
    // Near the centre of a symmetric law, its cdf has few digits left.
    const double blur = is_folded_ ? rounding * std::exp(reach - middle) : 0;
    return {.panel = {middle, 1 / reach, in_powers(coefficients)},
            .error = tail <= resolution ? 0 : tail / rise - blur,
            .is_hopeless = round_trip > 1e-10 * std::abs(values.front() - values.back())};
}

// Halves the panel until it fits, or until halving no longer helps, as when the law's own cdf is rough.
void MapTable::cover(Block& block, double start, std::size_t first, std::size_t count,
                     double error_before) const {
    const double reach = static_cast<double>(count) / (2 * most_panels);
    Fit found = fit(start + static_cast<double>(first) / most_panels + reach, reach);
    const bool is_stuck = count == 1 || found.error > error_before / 8;
    const bool fits = found.error < (is_stuck ? 1e-9 : 3e-11) && !found.is_hopeless;
    if (!fits && count > 1 && !found.is_hopeless) {
        cover(block, start, first, count / 2, found.error);
        cover(block, start, first + count / 2, count / 2, found.error);
        return;
    }
    if (!fits)
        found.panel.powers.fill(not_a_number);
    std::fill_n(&block.panel_at[first], count, static_cast<std::uint8_t>(block.panels.size()));
    block.panels.push_back(found.panel);
}

const MapTable::Block& MapTable::built(std::size_t index) const {
    const std::scoped_lock lock(building_);
    if (!owned_[index]) {
        Block block;
        cover(block, static_cast<double>(index) + least_key, 0, most_panels, infinity);
        owned_[index] = std::make_unique<const Block>(std::move(block));
        blocks_[index].store(owned_[index].get(), std::memory_order_release);
    }
    return *owned_[index];
}

// Null outside the table.
inline const MapTable::Panel* MapTable::panel_at(double key) const {
    const double place = (key - least_key) * most_panels;
    if (!(place >= 0 && place < block_count * most_panels))
        return nullptr;
    const auto slot = static_cast<std::size_t>(static_cast<int>(place));
    const Block* known = blocks_[slot / most_panels].load(std::memory_order_acquire);
    const Block& block = known != nullptr ? *known : built(slot / most_panels);
    return &block.panels[block.panel_at[slot % most_panels]];
}

void MapTable::write_keys(std::span<const double> noise, std::span<double> keys) const {
    if (is_folded_)
        fill_in_lanes(keys, [](double entry) { return std::log(std::abs(entry)); }, noise);
    else
        fill_in_lanes(
            keys, [](double entry) { return std::copysign(std::log(1 + std::abs(entry)), entry); }, noise);
}

void MapTable::from_normals(std::span<const double> noise, std::span<double> out) const {
    write_keys(noise, out);
    for (double& entry : out) {
        const Panel* panel = panel_at(entry);
        entry = panel == nullptr ? not_a_number
                                 : polynomial(
                                       terms, [panel](std::size_t power) { return panel->powers[power]; },
                                       (entry - panel->middle) * panel->inverse_reach);
    }
    chart_.to_values(out);
    for (std::size_t i = 0; i < out.size(); ++i)
        if (std::isnan(out[i]))
            out[i] = law_->from_normal(noise[i]);
        else if (is_folded_)
            out[i] = std::copysign(out[i], noise[i]);
}

void MapTable::from_normal_slopes(std::span<const double> noise, std::span<const double> values,
                                  std::span<double> out) const {
    write_keys(noise, out);
    for (std::size_t i = 0; i < out.size(); ++i) {
        const Panel* panel = panel_at(out[i]);
        if (panel == nullptr || std::isnan(panel->powers[0])) {
            law_->from_normal_slopes(noise.subspan(i, 1), values.subspan(i, 1), out.subspan(i, 1));
            continue;
        }
        const auto own = [panel](std::size_t power) { return panel->powers[power]; };
        const double rise = polynomial_slope(terms, own, (out[i] - panel->middle) * panel->inverse_reach) *
                            panel->inverse_reach;
        out[i] = chart_.stretch(is_folded_ ? std::abs(values[i]) : values[i]) *
                 (rise / ((is_folded_ ? 0 : 1) + std::abs(noise[i])));
    }
}

} // namespace bip
