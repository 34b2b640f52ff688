#include "runtime/kernels/gaussian/structure.hpp"

#include <cmath>
#include <map>
#include <utility>

namespace bip::gaussian {
namespace {

// Collects the patterns of groups. One draw of θ may not show them all, as a group's factor can be 0.
class PatternFinder {
public:
    explicit PatternFinder(std::span<const int> labels) {
        for (std::size_t i = 0; i < labels.size(); ++i)
            (labels[i] == LinearModel::ungrouped ? found_.loose : pending_[labels[i]]).push_back(i);
    }

    void look_at(std::span<const double> entries) {
        for (auto& [label, members] : pending_) {
            if (members.empty())
                continue;
            const std::size_t leader =
                std::ranges::max(members, {}, [&](std::size_t i) { return std::abs(entries[i]); });
            // Far from underflow, the smaller members have all their digits.
            if (std::abs(entries[leader]) < 1e-150 || std::isinf(entries[leader]))
                continue;
            Group group{leader, std::exchange(members, {})};
            for (const std::size_t i : group.members)
                group.pattern.push_back(entries[i] / entries[leader]);
            found_.groups.push_back(std::move(group));
        }
        std::erase_if(pending_, [](const auto& entry) { return entry.second.empty(); });
    }

    bool done() const { return pending_.empty(); }

    Grouping grouping() && {
        for (const auto& [label, members] : pending_)
            found_.loose.append_range(members);
        std::ranges::stable_sort(found_.groups, std::greater{},
                                 [](const Group& group) { return group.members.size(); });
        return std::move(found_);
    }

private:
    std::map<int, std::vector<std::size_t>> pending_;
    Grouping found_;
};

} // namespace

std::optional<Structure> find_structure(const LinearModelRef& model) {
    const auto conditioner = model->conditioner();
    Random random(0);
    std::vector<double> hyper(model->hyper_count);
    PatternFinder scales(model->scale_groups);
    PatternFinder weights(model->noise_groups);
    std::optional<Structure> structure;
    for (int attempt = 0; attempt < (structure ? 50 : 5000); ++attempt) {
        conditioner->draw_from_prior(random, hyper);
        const Conditions conditions = conditioner->conditions(hyper);
        if (std::isfinite(conditions.log_prior)) {
            std::vector<double> reciprocals(std::from_range, conditions.noise_scales);
            for (double& entry : reciprocals)
                entry = 1 / entry;
            scales.look_at(conditions.scales);
            weights.look_at(reciprocals);
            if (!structure) {
                structure = Structure{.model = model, .residuals = model->data};
                add_scaled(structure->residuals, -1, conditions.offsets);
                structure->matrix = centred_matrix(*conditioner, *model);
            }
        }
        if (hyper.empty() || (structure && scales.done() && weights.done()))
            break;
    }
    if (structure) {
        structure->scales = std::move(scales).grouping();
        structure->weights = std::move(weights).grouping();
    }
    return structure;
}

void centre(std::span<double> latents, const LinearModel& model) {
    for (const auto [begin, size] : model.zero_sums) {
        const std::span range = latents.subspan(begin, size);
        const double mean = std::ranges::fold_left(range, 0.0, std::plus{}) / static_cast<double>(size);
        for (double& entry : range)
            entry -= mean;
    }
}

Matrix centred_matrix(Conditioner& conditioner, const LinearModel& model) {
    if (model.data.empty() || model.laws.empty())
        return {model.data.size(), model.laws.size()};
    Matrix matrix = conditioner.matrix();
    for (std::size_t i = 0; i < matrix.rows; ++i)
        centre(matrix.row(i), model);
    return matrix;
}

} // namespace bip::gaussian
