// What the sources of fields in the plane and their consumers share. They meet in a Tensor, on whose axes
// all that is known of one dimension can be used.
#pragma once

#include "runtime/fields/functionals.hpp"
#include "runtime/fields/plane/plane.hpp"
#include "runtime/operators/kronecker.hpp"

namespace bip {

// Some functions of one coordinate, as a field that is linear in their weights.
struct AxisFunctions {
    Value weights; // an input of no other graph
    Field sum;

    static AxisFunctions of(std::size_t count, const std::function<FieldSourceRef(const Value&)>& series);
    // Each is 1 at one node of the mesh, and 0 at the others.
    static AxisFunctions nodal(const Domain& side, const Mesh& mesh);

    // From the weights to a value that is linear in `sum`.
    OperatorRef map_to(const Value& linear) const;
    OperatorRef map_to(const Functionals& functionals) const { return map_to(functionals.of(sum)); }
};

// Σ weights[i, j] · f_i(x) · g_j(y)
struct Tensor {
    std::array<AxisFunctions, 2> axes;
    Value weights;

    static Tensor nodal(const Domain& domain, const std::array<Mesh, 2>& meshes, Value values);

    Value mapped_by(const OperatorRef& along_x, const OperatorRef& along_y) const;
    Value on_grid(std::span<const double> xs, std::span<const double> ys) const;
    Value at(std::span<const double> points) const;
};

// The lines across which a field may jump or bend, as a mesh of each side.
struct Lines {
    std::array<Mesh, 2> meshes;
    bool is_polynomial = false; // between them, of the meshes' degrees
    bool may_jump = false;      // across them, or along curves that they do not show

    static Lines none(const Domain& domain, bool is_polynomial);
    static Lines of(const Field& field);
    Lines with(const Lines& other) const;
    std::optional<CellGrid> steps_grid() const;
};

// Values on equal cells.
struct CellValues {
    CellGrid grid;
    Value values;
};

class PlaneSource : public FieldSource {
public:
    PlaneSource(const Domain& where, CellGrid cells, Lines breaks)
        : FieldSource(where, cells.size()), grid(cells), lines(std::move(breaks)) {}

    static const PlaneSource& of(const FieldSource& source) {
        return dynamic_cast<const PlaneSource&>(source);
    }

    // By default, each of these is that of its tensor.
    Value at(std::span<const double> points) const override { return tensor().at(points); }
    virtual Value on_grid(std::span<const double> xs, std::span<const double> ys) const;
    virtual Value moments_on(const std::array<Mesh, 2>& meshes) const;
    virtual FieldSourceRef partial_derivative(std::size_t axis) const;
    // Whether it is a known formula with an edge, a peak or a pole that its tensor does not hold.
    virtual bool is_rough() const { return false; }
    virtual bool is_known() const { return tensor().weights->is_constant; }

    Value at_unknown(const Value& points) const override;
    bool has_jumps() const override { return lines.is_polynomial && lines.meshes[0].degree == 0; }
    // The source itself, or near enough for integrals.
    const Tensor& tensor() const;
    // The same for integrals whose weights are smooth only over these lengths along each axis.
    virtual Tensor tensor_for(std::array<double, 2> /*lengths*/) const { return tensor(); }
    // The same on equal cells, for integrals whose weights are not products.
    CellValues steps(Quadrature& quadrature) const;

    CellGrid grid; // on which it is saved; empty if it has none of its own
    Lines lines;

protected:
    std::array<Mesh, 2> uniform_meshes(CellGrid cells) const;

private:
    virtual Value steps_on(CellGrid cells) const { return moments_on(uniform_meshes(cells)); }
    virtual Tensor make_tensor() const = 0;
    Pieces make_pieces() const final;

    mutable std::optional<Tensor> tensor_;
};

FieldSourceRef tensor_source(const Domain& domain, Tensor tensor, CellGrid grid, Lines lines);

// A row for each node of the mesh: the value there of the nearest polynomial on its piece.
Functionals nodal_moments(const Mesh& mesh);

// The distinct values of each coordinate, rising, and each point's places among them.
struct Coordinates {
    std::array<Buffer, 2> values;
    std::vector<IndexPair> pairs;

    explicit Coordinates(std::span<const double> points);
    // Whether the points are all the pairs, in order.
    bool is_grid() const;
};

// Each pair (x, y), with y running fastest.
Buffer all_pairs(std::span<const double> xs, std::span<const double> ys);

// The least multiple of `cells` that is at least `least`.
std::size_t multiple_of(std::size_t cells, std::size_t least);

// Raises a Fault if an integral would sample a field at more points than the limit.
void require_few_samples(std::size_t along_x, std::size_t along_y);

// interpolation.cpp
// The xs and the ys. Unless they are constant they are wrapped, or on a box are NaN outside it.
std::array<Value, 2> coordinates_in(const Domain& domain, const Value& points);
// The points with these coordinates; a number spreads.
Value paired(const Value& xs, const Value& ys);
// The polynomials with these nodal values, at points that depend on unknowns.
Value patches_at(const Domain& domain, const std::array<Mesh, 2>& meshes, const Value& values,
                 const Value& points);

} // namespace bip
