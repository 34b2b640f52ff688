// Independent entries of one law, in grades by how far out they lie, so that the few large ones are found
// at once.
#pragma once

#include "runtime/laws/law.hpp"

#include <array>

namespace bip {

class GradedEntries {
public:
    // Under the law, about 3^(g + 1) of the entries are in grades up to g, and the last grade has the rest.
    void set_law(const StandardLaw& law, std::size_t count);
    void assign(std::span<const double> values);
    void set(std::size_t place, double value);

    std::size_t size() const { return values_.size(); }
    double operator[](std::size_t place) const { return values_[place]; }

    std::size_t grade_of(double value) const;
    double weight_of(double value) const { return weights[grade_of(value)]; }
    double total_weight() const;
    // An entry's chance is in proportion to its weight.
    std::size_t draw(Random& random) const;
    // Goes from the place, and stops at each entry with its weight as the chance. size() if it never does.
    std::size_t draw_next(std::size_t place, bool upwards, Random& random) const;

private:
    static constexpr std::size_t grades = 9;
    static constexpr std::array<double, grades> weights{0.9, 0.2, 0.04, 1e-2, 2e-3, 5e-4, 1e-4, 3e-5, 1e-5};

    void enter(std::size_t place);

    std::array<double, grades - 1> lower_{};
    std::array<double, grades - 1> upper_{};
    std::vector<double> values_;
    std::vector<std::uint8_t> grade_at_;
    std::vector<std::size_t> rank_at_; // among its grade's members
    std::array<std::vector<std::size_t>, grades> members_;
};

} // namespace bip
