// The conditions on arguments that type rules share with the lowering and the runtime.
#include "compiler/builtins/call.hpp"

#include <fmt/format.h>

#include <cmath>

namespace bip {

void require_indexes(const Array& indexes, std::size_t size, Span span) {
    for (const double index : indexes.values) {
        const bool whole = std::abs(index - std::round(index)) <= 1e-9;
        if (!whole)
            fail(span, fmt::format("an index must be a whole number, but this is {}", index));
        if (std::round(index) < 1 || std::round(index) > static_cast<double>(size))
            fail(span, fmt::format("index {} is outside 1 to {}", index, size),
                 index < 1 ? "indexes start at 1" : "");
    }
}

void require_inside(std::span<const double> coordinates, const Domain& domain, Span span) {
    const auto dimension = static_cast<std::size_t>(domain.dimension());
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
        const std::size_t axis = i % dimension;
        const double slack = 1e-9 * domain.length(axis);
        const bool outside =
            coordinates[i] < domain.low[axis] - slack || coordinates[i] > domain.high[axis] + slack;
        if (std::isinf(coordinates[i]) || (outside && !domain.periodic()))
            fail(span, fmt::format("point {}, at {}, is outside {}", i / dimension + 1, coordinates[i],
                                   describe(domain)));
    }
}

void require_space_of(const NodeRef& space, const Type& type, Span span) {
    const bool functions = type.kind == Type::Kind::field && type.domain.kind != Domain::Kind::naturals;
    if (functions && space->calls("ell"))
        fail(span, fmt::format("ell(p) is a space of sequences, not of {}", describe(type)), "use L(p)");
    if (!functions && !space->calls("ell"))
        fail(span, fmt::format("this is a space of functions, which cannot hold {}", describe(type)),
             "use ell(p)");
}

} // namespace bip
