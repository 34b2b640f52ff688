// A posterior in Gaussian coordinates, as a landscape in which to find modes.
#pragma once

#include "runtime/kernels/general/flips.hpp"
#include "runtime/kernels/mode_survey.hpp"
#include "runtime/kernels/quasi_newton.hpp"

namespace bip::tempered {

// A copy shares the programs, and has its own workspace.
class Terrain {
public:
    Terrain(const PosteriorRef& posterior, bool is_smooth);

    // What a chain's survey may spend; none if it cannot climb.
    std::optional<SurveyEffort> effort() const;
    // Of one height, in about half nanoseconds. It is counted, so the choices that it steers repeat.
    double cost() const { return cost_; }

    // It refers to this object.
    Landscape landscape();

    // From a possible position. It needs an effort.
    Summits survey_from(std::span<const double> position, Random& random);
    // Of one climb; none if it reaches no top.
    Summits summit_above(std::span<const double> position);

    Height height(std::span<const double> position) { return height_(position); }
    void shuffle(std::span<double> position, Random& random) { flips_.shuffle(position, random, height_); }
    void align(std::span<double> position, std::span<const double> reference);

private:
    double log_density(std::span<const double> position, double prior_power);
    double fall(std::span<const double> position, double prior_power, std::span<double> gradient);
    bool climb(HyperPoint& point, double prior_power, std::size_t& evaluations);
    Matrix shape(HyperPoint& top);

    PosteriorRef posterior_;
    double cost_;
    BlockHeight height_;
    Flips flips_;
    Objective log_height_; // empty if climbs go by values alone
};

} // namespace bip::tempered
