// Flow through cells of one conductivity each, against the solver that knows nothing of cells.
#include "runtime/equations/rims.hpp"
#include "runtime/graph/cost.hpp"
#include "tests/runtime/equations/gradient.hpp"

#include <catch2/catch.hpp>

namespace bip::testing {
namespace {

// Its source and its held values are smooth, and have no symmetry.
struct CellProblem {
    CellProblem(Lattice::Node cells, Lattice::Node cell, unsigned sides)
        : conductivities(new_input(static_cast<std::size_t>(cells[0]) * cells[1])) {
        const auto bit = [&](unsigned side) { return (sides >> side & 1U) != 0; };
        const auto mesh = [&](std::size_t axis) {
            return Mesh::uniform({}, static_cast<std::size_t>(cells[axis]) * cell[axis]);
        };
        const auto network = std::make_shared<const Network>(
            std::vector{mesh(0), mesh(1)}, std::array{bit(0), bit(1), bit(2), bit(3)}, false);
        Lattice lattice = network->lattice();
        lattice.cell = cell;
        std::vector<std::size_t> owners;
        Buffer loads = network->masses;
        Buffer held;
        for (std::size_t index = 0; index < lattice.nodes(); ++index) {
            const Lattice::Node node = lattice.node_at(index);
            const double height = 1.0 * node[0] / lattice.last[0] + 2.0 * node[1] / lattice.last[1];
            loads[index] *= 5 - height;
            if (lattice.holds(node))
                held.push_back(height / 4);
            if (node[0] < lattice.last[0] && node[1] < lattice.last[1])
                owners.push_back(lattice.cell_index(node));
        }
        const FlowInputs inputs{network,
                                mapped(plane_conductances(*network, 1), gathered(conductivities, owners)),
                                constant(loads), constant(held)};
        REQUIRE(is_condensable(inputs, cell));
        whole = steady_flow(inputs);
        condensed = condensed_flow(inputs, cell, conductivities);
    }

    // The largest difference from the whole solution, over its largest entry.
    double error_of(const Value& solution) const {
        Random random(1);
        Buffer drawn(conductivities->size);
        std::ranges::generate(drawn, [&] { return 0.3 + random.uniform(); });
        Replacements known{{conductivities.get(), constant(drawn)}};
        const Buffer exact = with_replaced(whole, known)->entries;
        return distance(with_replaced(solution, known)->entries, exact) / std::ranges::max(exact);
    }

    Value conductivities;
    Value whole;
    Value condensed;
};

} // namespace

TEST_CASE("eliminating the insides of cells changes nothing, for any number of them and any sides held") {
    for (const Lattice::Node cells : {Lattice::Node{2, 2}, {2, 3}, {3, 2}, {3, 3}, {4, 7}, {9, 6}})
        for (const Lattice::Node cell : {Lattice::Node{2, 2}, {4, 3}})
            for (unsigned sides = 1; sides < 16; ++sides) {
                CAPTURE(cells, cell, sides);
                const CellProblem problem(cells, cell, sides);
                CHECK(problem.error_of(problem.condensed) < 1e-11);
            }
}

TEST_CASE("the stand-ins for that flow come nearer to it, and cost more") {
    for (const unsigned sides : {1, 6, 15}) {
        CAPTURE(sides);
        const CellProblem problem({4, 5}, {8, 7}, sides);
        double error = 0.02;
        double cost = 0;
        for (const unsigned fineness : {0, 1, 2}) {
            const std::vector<Value> stand_in = with_stand_ins(std::array{problem.condensed}, fineness);
            REQUIRE(stand_in.size() == 1);
            const double error_before = std::exchange(error, problem.error_of(stand_in.front()));
            const double cost_before = std::exchange(cost, counted_cost(stand_in));
            CHECK(error < error_before);
            CHECK(cost > cost_before);
        }
        CHECK(with_stand_ins(std::array{problem.condensed}, 3).empty());
    }
}

TEST_CASE("its gradient matches differences") {
    const std::string model = R"(
domain D = box([0, 1], [0, 2])
let ps = [[0.25, 0.55], [0.5, 1.5], [0.7, 1.1], [1, 0.5]]
prior k ~ iid(lognormal(0, 0.5), 12))";
    const std::string solution =
        GENERATE("diffusion(field(D, reshape(k, 3, 4)), 5, 12)(ps)",
                 R"(diffusion(exp(field(D, reshape(k, 6, 2))), 5, [12, 10], [1, "insulated", 0, 2])(ps))");
    INFO(solution);
    CHECK(gradient_error(model, solution) < 1e-6);
}

} // namespace bip::testing
