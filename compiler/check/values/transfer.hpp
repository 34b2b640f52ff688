// What the check knows of each built-in that makes an array or a field: one record each, in its family's
// file.
#pragma once

#include "compiler/builtins/builtin.hpp"
#include "compiler/check/numbers/expansion.hpp"
#include "compiler/check/values/analysis.hpp"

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

using Expansions = std::span<const Expansion>;

struct Transfer {
    std::string_view name;
    Value (*value)(Step&) = nullptr;
    // For those that act entry by entry.
    Expansion (*expansion)(const Node&, Expansions) = nullptr;
    // An entry of the result as an affine form in the inputs' entries, where it is one.
    std::optional<Form> (*form)(Forms&, const Node&, std::size_t entry) = nullptr;
    // For those that only rearrange entries.
    std::optional<Origin> (*origin)(Analysis&, const Node&, std::size_t entry) = nullptr;
    bool monotone = false; // continuous, and its range is the exact image when one input varies
    bool jumps = false;    // it is discontinuous
    bool selects = false;  // it leaves out part of its first input
    bool solves = false;   // its values are known only once an equation is solved, or a server asked
    bool averages = false; // each entry is a weighted mean of its first input
};

// Null if the built-in makes neither an array nor a field.
const Transfer* transfer_of(const Builtin& builtin);

std::vector<Transfer> arithmetic_transfers();
std::vector<Transfer> array_transfers();
std::vector<Transfer> function_transfers();
std::vector<Transfer> field_transfers();
std::vector<Transfer> functional_transfers();
std::vector<Transfer> integral_transfers();
std::vector<Transfer> equation_transfers();

// The start of a linear functional of a field against test functions of this kind, with the condition that it
// exists. The other inputs only choose the test functions, and these stay bounded in that sense.
Value integrated(Step& step, const NodeRef& field, Rates::Sense sense);

// For combinations of an array's entries with weights that are not all 0: they are diffuse if the entries
// have a joint density, and take every value if the entries jointly do.
void combine_entries(Analysis& analysis, const NodeRef& array, Value& result);

// The value of a sum or product, with the range that it has if it is a quadratic in one quantity.
Value sharpened(Step& step, Value value);

// The range of an integral against weights that are not negative.
Range same_sign(const Range& range, bool strictly);

// Bounded values do not bound a field's derivatives or a sequence's sums. Only an affine image of the
// unknowns grows as they do in every norm that it has.
Growth in_any_norm(const NodeRef& field, const Value& value);

// A domain's length or area.
Real measure(const Domain& domain);

// The range of one coordinate of a domain.
Range extent(const Domain& domain, std::size_t axis);

// Whether each of these points is away from the boundary.
bool interior(Analysis& analysis, const NodeRef& points, const Domain& domain);

// The point values of a field.
Value at_points(Step& step, const Value& field, const NodeRef& subject, const NodeRef& points);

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
