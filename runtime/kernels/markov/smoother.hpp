// Given θ and the variances, the path is normal: Kalman's filter integrates it out, and draws it exactly.
#pragma once

#include "runtime/kernels/markov/path.hpp"

namespace bip::markov {

class Smoother {
public:
    explicit Smoother(const Path& path);

    // Returns the log likelihood of θ given the variances, up to a constant.
    double condition(const Terms& terms, const Variances& variances);

    // Draws ξ, in the order of the path, under the last conditions.
    void draw(std::span<double> steps, Random& random) const;

private:
    double filter_backwards(const Terms& terms, const Variances& variances);
    double tie(const Terms& terms, const Variances& variances);

    const Path* path_;

    // But for the tie, ξ[t] = pulls[t] · (targets[t] − x[t − 1]) + spreads[t] · z[t], with standard normal z.
    Buffer scales_;
    Buffer targets_;
    Buffer pulls_;
    Buffer spreads_;

    // The tie is tie_offset + tie_slopes · z = mean_spread · N(0, 1).
    Buffer tie_slopes_;
    double tie_offset_ = 0;
    double tie_variance_ = 0;
    double mean_spread_ = 0;
    double mean_deviation_ = 0; // √V[0]

    Buffer errors_; // of the prediction of each datum
    Buffer error_variances_;
};

} // namespace bip::markov
