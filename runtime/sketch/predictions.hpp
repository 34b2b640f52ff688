// The bands of one `observe` line's predictions, without noise and with it.
#pragma once

#include "runtime/program/discrete_model.hpp"
#include "runtime/sketch/curves.hpp"

namespace bip {

// All the data share each draw's noise, so that the edges of a band do not flicker from one datum to the
// next.
class Predictions {
public:
    // It adds what it needs to `wanted`. Of very many data it takes an even selection.
    Predictions(const Observation& observation, Places places, std::vector<Value>& wanted);

    // The numbers that it keeps of each draw.
    std::size_t width() const { return 2 * fit_.data.size(); }

    // Of the draw at `member` of the evaluator's last run, one of `count`.
    void add(const Evaluator& evaluator, std::size_t member, std::size_t count);

    Fit fit() const;

private:
    const Observation* observation_;
    std::size_t first_output_;
    Fit fit_;
    EntryLaws laws_; // of the selected data
    std::size_t draws_ = 0;
    Buffer centres_;
    Buffer new_data_;
};

} // namespace bip
