// The operations that take a field on a line and one in the plane alike.
#include "runtime/fields/computed.hpp"
#include "runtime/fields/functionals.hpp"
#include "runtime/fields/level_sets.hpp"
#include "runtime/fields/plane/computed.hpp"
#include "runtime/fields/plane/norms.hpp"

namespace bip {

FieldSourceRef uniform_field(const Domain& domain, const Value& number) {
    if (domain.dimension() == 2)
        return uniform_plane(domain, number);
    return piecewise(domain, {Mesh::uniform(domain, 1), number}, 0, false);
}

Field pointwise(std::string_view function, const std::vector<Field>& operands, Quadrature& quadrature) {
    const auto by_points = operands.front().domain().dimension() == 2 ? plane_pointwise : line_pointwise;
    return as_level_set(by_points(function, operands, quadrature), function, operands, quadrature);
}

Value integral(const Field& field) {
    if (field.domain().dimension() == 2)
        return plane_integral(field);
    return multiply(filled(field.domain().length()), cell_averages(field.domain(), 1).of(field));
}

} // namespace bip
