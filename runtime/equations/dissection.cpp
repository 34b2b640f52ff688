#include "runtime/equations/dissection.hpp"

#include <cstdlib>
#include <ranges>

namespace bip {
namespace {

using Front = Dissection::Front;
using MeshNode = std::array<int, 2>;

// The nodes from `low` up to, but not including, `high`.
struct Box {
    MeshNode low;
    MeshNode high;

    int length(std::size_t axis) const { return std::max(high[axis] - low[axis], 0); }
    Box cut(std::size_t axis, int from, int to) const {
        Box part = *this;
        part.low[axis] = from;
        part.high[axis] = to;
        return part;
    }
    auto nodes() const {
        return std::views::iota(0, length(0) * length(1)) | std::views::transform([box = *this](int k) {
                   return MeshNode{box.low[0] + k / box.length(1), box.low[1] + k % box.length(1)};
               });
    }
};

constexpr std::uint32_t no_row = -1;

// Nodes are as lane 0 sees them.
class Dissector {
public:
    explicit Dissector(const Network& plane)
        : plane_(&plane), last_{static_cast<int>(plane.elements(0)), static_cast<int>(plane.elements(1))},
          rows_(plane.nodes(), no_row) {}

    Dissection plan() && {
        Box all{{0, 0}, {last_[0] + 1, last_[1] + 1}};
        for (const std::size_t axis : {0, 1}) {
            if (plane_->is_held[2 * axis] && plane_->is_held[2 * axis + 1])
                all = all.cut(axis, 1, last_[axis]);
            else if (plane_->is_periodic)
                all = all.cut(axis, 0, last_[axis]);
        }
        fold(all, 0);
        position_.resize(plan_.is_free.size());
        for (std::size_t front = 0; front < plan_.fronts.size(); ++front)
            find_rows(plan_.fronts[front], pivots_[front]);
        plan_.room = plan_.factor_size;
        place_remainder(plan_.fronts.size() - 1, plan_.factor_size);
        for (std::size_t front = 0; front < plan_.fronts.size(); ++front)
            find_places(plan_.fronts[front], pivots_[front]);
        return std::move(plan_);
    }

private:
    std::size_t index_of(MeshNode node) const {
        return static_cast<std::size_t>(node[0]) * (plane_->elements(1) + 1) +
               static_cast<std::size_t>(node[1]);
    }
    MeshNode mirrored(MeshNode node, unsigned lane) const {
        return {(lane & 1U) != 0 ? last_[0] - node[0] : node[0],
                (lane & 2U) != 0 ? last_[1] - node[1] : node[1]};
    }
    std::uint32_t& row_of(MeshNode node) {
        return rows_[index_of(plane_->is_periodic ? MeshNode{node[0] % last_[0], node[1] % last_[1]} : node)];
    }
    static LaneIndexes in_each_lane(const auto& index) {
        return {std::uint32_t(index(0)), std::uint32_t(index(1)), std::uint32_t(index(2)),
                std::uint32_t(index(3))};
    }

    // A node on a seam stands for the nodes on both of its sides.
    std::vector<MeshNode> copies_of(MeshNode node) const {
        std::vector<MeshNode> copies{node};
        for (const std::size_t axis : {0, 1})
            for (std::size_t k = plane_->is_periodic && node[axis] == 0 ? copies.size() : 0; k-- > 0;)
                copies.push_back(mirrored(copies[k], 1U << axis));
        return copies;
    }

    // With the node itself.
    auto neighbours_of(MeshNode node) const {
        return Box{{std::max(node[0] - 1, 0), std::max(node[1] - 1, 0)},
                   {std::min(node[0], last_[0] - 1) + 2, std::min(node[1], last_[1] - 1) + 2}}
            .nodes();
    }

    std::size_t source_of(MeshNode first, MeshNode second) const {
        constexpr std::array<std::size_t, 4> families{3, 0, 1, 2}; // by the axes along which the nodes differ
        const std::size_t family =
            families[std::abs(first[0] - second[0]) + 2 * std::abs(first[1] - second[1])];
        return family * plane_->nodes() +
               index_of({std::min(first[0], second[0]), std::min(first[1], second[1])});
    }

    std::size_t add_front(std::initializer_list<Box> separators, std::vector<Dissection::Child> children) {
        Front front{.children = std::move(children)};
        std::vector<MeshNode>& pivots = pivots_.emplace_back();
        for (const Box& separator : separators) {
            for (const MeshNode node : separator.nodes()) {
                front.rows.push_back(row_of(node) = static_cast<std::uint32_t>(nodes_.size()));
                nodes_.push_back(node);
                pivots.append_range(copies_of(node));
                std::array<bool, 4>& is_free = plan_.is_free.emplace_back();
                for (unsigned lane = 0; lane < 4; ++lane)
                    is_free[lane] =
                        !std::ranges::contains(plane_->sides_of(index_of(mirrored(node, lane))), true);
            }
        }
        front.pivots = front.rows.size();
        plan_.fronts.push_back(std::move(front));
        return plan_.fronts.size() - 1;
    }

