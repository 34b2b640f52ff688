// The numerics of the orthonormal bases, on a line and in the plane.
#include "runtime/program/plane_numerics.hpp"

#include <fmt/core.h>

namespace bip {
namespace {

template <Eigenbasis Kind>
Numerics of_eigenfunctions(std::string_view name) {
    return {.name = name,
            .basis = [](Discretiser&, const Node& node) { return eigenbasis(Kind, node.type.domain); },
            .plane_basis =
                [](Discretiser&, const Node& node, CellGrid modes) {
                    return plane_eigenbasis({Kind, Kind}, node.type.domain, modes);
                }};
}

template <auto moments>
Numerics of_wavelets(std::string_view name) {
    return {.name = name,
            .basis =
                [](Discretiser& discretiser, const Node& node) {
                    return wavelet_basis(node.type.domain, moments(discretiser, node),
                                         discretiser.quadrature);
                },
            .plane_basis =
                [](Discretiser& discretiser, const Node& node, CellGrid modes) {
                    return plane_wavelet_basis(node.type.domain, moments(discretiser, node), modes.x,
                                               discretiser.quadrature);
                }};
}

std::size_t one_moment(Discretiser&, const Node&) {
    return 1;
}

std::size_t stated_moments(Discretiser& discretiser, const Node& node) {
    return count_of(discretiser, node.argument("moments"));
}

} // namespace

PlaneBasis plane_basis(Discretiser& discretiser, const Node& node) {
    const Node& basis = *node.argument("basis");
    const auto own = numerics_of(basis).plane_basis;
    if (!own)
        not_computed(basis.span, fmt::format("`{}` in the plane", basis.builtin->spelling()));
    return own(discretiser, basis, grid_of(discretiser, node.argument("modes"), true));
}

extern std::vector<Numerics> basis_numerics() {
    return {
        of_eigenfunctions<Eigenbasis::fourier>("fourier"),
        of_eigenfunctions<Eigenbasis::cosine>("cosine"),
        of_eigenfunctions<Eigenbasis::sine>("sine"),
        of_wavelets<one_moment>("haar"),
        of_wavelets<stated_moments>("daubechies"),
        {.name = "legendre",
         .basis = [](Discretiser&, const Node& node) { return legendre_basis(node.type.domain); }},
        {.name = "canonical",
         .basis = [](Discretiser&, const Node& node) { return canonical_basis(node.type.domain); }},
        {"eigenvalue",
         [](Discretiser& discretiser, const Node& node) {
             return discretiser.basis(node.inputs[0]).eigenvalues(discretiser.value(node.inputs[1]));
         }},
        {.name = "eigenvalue",
         .value = [](Discretiser& discretiser, const Node&) { return discretiser.plane_eigenvalues; },
         .in_plane = true},
    };
}

} // namespace bip
