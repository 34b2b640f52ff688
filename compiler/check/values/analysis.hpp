// Abstract interpretation of the IR: a Value for each node, with the conditions under which it is defined.
#pragma once

#include "compiler/check/rules.hpp"
#include "compiler/check/values/value.hpp"

#include <deque>
#include <unordered_map>
#include <unordered_set>

namespace bip::checking {

struct Law;
struct FieldLaw;

// Something that a call needs, and that the bounds did not show.
struct Condition {
    enum class Kind {
        range,      // `subject` lies in `need`
        parameter,  // likewise, for a law's parameter: outside it the density can be taken as 0
        covariance, // `subject` is positive definite
        points,     // the field `subject` has values at the points of `call`
        membership, // the unknown `subject` is in the space of the norm `call`
        smoothness, // anything else that a field needs
        solve,      // an equation has a solution, or a server answers
        promise,    // a bound that the user states
    };

    Kind kind = Kind::range;
    NodeRef call;
    NodeRef subject;
    Range need;
    std::string text;     // what must hold: "the argument of `log` is positive"
    bool all_used = true; // no entry of the call's result is left out of what is built on it
};

using Conditions = std::vector<Condition>;
void append_new(Conditions& conditions, const Conditions& more);

// An event that the analysis is to take as given: each entry of these nodes lies in its range.
using Pins = std::unordered_map<Hash, Range>;

class Analysis {
public:
    Analysis(const Model& model, Host& host);

    // The analysis of the same model, given an event.
    Analysis given(Pins pins) const;
    // The same, with these nodes bounded by one further variable, whose bit is `observed`.
    Analysis bounding(std::unordered_set<Hash> nodes) const;
    static constexpr Unknowns observed = Unknowns{1} << 63U;

    const Value& value(const NodeRef& node) { return facts(node).value; }
    const Conditions& conditions(const NodeRef& node) { return facts(node).conditions; }
    const Law& law(const NodeRef& node);
    const FieldLaw& field_law(const NodeRef& node);

    // The value of a constant array, or null if the host cannot give it.
    const Array* array(const NodeRef& node);

    Unknowns bit(std::string_view name) const;
    Unknowns bits(const Node& node) const;
    // Of the greatest norm among these unknowns, under the prior.
    Tail tail(Unknowns unknowns);
    Tail tail_of(const Value& value);
    Real load(const Growth& growth) { return checking::load(growth, tail(growth.unknowns)); }

    const Model& model() const { return *model_; }

    // While it lives, the parameters of a function have these values.
    class Binding {
    public:
        Binding(Analysis& analysis, int level, std::vector<Value> arguments);
        Binding(const Binding&) = delete;
        Binding& operator=(const Binding&) = delete;
        ~Binding() { analysis_->frames_.pop_back(); }
        // Replaces what is known of a node of the body.
        void restate(const NodeRef& node, Value value);

    private:
        Analysis* analysis_;
    };
    static constexpr int every_level = -1;

private:
    // The first unknowns have a bit each, and any others share one.
    static constexpr std::size_t own_bits = 62;
    static constexpr Unknowns shared_bit = Unknowns{1} << own_bits;

    struct Facts {
        Value value;
        Conditions conditions;
    };
    struct Frame {
        int level = 0;
        std::vector<Value> arguments;
        std::unordered_map<Hash, Facts> facts;
        std::unordered_map<Hash, std::shared_ptr<const Law>> laws;
    };
    // Shared by the analyses of one model.
    struct Constants {
        std::unordered_map<Hash, std::optional<Array>> arrays;
        Frame frame;
    };

    Frame& frame_of(const Node& node);
    const Facts& facts(const NodeRef& node);
    [[gnu::noinline]] const Facts& record(const NodeRef& node);
    Facts derive(const NodeRef& node);
    Facts of_constant(const NodeRef& node);
    Facts of_call(const NodeRef& node);
    Value of_unknown(const NodeRef& node);

    const Model* model_;
    Host* host_;
    std::shared_ptr<Constants> constants_;
    std::deque<Frame> frames_; // the first holds the nodes without free parameters
    std::unordered_map<Hash, std::shared_ptr<const FieldLaw>> field_laws_;
    Pins pins_;
    std::unordered_set<Hash> bounded_;
};

// Whether a node is an array or a field.
bool is_quantity(const NodeRef& node);

// A call of a built-in that the check makes for itself. Its type is not checked.
NodeRef make_call(std::string_view name, std::vector<NodeRef> inputs, const Type& type, Span span);

// The space that a node of that type names.
Space space_of(Analysis& analysis, const NodeRef& node);

} // namespace bip::checking
