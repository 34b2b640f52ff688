#include "runtime/kernels/tempered/landmarks.hpp"

#include "runtime/kernels/tempered/crossing.hpp"

#include <cmath>

namespace bip::tempered {

Landmarks::Landmarks(const Posterior& posterior, const Terrain& terrain, Summits modes)
    : posterior_(posterior), terrain_(terrain), modes_(std::move(modes)) {}

// A lower power widens the modes, and evens out their masses.
std::unique_ptr<Mover> Landmarks::with_jumps(std::unique_ptr<Mover> sweep, double power) const {
    if (modes_.empty())
        return sweep;
    ModeMap map{.modes = modes_};
    const auto set_mass = [](Summit& mode, double log_mass) {
        mode.top.log_density += log_mass - mode.log_mass();
    };
    for (Summit& mode : map.modes) {
        const double log_mass = power * (mode.log_mass() - modes_.front().log_mass());
        for (double& entry : mode.factor.values)
            entry /= std::sqrt(std::max(power, 1e-12));
        set_mass(mode, log_mass);
    }
    if (const std::size_t size = modes_.front().factor.rows; size > 0 && size <= few_dimensions) {
        Summit prior{.top = {std::vector<double>(size), -1}, .factor = Matrix(size, size)};
        for (std::size_t i = 0; i < size; ++i)
            prior.factor(i, i) = 1;
        map.modes.push_back(std::move(prior));
    }
    return std::make_unique<Crossing>(posterior_, terrain_, Atlas::of(map), std::move(sweep));
}

// A mode with the share s of the mass, which a stage multiplies by g, adds s g² to the variance of the
// weights. Its log likelihood is typically half the dimension below the top.
double Landmarks::highest_next(double power, double log_evidence, double slope) const {
    constexpr double seen = 0.03; // a share that the particles show by themselves
    constexpr double most_variance = 0.3;
    Terrain terrain = terrain_;
    double highest = 1;
    for (const Summit& mode : modes_) {
        if (mode.factor.rows == 0)
            continue;
        const double log_likelihood =
            terrain.height(mode.top.hyper).log_likelihood - static_cast<double>(mode.factor.rows) / 2;
        const double log_share = mode.log_mass() - (1 - power) * log_likelihood - log_evidence;
        if (log_share < std::log(seen) && log_likelihood > slope)
            highest = std::min(highest, power + (std::log(most_variance) - log_share) /
                                                    (2 * (log_likelihood - slope)));
    }
    return highest;
}

} // namespace bip::tempered
