// From the IR to a graph of array steps. It is the one evaluator: what has no unknowns comes out constant.
#pragma once

#include "compiler/fault.hpp"
#include "runtime/fields/adaptive.hpp"
#include "runtime/fields/bases.hpp"
#include "runtime/program/latents.hpp"

namespace bip {

// location + scale · ξ, or location + scale · factor ξ for correlated normals, with ξ of the standard laws.
struct PlacedLaw {
    EntryLaws standard;
    Value location = filled(0);
    Value scale = filled(1);
    Value factor; // lower triangular, or null
    std::size_t count = 1;
    bool is_sorted = false; // whether the entries of ξ are put in rising order
};

// What is asked of a law of numbers.
struct Draws {
    std::size_t count = 1; // independent ones, if it is a scalar law
    double power = 1;      // of convolution: the length of a Lévy process's cell
};

// The arguments of the formulas that are being evaluated, each at many points at once.
struct Frame;
using FrameRef = std::shared_ptr<Frame>;

// Methods raise a Fault, at its place, for what is out of range or cannot be computed.
class Discretiser {
public:
    // With a seed, each unknown is drawn from its prior as it is met, so that everything is constant.
    explicit Discretiser(unsigned level = 0, std::optional<std::uint64_t> seed = std::nullopt)
        : quadrature{level}, seed_(seed) {}
    // Its fields point back at it.
    Discretiser(const Discretiser&) = delete;
    Discretiser& operator=(const Discretiser&) = delete;

    Value value(const NodeRef& node);
    Field field(const NodeRef& node);
    // A number is spread over the domain. A law is drawn from.
    Field field_on(const Domain& domain, const NodeRef& node);
    Basis basis(const NodeRef& node);
    // Of an input whose dependence on unknowns the runtime cannot follow. `role` names it: "the points".
    Buffer known(const NodeRef& node, std::string_view role);

    // A function node of one number, the point, or of two, the tag and the point.
    Formula formula(const NodeRef& function);
    Value formula_at(const NodeRef& function, const Value& points) {
        return formula(function).at(points, points);
    }
    // A function node of arrays, at the whole of each.
    Value applied(const NodeRef& function, std::vector<Value> arguments);
    // Draws from the law that a formula gives at each of these arguments, by `draw` unless told how.
    using Drawer = std::function<Value(const NodeRef& law, std::size_t count)>;
    Value draw_each(const NodeRef& function, const Value& arguments, const Drawer& drawer = {});

    // Fresh draws, each time.
    Value draw(const NodeRef& law, Draws draws = {});
    PlacedLaw placed(const NodeRef& law, std::size_t count = 1);
    Value new_latent(const PlacedLaw& law, Span span, bool sums_to_zero = false);
    // The stream that the present unknown is drawn from; null if unknowns become latents.
    Random* drawing() { return random_ ? &*random_ : nullptr; }

    // Refuses a constant with a negative entry, and makes the density 0 where any other value has one.
    void require_not_negative(const Value& value, Span span, std::string_view role);

    Quadrature quadrature;
    std::vector<Latent> latents;    // each after those that its law depends on
    std::vector<Value> guards;      // the density is 0 where an entry of one is negative
    std::vector<Value> prior_terms; // as in DiscreteModel
    std::vector<JumpTermRef> jump_terms;
    std::size_t jump_room = 1; // multiplies the slots for jumps that the prior calls for
    // Of the series in the plane whose scales are being computed: there an index does not fix its eigenvalue.
    Value plane_eigenvalues;

private:
    using Computed = std::variant<Value, Field>;
    friend struct Frame;

    const Computed& computed(const NodeRef& node);
    Computed compute(const NodeRef& node);
    Computed call(const NodeRef& node);
    Value parameter(const Node& node) const;
    static Value simulated(const Node& node);
    Value at_each(const NodeRef& function, const FrameRef& outer, const std::vector<Value>& arguments,
                  const std::function<Value(std::size_t count)>& body);

    std::optional<std::uint64_t> seed_;
    std::optional<Random> random_; // of the unknown that is being drawn
    std::string unknown_;          // whose law is being discretised
    FrameRef frame_;
    std::unordered_map<Hash, Computed> computed_;
};

// For what the language states and the check judges, but the runtime has no numerics for.
[[noreturn]] void not_computed(Span span, std::string_view what);

// point_kernel.cpp: whether a function node only does arithmetic on arrays, and reads fields.
bool is_arithmetic(const Node& function);

// The count that a type rule has already found to be whole.
std::size_t count_of(Discretiser& discretiser, const NodeRef& node);

} // namespace bip
