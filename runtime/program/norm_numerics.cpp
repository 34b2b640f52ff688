// The numerics of `norm`: which space's norm, of a vector, a field on a line or one in the plane.
#include "runtime/fields/norms.hpp"
#include "runtime/fields/plane/norms.hpp"
#include "runtime/program/numerics.hpp"

#include <fmt/core.h>

namespace bip {
namespace {

Value norm_in_space(Discretiser& discretiser, const Node& node) {
    const NodeRef& space = node.argument("space");
    const auto number_of = [&](const NodeRef& input) { return discretiser.value(input)->entries.front(); };
    const double number = space && !space->inputs.empty() ? number_of(space->inputs.front()) : 2;
    if (node.inputs[0]->type.is(Type::Kind::array))
        return entries_norm(discretiser.value(node.inputs[0]), number);

    const Field field = discretiser.field(node.inputs[0]);
    Quadrature& quadrature = discretiser.quadrature;
    const bool in_plane = field.domain().dimension() == 2;
    const auto lebesgue = in_plane ? plane_lebesgue_norm : lebesgue_norm;
    if (!space || space->calls("L") || space->calls("ell"))
        return lebesgue(field, number, quadrature);
    if (space->calls("C"))
        return lebesgue(field, std::numeric_limits<double>::infinity(), quadrature);
    if (space->calls("H"))
        return (in_plane ? plane_sobolev_norm : sobolev_norm)(field, number, quadrature);
    if (space->calls("BV"))
        return (in_plane ? plane_variation_norm : variation_norm)(field, quadrature);
    if (in_plane)
        not_computed(space->span, fmt::format("the norm of `{}` in the plane", space->builtin->name));
    return space->calls("Holder") ? holder_norm(field, number, quadrature)
                                  : besov_norm(field, number, number_of(space->inputs.back()), quadrature);
}

} // namespace

extern std::vector<Numerics> norm_numerics() {
    return {{"norm", norm_in_space}};
}

} // namespace bip
