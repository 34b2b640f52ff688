#include "runtime/fields/mesh.hpp"

#include "runtime/fields/blocks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bip {

Matrix nodal_slopes(std::size_t count) {
    const GaussRule& rule = gauss_rule(count);
    Matrix slopes(count, count);
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = 0; j < count; ++j) {
            if (i != j) {
                slopes(i, j) = rule.scales[j] / rule.scales[i] / (rule.nodes[i] - rule.nodes[j]);
                slopes(i, i) -= slopes(i, j);
            }
        }
    }
    return slopes;
}

double rounding_between(double low, double high) {
    return 8 * std::numeric_limits<double>::epsilon() * (std::abs(low) + std::abs(high));
}

Mesh Mesh::uniform(const Domain& domain, std::size_t pieces, std::size_t degree) {
    Mesh mesh{.degree = degree};
    for (std::size_t i = 0; i < pieces; ++i)
        mesh.breaks.push_back(domain.low[0] +
                              domain.length() * static_cast<double>(i) / static_cast<double>(pieces));
    mesh.breaks.push_back(domain.high[0]);
    return mesh;
}

std::size_t Mesh::piece_at(double point) const {
    const auto inner = std::span(breaks).subspan(1, pieces() - 1);
    return static_cast<std::size_t>(std::ranges::upper_bound(inner, point + tolerance()) - inner.begin());
}

Buffer Mesh::nodes() const {
    Buffer points;
    points.reserve(pieces() * (degree + 1));
    for (std::size_t piece = 0; piece < pieces(); ++piece)
        for (const double t : gauss_rule(degree + 1).nodes)
            points.push_back(breaks[piece] + t * width(piece));
    return points;
}

Buffer Mesh::weights() const {
    Buffer all;
    for (std::size_t piece = 0; piece < pieces(); ++piece)
        for (const double weight : gauss_rule(degree + 1).weights)
            all.push_back(weight * width(piece));
    return all;
}

Mesh Mesh::refined(std::size_t least) const {
    const double longest = (breaks.back() - breaks.front()) / static_cast<double>(least);
    Mesh fine{.degree = degree};
    for (std::size_t piece = 0; piece < pieces(); ++piece) {
        const double parts = std::max(1.0, std::ceil(width(piece) / longest - 1e-6));
        for (std::size_t part = 0; part < static_cast<std::size_t>(parts); ++part)
            fine.breaks.push_back(breaks[piece] + width(piece) * static_cast<double>(part) / parts);
    }
    fine.breaks.push_back(breaks.back());
    return fine;
}

Mesh Mesh::split(std::size_t parts) const {
    Mesh fine{{breaks.front()}, degree};
    for (std::size_t piece = 0; piece < pieces(); ++piece)
        for (std::size_t part = 1; part <= parts; ++part)
            fine.breaks.push_back(std::lerp(breaks[piece], breaks[piece + 1],
                                            static_cast<double>(part) / static_cast<double>(parts)));
    return fine;
}

Mesh Mesh::graded_towards(double place, unsigned level) const {
    Mesh near;
    for (int halvings = 2; halvings <= 12 + 4 * static_cast<int>(level); ++halvings) {
        const double distance = std::ldexp(breaks.back() - breaks.front(), -halvings);
        for (const double point : {place - distance, place + distance})
            if (distance > 1e3 * tolerance() && point > breaks.front() && point < breaks.back())
                near.breaks.push_back(point);
    }
    std::ranges::sort(near.breaks);
    return merged(*this, near);
}

Mesh merged(const Mesh& first, const Mesh& second) {
    Mesh mesh{.degree = std::max(first.degree, second.degree)};
    std::ranges::merge(first.breaks, second.breaks, std::back_inserter(mesh.breaks));
    const auto alike = [tolerance = first.tolerance()](double kept, double next) {
        return next - kept <= tolerance;
    };
    mesh.breaks.erase(std::ranges::unique(mesh.breaks, alike).begin(), mesh.breaks.end());
    return mesh;
}

Buffer midpoints(const Domain& domain, std::size_t count) {
    Buffer points(count);
    for (std::size_t i = 0; i < count; ++i)
        points[i] =
            domain.low[0] + domain.length() * (static_cast<double>(i) + 0.5) / static_cast<double>(count);
    return points;
}

Sparse interpolation_weights(const Mesh& mesh, std::span<const double> points) {
    const std::size_t count = mesh.degree + 1;
    Sparse matrix{mesh.pieces() * count};
    std::vector<double> values(count);
    for (const double point : points) {
        const std::size_t piece = mesh.piece_at(point);
        gauss_rule(count).lagrange((point - mesh.breaks[piece]) / mesh.width(piece), values);
        for (std::size_t i = 0; i < count; ++i)
            matrix.add(piece * count + i, values[i]);
        matrix.end_row();
    }
    return matrix;
}

OperatorRef interpolation(const Mesh& mesh, std::span<const double> points) {
    return pieces_operator(interpolation_weights(mesh, points));
}

} // namespace bip
