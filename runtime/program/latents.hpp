// Latents: the standard draws from which the unknowns are computed. A state holds their entries, in order.
#pragma once

#include "runtime/graph/program.hpp"
#include "runtime/laws/law.hpp"

namespace bip {

// The standard laws of some independent entries.
struct EntryLaws {
    const LawFamily* family = nullptr;
    std::vector<Value>
        parameters;            // the family's shapes, then two bounds if it is truncated; a number spreads
    std::vector<LawRef> fixed; // as `at` gives them, if all the parameters are constant

    bool is_truncated() const { return parameters.size() > family->shapes.size(); }
    // At these values of the parameters: one law for all entries, or one for each. None if they are out of
    // range.
    std::vector<LawRef> at(StepInputs values) const;
    // The same for one entry, given a number for each parameter.
    LawRef one(std::span<const double> values) const;
};

inline const LawRef& law_of_entry(std::span<const LawRef> laws, std::size_t entry) {
    return laws[laws.size() == 1 ? 0 : entry];
}

void write_log_densities(std::span<const LawRef> laws, std::span<const double> values, std::span<double> out);

// law_steps.cpp: as steps of the graph, with adjoints for the entries and for the laws' parameters.
// Where the parameters are out of range, the first is −∞ and the second NaN.
Value log_densities(const EntryLaws& laws, const Value& entries);
// Of (entries − location) / scale, without the scale's Jacobian.
Value log_densities(const EntryLaws& laws, const Value& entries, const Value& location, const Value& scale);
// The noise itself, for normal laws.
Value from_normal(const EntryLaws& laws, const Value& noise);

struct CellPrior;

struct Latent {
    std::string unknown; // that it belongs to
    Span span;           // of its law
    Value input;
    EntryLaws laws;
    bool sums_to_zero = false;                   // the entries are conditioned on that
    std::shared_ptr<const CellPrior> cell_prior; // set if it makes the cells of a `differences` prior in 2-D
};

struct JumpTerm;
using JumpTermRef = std::shared_ptr<const JumpTerm>;

std::vector<Value> inputs_of(std::span<const Latent> latents);

Buffer draw_entries(std::span<const LawRef> laws, std::size_t count, bool sums_to_zero, Random& random);

// A state of these latents, from their prior. None if the draw puts some law's parameters out of range.
std::optional<Buffer> draw_state(std::span<const Latent> latents, Random& random);

// The log density of a state, up to a constant. The laws' parameters are outputs of the caller's program.
class PriorDensity {
public:
    // Adds the parameters that vary to `wanted`.
    PriorDensity(std::span<const Latent> latents, std::vector<Value>& wanted);

    double operator()(std::span<const double> state, const Evaluator& evaluator, std::size_t member = 0);

private:
    std::vector<Latent> latents_;
    std::size_t first_output_;
    Buffer terms_;
};

} // namespace bip
