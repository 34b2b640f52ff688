// The samplers that keep a linear forward map as an operator, and never write out its matrix.
#pragma once

#include "runtime/kernels/sites/sites.hpp"
#include "runtime/plan/split.hpp"

namespace bip {

// The split's maps are fixed.
KernelOrReason gaussian_kernel(const Split& split, const LinearModelRef& linear);

struct SiteChoice {
    KernelRef kernel;
    Split split;
};
std::expected<SiteChoice, std::string> site_choice(const std::shared_ptr<const DiscreteModel>& model,
                                                   SiteStanding standing);

// counts.cpp
struct CountModel {
    std::shared_ptr<const DiscreteModel> likeness;
    Counts counts;
};
// None unless all the data are Poisson counts.
std::optional<CountModel> with_counts_as_normal(const DiscreteModel& stated);

// cells.cpp

// A model in which the cells of each `differences` prior of the plane are themselves a latent.
struct CellModel {
    struct Cells {
        Value input;
        Lattice lattice;               // but for where its sites begin
        std::vector<Value> parameters; // in the order of Lattice::Parameter
    };

    std::shared_ptr<const DiscreteModel> model; // the stated one, if it has no such prior
    std::vector<Cells> cells;
    ProgramRef to_stated; // from its state to the stated model's; null if they are the same
};
CellModel with_cells_as_latents(const std::shared_ptr<const DiscreteModel>& stated);

} // namespace bip
