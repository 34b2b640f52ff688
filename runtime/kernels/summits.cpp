#include "runtime/kernels/summits.hpp"

#include "runtime/operators/factor.hpp"

#include <cmath>

namespace bip {
namespace {

constexpr std::size_t most_maxima = 512;

// Along a line over one hill, the log density stays near its chord or above. The uneven fractions keep clear
// of further summits, which a periodic density has at even ones.
bool share_a_hill(const HyperPoint& first, const HyperPoint& second, const LogDensity& density) {
    std::vector<double> between(first.hyper.size());
    return std::ranges::all_of(std::array{0.382, 0.854, 0.113}, [&](double fraction) {
        for (std::size_t i = 0; i < between.size(); ++i)
            between[i] = std::lerp(first.hyper[i], second.hyper[i], fraction);
        return density(between) > std::lerp(first.log_density, second.log_density, fraction) - 0.3;
    });
}

// Entries that change sign or place do so in the shape too.
void align(Summit& summit, const Summit& reference, const Landscape& landscape) {
    const std::vector<double> before = summit.top.hyper;
    landscape.align(summit.top.hyper, reference.top.hyper);
    if (summit.factor.rows == 0 || summit.top.hyper == before)
        return;
    std::vector<double> unused = before;
    Matrix root(before.size(), before.size());
    for (std::size_t i = 0; i < before.size(); ++i) {
        const double entry = summit.top.hyper[i];
        const auto source =
            std::ranges::find(unused, std::abs(entry), [](double old) { return std::abs(old); });
        add_scaled(root.row(i), *source == entry ? 1 : -1,
                   summit.factor.row(static_cast<std::size_t>(source - unused.begin())));
        *source = std::nan("");
    }
    summit.factor = gram_factor(std::move(root));
}

// Shapes are measured from the highest summit down, while one could still matter. A summit is hardly wider
// than the prior, which is of unit width where shapes are measured apart from climbing.
void measure_shapes(Summits& summits, const Landscape& landscape) {
    double heaviest = -HUGE_VAL;
    std::size_t measured = 0;
    for (; measured < summits.size() && height_of(summits[measured]) > heaviest - contending; ++measured) {
        summits[measured].factor = landscape.shape(summits[measured].top);
        heaviest = std::max(heaviest, summits[measured].log_mass());
    }
    summits.resize(measured);
}

Summits distinct(Summits all, const Landscape& landscape) {
    Summits known;
    std::ranges::stable_sort(all, std::greater{}, height_of);
    for (Summit& summit : all)
        add_summit(known, std::move(summit), landscape);
    return known;
}

} // namespace

// Only the known summit that is nearest, and the one nearest in height, can be its twin.
bool add_summit(Summits& known, Summit found, const Landscape& landscape) {
    if (!known.empty()) {
        if (landscape.align)
            align(found, known.front(), landscape);
        const auto nearest = std::ranges::min_element(known, {}, [&](const Summit& other) {
            return squared_distance(other.top.hyper, found.top.hyper);
        });
        const auto levelest = std::ranges::min_element(
            known, {}, [&](const Summit& other) { return std::abs(height_of(other) - height_of(found)); });
        for (const auto twin : {nearest, levelest}) {
            if (share_a_hill(twin->top, found.top, landscape.density())) {
                found.finds = twin->finds += found.finds;
                if (height_of(found) > height_of(*twin))
                    *twin = std::move(found);
                return false;
            }
            if (nearest == levelest)
                break;
        }
    }
    found.finds = std::max(found.finds, 1UZ);
    known.push_back(std::move(found));
    if (known.size() > most_maxima)
        known.erase(std::ranges::min_element(known, {}, height_of));
    return true;
}

double Summit::log_mass() const {
    double sum = top.log_density;
    for (std::size_t i = 0; i < factor.rows; ++i)
        sum += std::log(factor(i, i));
    return sum;
}

void pack(const Summits& summits, Packer packer) {
    packer.count(summits.size());
    for (const Summit& summit : summits) {
        packer.list(summit.top.hyper);
        packer.number(summit.top.log_density);
        packer.count(summit.finds);
        packer.list(summit.factor.values);
    }
}

Summits unpack_summits(std::span<const double> numbers) {
    Unpacker packed(numbers);
    Summits summits(packed.count());
    for (Summit& summit : summits) {
        summit.top.hyper.assign_range(packed.list());
        summit.top.log_density = packed.number();
        summit.finds = packed.count();
        const std::span<const double> factor = packed.list();
        const std::size_t size = factor.empty() ? 0 : summit.top.hyper.size();
        summit.factor = Matrix(size, size);
        std::ranges::copy(factor, summit.factor.values.begin());
    }
    return summits;
}

ModeMap merge_surveys(const Landscape& landscape, Summits all) {
    Summits modes = distinct(std::move(all), landscape);
    ModeMap map{.maxima = modes.size()};
    if (modes.empty())
        return map;
    if (modes.size() > 1 && landscape.shape) {
        measure_shapes(modes, landscape);
        modes = distinct(std::move(modes), landscape);
    }
    std::ranges::stable_sort(modes, std::greater{}, &Summit::log_mass);

    // Laplace's estimate is the rougher, the more dimensions there are.
    const std::size_t dimension = modes.front().top.hyper.size();
    const double doubt = modes.front().factor.rows == 0 ? 8 : std::sqrt(static_cast<double>(dimension)) / 2;
    const double heaviest = modes.front().log_mass();
    std::erase_if(modes, [&](const Summit& mode) { return mode.log_mass() < heaviest - 12 - doubt; });

    const std::size_t room = std::clamp(40'000 / (dimension * dimension), 8UZ, 128UZ);
    double total = 0;
    double unsure = 0;
    std::size_t unsure_count = 0;
    for (std::size_t i = 0; i < modes.size(); ++i) {
        const double mass = std::exp(modes[i].log_mass() - heaviest);
        total += mass;
        if (modes[i].log_mass() < heaviest - 5 - doubt)
            continue;
        map.heavy = std::min(i + 1, room);
        if (modes[i].finds == 1 || i >= room) {
            unsure += mass;
            ++unsure_count;
        }
    }
    map.is_crowded = unsure_count >= 3 && unsure > 0.02 * total;
    modes.resize(std::min(modes.size(), room));
    map.modes = std::move(modes);
    return map;
}

} // namespace bip
