// An approximation to the posterior of θ: a mixture of Student densities, one for each mode that is known.
#pragma once

#include "runtime/kernels/mode_survey.hpp"

#include <array>

namespace bip {

class HyperProposal {
public:
    // One mode of unit width, which the first call of `add_mode` replaces.
    explicit HyperProposal(std::span<const double> centre);
    // It keeps all these modes, which have shapes.
    explicit HyperProposal(const Summits& modes);

    // Unless it was made from more modes, it keeps the heaviest few, and the first size is enough.
    static std::size_t saved_size(std::size_t dimension);
    std::size_t saved_size() const;
    HyperProposal(std::size_t dimension, std::span<const double> saved);
    void save(std::span<double> saved) const;

    void draw(Random& random, std::span<double> hyper) const;
    // For one mode: a move that is reversible under the approximation, and tends to cross its centre.
    void draw_opposite(std::span<const double> from, Random& random, std::span<double> hyper) const;
    // For one mode: a draw from its wide tail, and the logarithm of that density at `from` over that at the
    // draw. Nothing if both points are near the centre.
    std::optional<double> draw_far(std::span<const double> from, Random& random,
                                   std::span<double> hyper) const;
    bool has_one_mode() const { return modes_.size() == 1; }
    double log_density(std::span<const double> hyper) const; // up to a constant
    // One standard deviation along one of the axes of one of the modes.
    void draw_axis(Random& random, std::span<double> direction) const;

    // N(centre, factor · factorᵀ), where the posterior's log density is `log_height`.
    void add_mode(std::span<const double> centre, Matrix factor, double log_height);
    // Records a draw from the posterior. Nothing else changes until `refit`.
    void observe(std::span<const double> hyper);
    // Takes in another chain's modes and records.
    void merge(const HyperProposal& other);
    void refit();

private:
    static constexpr std::size_t few_modes = 6;

    struct Mode {
        double log_mass = 0; // −∞ for the mode that construction makes
        std::vector<double> centre;
        Matrix factor;  // lower triangular
        Matrix moments; // Σ (z, 1)(z, 1)ᵀ over the recorded draws nearest to it, z = factor⁻¹ (θ − centre)

        double chance = 0;           // that a proposal comes from it
        double chance_by_volume = 0; // relative to the first mode's volume

        double visits() const { return moments.values.back(); }
        double log_volume() const;
        void refit();
    };

    double squared_distance(const Mode& mode, std::span<const double> hyper) const; // leaves z in whitened_
    void place(const Mode& mode, std::span<double> hyper) const;                    // at the z in whitened_
    std::array<double, 2> core_and_tail(double squared_distance) const;             // their densities
    double density_from(const Mode& mode, std::span<const double> hyper) const;
    const Mode& pick(Random& random) const;
    void insert(Mode mode);
    void set_chances();

    std::vector<Mode> modes_; // the heaviest first
    std::size_t most_modes_ = few_modes;
    double core_freedom_ = 0;
    double tail_weight_ = 0;
    mutable std::vector<double> whitened_;
};

} // namespace bip
