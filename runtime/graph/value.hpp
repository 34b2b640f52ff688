// The discretised model: a graph of array steps, each with its adjoint. Arrays are flat, row by row.
// A step whose inputs are all constants is computed at once, so building a graph is also how constants are
// evaluated.
#pragma once

#include "compiler/ir/builtin.hpp"
#include "runtime/operators/operator.hpp"

#include <unordered_map>

namespace bip {

using StepInputs = std::span<const std::span<const double>>;

class Step {
public:
    // What the plan may assume of it.
    enum class Role { general, sum, product, power, concatenation };

    virtual ~Step() = default;
    virtual void forward(StepInputs inputs, std::span<double> out) const = 0;
    // Adds to the gradient of one input, given that of the output.
    virtual void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                         std::size_t input, std::span<double> gradient) const = 0;

    Role role = Role::general;
    Linearity linearity;
};

using StepRef = std::shared_ptr<const Step>;

struct Vertex;
using Value = std::shared_ptr<const Vertex>;

// A constant, a linear map of its one input, a step, or else an input of the graph.
struct Vertex {
    std::size_t size = 0;
    bool is_constant = false;
    Buffer entries; // of a constant
    OperatorRef map;
    StepRef step;
    std::vector<Value> inputs;
};

Value new_input(std::size_t size);
Value constant(Buffer entries);
Value constant(std::span<const double> entries);
Value filled(double entry, std::size_t size = 1);
Value mapped(const OperatorRef& map, const Value& value);
Value stepped(const StepRef& step, std::vector<Value> inputs, std::size_t size);

// Whether it is a constant with only this entry.
bool is_all(const Value& value, double entry);

// Each vertex below the roots once, inputs first. Null roots are skipped.
std::vector<Value> vertices_below(std::span<const Value> roots);

// The value with these vertices replaced. The map gains every vertex that was rebuilt.
using Replacements = std::unordered_map<const Vertex*, Value>;
Value with_replaced(const Value& value, Replacements& replacements);

// arithmetic.cpp: entry by entry, where a number spreads. Products with constants become linear maps.
Value spread(const Value& value, std::size_t size);
Value add(const Value& left, const Value& right);
Value subtract(const Value& left, const Value& right);
Value multiply(const Value& left, const Value& right);
Value divide(const Value& left, const Value& right);
Value power(const Value& base, double exponent);
Value total(const Value& value);
// An operator or scalar function of the language, by its name.
Value entrywise(std::string_view name, const std::vector<Value>& inputs);

// scalar_functions.cpp
StepRef scalar_function(std::string_view name);

// array_steps.cpp
Value concatenate(std::vector<Value> parts);
Value gathered(const Value& value, std::span<const std::size_t> picks);
Value greatest(const Value& value);
// Of a rows × inner and an inner × columns matrix.
Value matrix_product(const Value& left, const Value& right, std::size_t inner);
// The lower factor of a symmetric matrix of this size; all NaN unless it is symmetric and positive definite.
Value cholesky_factor(const Value& matrix, std::size_t size);
Value solved_lower(const Value& factor, const Value& vector);

} // namespace bip
