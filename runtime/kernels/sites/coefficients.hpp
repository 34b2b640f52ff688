// Moves of coefficients whose law is neither normal nor Laplace's. Each has two kinds of proposal:
//
// - a draw from the law, which suits a coefficient that the data hardly see;
// - a move that keeps a normal likeness of the coefficient's posterior, which suits one that they determine.
//
// Draws from a law are dear, so they are kept in a reserve, and a coefficient that takes one leaves its old
// value there. The reserve is part of the chain, and is distributed as the law.
#pragma once

#include "runtime/kernels/sites/site_moves.hpp"

namespace bip::sites {

class Coefficients {
public:
    Coefficients(const Stretch& stretch, Dice& dice);

    // Whenever the stretch's sites have been moved by other means.
    void load(std::span<const Site> sites);
    // Draws part of the reserve again, and pairs it with the sites anew.
    void begin_sweep(std::size_t number);

    // Of the site at this place in the stretch. If `is_fresh`, its first proposal is random.
    Site moved(std::size_t place, Site site, const Surroundings<1>& around, bool is_fresh) {
        Visit visit{site, log_priors_[place], around.slope, around.curvature};
        try_likeness(visit, is_fresh);
        next_spare_ = (next_spare_ == 0 ? spares_.size() : next_spare_) - 1;
        Spare& spare = spares_[next_spare_];
        const Spare own{visit.site.value, visit.log_prior};
        const auto is_taken = visit.try_value(spare, visit.likelihood_gain(spare.value));
        spare = {is_taken ? own.value : spare.value, is_taken ? own.log_prior : spare.log_prior};
        log_priors_[place] = visit.log_prior;
        return visit.site;
    }

private:
    struct Spare {
        Quad value;
        Quad log_prior;
    };

    struct Visit {
        Site site;
        Quad log_prior;
        Quad slope; // of the log likelihood, at the site's present value
        Quad curvature;

        Quad likelihood_gain(Quad value) const {
            const Quad change = value - site.value;
            return change * (slope - curvature * change / 2);
        }
        // The slack stands in for Metropolis's random number.
        decltype(Quad{} > 0) try_value(Spare proposal, Quad log_ratio) {
            const Quad slack = site.slack + log_ratio;
            const auto is_taken = slack > 0 && slack < HUGE_VAL;
            slope -= is_taken ? curvature * (proposal.value - site.value) : Quad{};
            site = {is_taken ? proposal.value : site.value, is_taken ? slack : site.slack};
            log_prior = is_taken ? proposal.log_prior : log_prior;
            return is_taken;
        }
    };

    void try_likeness(Visit& visit, bool is_fresh);
    void draw_spares(std::size_t first, std::size_t count);

    const Shape* shape_;
    Dice* dice_;
    double pull_; // the precision of the normal law that stands in for the coefficients' own
    std::vector<Quad> log_priors_;
    std::vector<Spare> spares_;
    std::size_t next_spare_ = 0;
    std::size_t fresh_visits_ = 0;
};

} // namespace bip::sites
