// The `differences` priors of the plane. The cells are a series in the eigenvectors of DᵀD, for the matrix D
// of differences, so that normal differences are a plain Gaussian series.
#include "runtime/operators/parts.hpp"
#include "runtime/operators/waves.hpp"
#include "runtime/program/cell_prior.hpp"

#include <cmath>
#include <numbers>

namespace bip {
namespace {

using enum CellLattice::Border;

// Orthonormal, along one axis.
struct Eigenvectors {
    OperatorRef synthesis;
    Buffer values;

    Eigenvectors(std::size_t cells, CellLattice::Border border) {
        const std::size_t bounded_steps = 2 * cells + (border == zero ? 2 : 0);
        const std::size_t steps = border == periodic ? cells : bounded_steps;
        std::vector<Wave> waves;
        for (std::size_t k = 0; k < cells; ++k) {
            const std::size_t frequency = border == periodic ? (k + 1) / 2 : k + (border == zero ? 1 : 0);
            const bool is_sine = border == zero || (border == periodic && k > 0 && k % 2 == 0);
            const double length = static_cast<double>(cells) + (border == zero ? 1 : 0);
            const double size = std::sqrt((frequency == 0 || 2 * frequency == steps ? 1 : 2) / length);
            waves.push_back({frequency, is_sine ? std::complex(0.0, -size) : size});
            const double half_angle =
                std::numbers::pi * static_cast<double>(frequency) / static_cast<double>(steps);
            values.push_back(4 * std::sin(half_angle) * std::sin(half_angle));
        }
        const double bounded_offset = border == zero ? 1 : 0.5;
        synthesis = cheapest_form(
            waves_on_grid(waves, steps, cells, std::array{border == periodic ? 0 : bounded_offset}));
    }
};

// Its differences are all 1, and its mean is 0.
Value ramp(CellGrid grid) {
    Buffer cells;
    for (std::size_t i = 0; i < grid.x; ++i)
        for (std::size_t j = 0; j < grid.y; ++j)
            cells.push_back(static_cast<double>(i + j + 1) - static_cast<double>(grid.x + grid.y) / 2);
    return constant(std::move(cells));
}

} // namespace

Sparse CellLattice::differences() const {
    Sparse matrix{grid.size()};
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const std::size_t stride = axis == 0 ? grid.y : 1;
        const std::size_t last = grid[axis] - 1;
        for (std::size_t cell = 0; cell < grid.size(); ++cell) {
            const std::size_t place = cell / stride % grid[axis];
            if (place == 0 && border == zero) {
                matrix.add(cell, 1);
                matrix.end_row();
            }
            if (place == last && (border == open || (border == periodic && last == 0)))
                continue;
            matrix.add(cell, -1);
            if (place < last || border == periodic)
                matrix.add(place < last ? cell + stride : cell - last * stride, 1);
            matrix.end_row();
        }
    }
    return matrix;
}

Value CellLattice::coloured(const Value& noise) const {
    const Eigenvectors x(grid.x, border);
    const Eigenvectors y(grid.y, border);
    const std::size_t skipped = grid.size() - noise->size;
    Buffer scales;
    for (std::size_t mode = skipped; mode < grid.size(); ++mode)
        scales.push_back(1 / std::sqrt(x.values[mode / grid.y] + y.values[mode % grid.y]));
    const Value scaled = multiply(constant(std::move(scales)), noise);
    return mapped(kronecker(x.synthesis, y.synthesis),
                  skipped == 0 ? scaled : mapped(window(grid.size(), noise->size, -1), scaled));
}

// For any other law the normal one is a stand-in: the prior's terms take its density away, and add the true
// one.
Value lattice_cells(Discretiser& discretiser, const CellLattice& lattice, const PlacedLaw& law,
                    const Value& level, Span span) {
    const StandardLaw& standard = *law.standard.fixed.front();
    if (!standard.is_normal() && discretiser.drawing() != nullptr)
        fail(span, "bip cannot draw from a `differences` prior in 2-D, unless its law is normal",
             "give the unknown a value");
    const PlacedLaw white{.standard = {law_family("normal"), {}, {law_family("normal")->standard({})}},
                          .count = lattice.grid.size() - (lattice.border == zero ? 0 : 1)};
    const Value noise = discretiser.new_latent(white, span);
    const double width = standard.is_normal() ? 1 : (standard.from_normal(1) - standard.from_normal(-1)) / 2;
    const Value coloured = lattice.coloured(multiply(filled(width), noise));
    const Value drift = multiply(law.location, ramp(lattice.grid));
    CellPrior prior{.lattice = lattice,
                    .steps = law,
                    .cells = add(level, add(drift, multiply(law.scale, coloured))),
                    .drawn_level = lattice.border == zero ? nullptr : level};
    if (discretiser.drawing() != nullptr || is_all(law.scale, 0))
        return prior.cells;
    const OperatorRef differences = sparse_operator(lattice.differences());
    if (!standard.is_normal())
        prior.terms = {without_stand_in(white.standard, noise),
                       log_densities(law.standard, mapped(differences, coloured))};
    discretiser.prior_terms.append_range(prior.terms);
    for (Value made = coloured; made != noise; made = made->inputs.front())
        prior.colouring.insert(prior.colouring.begin(), made->map);
    // For the colouring C, Cᵀ Dᵀ D C = width² I. The differences D take no notice of the level.
    prior.whitening = chain({differences, adjoint_of(differences), adjoint_of(chain(prior.colouring)),
                             diagonal_operator(Buffer(noise->size, 1 / (width * width)))});
    prior.latent_of = [drift, scale = law.scale, whitening = prior.whitening](const Value& cells) {
        return divide(mapped(whitening, subtract(cells, drift)), scale);
    };
    return (discretiser.latents.back().cell_prior = std::make_shared<const CellPrior>(std::move(prior)))
        ->cells;
}

} // namespace bip
