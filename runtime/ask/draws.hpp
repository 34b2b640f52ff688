// Draws of any expressions, under a finished run or under the prior.
#pragma once

#include "compiler/host.hpp"
#include "runtime/ask/kept_run.hpp"
#include "runtime/sketch/curves.hpp"

namespace bip {

struct DrawRequest {
    // Arrays and fields. An unknown that the run lacks is drawn from its prior, given the run's.
    std::vector<NodeRef> quantities;
    const KeptRun* run = nullptr;
    std::uint64_t seed = 0;
    bool for_picture = false; // a field as it is drawn, not as it is saved
    std::function<bool()> stopped = [] { return false; };
};

struct QuantityDraws {
    Variable variable; // its axes, unless it is for a picture
    Places places;     // if it is
    Matrix values;     // a row for each draw
};

struct JointDraws {
    std::vector<QuantityDraws> quantities;
    std::size_t chains = 1; // of equal length, one after another
    bool converged = true;

    std::size_t count() const { return quantities.front().values.rows; }
    std::vector<double> entry(std::size_t quantity, std::size_t entry) const;
};

// Under the prior, quantities with no unknown in common are drawn on the same random numbers.
Result<JointDraws> draws_of(const DrawRequest& request);

// A known array or field, as it is drawn.
Result<Curve> curve_of(const NodeRef& node);

// facts.cpp

// A new unknown of this law. The name must be no other's.
NodeRef draw_of_law(const NodeRef& law, std::string name);

// The model, with a prior for each unknown of these quantities that it lacks.
Model with_unknowns_of(std::span<const NodeRef> quantities, Model model);

// What the check proves of a quantity under a model's posterior.
struct QuantityFacts {
    bool has_variance = false;
    std::string law; // for an unknown: its space, smoothness and moments under the prior
};
QuantityFacts facts_about(const NodeRef& quantity, const Model& model, Host& host);

// Whether the draws are of a statement that is true or false.
bool is_event(const NodeRef& quantity, std::span<const double> draws);

} // namespace bip
