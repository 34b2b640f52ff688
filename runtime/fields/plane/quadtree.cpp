#include "runtime/fields/plane/quadtree.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

namespace bip {
namespace {

constexpr std::size_t finest_side = 4096;
constexpr std::size_t most_halves = 30'000; // of one size
constexpr double inset = 1e-7;              // of a corner, so that it is on this side of a break

// What the polynomials of a leaf's side add to the nodal moments of the pieces that it meets.
struct Overlap {
    std::size_t first = 0; // node of the mesh
    Matrix weights;        // a row for each of the mesh's nodes from there, a column for each of the leaf's

    Overlap(double low, double high, std::size_t nodes, const Mesh& mesh) {
        const std::size_t count = mesh.degree + 1;
        const std::size_t begin = mesh.piece_at(low);
        std::size_t end = begin + 1;
        while (end < mesh.pieces() && mesh.breaks[end] < high - mesh.tolerance())
            ++end;
        first = begin * count;
        weights = Matrix((end - begin) * count, nodes);
        const GaussRule& rule = gauss_rule((nodes + count) / 2);
        std::vector<double> own(nodes);
        std::vector<double> other(count);
        for (std::size_t piece = begin; piece < end; ++piece) {
            const double from = std::max(low, mesh.breaks[piece]);
            const double width = std::min(high, mesh.breaks[piece + 1]) - from;
            for (std::size_t node = 0; width > 0 && node < rule.nodes.size(); ++node) {
                const double point = from + width * rule.nodes[node];
                gauss_rule(nodes).lagrange((point - low) / (high - low), own);
                gauss_rule(count).lagrange((point - mesh.breaks[piece]) / mesh.width(piece), other);
                const double share = rule.weights[node] * width / mesh.width(piece);
                for (std::size_t i = 0; i < count; ++i)
                    add_scaled(weights.row((piece - begin) * count + i),
                               share * other[i] / gauss_rule(count).weights[i], own);
            }
        }
    }
};

} // namespace

Quadtree::Quadtree(const Function& function, const std::array<Mesh, 2>& lines, std::size_t least_roots)
    : roots_{lines[0].refined(least_roots), lines[1].refined(least_roots)} {
    const std::size_t count = roots_[0].pieces() * roots_[1].pieces();
    nodes_ = count > 200UZ * 200 ? 2 : 6;
    roots_[0].degree = roots_[1].degree = nodes_ - 1;
    at_ends_ = Matrix(2, nodes_);
    gauss_rule(nodes_).lagrange(inset, at_ends_.row(0));
    gauss_rule(nodes_).lagrange(1 - inset, at_ends_.row(1));

    std::vector<Rectangle> open;
    for (const auto [left, right] : roots_[0].breaks | std::views::pairwise)
        for (const auto [bottom, top] : roots_[1].breaks | std::views::pairwise)
            open.push_back({{left, bottom}, {right, top}});
    for (std::size_t side = least_roots; !open.empty(); side *= 2)
        open = examine(function, open, side >= finest_side);
}

// Any line through a rectangle parts its corners, so they test the polynomial of the nodes.
bool Quadtree::is_rough(std::span<const double> samples) const {
    for (std::size_t corner = 0; corner < 4; ++corner) {
        double predicted = 0;
        for (std::size_t i = 0; i < nodes_; ++i)
            for (std::size_t j = 0; j < nodes_; ++j)
                predicted += at_ends_(corner / 2, i) * at_ends_(corner % 2, j) * samples[i * nodes_ + j];
        if (!(std::abs(predicted - samples[nodes_ * nodes_ + corner]) <= 1e-5 * size_))
            return true;
    }
    return false;
}

// Keeps the smooth rectangles, and gives the quarters of the others.
std::vector<Quadtree::Rectangle> Quadtree::examine(const Function& function,
                                                   std::span<const Rectangle> rectangles, bool last) {
    constexpr std::size_t at_once = 512;
    const std::size_t inner = nodes_ * nodes_;
    std::vector<std::array<double, 2>> places;
    for (const double x : gauss_rule(nodes_).nodes)
        for (const double y : gauss_rule(nodes_).nodes)
            places.push_back({x, y});
    places.insert(places.end(),
                  {{inset, inset}, {inset, 1 - inset}, {1 - inset, inset}, {1 - inset, 1 - inset}});

    Buffer samples;
    Buffer points;
    for (const auto batch : rectangles | std::views::chunk(at_once)) {
        points.clear();
        for (const auto& [low, high] : batch)
            for (const auto [x, y] : places)
                points.insert(points.end(),
                              {low[0] + x * (high[0] - low[0]), low[1] + y * (high[1] - low[1])});
        samples.append_range(function(points));
    }
    if (size_ == 0)
        for (const double sample : samples)
            size_ += std::isfinite(sample) ? std::abs(sample) / static_cast<double>(samples.size()) : 0;

    const auto samples_of = [&](std::size_t i) {
        return std::span(samples).subspan(i * places.size(), places.size());
    };
    std::vector<bool> rough(rectangles.size());
    for (std::size_t i = 0; i < rough.size() && !last; ++i)
        rough[i] = is_rough(samples_of(i));
    const bool halves = 4 * static_cast<std::size_t>(std::ranges::count(rough, true)) <= most_halves;
    std::vector<Rectangle> quarters;
    for (std::size_t i = 0; i < rough.size(); ++i) {
        const auto& [low, high] = rectangles[i];
        if (halves && rough[i]) {
            const std::array middle{std::midpoint(low[0], high[0]), std::midpoint(low[1], high[1])};
            quarters.insert(quarters.end(), {{low, middle},
                                             {{low[0], middle[1]}, {middle[0], high[1]}},
                                             {{middle[0], low[1]}, {high[0], middle[1]}},
                                             {middle, high}});
        } else if (std::ranges::any_of(samples_of(i).first(inner), [](double value) { return value != 0; })) {
            leaves_.push_back(rectangles[i]);
            values_.append_range(samples_of(i).first(inner));
        }
    }
    return quarters;
}

Buffer Quadtree::moments_on(const std::array<Mesh, 2>& meshes) const {
    Matrix moments(meshes[0].pieces() * (meshes[0].degree + 1), meshes[1].pieces() * (meshes[1].degree + 1));
    std::array<std::map<std::pair<double, double>, Overlap>, 2> overlaps;
    for (std::size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
        const auto along = [&](std::size_t axis) -> const Overlap& {
            const double low = leaves_[leaf].low[axis];
            const double high = leaves_[leaf].high[axis];
            return overlaps[axis].try_emplace({low, high}, low, high, nodes_, meshes[axis]).first->second;
        };
        const Overlap& x = along(0);
        const Overlap& y = along(1);
        const MatrixView values{&values_[leaf * nodes_ * nodes_], nodes_, nodes_, nodes_};
        const Matrix part = product(product(x.weights.view(), values).view(), y.weights.transposed());
        for (std::size_t i = 0; i < part.rows; ++i)
            add_scaled(moments.row(x.first + i).subspan(y.first, part.columns), 1, part.row(i));
    }
    return std::move(moments.values);
}

} // namespace bip
