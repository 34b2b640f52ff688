// The types of the language.
#pragma once

#include "compiler/ir/data.hpp"

#include <array>

namespace bip {

struct Domain {
    enum class Kind { interval, circle, box, torus, naturals };

    Kind kind = Kind::interval;
    std::array<double, 2> low{0, 0};
    std::array<double, 2> high{1, 1};

    int dimension() const { return kind == Kind::box || kind == Kind::torus ? 2 : 1; }
    bool periodic() const { return kind == Kind::circle || kind == Kind::torus; }
    double length(std::size_t axis = 0) const { return high[axis] - low[axis]; }
};

// Equal but for rounding in the ends.
bool same_domain(const Domain& first, const Domain& second);

struct Type {
    // A sequence is a field on naturals(). A list is a bracket of mixed entries, such as a boundary.
    enum class Kind { error, array, field, string, table, domain, basis, kernel, space, function, list };

    Kind kind = Kind::error;
    Shape shape;      // of an array
    Domain domain;    // of a field, a domain or a basis
    bool law = false; // a law whose draws have the rest of this type

    static Type array(Shape shape = {}) { return {Kind::array, shape}; }
    static Type field(const Domain& domain) { return {Kind::field, {}, domain}; }

    bool is(Kind wanted) const { return kind == wanted && !law; }
    bool is_number() const { return is(Kind::array) && shape.rank == 0; }
    Type drawn() const { return {kind, shape, domain, false}; }
    Type as_law() const { return {kind, shape, domain, true}; }
};

// With an article, for messages: "a vector of 3", "a field on interval(0, 1)".
std::string describe(const Type& type);
std::string describe(const Domain& domain);

} // namespace bip
