#include "runtime/equations/network.hpp"

#include "runtime/equations/frontal_factor.hpp"

#include <utility>

namespace bip {
namespace {

// Half of each element's width goes to each of its ends.
Buffer lumped(const Mesh& mesh) {
    Buffer masses(mesh.breaks.size());
    for (std::size_t piece = 0; piece < mesh.pieces(); ++piece) {
        masses[piece] += mesh.width(piece) / 2;
        masses[piece + 1] += mesh.width(piece) / 2;
    }
    return masses;
}

class PlaneFactor final : public NetworkFactor {
public:
    PlaneFactor(const Network& plane, const Dissection& plan)
        : plane_(&plane), factor_(plan), sources_(4 * plane.nodes()) {}

    bool factorise(std::span<const double> conductances, double shift) override {
        std::ranges::copy(conductances, sources_.begin());
        const std::span<double> diagonal = std::span(sources_).last(plane_->nodes());
        std::ranges::fill(diagonal, 0);
        plane_->add_diagonal(diagonal, conductances);
        // A diagonal link has the sign of its element's conductivity.
        const std::span<const double> diagonal_links = conductances.last(diagonal.size());
        double faults = 0;
#pragma omp simd reduction(+ : faults)
        for (std::size_t node = 0; node < diagonal.size(); ++node) {
            diagonal[node] = -diagonal[node] - shift * plane_->masses[node];
            faults += diagonal_links[node] >= 0 ? 0 : 1;
        }
        return faults == 0 && factor_.factorise(sources_);
    }

    void solve(std::span<const double> right, std::span<double> solution) override {
        factor_.solve(right, solution);
    }

private:
    const Network* plane_;
    FrontalFactor factor_;
    Buffer sources_;
};

} // namespace

Network::Network(std::vector<Mesh> meshes, std::array<bool, 4> held_sides, bool periodic)
    : axes(std::move(meshes)), is_held(held_sides), is_periodic(periodic) {
    const Buffer across = axes.size() == 2 ? lumped(axes[1]) : Buffer{1};
    for (const double first : lumped(axes[0]))
        for (const double second : across)
            masses.push_back(first * second);
    for (std::size_t node = 0; node < nodes(); ++node)
        if (std::ranges::contains(sides_of(node), true))
            held.push_back(node);
    const std::size_t stride = across.size();
    links_ = {{0, 0, stride}};
    if (axes.size() == 2) {
        links_.insert(links_.end(), {{1, 0, 1}, {2, 0, stride + 1}, {2, 1, stride}});
        dissection_ = std::make_shared<const Dissection>(dissected(lattice()));
    }
}

Lattice Network::lattice() const {
    return {{static_cast<int>(elements(0)), static_cast<int>(elements(1))}, is_held, is_periodic};
}

std::array<bool, 4> Network::sides_of(std::size_t node) const {
    const std::size_t x = node / (elements(1) + 1);
    const std::size_t y = node % (elements(1) + 1);
    return {is_held[0] && x == 0, is_held[1] && x == elements(0), is_held[2] && y == 0,
            is_held[3] && y == elements(1)};
}

void Network::add_outflow(std::span<double> sum, double factor, std::span<const double> conductances,
                          std::span<const double> values) const {
    for (const Links links : links_) {
        const std::span<const double> own = conductances.subspan(links.family * nodes(), nodes() - links.to);
        for (const std::size_t here : {links.from, links.to}) {
            const std::size_t there = links.from + links.to - here;
#pragma omp simd
            for (std::size_t n = 0; n < own.size(); ++n)
                sum[n + here] += factor * own[n] * (values[n + here] - values[n + there]);
        }
    }
}

void Network::subtract_link_products(std::span<double> gradient, std::span<const double> first,
                                     std::span<const double> second) const {
    for (const Links links : links_) {
        const std::span<double> own = gradient.subspan(links.family * nodes(), nodes() - links.to);
#pragma omp simd
        for (std::size_t n = 0; n < own.size(); ++n)
            own[n] -= (first[n + links.from] - first[n + links.to]) *
                      (second[n + links.from] - second[n + links.to]);
    }
}

void Network::add_diagonal(std::span<double> sum, std::span<const double> conductances) const {
    for (const auto& [family, from, to] : links_)
        for (const std::size_t end : {from, to})
            add_scaled(sum.subspan(end, nodes() - to), 1,
                       conductances.subspan(family * nodes(), nodes() - to));
}

std::unique_ptr<NetworkFactor> Network::new_factor() const {
    return dissection_ ? std::make_unique<PlaneFactor>(*this, *dissection_) : band_factor(*this);
}

double Network::factor_cost() const {
    return dissection_ ? dissection_->cost : 10 * static_cast<double>(nodes());
}

double Network::solve_cost() const {
    return static_cast<double>(4 * nodes() + (dissection_ ? 2 * dissection_->factor_size : 0));
}

} // namespace bip
