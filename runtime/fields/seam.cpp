// Whether a field on a circle meets itself where the circle closes.
#include "runtime/fields/field.hpp"

#include <algorithm>
#include <cmath>

namespace bip {

// Unknowns are tried at one arbitrary state, since a gap that is not always 0 is almost never 0.
bool jumps_at_seam(const Field& field) {
    const Domain& domain = field.domain();
    if (domain.kind != Domain::Kind::circle ||
        std::ranges::all_of(field.terms, [](const Field::Term& term) { return term.source->is_periodic(); }))
        return false;
    Buffer points = midpoints(domain, 61);
    const std::size_t start = points.size();
    points.insert(points.end(), {0, domain.length() * (1 - 1e-13), domain.length() * (1 - 1e-10)});
    const Value values = field.at(points);
    Replacements state;
    double phase = 0;
    for (const Value& vertex : vertices_below({&values, 1})) {
        if (vertex->is_constant || !vertex->inputs.empty())
            continue;
        Buffer entries(vertex->size);
        for (double& entry : entries) {
            phase += 1;
            entry = 0.5 + 0.4 * std::sin(phase * phase);
        }
        state[vertex.get()] = constant(std::move(entries));
    }
    const Buffer tried = with_replaced(values, state)->entries;
    const auto [least, most] = std::ranges::minmax(tried);
    // The gap beside a cusp shrinks with the distance.
    const double gap = std::abs(tried[start + 1] - tried[start]);
    const double slight = values->is_constant ? 1e-8 : 1e-3; // unknown fields are on coarse meshes at first
    return gap > slight * std::max(-least, most) && gap > 0.9 * std::abs(tried[start + 2] - tried[start]);
}

} // namespace bip
