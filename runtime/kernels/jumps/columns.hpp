// The latents of a compound Poisson term, with their laws at the present values of the other unknowns.
#pragma once

#include "runtime/kernels/general/posterior.hpp"
#include "runtime/program/jump_term.hpp"

#include <ranges>

namespace bip {

class MapTable;

// The counts, the places, or one part of the marks: `slots` rows of `width` entries.
struct Column {
    std::size_t first = 0;    // among the term's entries
    std::size_t position = 0; // of its noise
    std::size_t width = 1;
    std::size_t slots = 1;
    std::optional<double> stability; // as in Marks
    std::vector<LawRef> laws;
    std::shared_ptr<const MapTable> table; // of a fixed law whose own map is slow
    std::vector<double> locations;
    std::vector<double> scales;

    const StandardLaw& law(std::size_t entry) const { return *law_of_entry(laws, entry); }
    double from_normal(std::size_t entry, double noise) const;
    double location(std::size_t entry) const { return locations[locations.size() == 1 ? 0 : entry]; }
    double scale(std::size_t entry) const { return scales[scales.size() == 1 ? 0 : entry]; }
    // The entry at which a jump has no size.
    double neutral(std::size_t entry) const { return -location(entry) / scale(entry); }
};

// The counts, then any places, then the marks.
Block latents_of(const JumpTerm& term);
// The latents on which their laws depend.
Block parameters_of(const DiscreteModel& model, const JumpTerm& term);

// A site is one count, with the entries that it governs. A copy shares the program.
class Columns {
public:
    Columns(const Posterior& posterior, const JumpTerm& term);

    const Block& parameters() const { return parameters_; }
    // At this noise of the parameters. False if that puts one out of range.
    bool set_laws(std::span<const double> noise);

    const Column& counts() const { return all_.front(); }
    const Column& places() const { return all_[1]; }
    std::span<const Column> marks() const { return std::span(all_).subspan(first_marks_); }
    std::span<const Column> slotted() const { return std::span(all_).subspan(1); }

    std::size_t size() const { return size_; }
    std::size_t sites() const { return counts().width; }
    std::size_t most_jumps() const { return most_jumps_; }
    double rate(std::size_t site) const { return rates_[rates_.size() == 1 ? 0 : site]; }
    auto entries_of(const Column& column, std::size_t site) const {
        return std::views::iota(site, sites() == 1 ? column.width : site + 1);
    }

private:
    Block parameters_;
    std::vector<Column> all_;
    std::vector<const EntryLaws*> families_; // of each column
    std::size_t first_marks_;
    std::size_t most_jumps_;
    std::size_t size_ = 0;
    std::vector<double> rates_;
    Evaluator evaluator_;
};

} // namespace bip
