#include "runtime/kernels/hamiltonian/pooled_shape.hpp"

#include <cmath>
#include <numeric>

namespace bip::hamiltonian {
namespace {

// Of each chain, this round's, or the later half if that is more; the newest first.
std::vector<std::span<const double>> recent_secants(std::span<const Tuning> tunings) {
    std::vector<std::span<const double>> secants;
    for (std::size_t age = 0, before = 1; secants.size() != before; ++age) {
        before = secants.size();
        for (const Tuning& tuning : tunings) {
            const std::size_t earlier = tuning.secants_drawn() / 2;
            if (age < std::min(std::max(static_cast<std::size_t>(tuning.tally->secants), earlier),
                               tuning.secants_kept()))
                secants.emplace_back(tuning.secant(age));
        }
    }
    return secants;
}

// The ends of the recent paths, a column for each. It has no rows unless the block may be bent.
Matrix recent_places(std::span<const Tuning> tunings) {
    const std::size_t size = tunings.front().bends.size();
    const std::vector<std::span<const double>> secants = recent_secants(tunings);
    Matrix places(size, secants.size());
    for (std::size_t k = 0; k < secants.size(); ++k)
        for (std::size_t i = 0; i < size; ++i)
            places(i, k) = secants[k][2 * size + i];
    return places;
}

double variance_of(std::span<const double> values) {
    const auto count = static_cast<double>(values.size());
    const double mean = std::ranges::fold_left(values, 0.0, std::plus{}) / count;
    double squares = 0;
    for (const double value : values)
        squares += (value - mean) * (value - mean);
    return squares / count;
}

// Of each coordinate, in the middle chain, since one may have strayed to another mode.
Buffer usual_variances(std::span<const Tuning> tunings) {
    std::vector<Matrix> chains;
    for (const Tuning& tuning : tunings)
        if (tuning.secants_kept() > 1)
            chains.push_back(recent_places({&tuning, 1}));
    Buffer variances(chains.empty() ? 0 : chains.front().rows);
    std::vector<double> own(chains.size());
    for (std::size_t i = 0; i < variances.size(); ++i) {
        std::ranges::transform(chains, own.begin(),
                               [i](const Matrix& places) { return variance_of(places.row(i)); });
        std::ranges::sort(own);
        variances[i] = std::midpoint(own[own.size() / 2], own[(own.size() - 1) / 2]);
    }
    return variances;
}

} // namespace

// A secant from a rare stiff place would decide the fit alone, so none counts for more than a few usual ones.
// The number of directions tried grows with the number that were of use.
void fit_metric(std::span<const Tuning> tunings) {
    const Tuning& common = tunings.front();
    const std::size_t size = common.scales.size();
    const auto in_use = static_cast<std::size_t>(common.dials->directions);
    const std::size_t directions = std::min(common.most_directions(), size <= 64 ? size : 2 * in_use + 16);
    std::vector<std::span<const double>> secants = recent_secants(tunings);
    secants.resize(std::min(secants.size(), std::max(8 * directions, 128UZ)));
    if (secants.size() < 4)
        return;
    std::vector<double> sizes;
    sizes.reserve(secants.size());
    for (const std::span<const double> secant : secants)
        sizes.push_back(secant.back());
    const auto upper = sizes.begin() + static_cast<std::ptrdiff_t>(3 * sizes.size() / 4);
    std::ranges::nth_element(sizes, upper);

    Matrix steps(secants.size(), size);
    Matrix changes(secants.size(), size);
    for (std::size_t k = 0; k < secants.size(); ++k) {
        const double weight = std::sqrt(std::min(3 * *upper / secants[k].back(), 1.0));
        add_scaled(steps.row(k), weight, secants[k].first(size));
        add_scaled(changes.row(k), weight, secants[k].subspan(size, size));
    }
    common.set_ellipsoid(fitted_ellipsoid(std::move(steps), std::move(changes),
                                          Buffer(std::from_range, common.scales), directions));
    common.dials->secants_fitted = static_cast<double>(common.secants_drawn());
}

// Long steps show that the density is near enough to normal. Nor is a fit made that would cost more than the
// round did, or while the chains are apart.
bool change_bends(const BlockGraph& graph, std::span<const Tuning> tunings, const Tally& tally) {
    const Tuning& common = tunings.front();
    Matrix places = recent_places(tunings);
    const auto cost = static_cast<double>(places.values.size() * (1000 + 10 * places.rows));
    if (places.rows == 0 || places.columns < 40 + 3 * places.rows || common.dials->step > 1.2 ||
        cost > tally.steps * graph.cost)
        return false;
    const Buffer usual = usual_variances(tunings);
    for (std::size_t i = 0; i < usual.size(); ++i) {
        if (variance_of(places.row(i)) > 10 * usual[i])
            return false;
        for (double unused = 0; double& place : places.row(i))
            common.bends[i].undo(place, unused);
    }
    const std::optional<std::vector<Bend>> bends = fitted_bends(std::move(places));
    for (const Tuning& tuning : bends ? tunings : tunings.first(0))
        tuning.set_bends(*bends);
    return bends.has_value();
}

std::optional<double> greatest_spread(std::span<const Tuning> tunings) {
    const Tuning& common = tunings.front();
    if (common.bends.empty() || common.secants_kept() < 20)
        return std::nullopt;
    const Buffer variances = usual_variances(tunings);
    const Ellipsoid ellipsoid = common.ellipsoid();
    double greatest = 0;
    for (std::size_t i = 0; i < variances.size(); ++i) {
        double expected = 1;
        for (std::size_t k = 0; k < ellipsoid.stretches.size(); ++k)
            expected += (std::pow(ellipsoid.stretches[k], 2) - 1) * std::pow(ellipsoid.directions(k, i), 2);
        greatest = std::max(greatest, std::sqrt(variances[i] / expected) / ellipsoid.scales[i]);
    }
    return greatest;
}

} // namespace bip::hamiltonian
