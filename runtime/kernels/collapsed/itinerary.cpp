#include "runtime/kernels/collapsed/itinerary.hpp"

#include "runtime/kernels/collapsed/digits.hpp"

#include <cmath>
#include <utility>

namespace bip::collapsed {

Itinerary::Wheel::Wheel(const Problem& problem, std::span<const double> rates, Random& random)
    : angle(random.bits()) {
    for (const std::size_t site : problem.sites)
        total_rate += rates[site];
    if (total_rate == 0)
        return;
    const double copies_per_rate = 8 * static_cast<double>(problem.sites.size()) / total_rate;
    for (const std::size_t site : problem.sites)
        sites.insert(sites.end(), static_cast<std::size_t>(std::ceil(copies_per_rate * rates[site])), site);
}

std::size_t Itinerary::Wheel::turn() {
    constexpr std::uint64_t golden_step = 0x9E37'79B9'7F4A'7C15;
    angle += golden_step;
    return sites[Digits(angle).below(sites.size())];
}

Itinerary::Itinerary(const Problem& problem, const Carried& carried, Random& random)
    : problem_(&problem), carried_(&carried), scattered_(problem, carried.scattered_rates, random),
      centres_(problem, carried.centre_rates, random), owed_(random.uniform()) {}

Stop Itinerary::scattered_stop() {
    Stop stop;
    while (stop.count < std::min(block_size, problem_->sites.size())) {
        const std::size_t site = scattered_.turn();
        if (!std::ranges::contains(stop.sites(), site))
            stop.places[stop.count++] = site;
    }
    return stop;
}

// The more latents there are to each row of the data, the further a variance can move.
Stop Itinerary::neighbours_stop(Random& random) {
    const std::size_t centre = centres_.turn();
    const std::vector<std::size_t>& neighbours = problem_->neighbours[centre];
    const double crowding = static_cast<double>(problem_->sites.size()) / (*carried_->rank + 1);
    const std::size_t reach =
        std::min(block_size + static_cast<std::size_t>(2 * crowding * random.uniform() * random.uniform()),
                 neighbours.size());
    std::array<std::size_t, Problem::neighbour_count> left;
    std::ranges::copy(std::span(neighbours).first(reach), left.begin());
    Stop stop{.are_neighbours = true};
    for (Digits digits(random.bits()); stop.count < std::min(block_size - 1, reach); ++stop.count)
        stop.places[stop.count] =
            std::exchange(left[stop.count + digits.below(reach - stop.count)], left[stop.count]);
    stop.places[stop.count++] = centre;
    return stop;
}

std::span<const Stop> Itinerary::next(Random& random) {
    const double total_rate = scattered_.total_rate + centres_.total_rate;
    stops_.resize(static_cast<std::size_t>(std::ceil(total_rate / block_size)));
    for (Stop& stop : stops_) {
        owed_ += centres_.total_rate / total_rate;
        stop = owed_ >= 1 ? neighbours_stop(random) : scattered_stop();
        owed_ -= std::floor(owed_);
    }
    if ((random.bits() & 1U) != 0)
        std::ranges::reverse(stops_);
    return stops_;
}

} // namespace bip::collapsed
