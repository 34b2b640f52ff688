#include "runtime/equations/dissection.hpp"

#include <cstdlib>
#include <ranges>
#include <utility>

namespace bip {
namespace {

using Front = Dissection::Front;
using MeshNode = Lattice::Node;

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
    Dissector(const Lattice& plane, const Matrix& rim_matrix)
        : plane_(&plane), rim_matrix_(&rim_matrix), last_(plane.last), rows_(plane.nodes(), no_row) {}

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
        cells_.resize(plan_.fronts.size());
        if (!has_links())
            deal_cells();
        for (std::size_t front = 0; front < plan_.fronts.size(); ++front)
            find_rows(front);
        plan_.room = plan_.factor_size;
        place_remainder(plan_.fronts.size() - 1, plan_.factor_size);
        for (std::size_t front = 0; front < plan_.fronts.size(); ++front)
            find_places(front);
        return std::move(plan_);
    }

private:
    bool has_links() const { return rim_matrix_->rows == 0; }
    std::size_t index_of(MeshNode node) const { return plane_->index_of(node); }
    MeshNode mirrored(MeshNode node, unsigned lane) const {
        return {(lane & 1U) != 0 ? last_[0] - node[0] : node[0],
                (lane & 2U) != 0 ? last_[1] - node[1] : node[1]};
    }
    MeshNode mirrored_cell(MeshNode corner, unsigned lane) const {
        return {(lane & 1U) != 0 ? last_[0] - plane_->cell[0] - corner[0] : corner[0],
                (lane & 2U) != 0 ? last_[1] - plane_->cell[1] - corner[1] : corner[1]};
    }
    auto unknowns_in(const Box& box) const {
        return box.nodes() | std::views::filter([this](MeshNode node) { return plane_->is_on_rim(node); });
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

    std::span<const MeshNode> linked_pivots(std::size_t front) const {
        return has_links() ? pivots_[front] : std::span<const MeshNode>();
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
            for (const MeshNode node : unknowns_in(separator)) {
                front.rows.push_back(row_of(node) = static_cast<std::uint32_t>(nodes_.size()));
                nodes_.push_back(node);
                pivots.append_range(copies_of(node));
                std::array<bool, 4>& is_free = plan_.is_free.emplace_back();
                for (unsigned lane = 0; lane < 4; ++lane)
                    is_free[lane] = !plane_->holds(mirrored(node, lane));
            }
        }
        front.pivots = front.rows.size();
        plan_.fronts.push_back(std::move(front));
        return plan_.fronts.size() - 1;
    }

    // The separator is the line of nodes on the mirror, or the strip of cells, and the seam if there is one.
    std::size_t fold(const Box& box, std::size_t axis) {
        const int first = plane_->is_periodic ? 1 : box.low[axis];
        const int middle = std::max(last_[axis] / plane_->cell[axis] / 2 * plane_->cell[axis], first);
        const Box half = box.cut(axis, first, middle);
        const std::size_t own = axis == 0 ? fold(half, 1) : dissect(half);
        return add_front(
            {box.cut(axis, box.low[axis], first), box.cut(axis, middle, last_[axis] - middle + 1)},
            {{own}, {own, 1U << axis}});
    }

    // The lines between cells that cross the box: the first, and how many there are.
    std::pair<int, int> lines_in(const Box& box, std::size_t axis) const {
        const int step = plane_->cell[axis];
        const int first = (box.low[axis] + step - 1) / step;
        return {first, std::max((box.high[axis] + step - 1) / step - first, 0)};
    }

    int unknown_count(const Box& box) const {
        return box.length(0) * box.length(1) -
               (box.length(0) - lines_in(box, 0).second) * (box.length(1) - lines_in(box, 1).second);
    }

    std::size_t dissect(const Box& box) {
        constexpr int most_in_a_leaf = 5;
        if (unknown_count(box) <= most_in_a_leaf)
            return add_front({box}, {});
        const std::size_t axis = lines_in(box, 0).second >= lines_in(box, 1).second ? 0 : 1;
        const auto [first, count] = lines_in(box, axis);
        const int middle = (first + count / 2) * plane_->cell[axis];
        std::vector<Dissection::Child> children;
        for (const Box& side :
             {box.cut(axis, box.low[axis], middle), box.cut(axis, middle + 1, box.high[axis])})
            if (unknown_count(side) > 0)
                children.push_back({dissect(side)});
        return add_front({box.cut(axis, middle, middle + 1)}, std::move(children));
    }

