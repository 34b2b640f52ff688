// The nodes of a grid in the plane, numbered with y fastest. If its elements are grouped in equal cells, only
// the nodes on the cells' rims are unknowns.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

namespace bip {

struct Lattice {
    using Node = std::array<int, 2>;

    Node last;                   // the elements along each axis
    std::array<bool, 4> is_held; // left, right, bottom, top
    bool is_periodic = false;
    Node cell{1, 1}; // its elements along each axis

    std::size_t nodes() const { return index_of(last) + 1; }
    std::size_t index_of(Node node) const {
        return static_cast<std::size_t>(node[0]) * static_cast<std::size_t>(last[1] + 1) +
               static_cast<std::size_t>(node[1]);
    }
    Node node_at(std::size_t index) const {
        return {static_cast<int>(index) / (last[1] + 1), static_cast<int>(index) % (last[1] + 1)};
    }
    bool holds(Node node) const {
        return (is_held[0] && node[0] == 0) || (is_held[1] && node[0] == last[0]) ||
               (is_held[2] && node[1] == 0) || (is_held[3] && node[1] == last[1]);
    }
    bool is_on_rim(Node node) const { return node[0] % cell[0] == 0 || node[1] % cell[1] == 0; }

    // A cell is named by its first node, and cells too are numbered with y fastest.
    std::size_t cells() const { return cell_index(cell_of(last)) + 1; }
    std::size_t cell_index(Node corner) const {
        return static_cast<std::size_t>(corner[0] / cell[0]) * static_cast<std::size_t>(last[1] / cell[1]) +
               static_cast<std::size_t>(corner[1] / cell[1]);
    }
    Node cell_at(std::size_t index) const {
        const int across = last[1] / cell[1];
        return {static_cast<int>(index) / across * cell[0], static_cast<int>(index) % across * cell[1]};
    }
    // The last of those that it touches.
    Node cell_of(Node node) const {
        return {std::min(node[0], last[0] - 1) / cell[0] * cell[0],
                std::min(node[1], last[1] - 1) / cell[1] * cell[1]};
    }
    std::vector<Node> rim_of(Node corner) const {
        std::vector<Node> rim;
        for (int x = 0; x <= cell[0]; ++x)
            for (int y = 0; y <= cell[1]; y += x % cell[0] == 0 ? 1 : cell[1])
                rim.push_back({corner[0] + x, corner[1] + y});
        return rim;
    }
};

} // namespace bip
