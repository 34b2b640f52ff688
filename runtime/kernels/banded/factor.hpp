// The approximate posterior of four chains' paths, given their variances, as each step's law given the nodes
// just before it. The approximation narrows H: an entry h beyond the width becomes a penalty
// |h| · (x[i] ∓ x[j])² that cancels it, so H stays positive. A node that should be 0 is only held very near
// 0.
#pragma once

#include "runtime/kernels/banded/problem.hpp"
#include "runtime/kernels/sites/lanes.hpp"

namespace bip::banded {

using sites::each_lane;
using sites::everywhere;
using sites::lanes;
using sites::Quad;
using Quads = std::vector<Quad>;

// What θ and the rungs fix.
struct Setting {
    Quad level{};
    Quads scales;    // of each step: gain · scale
    Quads variances; // of each step's latent
};

// Nodes and steps are numbered in the direction of travel.
class Factor {
public:
    // Given the `width` nodes w before it, the step of variance v is N(v · (pull − slopes · w), v · share).
    struct Row {
        Quad variance;
        Quad share;
        Quad pull;
        Quad curvature; // the data's precision for the step, times the share
    };

    Factor(const Problem& problem, std::size_t width, bool is_backwards);

    // Integrates out the steps, from the last to the first.
    void factorise(const Setting& setting);

    std::size_t width() const { return width_; }
    std::size_t size() const { return rows_.size(); }
    bool is_backwards() const { return is_backwards_; }
    std::size_t step_at(std::size_t place) const { return is_backwards_ ? size() - 1 - place : place; }
    const Row& row(std::size_t place) const { return rows_[place]; }
    const Quad* slopes(std::size_t place) const { return &slopes_[place * width_]; }
    Quad first_mean() const { return first_pull_ / first_precision_; }
    Quad first_variance() const { return 1 / first_precision_; }

    // Of the data, up to a constant.
    double log_density(const Setting& setting, std::size_t lane) const;
    // From a standard normal for each node, to a draw of the nodes and of the steps' latents.
    void draw(const Setting& setting, const Quads& normals, Quads& nodes, Quads& latents) const;

private:
    const Problem* problem_;
    std::size_t width_;
    bool is_backwards_;
    Matrix band_; // (i, d) holds the narrowed H(i, i − d)
    std::vector<double> pulls_;

    std::vector<Row> rows_;
    Quads slopes_;
    Quad first_precision_{};
    Quad first_pull_{};
};

// Entry k is what narrowing H to a width of `least` + k takes from the log likelihood, at a level of 1.
Quads narrowing_losses(const Problem& problem, const Quads& nodes, std::size_t least);

} // namespace bip::banded
