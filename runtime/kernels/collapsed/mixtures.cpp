#include "runtime/kernels/collapsed/mixtures.hpp"

#include <fmt/core.h>

#include <map>

namespace bip::collapsed {

std::optional<std::string> Mixtures::fit(std::span<const LawRef> laws, const std::vector<bool>& is_left_out) {
    constexpr std::size_t most_laws = 4096;
    std::map<const StandardLaw*, Mixture*> known;
    mixture_of.resize(laws.size());
    for (std::size_t j = 0; j < laws.size(); ++j) {
        if (laws[j]->is_normal() || is_left_out[j])
            continue;
        Mixture*& mixture = known[laws[j].get()];
        if (known.size() > most_laws)
            return fmt::format("the prior has over {} different laws", most_laws);
        if (mixture == nullptr) {
            const auto ladder = fit_ladder(*laws[j], laws.size());
            if (!ladder)
                return ladder.error();
            mixtures.push_back(std::make_unique<Mixture>(
                laws[j], RungSampler(*ladder),
                FitError(laws[j], *ladder, static_cast<std::size_t>(std::ranges::count(laws, laws[j])))));
            mixture = mixtures.back().get();
            has_means = has_means || mixture->rungs.has_means();
        }
        mixture_of[j] = mixture;
        sites.push_back(j);
        mixture->sites.push_back(j);
    }
    return std::nullopt;
}

Bounded Mixtures::fit_error(std::span<const double> latents) const {
    Bounded sum;
    for (const auto& mixture : mixtures) {
        const Bounded term = mixture->error.bounded_sum(latents, mixture->sites);
        sum.value += term.value;
        sum.margin += term.margin;
    }
    return sum;
}

bool Mixtures::accepts(const Point& from, const Point& to, Random& random) const {
    double room = to.weight.correction - from.weight.correction + random.exponential();
    const double estimate = room + to.weight.fit_error.value - from.weight.fit_error.value;
    if (std::abs(estimate) > to.weight.fit_error.margin + from.weight.fit_error.margin)
        return estimate > 0;
    for (const std::size_t site : sites) {
        const FitError& error = mixture_of[site]->error;
        room += error.exact(to.latents[site]) - error.exact(from.latents[site]);
    }
    return room > 0;
}

} // namespace bip::collapsed
