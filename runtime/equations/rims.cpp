// Inside a cell, u = extension · (u on its rim) + bubble / conductivity.
#include "runtime/equations/rims.hpp"

namespace bip {
namespace {

// One cell of unit conductivity, whose rim is held.
class UnitCell {
public:
    UnitCell(const Network& plane, Lattice::Node cell)
        : network_({first_pieces(plane.axes[0], cell[0]), first_pieces(plane.axes[1], cell[1])},
                   {true, true, true, true}, false),
          factor_(network_.new_factor()), conductances_(network_.conductances()) {
        plane_conductances(network_, 1)
            ->apply(Buffer(network_.elements(0) * network_.elements(1), 1), conductances_);
        factor_->factorise(conductances_, 0);
        const std::vector<std::size_t>& rim = network_.held;
        extension = Matrix(network_.nodes(), rim.size());
        rim_matrix = Matrix(rim.size(), rim.size());
        for (std::size_t k = 0; k < rim.size(); ++k) {
            Buffer values(network_.nodes());
            values[rim[k]] = -1;
            factor_->solve(outflow_of(values), values);
            values[rim[k]] = 1;
            const Buffer outflow = outflow_of(values);
            for (std::size_t node = 0; node < values.size(); ++node)
                extension(node, k) = values[node];
            for (std::size_t i = 0; i < rim.size(); ++i)
                rim_matrix(i, k) = outflow[rim[i]];
        }
    }

    // In each cell, the solution that is 0 on its rim.
    Buffer bubbles(const Lattice& whole, std::span<const double> loads) const {
        const Lattice own = network_.lattice();
        Buffer all(loads.size());
        Buffer right(own.nodes());
        Buffer solution(own.nodes());
        for (std::size_t cell = 0; cell < whole.cells(); ++cell) {
            const std::size_t corner = whole.index_of(whole.cell_at(cell));
            for (std::size_t node = 0; node < right.size(); ++node)
                right[node] = loads[corner + whole.index_of(own.node_at(node))];
            factor_->solve(right, solution);
            for (std::size_t node = 0; node < right.size(); ++node)
                all[corner + whole.index_of(own.node_at(node))] = solution[node];
        }
        return all;
    }

    Matrix extension;
    Matrix rim_matrix; // Schur's complement

private:
    static Mesh first_pieces(Mesh mesh, int count) {
        mesh.breaks.resize(static_cast<std::size_t>(count) + 1);
        return mesh;
    }

    Buffer outflow_of(std::span<const double> values) const {
        Buffer outflow(values.size());
        network_.add_outflow(outflow, 1, conductances_, values);
        return outflow;
    }

    Network network_;
    std::unique_ptr<NetworkFactor> factor_;
    Buffer conductances_;
};

} // namespace

Sparse cell_by_cell(const Lattice& to, const Lattice& from, const Matrix& weights,
                    std::span<const double> bubbles) {
    const std::vector<Lattice::Node> rim = from.rim_of({0, 0});
    const Lattice one_cell{to.cell};
    Sparse matrix{from.nodes() + from.cells()};
    for (std::size_t index = 0; index < to.nodes(); ++index) {
        const Lattice::Node node = to.node_at(index);
        const Lattice::Node corner = to.cell_of(node);
        const std::size_t cell = to.cell_index(corner);
        const std::span<const double> row =
            weights.row(one_cell.index_of({node[0] - corner[0], node[1] - corner[1]}));
        const std::size_t first = from.index_of(from.cell_at(cell));
        for (std::size_t k = 0; k < rim.size(); ++k)
            if (row[k] != 0)
                matrix.add(first + from.index_of(rim[k]), row[k]);
        if (!bubbles.empty() && bubbles[index] != 0)
            matrix.add(from.nodes() + cell, bubbles[index]);
        matrix.end_row();
    }
    return matrix;
}

bool is_condensable(const FlowInputs& inputs, Lattice::Node cell) {
    constexpr std::size_t most_extension_entries = std::size_t{1} << 22U;
    const Lattice lattice = inputs.network->lattice();
    return !inputs.conductances->is_constant && inputs.loads->is_constant &&
           inputs.held_values->is_constant && std::min(cell[0], cell[1]) > 1 && cell[0] < lattice.last[0] &&
           cell[1] < lattice.last[1] &&
           lattice.nodes() * 2 * static_cast<std::size_t>(cell[0] + cell[1]) <= most_extension_entries;
}

Value condensed_flow(const FlowInputs& inputs, Lattice::Node cell, const Value& conductivities) {
    const Network& plane = *inputs.network;
    Lattice lattice = plane.lattice();
    lattice.cell = cell;
    const UnitCell unit(plane, cell);
    const Buffer& loads = inputs.loads->entries;
    const OperatorRef extension =
        sparse_operator(cell_by_cell(lattice, lattice, unit.extension, unit.bubbles(lattice, loads)));
    RimSystem system{lattice, unit.rim_matrix, Buffer(extension->columns()), Buffer(lattice.nodes())};
    extension->adjoint(loads, system.loads);
    system.loads.resize(lattice.nodes());
    for (std::size_t k = 0; k < plane.held.size(); ++k)
        system.held_values[plane.held[k]] = inputs.held_values->entries[k];
    return mapped(extension, rim_flow(std::move(system), conductivities));
}

} // namespace bip
