// Fields. Their sources and their consumers never name each other: in one dimension they meet in Pieces.
#pragma once

#include "runtime/fields/mesh.hpp"
#include "runtime/graph/value.hpp"

namespace bip {

// A polynomial on each piece of a mesh.
struct Pieces {
    Mesh mesh;
    Value values; // at the mesh's nodes
};

// How finely to compute what is not exact. Each level doubles the meshes.
struct Quadrature {
    unsigned level = 0;
    std::size_t finest = 0; // the most pieces that were chosen by `pieces`; 0 if all is exact

    std::size_t pieces(std::size_t at_level_zero) {
        finest = std::max(finest, at_level_zero << level);
        return at_level_zero << level;
    }
};

enum class Eigenbasis { fourier, cosine, sine };

struct MovingPieces;
class FieldSource;
using FieldSourceRef = std::shared_ptr<const FieldSource>;

class FieldSource {
public:
    explicit FieldSource(const Domain& where, std::size_t cells) : domain(where), resolution(cells) {}
    virtual ~FieldSource() = default;

    // The points are in the domain, and on a circle already wrapped.
    virtual Value at(std::span<const double> points) const = 0;
    // At points that depend on unknowns. By default, from its pieces.
    virtual Value at_unknown(const Value& points) const;
    // The source itself, or near enough for integrals.
    const Pieces& pieces() const;
    // Null unless it has breaks that depend on unknowns. Its `pieces` then hold only a projection of it.
    virtual const MovingPieces* moving() const { return nullptr; }
    virtual bool has_jumps() const = 0;
    // On a circle, false if it may jump at the seam though `has_jumps` says no. A sum of such may still
    // close.
    virtual bool is_periodic() const { return true; }

    // By default, that of its pieces.
    virtual FieldSourceRef derivative() const;
    // Null unless it is a finite series in this basis.
    virtual Value coefficients_in(Eigenbasis /*basis*/) const { return nullptr; }

    Domain domain;
    std::size_t resolution; // the cells on which it is saved; 0 if it has no grid of its own

private:
    virtual Pieces make_pieces() const = 0;

    mutable std::optional<Pieces> pieces_;
};

// A sum of sources, each times a number. Linear maps distribute over the terms.
struct Field {
    struct Term {
        FieldSourceRef source;
        Value factor;
    };
    std::vector<Term> terms; // at least one
    Value coefficients;      // of a series unknown; they mean nothing in a field computed from one

    static Field of(FieldSourceRef source) { return {{{std::move(source), filled(1)}}}; }

    const Domain& domain() const { return terms.front().source->domain; }
    std::size_t resolution() const;
    bool has_jumps() const;
    // The breaks and the highest degree of all the terms.
    Mesh mesh() const;
    bool is_known() const;
    bool has_moving_breaks() const;

    // Circles wrap, and a point outside an interval by rounding is moved to its end.
    Value at(std::span<const double> points) const;
    // Unless they are constant, these points must be in the domain.
    Value at(const Value& points) const;

    Value summed(const std::function<Value(const FieldSource&)>& linear) const;
    Field transformed(const std::function<FieldSourceRef(const FieldSourceRef&)>& linear) const;
};

Field operator+(Field sum, const Field& other);
Field operator*(const Value& factor, Field field);

// plane/dispatch.cpp: on any domain.
FieldSourceRef uniform_field(const Domain& domain, const Value& number);

// piecewise.cpp
// Of known values, one that is infinite reaches only the rows that read it.
Value sparsely_mapped(Sparse matrix, const Value& values);
FieldSourceRef piecewise(const Domain& domain, Pieces pieces, std::size_t resolution, bool has_jumps);
FieldSourceRef on_cells(const Domain& domain, const Value& values);
FieldSourceRef interpolated(const Domain& domain, std::span<const double> places, const Value& values);
FieldSourceRef antiderivative(const FieldSource& source);
Field antiderivative(const Field& field);
// Whether constant pieces fail to meet, by more than a thousandth of their size.
bool jumps_between(const Pieces& pieces, const Domain& domain);
// Raises a Fault if the field has jumps.
Field derivative(const Field& field);

// seam.cpp
bool jumps_at_seam(const Field& field);

} // namespace bip