    // The separator is the line of nodes on the mirror, or the two beside it, and the seam if there is one.
    std::size_t fold(const Box& box, std::size_t axis) {
        const int first = plane_->is_periodic ? 1 : box.low[axis];
        const int middle = std::max(last_[axis] / 2, first);
        const Box half = box.cut(axis, first, middle);
        const std::size_t own = axis == 0 ? fold(half, 1) : dissect(half);
        return add_front(
            {box.cut(axis, box.low[axis], first), box.cut(axis, middle, last_[axis] - middle + 1)},
            {{own}, {own, 1U << axis}});
    }

    std::size_t dissect(const Box& box) {
        constexpr int most_in_a_leaf = 4;
        if (box.length(0) * box.length(1) <= most_in_a_leaf)
            return add_front({box}, {});
        const std::size_t axis = box.length(0) >= box.length(1) ? 0 : 1;
        const int middle = box.low[axis] + box.length(axis) / 2;
        const std::size_t first = dissect(box.cut(axis, box.low[axis], middle));
        const std::size_t second = dissect(box.cut(axis, middle + 1, box.high[axis]));
        return add_front({box.cut(axis, middle, middle + 1)}, {{first}, {second}});
    }

    // A neighbour with no row is held, or is eliminated in another lane.
    void find_rows(Front& front, std::span<const MeshNode> pivots) {
        std::vector<std::uint32_t> rows;
        for (Dissection::Child& child : front.children) {
            const Front& earlier = plan_.fronts[child.front];
            for (const std::uint32_t row : std::span(earlier.rows).subspan(earlier.pivots))
                child.rows.push_back(row_of(mirrored(nodes_[row], child.mirror)));
            rows.append_range(child.rows);
        }
        for (const MeshNode pivot : pivots)
            for (const MeshNode neighbour : neighbours_of(pivot))
                if (row_of(neighbour) != no_row && row_of(neighbour) > row_of(pivot))
                    rows.push_back(row_of(neighbour));
        front.rows.append_range(rows);
        std::ranges::sort(front.rows);
        front.rows.erase(std::ranges::unique(front.rows).begin(), front.rows.end());
        front.panel = std::exchange(plan_.factor_size, plan_.factor_size + front.panel_size());
        const auto size = static_cast<double>(front.rows.size());
        plan_.cost += size * size * (1 + static_cast<double>(front.pivots) / 4);
    }

    // As on a stack: a front's children lie above it, the second above the first.
    void place_remainder(std::size_t index, std::size_t place) {
        Front& front = plan_.fronts[index];
        front.remainder = place;
        place += front.remainder_size();
        plan_.room = std::max(plan_.room, place);
        for (const Dissection::Child& child : front.children) {
            if (child.mirror == 0)
                place_remainder(child.front, place);
            place += plan_.fronts[child.front].remainder_size();
        }
    }

    std::uint32_t place_of(const Front& front, std::uint32_t first, std::uint32_t second) const {
        const auto [column, row] = std::minmax(position_[first], position_[second]);
        const std::size_t start = column < front.pivots ? front.panel : front.remainder - front.panel_size();
        return static_cast<std::uint32_t>(start + column_base(column, front.rows.size()) + row);
    }

    void find_places(Front& front, std::span<const MeshNode> pivots) {
        for (std::size_t k = 0; k < front.rows.size(); ++k)
            position_[front.rows[k]] = k;
        for (Dissection::Child& child : front.children)
            for (std::size_t column = 0; column < child.rows.size(); ++column)
                for (std::size_t row = column; row < child.rows.size(); ++row)
                    child.places.push_back(place_of(front, child.rows[row], child.rows[column]));
        for (const MeshNode pivot : pivots) {
            front.nodes.push_back({row_of(pivot), in_each_lane([&](unsigned lane) {
                                       return index_of(mirrored(pivot, lane));
                                   })});
            for (const MeshNode other : neighbours_of(pivot)) {
                if (row_of(other) == no_row || row_of(other) < row_of(pivot))
                    continue;
                const auto source = [&](unsigned lane) {
                    return source_of(mirrored(pivot, lane), mirrored(other, lane));
                };
                front.matrix.push_back({place_of(front, row_of(pivot), row_of(other)), in_each_lane(source)});
            }
        }
    }

    const Network* plane_;
    MeshNode last_;
    std::vector<std::uint32_t> rows_;           // of each node
    std::vector<MeshNode> nodes_;               // of each row
    std::vector<std::vector<MeshNode>> pivots_; // of each front, with their copies
    std::vector<std::size_t> position_;         // of each row, in the present front
    Dissection plan_;
};

} // namespace

Dissection dissected(const Network& plane) {
    return Dissector(plane).plan();
}

} // namespace bip
