// Linear or bilinear finite elements, as a network: K is the sum, over links between neighbouring nodes, of
// conductance · (e_i − e_j)(e_i − e_j)ᵀ. The mass M is lumped at the nodes.
#pragma once

#include "runtime/equations/lattice.hpp"
#include "runtime/fields/mesh.hpp"

namespace bip {

// Of K + shift · M, on the nodes that are not held. Each thread has its own.
class NetworkFactor {
public:
    virtual ~NetworkFactor() = default;
    // False unless the matrix is finite and positive definite.
    virtual bool factorise(std::span<const double> conductances, double shift) = 0;
    // The solution is 0 at held nodes.
    virtual void solve(std::span<const double> right, std::span<double> solution) = 0;
};

struct Dissection;

// Nodes are numbered with y fastest. On a circle or torus both sides of the seam have nodes, and a factor
// joins them. Conductances come in families, each with an entry for every node, which is 0 where there is no
// link: the links along x from the node, those along y, and the two diagonals of the element that it begins.
class Network {
public:
    // `held_sides`: left, right, bottom, top.
    Network(std::vector<Mesh> meshes, std::array<bool, 4> held_sides, bool periodic);

    std::size_t nodes() const { return masses.size(); }
    std::size_t conductances() const { return (axes.size() == 1 ? 1 : 3) * nodes(); }
    std::size_t elements(std::size_t axis) const { return axis < axes.size() ? axes[axis].pieces() : 0; }
    Lattice lattice() const; // in the plane
    // Which of the held sides a node lies on.
    std::array<bool, 4> sides_of(std::size_t node) const;

    // sum += factor · K · values
    void add_outflow(std::span<double> sum, double factor, std::span<const double> conductances,
                     std::span<const double> values) const;
    // gradient −= ∂(first · K · second) / ∂conductances
    void subtract_link_products(std::span<double> gradient, std::span<const double> first,
                                std::span<const double> second) const;
    // sum += the diagonal of K
    void add_diagonal(std::span<double> sum, std::span<const double> conductances) const;

    std::unique_ptr<NetworkFactor> new_factor() const;
    double factor_cost() const;
    double solve_cost() const;

    std::vector<Mesh> axes;
    std::array<bool, 4> is_held;
    bool is_periodic;
    Buffer masses;
    std::vector<std::size_t> held; // nodes, rising

private:
    // Link n joins the nodes n + from and n + to.
    struct Links {
        std::size_t family;
        std::size_t from;
        std::size_t to;
    };

    std::vector<Links> links_;
    std::shared_ptr<const Dissection> dissection_; // in the plane
};

using NetworkRef = std::shared_ptr<const Network>;

// band_factor.cpp
std::unique_ptr<NetworkFactor> band_factor(const Network& line);

// conductances.cpp: Galerkin's conductances in the plane, from a conductivity's values at 1 or 3 Gauss nodes
// along each side of each of the equal elements.
OperatorRef plane_conductances(const Network& plane, std::size_t gauss_nodes);

} // namespace bip
