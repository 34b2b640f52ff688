#include "runtime/fields/heat.hpp"

#include "compiler/fault.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

namespace bip {

std::size_t highest_living_index(const Basis& basis, const Value& durations, Quadrature& quadrature) {
    constexpr double most = 2048;
    if (!durations->is_constant)
        return quadrature.pieces(64);
    double highest = 1;
    for (const double duration : durations->entries) {
        highest = duration > 0 ? std::max(highest, std::ceil(std::sqrt(40 / duration) / basis.wave_number))
                               : highest;
        if (highest > most)
            fail(fmt::format("time × diffusivity is {}: so short a flow takes more than {} modes", duration,
                             most),
                 "give the initial value as a series in the flow's own basis (`sine`, or `fourier` on a "
                 "circle), or blur it with `convolve`");
    }
    return static_cast<std::size_t>(highest);
}

std::vector<Field> heat_flow(const Field& initial, Eigenbasis kind, const Value& durations,
                             Quadrature& quadrature) {
    const Basis basis = eigenbasis(kind, initial.domain());
    std::map<const FieldSource*, Value> expansions;
    std::vector<Field> solutions;
    for (std::size_t i = 0; i < durations->size; ++i) {
        const Value duration = gathered(durations, std::array{i});
        const auto flow = [&](const FieldSourceRef& source) {
            Value& coefficients = expansions[source.get()];
            if (!coefficients)
                coefficients = eigen_coefficients(
                    *source, kind, [&] { return highest_living_index(basis, durations, quadrature); });
            const Value eigenvalues = basis.eigenvalues(basis.indexes(coefficients->size));
            const Value decay = entrywise("exp", {multiply(duration, multiply(filled(-1), eigenvalues))});
            return eigen_series(kind, source->domain, multiply(decay, coefficients), source->resolution);
        };
        solutions.push_back(is_all(duration, 0) ? initial : initial.transformed(flow));
    }
    return solutions;
}

} // namespace bip
