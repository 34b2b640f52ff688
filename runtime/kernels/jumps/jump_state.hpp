// A compound Poisson term while it is being moved, in its own coordinates. Inactive slots are integrated out:
// they are not read at the start of a step, and are drawn afresh at its end.
#pragma once

#include "runtime/kernels/general/move.hpp"
#include "runtime/kernels/jumps/absorber.hpp"
#include "runtime/kernels/jumps/columns.hpp"

namespace bip {

// A proposal is a few changes, which `settle` then keeps or undoes. A copy shares the programs.
class JumpState {
public:
    // The noise of the `companions` changes along with the term. If there are `residuals`, it is affine in
    // them, and they absorb what they can of each change.
    JumpState(PosteriorRef posterior, const JumpTerm& term, Block companions,
              const Value& residuals = nullptr);

    void begin(Walk& walk);
    void end();

    Random& random() { return *walk_->random; }
    bool coin() { return (random().bits() & 1U) != 0; }
    // Log-uniform between 2^lowest and 2^highest: no step needs tuning.
    double any_scale(double lowest, double highest);

    std::size_t count(std::size_t site = 0) const { return static_cast<std::size_t>(entries_[site]); }
    std::size_t active(const Column& column, std::size_t site) const {
        return std::min(count(site), column.slots);
    }
    double at(const Column& column, std::size_t slot, std::size_t entry = 0) const {
        return entries_[column.first + slot * column.width + entry];
    }
    // The companions' noise as last kept, and as proposed.
    std::span<const double> kept_companions() const { return kept_companions_; }
    std::span<double> companions() { return std::span(entries_).subspan(columns.size()); }

    // Each of these that returns a number gives its term of the logarithm of the acceptance ratio.
    double set_count(std::size_t site, std::size_t count);
    void set(const Column& column, std::size_t slot, std::size_t entry, double value);
    double shift(const Column& column, std::size_t slot, std::size_t entry, double by);
    void swap(const Column& column, std::size_t slot, std::size_t other_slot, std::size_t entry);
    void draw(const Column& column, std::size_t slot, std::size_t entry);
    // An entry that is born from N(centre, spread²), or from its prior if that spread is 0; or the reverse.
    double arrive(bool is_birth, const Column& column, std::size_t slot, std::size_t entry, double centre = 0,
                  double spread = 0);
    // From the prior, or from the noise of the walk's position under the present laws.
    void draw_site(std::size_t site);
    void read_site(std::size_t site);

    std::size_t changes() const { return undo_.size(); }
    void undo_to(std::size_t changes);
    // Metropolis's test, given the terms that the height leaves out.
    bool settle(double log_ratio);
    // Slice sampling along a line whose volume `go_to` preserves; that proposes a point, and gives its terms.
    void slice(double window, const std::function<double(double offset)>& go_to);

    Columns columns;

private:
    struct Change {
        std::size_t index;
        double entry;
        double noise;
    };

    void assign(std::size_t index, double entry, double noise);
    void assign_from_noise(const Column& column, std::size_t slot, std::size_t entry, double noise);
    void fill_site(std::size_t site, const auto& noise_of);
    void for_each_active(const auto& use) const;
    double noise_for(const Column& column, std::size_t entry, double value);
    Height evaluate();
    double score_of(const Height& height);
    bool keeps_if_above(double level);

    PosteriorRef posterior_;
    Block companion_block_;
    Block held_block_;
    std::optional<Evaluator> evaluator_;
    std::optional<Absorber> absorber_;
    double absorbing_share_ = 0;

    Walk* walk_ = nullptr;
    Buffer held_;
    Buffer entries_;            // the term's, then the companions' noise
    std::vector<double> noise_; // of the term's entries; NaN where it is yet to be found
    std::vector<Change> undo_;
    Buffer kept_companions_;
    bool is_absorbing_ = false;
    Buffer sheared_;   // z + M r(jumps)
    double score_ = 0; // the height, with the companions' prior
};

} // namespace bip
