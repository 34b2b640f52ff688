// Any posterior, in Gaussian coordinates. A position holds a number z for each entry of each latent, in a
// state's order, and the entry is from_normal(z). At the power β, the density of a position is
//     N(z; 0, I) · exp(log_weight + β · log_likelihood).
#pragma once

#include "runtime/program/discrete_model.hpp"

namespace bip {

// Some latents, by their places in the model, in rising order.
using Block = std::vector<std::size_t>;

struct Posterior {
    std::shared_ptr<const DiscreteModel> model;
    std::vector<Value> noise;         // the graph's inputs, one for each latent
    std::vector<std::size_t> offsets; // of each latent in a position, then the position's size
    std::vector<Value> entries;       // of each latent, from the noise
    // One number. It is −∞ where a guard fails, and 0 elsewhere unless the prior ties latents together.
    Value log_weight;
    Value log_likelihood; // one number, normalised
    // Whether N(0, I) · exp(log_weight) is the normalised prior, so that the evidence can be estimated.
    bool is_normalised = true;
    Replacements from_noise; // turns a value of the model into one of the noise, through `with_replaced`

    std::size_t size() const { return offsets.back(); }
    Block all() const;
    std::size_t size_of(const Block& block) const;
    // The entries of a block's latents, one after another, out of a position and into it.
    void gather(const Block& block, std::span<const double> position, std::span<double> part) const;
    void scatter(const Block& block, std::span<const double> part, std::span<double> position) const;
};

using PosteriorRef = std::shared_ptr<const Posterior>;

PosteriorRef posterior_of(std::shared_ptr<const DiscreteModel> model);

// For the user: "u, sigma".
std::string unknowns_in(const Posterior& posterior, const Block& block);

// The two factors of the density beside N(0, I), as logarithms.
struct Height {
    double log_weight = 0;
    double log_likelihood = 0;

    // −∞ where a guard fails, whatever the likelihood is there. NaN must be rejected, and counted.
    double at(double power) const {
        const bool is_outside = log_weight == -std::numeric_limits<double>::infinity();
        return is_outside || power == 0 ? log_weight : log_weight + power * log_likelihood;
    }
};

// The height as a function of one block, with what depends only on the others computed once.
// A copy shares the program, and has its own workspace.
class BlockHeight {
public:
    BlockHeight(PosteriorRef posterior, Block block);

    // Fixes the other latents, at their places in this position.
    void hold(std::span<const double> position);
    Height operator()(std::span<const double> part);
    // Of several parts, one after another.
    void operator()(std::span<const double> parts, std::span<Height> heights);

private:
    PosteriorRef posterior_;
    Block others_;
    Buffer held_;
    Evaluator evaluator_;
};

} // namespace bip