    // A cell joins the first front that it touches, unless its mirror image brings it there from another
    // lane.
    void deal_cells() {
        std::vector<std::size_t> front_of; // each row
        for (std::size_t front = 0; front < plan_.fronts.size(); ++front)
            front_of.resize(front_of.size() + plan_.fronts[front].pivots, front);
        const auto first_front = [&](MeshNode corner) {
            std::size_t first = plan_.fronts.size();
            for (const MeshNode node : plane_->rim_of(corner))
                first = row_of(node) == no_row ? first : std::min(first, front_of[row_of(node)]);
            return first;
        };
        for (std::size_t cell = 0; cell < plane_->cells(); ++cell) {
            const MeshNode corner = plane_->cell_at(cell);
            const MeshNode image = mirrored_cell(corner, 3);
            const std::size_t front = first_front(corner);
            if (front < plan_.fronts.size() &&
                front == first_front({std::min(corner[0], image[0]), std::min(corner[1], image[1])}))
                cells_[front].push_back(corner);
        }
    }

    // A neighbour with no row is held, or is eliminated in another lane.
    void find_rows(std::size_t index) {
        Front& front = plan_.fronts[index];
        std::vector<std::uint32_t> rows;
        for (Dissection::Child& child : front.children) {
            const Front& earlier = plan_.fronts[child.front];
            for (const std::uint32_t row : std::span(earlier.rows).subspan(earlier.pivots))
                child.rows.push_back(row_of(mirrored(nodes_[row], child.mirror)));
            rows.append_range(child.rows);
        }
        for (const MeshNode corner : cells_[index])
            for (const MeshNode node : plane_->rim_of(corner))
                if (row_of(node) != no_row)
                    rows.push_back(row_of(node));
        for (const MeshNode pivot : linked_pivots(index))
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

    Dissection::Cell placed_cell(const Front& front, MeshNode corner) {
        Dissection::Cell cell{
            in_each_lane([&](unsigned lane) { return plane_->cell_index(mirrored_cell(corner, lane)); })};
        const std::vector<MeshNode> rim = plane_->rim_of(corner);
        for (std::size_t i = 0; i < rim.size(); ++i) {
            for (std::size_t j = i; j < rim.size() && row_of(rim[i]) != no_row; ++j) {
                if (row_of(rim[j]) == no_row)
                    continue;
                cell.places.push_back(place_of(front, row_of(rim[i]), row_of(rim[j])));
                cell.weights.push_back((*rim_matrix_)(i, j));
            }
        }
        return cell;
    }

    void find_places(std::size_t index) {
        Front& front = plan_.fronts[index];
        for (std::size_t k = 0; k < front.rows.size(); ++k)
            position_[front.rows[k]] = k;
        for (Dissection::Child& child : front.children)
            for (std::size_t column = 0; column < child.rows.size(); ++column)
                for (std::size_t row = column; row < child.rows.size(); ++row)
                    child.places.push_back(place_of(front, child.rows[row], child.rows[column]));
        for (const MeshNode corner : cells_[index])
            front.cells.push_back(placed_cell(front, corner));
        for (const MeshNode pivot : pivots_[index])
            front.nodes.push_back({row_of(pivot), in_each_lane([&](unsigned lane) {
                                       return index_of(mirrored(pivot, lane));
                                   })});
        for (const MeshNode pivot : linked_pivots(index)) {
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

    const Lattice* plane_;
    const Matrix* rim_matrix_;
    MeshNode last_;
    std::vector<std::uint32_t> rows_;           // of each node
    std::vector<MeshNode> nodes_;               // of each row
    std::vector<std::vector<MeshNode>> pivots_; // of each front, with their copies
    std::vector<std::vector<MeshNode>> cells_;  // of each front
    std::vector<std::size_t> position_;         // of each row, in the present front
    Dissection plan_;
};

} // namespace

Dissection dissected(const Lattice& lattice, const Matrix& rim_matrix) {
    return Dissector(lattice, rim_matrix).plan();
}

} // namespace bip
