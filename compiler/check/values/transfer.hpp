// What the check knows of a built-in that makes an array or a field.
#pragma once

#include "compiler/check/numbers/expansion.hpp"
#include "compiler/check/values/analysis.hpp"
#include "compiler/ir/builtin.hpp"

namespace bip::checking {

// One call under analysis.
struct Step {
    Analysis& analysis;
    NodeRef node;
    Conditions conditions; // its own

    const NodeRef& argument(std::string_view name) const { return node->argument(name); }
    const Value& operator[](std::size_t index) const { return analysis.value(node->inputs[index]); }
    const Value& operator[](std::string_view name) const { return analysis.value(argument(name)); }
    // The arrays and fields among its inputs, in order.
    std::vector<const Value*> inputs() const;

    // Notes a condition, unless the bounds show it. `wording` completes "the argument … is".
    void require(const NodeRef& subject, const Range& need, std::string_view wording,
                 Condition::Kind kind = Condition::Kind::range);
    void require(bool shown, const NodeRef& subject, std::string text,
                 Condition::Kind kind = Condition::Kind::smoothness);
    // An input that must have values to act on, as a distribution has not.
    const Value& values(std::size_t index);
    // A known 0 may be divided by, as in min(1, 1 / k): the range then carries the infinity.
    void require_no_pole(std::size_t index, const Range& need, std::string_view wording);
    // The value of a function's body, whose conditions become this call's.
    Value apply(const NodeRef& function, std::vector<Value> arguments);
};

class Forms;
struct Form;

// Where an entry of a rearranged array comes from.
struct Origin {
    std::size_t input = 0;
    std::size_t entry = 0;
};

// A node as factor · (a chain of injective linear maps of one unknown) + terms without that unknown.
struct Reading {
    NodeRef unknown;
    Range factor = Range::point(1);
    int derivatives = 0;
    bool smoothed = false; // as by a Gaussian kernel or the heat flow
    bool pure = true;      // nothing is added
    NodeRef functional;    // the call that turns the field into numbers, if any
    NodeRef points;        // if that takes point values

    bool direct() const { return derivatives == 0 && !smoothed && !functional; }
};

using Expansions = std::span<const Expansion>;

struct Transfer {
    Value (*value)(Step&) = nullptr;
    // For those that act entry by entry.
    Expansion (*expansion)(const Node&, Expansions) = nullptr;
    // An entry of the result as an affine form in the inputs' entries, where it is one.
    std::optional<Form> (*form)(Forms&, const Node&, std::size_t entry) = nullptr;
    // For those that only rearrange entries.
    std::optional<Origin> (*origin)(Analysis&, const Node&, std::size_t entry) = nullptr;
    // For an injective linear map of the first input, or independent functionals of it: notes the call in the
    // reading. False if these arguments do not make it one.
    bool (*peel)(Analysis&, const NodeRef&, Reading&) = nullptr;
    bool monotone = false;     // continuous, and its range is the exact image when one input varies
    bool jumps = false;        // it is discontinuous
    bool selects = false;      // it leaves out part of its first input
    bool solves = false;       // its values are known only once an equation is solved, or a server asked
    bool averages = false;     // each entry is a weighted mean of its first input
    bool erratic = false;      // inputs whose values are close may give results that are not
    bool reads_points = false; // its entries are those of its first input, at the places in its second
};

// An empty one unless the node is a call that makes an array or a field.
const Transfer& transfer_of(const Node& node);

// The value of a sum or product, with the range that it has if it is a quadratic in one quantity.
Value sharpened(Step& step, Value value);

// Expansions in one variable, entry by entry. `leaf` gives those that no transfer does, and may override any.
class Expander {
public:
    using Leaf = std::function<std::optional<Expansion>(const NodeRef&)>;
    Expander(Leaf leaf, std::function<Expansion(const NodeRef&)> fallback)
        : leaf_(std::move(leaf)), fallback_(std::move(fallback)) {}

    const Expansion& operator()(const NodeRef& node);

private:
    Leaf leaf_;
    std::function<Expansion(const NodeRef&)> fallback_;
    std::unordered_map<Hash, Expansion> known_;
};

// The expansion of a function's body as its parameter grows, from `first` on.
Expansion expansion_in_parameter(Analysis& analysis, const NodeRef& body, const Real& first);

} // namespace bip::checking
