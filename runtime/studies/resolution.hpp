// A model at other resolutions: more or fewer `modes`, or another `mesh`.
#pragma once

#include "compiler/ir/model.hpp"

#include <optional>

namespace bip::studies {

enum class Against {
    modes, // of series and Lévy processes
    mesh,  // of solvers
    grid,  // the `modes` of `differences` priors
};

// A resolution is a number along the first axis of the largest part that has one. The other axes and parts
// follow in proportion.
class Resolutions {
public:
    // None if the model has no such part.
    static std::optional<Resolutions> of(const Model& model, Against against);

    std::size_t stated() const { return sides_.front(); }
    int dimension() const { return sides_.size() == 2 ? 2 : 1; }
    // As a user would write it: all the modes, or the elements along one axis.
    std::size_t count(std::size_t resolution) const;
    // The resolution whose count is nearest.
    std::size_t with_count(double count) const;
    // The next below. The cells of a Lévy process are, where possible, unions of the reference's.
    std::size_t halved(std::size_t resolution, std::size_t reference) const;

    // The prior is kept on the modes from `resolution` to `reference`, which the data do not see. So, but for
    // a grid, the models of one reference have the same latents.
    Model model_at(std::size_t resolution, std::size_t reference) const;

private:
    Model model_;
    Against against_ = Against::modes;
    std::vector<std::size_t> sides_;
    bool has_cells_ = false;
    bool is_dyadic_ = false; // wavelets in the plane come in whole levels
};

// Of a node's `modes` or `mesh`, along each axis.
std::vector<std::size_t> sides_of(const Node& node);

} // namespace bip::studies
