// Poisson counts. Sites move under a normal likeness of the likelihood, made about a fixed rate for each
// datum, its centre. A Metropolis test of each move then puts the stated likelihood in its place.
#pragma once

#include "runtime/kernels/sites/problem.hpp"

namespace bip::sites {

// Up to a constant, at the predictions data − residuals.
double log_likelihood_of_counts(const Problem& problem, std::span<const double> centres,
                                std::span<const double> residuals);

// Moves the centres part of the way to the present rates.
void follow_rates(const Problem& problem, std::span<double> centres, std::span<const double> residuals);

// The likeness in each lane. Its residuals are those of other data, its aims.
class CountLikeness {
public:
    CountLikeness(const Problem& problem, std::size_t size);

    void load(std::size_t lane, std::span<const double> centres, Rows& weights);
    // The aim less the model's datum.
    double shift(std::size_t datum, std::size_t lane) const {
        return aims_[lanes * datum + lane] - problem_->model->data[datum];
    }

    // Of the stated log likelihood, if the predictions rise by `factors` times the site's column.
    Quad gain(std::size_t site, Quad factors, const Rows& residuals) const;

private:
    const Problem* problem_;
    Rows counts_;
    Rows aims_;
    Rows least_rates_;
};

} // namespace bip::sites
