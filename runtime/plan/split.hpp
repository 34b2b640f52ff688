// Splitting a model's latents into those that the prediction is linear in, and hyperparameters.
#pragma once

#include "runtime/kernels/linear_model.hpp"
#include "runtime/plan/affine.hpp"
#include "runtime/program/discrete_model.hpp"

#include <expected>

namespace bip {

// Past this many numbers, the moves of hyperparameters mix too slowly.
inline constexpr std::size_t most_hyperparameters = 40;

// In more dimensions than this, their search would miss the modes that a nonlinear map makes.
inline constexpr std::size_t longest_nonlinear = 12;

struct Split {
    std::shared_ptr<const DiscreteModel> model;
    Value prediction;            // the independent locations of all observations; null if there are none
    std::vector<bool> is_linear; // for each latent
    AffineForm form;             // of the prediction in the linear latents

    std::vector<Latent> latents(bool linear) const;
    InputSet linear_inputs() const;
    std::size_t count(bool linear) const;
    Buffer start(bool linear) const; // their part of the model's
};

// Takes as many latents as it can, the longest first. `allowed` is the worst form that it accepts.
// Their laws must be fixed, and pass the test.
Split split_latents(std::shared_ptr<const DiscreteModel> model, AffineForm::Kind allowed,
                    const std::function<bool(const StandardLaw&)>& admits = &StandardLaw::is_scale_mixture);

// The same, with only the latents that `keep` accepts left linear.
Split narrowed(Split split, const std::function<bool(const Latent&)>& keep);

// The model as the tuned kernels see it, or why it has no such form. Its scales are followed by the entries
// of `more`, which depend only on hyperparameters.
std::expected<LinearModelRef, std::string> linear_model(const Split& split, std::span<const Value> more = {});

// conditioner.cpp
// `scales` has an entry for each linear latent.
std::function<std::unique_ptr<Conditioner>()> conditioners(const Split& split, const Value& scales,
                                                           const Value& offsets);

// path.cpp
enum class Sight { one_cell, blurred };
struct PathSplit {
    Split split; // the latents that are not part of the path have become hyperparameters
    MarkovPath path;
    Sparse sight; // what each datum sees of the path; its `seen` and `weights` say so only for one cell
};
std::expected<PathSplit, std::string> find_path(const Split& split, Sight sight = Sight::one_cell);

} // namespace bip
