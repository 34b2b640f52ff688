#include "runtime/fields/plane/quadtree.hpp"

#include <cmath>
#include <map>
#include <ranges>
#include <utility>

namespace bip {
namespace {

constexpr std::size_t finest_side =
    4096; // unless much of the mass is still in doubt, or the values are great
constexpr std::size_t last_side = 1UZ << 32U;
constexpr std::size_t most_rough = 7500; // of one size that are halved
constexpr std::size_t most_tall = 500;
constexpr double inset = 1e-7; // of a corner, so that it is on this side of a break

double area_of(const Region& region) {
    return region[0].width() * region[1].width();
}

// Places nearer a side than this may round to its other side.
double margin_of(Bounds side) {
    return std::max(inset * side.width(), rounding_between(side.low, side.high));
}

Region with_margins(const Region& region, double sign) {
    return {region[0].widened(sign * margin_of(region[0])), region[1].widened(sign * margin_of(region[1]))};
}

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

Quadtree::Quadtree(const TaggedFunction& function, const std::array<Mesh, 2>& lines, std::size_t least_roots)
    : function_{function, Trace(function)},
      roots_{lines[0].refined(least_roots), lines[1].refined(least_roots)} {
    const std::size_t count = roots_[0].pieces() * roots_[1].pieces();
    nodes_ = count > 200UZ * 200 ? 2 : 6;
    roots_[0].degree = roots_[1].degree = nodes_ - 1;
    at_ends_ = Matrix(2, nodes_);
    gauss_rule(nodes_).lagrange(inset, at_ends_.row(0));
    gauss_rule(nodes_).lagrange(1 - inset, at_ends_.row(1));

    std::vector<Region> regions;
    for (const auto [left, right] : roots_[0].breaks | std::views::pairwise) {
        for (const auto [bottom, top] : roots_[1].breaks | std::views::pairwise) {
            regions.push_back({{{left, right}, {bottom, top}}});
            area_ += area_of(regions.back());
        }
    }
    const double share = std::max(roots_[0].tolerance() / (lines[0].breaks.back() - lines[0].breaks.front()),
                                  roots_[1].tolerance() / (lines[1].breaks.back() - lines[1].breaks.front()));
    std::vector<double> doubts; // at each level
    for (std::size_t side = least_roots; !regions.empty(); side *= 2) {
        const Buffer samples = samples_on(regions);
        const std::vector<Open> open = keep_smooth(regions, samples);
        doubts.push_back(
            std::ranges::fold_left(open | std::views::transform(&Open::doubt), 0.0, std::plus<>()));
        if (side < last_side && 1e3 * share * static_cast<double>(side) < 1) {
            regions = quarters_of(open, side < finest_side || doubts.back() > 0.01 * mass_);
            continue;
        }
        // What is left beside a pole at a point must be slight, and falling.
        const double earlier = doubts[doubts.size() - std::min(doubts.size(), 11UZ)];
        leftovers_.need_lines |= !(doubts.back() <= std::min(1e-6 * mass_, 0.1 * earlier));
        for (const Open& last : open)
            keep(last.region, last.values);
        break;
    }
    transects_ = leftovers_.transects(function_, lines, nodes_, mass_);
}

// For each rectangle, its pairs of nodes and then its corners.
Buffer Quadtree::samples_on(std::span<const Region> regions) const {
    constexpr std::size_t at_once = 512;
    const std::vector<double>& nodes = gauss_rule(nodes_).nodes;
    Buffer samples;
    for (const auto batch : regions | std::views::chunk(at_once)) {
        Buffer xs((nodes_ * nodes_ + 4) * batch.size());
        Buffer ys(xs.size());
        std::size_t next = 0;
        const auto put = [&](double x, double y) {
            xs[next] = x;
            ys[next++] = y;
        };
        for (const Region& region : batch) {
            for (const double x : nodes)
                for (const double y : nodes)
                    put(region[0].low + x * region[0].width(), region[1].low + y * region[1].width());
            const Region inside = with_margins(region, -1);
            for (const double x : {inside[0].low, inside[0].high})
                for (const double y : {inside[1].low, inside[1].high})
                    put(x, y);
        }
        samples.append_range(function_.at(constant(std::move(xs)), constant(std::move(ys)))->entries);
    }
    return samples;
}

// Any line through a rectangle parts its corners, so they test the polynomial of the nodes.
double Quadtree::misfit_of(std::span<const double> samples) const {
    double misfit = 0;
    for (std::size_t corner = 0; corner < 4; ++corner) {
        double predicted = 0;
        for (std::size_t i = 0; i < nodes_; ++i)
            for (std::size_t j = 0; j < nodes_; ++j)
                predicted += at_ends_(corner / 2, i) * at_ends_(corner % 2, j) * samples[i * nodes_ + j];
        misfit = std::max(std::abs(predicted - samples[nodes_ * nodes_ + corner]), misfit);
    }
    return misfit;
}

double Quadtree::mass_on(const Region& region, std::span<const double> values) const {
    double sum = 0;
    for (const double value : values)
        sum += std::isfinite(value) ? std::abs(value) : 0;
    return sum * area_of(region) / static_cast<double>(nodes_ * nodes_);
}

void Quadtree::keep(const Region& region, std::span<const double> values) {
    if (std::ranges::all_of(values, [](double value) { return value == 0; }))
        return;
    leftovers_.need_lines |= !std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
    kept_mass_ += mass_on(region, values);
    leaves_.push_back(region);
    values_.append_range(values);
}

std::vector<Quadtree::Open> Quadtree::keep_smooth(std::span<const Region> regions,
                                                  std::span<const double> samples) {
    const std::size_t inner = nodes_ * nodes_;
    const auto samples_of = [&](std::size_t i) { return samples.subspan(i * (inner + 4), inner + 4); };
    mass_ = kept_mass_;
    for (std::size_t i = 0; i < regions.size(); ++i)
        mass_ += mass_on(regions[i], samples_of(i).first(inner));
    std::vector<Open> open;
    for (std::size_t i = 0; i < regions.size(); ++i) {
        const auto values = samples_of(i).first(inner);
        const auto [least, most] = std::ranges::minmax(values);
        const double size = std::max({mass_ / area_, least, -most});
        const double allowed = std::max(1e-5 * size, 1e-9 * mass_ / area_of(regions[i]));
        const double misfit = misfit_of(samples_of(i));
        is_smooth_ = is_smooth_ && misfit <= 1e-9 * size;
        const bool is_held =
            misfit <= allowed && !(function_.trace.over(with_margins(regions[i], -1)).hidden > allowed);
        const double bound = is_held && misfit <= 1e-5 * size
                                 ? 0
                                 : function_.trace.over(with_margins(regions[i], 1)).range.size();
        if (is_held && !std::isinf(bound)) {
            keep(regions[i], values);
            continue;
        }
        is_smooth_ = is_smooth_ && std::isinf(bound);
        open.push_back({regions[i], values, std::max({bound, most, -least}),
                        area_of(regions[i]) * (most - least), std::isinf(bound)});
    }
    return open;
}

// It halves them all, or else the tall ones, or else the unbounded ones: the first of these that are few.
std::vector<Region> Quadtree::quarters_of(std::span<const Open> open, bool wants_all) {
    const auto is_tall = [&](const Open& one) { return one.height > 8 * mass_ / area_; };
    const auto are_few = [&](auto is_chosen) {
        return std::cmp_less_equal(std::ranges::count_if(open, is_chosen), most_tall);
    };
    const bool halves_all = wants_all && open.size() <= most_rough;
    const bool halves_tall = are_few(is_tall);
    const bool halves_unbounded = are_few(&Open::is_unbounded);
    std::vector<Region> quarters;
    for (const Open& one : open) {
        const auto& [x, y] = one.region;
        if (halves_all || (halves_tall && is_tall(one)) || (halves_unbounded && one.is_unbounded)) {
            for (const Bounds across : {Bounds{x.low, x.middle()}, {x.middle(), x.high}})
                for (const Bounds along : {Bounds{y.low, y.middle()}, {y.middle(), y.high}})
                    quarters.push_back({across, along});
        } else {
            keep(one.region, one.values);
            (one.is_unbounded ? leftovers_.unbounded : leftovers_.bounded).push_back(one.region);
        }
    }
    return quarters;
}

Buffer Quadtree::moments_on(const std::array<Mesh, 2>& meshes) const {
    if (transects_)
        return transects_->moments_on(meshes);
    Matrix moments(meshes[0].pieces() * (meshes[0].degree + 1), meshes[1].pieces() * (meshes[1].degree + 1));
    std::array<std::map<std::pair<double, double>, Overlap>, 2> overlaps;
    for (std::size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
        const auto along = [&](std::size_t axis) -> const Overlap& {
            const auto [low, high] = leaves_[leaf][axis];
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
