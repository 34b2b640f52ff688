// One chain of the site kernel, in double precision: its state, and the moves of its hyperparameters θ.
#pragma once

#include "runtime/kernels/sites/problem.hpp"

namespace bip::sites {

// Sums over a round of warm-up, for a sample of the sites and for θ. They tell how slowly the chains mix.
struct Watch {
    double draws = 0;
    std::vector<double> sums;
    std::vector<double> squares;
    std::vector<double> squared_jumps;
};

// All that a chain carries.
struct Carried {
    std::size_t sweeps = 0; // so far; the same in all chains, as is the next
    std::size_t steps = 1;  // in an iteration
    std::vector<double> hyper;
    std::vector<double> windows; // of each coordinate's slices
    std::vector<double> strides; // of each coordinate's joint moves with the sites
    std::vector<double> values;  // of the sites
    std::vector<double> slacks;
    std::vector<double> centres; // if the data are counts
    Watch watch;

    static Carried of(const Chain& chain);
    void save(Chain& chain) const;
};

// Conditions that outlast the next call of their Conditioner.
struct Setting {
    double log_prior = 0;
    std::vector<double> scales;
    std::vector<double> offsets;
    std::vector<double> noise_scales;

    void assign(const Conditions& conditions);
};

class Member {
public:
    Member(const Problem& problem, Carried carried, Random& random);

    Carried state;
    Setting setting;
    std::vector<double> residuals; // data − prediction

    Conditioner& conditioner() { return *conditioner_; }
    void compute_residuals();

    // A slice step in each coordinate of θ, with scales ∘ ξ held. It suits sites that the data determine.
    void move_hyper(bool tunes);

    // A Metropolis move of one coordinate, in which each site, or mode of a lattice, follows its scale as far
    // as the prior, and not the data, determines it. The first gives the changes of scales ∘ ξ, and the
    // second takes those of A times that. False if the move is already lost.
    bool propose_joint(std::size_t coordinate, std::span<double> changes);
    bool settle_joint(std::size_t coordinate, std::span<const double> fit_changes, bool tunes);

private:
    double log_prior_of(std::span<const double> values, std::span<const double> scales);
    double log_prior_of(const Net& net, std::span<const double> values, std::span<const double> scales);
    double log_likelihood_of(std::span<const double> residuals_there, std::span<const double> noise_scales);
    double log_density_sum(const StandardLaw& law, std::span<const double> points);
    double hold_products(std::span<const double> scales);
    double precision_of(std::span<const double> noise_scales) const;
    double follow_scale(const Net& net, double precision);
    void shift_residuals(std::span<const double> offsets);
    void slice_coordinate(std::size_t coordinate, bool tunes);
    void take_trial();

    const Problem* problem_;
    Random* random_;
    std::unique_ptr<Conditioner> conditioner_;

    std::vector<double> trial_hyper_;
    Setting trial_setting_;
    std::vector<double> trial_values_;
    std::vector<double> trial_residuals_;
    double trial_gain_ = 0; // of the joint move, apart from the likelihood
    std::vector<double> points_;
    std::vector<double> terms_;
};

// start.cpp
Carried first_state(const Problem& problem, Random& random);

} // namespace bip::sites
