// The numbers of one expression in a picture.
#pragma once

#include "compiler/ir/node.hpp"
#include "runtime/sketch/curves.hpp"

namespace bip::repl {

// The draws of a random expression, or else its values.
struct Item {
    std::string name;
    Span span; // of its text
    NodeRef node;
    Places places;
    std::vector<double> values;
    std::optional<Matrix> draws;

    bool is_number() const { return node->type.drawn().is_number(); }
    bool is_vector() const { return node->type.kind == Type::Kind::array && !is_number(); }
    std::size_t size() const { return draws ? draws->columns : values.size(); }

    // Keeps these entries, which then lie at these places.
    void select(std::span<const std::size_t> picks, Places picked_places);
    // Gives each entry its place, and sorts them by it, as lines need. A missing place leaves its entry out.
    void put_against(const Places& unsorted);
    // Of each entry's draws.
    Curve means() const;
};

} // namespace bip::repl
