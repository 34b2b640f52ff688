#include "runtime/kernels/linear_facts.hpp"

#include <map>

namespace bip {

std::vector<double> noise_units(const LinearModel& model, std::span<const double> noise_scales,
                                double least_share) {
    struct Sizes {
        double data = 0;
        double noise = 0;
    };
    std::map<int, Sizes> groups;
    for (std::size_t i = 0; i < noise_scales.size(); ++i) {
        Sizes& sizes = groups[model.noise_groups[i]];
        sizes = {std::max(sizes.data, std::abs(model.data[i])), std::max(sizes.noise, noise_scales[i])};
    }
    std::vector units(std::from_range, noise_scales);
    for (std::size_t i = 0; i < units.size(); ++i) {
        const int group = model.noise_groups[i];
        if (group == LinearModel::fixed)
            continue;
        const double most = groups[group].data > 0 ? groups[group].data : 1;
        const double size = group == LinearModel::ungrouped ? units[i] : groups[group].noise;
        units[i] = units[i] / size * std::clamp(size, least_share * most, most);
    }
    return units;
}

} // namespace bip
