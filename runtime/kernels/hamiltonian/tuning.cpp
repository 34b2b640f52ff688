#include "runtime/kernels/hamiltonian/tuning.hpp"

#include "runtime/kernels/hamiltonian/survey.hpp"
#include "runtime/kernels/packing.hpp"

#include <memory>

namespace bip::hamiltonian {
namespace {

template <typename Numbers>
constexpr std::size_t doubles_in = sizeof(Numbers) / sizeof(double);

// Every checkpoint holds the secants and the directions, so a large block has fewer.
struct Lengths {
    explicit Lengths(const BlockGraph& graph)
        : size(graph.size), with_choices(graph.has_choices() ? size : 0),
          with_bends(size <= 128 && graph.others.empty() ? size : 0),
          secants(std::clamp((1UZ << 16U) / size, 16UZ, 96UZ)),
          directions(std::min({size, 2 * secants, 128UZ})) {}

    std::size_t shared() const {
        return doubles_in<Dials> + Choices::each * with_choices + doubles_in<Bend> * with_bends + size +
               directions * (size + 1);
    }
    std::size_t all() const {
        return shared() + doubles_in<Tally> + Survey::sum_count * with_choices + Mixing::length_for(size) +
               1 + secants * (2 * (size + with_bends) + 1);
    }

    std::size_t size;
    std::size_t with_choices;
    std::size_t with_bends;
    std::size_t secants;
    std::size_t directions;
};

} // namespace

Tuning::Tuning(const BlockGraph& graph, std::span<double> numbers) {
    const Lengths lengths(graph);
    shared = numbers.first(lengths.shared());
    const auto take = [&](std::size_t count) { return take_front(numbers, count); };
    dials = std::start_lifetime_as<Dials>(take(doubles_in<Dials>).data());
    choices = Choices(take(Choices::each * lengths.with_choices));
    bends = {std::start_lifetime_as_array<Bend>(take(doubles_in<Bend> * lengths.with_bends).data(),
                                                lengths.with_bends),
             lengths.with_bends};
    scales = take(lengths.size);
    stretches_ = take(lengths.directions);
    directions_ = take(lengths.directions * lengths.size);
    tally = std::start_lifetime_as<Tally>(take(doubles_in<Tally>).data());
    survey = take(Survey::sum_count * lengths.with_choices);
    mixing = Mixing(take(Mixing::length_for(lengths.size)));
    drawn_ = take(1).data();
    secants_ = numbers;
}

std::vector<double> Tuning::first(const BlockGraph& graph) {
    std::vector<double> numbers(Lengths(graph).all());
    const Tuning tuning(graph, numbers);
    *tuning.dials = {};
    std::ranges::fill(tuning.scales, 1);
    return numbers;
}

Ellipsoid Tuning::ellipsoid() const {
    const auto count = static_cast<std::size_t>(dials->directions);
    Ellipsoid ellipsoid{Buffer(std::from_range, scales), Buffer(std::from_range, stretches_.first(count)),
                        Matrix(count, scales.size())};
    std::ranges::copy(directions_.first(count * scales.size()), ellipsoid.directions.values.begin());
    return ellipsoid;
}

void Tuning::set_ellipsoid(const Ellipsoid& ellipsoid) const {
    dials->directions = static_cast<double>(ellipsoid.stretches.size());
    std::ranges::copy(ellipsoid.scales, scales.begin());
    std::ranges::copy(ellipsoid.stretches, stretches_.begin());
    std::ranges::copy(ellipsoid.directions.values, directions_.begin());
}

void Tuning::add_secant(const Point& difference, const Point& end, double length) const {
    ++*drawn_;
    ++tally->secants;
    auto place =
        std::ranges::copy(difference.gradient, std::ranges::copy(difference.place, secant(0).begin()).out)
            .out;
    if (!bends.empty())
        place = std::ranges::copy(end.gradient, std::ranges::copy(end.place, place).out).out;
    *place = length;
}

void Tuning::set_bends(std::span<const Bend> others) const {
    const std::size_t size = bends.size();
    for (std::size_t age = 0; age < secants_kept(); ++age) {
        const std::span<double> own = secant(age);
        for (std::size_t i = 0; i < size; ++i) {
            double& end = own[2 * size + i];
            double& end_gradient = own[3 * size + i];
            double start = end - own[i];
            double start_gradient = end_gradient + own[size + i];
            bends[i].undo(start, start_gradient);
            bends[i].undo(end, end_gradient);
            others[i].apply(start, start_gradient);
            others[i].apply(end, end_gradient);
            own[i] = end - start;
            own[size + i] = start_gradient - end_gradient;
        }
    }
    std::ranges::copy(others, bends.begin());
}

std::span<double> Tuning::secant(std::size_t age) const {
    return secants_.subspan((secants_drawn() - 1 - age) * secant_size() % secants_.size(), secant_size());
}

} // namespace bip::hamiltonian
