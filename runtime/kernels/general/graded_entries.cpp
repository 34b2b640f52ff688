#include "runtime/kernels/general/graded_entries.hpp"

#include "runtime/laws/special.hpp"
#include "runtime/operators/not_finite.hpp"

namespace bip {

// Only the upper tail of a positive law counts.
void GradedEntries::set_law(const StandardLaw& law, std::size_t count) {
    const bool is_positive = law.support().lower >= 0;
    double share = 1 / static_cast<double>(count);
    for (std::size_t grade = 0; grade + 1 < grades; ++grade) {
        share *= 3;
        if (share > 0.8) {
            lower_[grade] = infinity;
            upper_[grade] = -infinity;
            continue;
        }
        const double noise = normal_quantile(is_positive ? share : share / 2);
        lower_[grade] = is_positive ? -infinity : law.from_normal(noise);
        upper_[grade] = law.from_normal(-noise);
    }
}

void GradedEntries::assign(std::span<const double> values) {
    values_.assign_range(values);
    grade_at_.resize(size());
    rank_at_.resize(size());
    for (std::vector<std::size_t>& members : members_)
        members.clear();
    for (std::size_t place = 0; place < size(); ++place)
        enter(place);
}

void GradedEntries::enter(std::size_t place) {
    const std::size_t grade = grade_of(values_[place]);
    grade_at_[place] = static_cast<std::uint8_t>(grade);
    rank_at_[place] = members_[grade].size();
    members_[grade].push_back(place);
}

void GradedEntries::set(std::size_t place, double value) {
    std::vector<std::size_t>& members = members_[grade_at_[place]];
    members[rank_at_[place]] = members.back();
    rank_at_[members.back()] = rank_at_[place];
    members.pop_back();
    values_[place] = value;
    enter(place);
}

std::size_t GradedEntries::grade_of(double value) const {
    std::size_t grade = 0;
    for (std::size_t i = 0; i + 1 < grades; ++i)
        grade += static_cast<std::size_t>(value >= lower_[i]) & static_cast<std::size_t>(value <= upper_[i]);
    return grade;
}

double GradedEntries::total_weight() const {
    double sum = 0;
    for (std::size_t grade = 0; grade < grades; ++grade)
        sum += weights[grade] * static_cast<double>(members_[grade].size());
    return sum;
}

std::size_t GradedEntries::draw(Random& random) const {
    double left = random.uniform() * total_weight();
    std::size_t chosen = 0;
    for (std::size_t grade = 0; grade < grades && left > 0; ++grade) {
        chosen = members_[grade].empty() ? chosen : grade;
        left -= weights[grade] * static_cast<double>(members_[grade].size());
    }
    return members_[chosen][random.below(members_[chosen].size())];
}

std::size_t GradedEntries::draw_next(std::size_t place, bool upwards, Random& random) const {
    const double level = random.uniform();
    double passing = 1; // the chance of coming this far
    const std::size_t stride = upwards ? 1 : -1UZ;
    for (place += stride; place < size(); place += stride) {
        passing *= 1 - weights[grade_at_[place]];
        if (passing < level)
            return place;
    }
    return size();
}

} // namespace bip
