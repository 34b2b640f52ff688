// The blocks of sites that sweeps visit, in order. It depends on no chain's state.
// A site's visits are spread evenly in time, which mixes up to twice as fast as visits at random times.
#pragma once

#include "runtime/kernels/collapsed/carried.hpp"
#include "runtime/kernels/collapsed/strip_matrix.hpp"

namespace bip::collapsed {

// Distinct sites: scattered ones, or neighbours.
struct Stop {
    std::array<std::size_t, block_size> places{};
    std::size_t count = 0;
    bool are_neighbours = false;

    std::span<const std::size_t> sites() const { return std::span(places).first(count); }
};

class Itinerary {
public:
    Itinerary(const Problem& problem, const Carried& carried, Random& random);

    // Of the next sweep. A list and its reverse are equally likely, so reversible stops make a reversible
    // sweep. It lasts until the next call.
    std::span<const Stop> next(Random& random);

private:
    // Holds each site about in proportion to its rate. Steps of the golden ratio round it come back to each
    // site at nearly equal intervals.
    struct Wheel {
        std::vector<std::size_t> sites;
        double total_rate = 0;
        std::uint64_t angle = 0;

        Wheel(const Problem& problem, std::span<const double> rates, Random& random);
        std::size_t turn();
    };

    Stop scattered_stop();
    Stop neighbours_stop(Random& random);

    const Problem* problem_;
    const Carried* carried_;
    Wheel scattered_;
    Wheel centres_;
    double owed_ = 0; // of a stop at neighbours
    std::vector<Stop> stops_;
};

} // namespace bip::collapsed
