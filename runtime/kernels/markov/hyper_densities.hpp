// Two conditional densities of θ. Each mixes well where the other does badly, so the kernel uses both in turn
// (Yu and Meng's interweaving).
#pragma once

#include "runtime/kernels/markov/smoother.hpp"
#include "runtime/kernels/mode_search.hpp"

#include <optional>

namespace bip::markov {

class HyperDensities {
public:
    explicit HyperDensities(const Path& path);

    // Given the variances, with the path integrated out.
    LogDensity given_variances(const Variances& variances);
    // Draws ξ given θ and the variances.
    void draw_steps(std::span<const double> hyper, const Variances& variances, std::span<double> steps,
                    Random& random);

    // Given the positions that these θ and ξ make, with the variances integrated out.
    LogDensity given_positions(std::span<const double> hyper, std::span<const double> steps);
    // Changes ξ so that it makes those positions under this θ.
    void rescale_steps(std::span<const double> hyper, std::span<double> steps);

    const Terms& terms(std::span<const double> hyper);
    Conditioner& conditioner() { return *conditioner_; }

private:
    double log_step_density();

    const Path& path_;
    std::unique_ptr<Conditioner> conditioner_;
    bool scales_vary_;
    Smoother smoother_;
    std::optional<std::vector<double>> smoothed_at_;

    std::optional<std::vector<double>> read_at_;
    double log_prior_ = 0;
    Terms terms_;

    Buffer held_scales_;
    Buffer held_steps_;
    std::vector<double> positions_;
    Buffer scratch_;
};

} // namespace bip::markov
