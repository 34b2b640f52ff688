// The variances, with the path integrated out. Work goes from left to right: the data behind a step are
// summed up in a belief that is passed along, and those ahead of it in beliefs that were found beforehand.
#pragma once

#include "runtime/kernels/markov/path.hpp"

namespace bip::markov {

class CollapsedPath {
public:
    // Draws the variances given the path, and then forgets the path.
    CollapsedPath(const Path& path, const Terms& terms, std::span<const double> steps, Random& random);
    Variances release() &&;

    // Throughout, `behind` is what the data before step `begin` say of x[begin − 1].

    // Draws x[begin − 1], x[begin], ... into `positions`, from their joint posterior.
    void draw_positions(std::size_t begin, Belief behind, std::span<double> positions, Random& random) const;
    // Draws V[t] given x[t] − x[t − 1].
    void redraw_step(std::size_t t, double difference, Random& random);
    // Draws W for the data that see x[begin], x[begin + 1], ..., given these positions.
    void redraw_data(std::size_t begin, std::span<const double> positions, Random& random);
    // A Gibbs step on the variances of these steps and their data.
    void refresh(std::size_t begin, std::size_t end, Belief behind, Random& random);
    // Brings `ahead` up to date in these steps, after their variances have changed.
    void look_ahead(std::size_t begin, std::size_t end);

    const Path& path() const { return path_; }
    const Terms& terms() const { return terms_; }
    const LawList& step_laws() const { return path_.untied_step_laws; }
    std::span<double> step_variances() { return variances_.steps; }
    double scale(std::size_t t) const { return scales_[t]; }
    double variance_added(std::size_t t) const { return scales_[t] * scales_[t] * variances_.steps[t]; }

    // What is known of x[t]: from a tie; from that and the data at t; from those and all that follow.
    Belief tether(std::size_t t) const { return tethers_.empty() ? Belief{} : tethers_[t]; }
    Belief seen(std::size_t t) const { return seen_[t]; }
    Belief ahead(std::size_t t) const { return ahead_[t]; }

private:
    void cut_ties(std::span<const double> positions, Random& random);
    void gather(std::size_t begin, std::size_t end);

    const Path& path_;
    const Terms& terms_;
    Variances variances_;
    double mean_variance_ = 0;   // V[0], set aside if the first latent is the mean
    std::vector<double> scales_; // not negative; 0 for one step past the end
    std::vector<Belief> tethers_;
    std::vector<Belief> seen_;
    std::vector<Belief> ahead_;
    std::vector<double> noises_;
    std::vector<double> positions_;
};

} // namespace bip::markov
