// From the graph of a rate to its register program.
#include "runtime/equations/rate_program.hpp"
#include "runtime/equations/roughness.hpp"
#include "runtime/fields/moving.hpp"

#include <bit>
#include <map>
#include <numbers>
#include <unordered_set>

namespace bip {
namespace {

// Longer arrays are quicker in vector instructions.
constexpr std::size_t most_written_out = 16;

// What a vertex depends on, as bits.
constexpr unsigned on_time = 1;
constexpr unsigned on_state = 2;
constexpr unsigned on_parameters = 4;

// The product of two registers. It is not computed until it must be, since an addition may take it in.
struct Term {
    Register factor;
    Register subject;
};
using Terms = std::vector<Term>;

const Term& term_at(const Terms& terms, std::size_t entry) {
    return terms[terms.size() == 1 ? 0 : entry];
}

// Null unless they are few, or only pick entries.
std::optional<Sparse> few_entries(const Operator& map) {
    constexpr std::size_t few = 4 * most_written_out;
    if (std::optional<Sparse> entries = map.entries()) {
        const bool picks = entries->values.size() <= map.rows() &&
                           std::ranges::all_of(entries->values, [](double value) { return value == 1; });
        return picks || entries->values.size() <= few ? entries : std::nullopt;
    }
    if (map.rows() * map.columns() > few)
        return std::nullopt;
    const Matrix dense = written_out(map);
    Sparse entries{dense.columns};
    for (std::size_t i = 0; i < dense.rows; ++i) {
        for (std::size_t j = 0; j < dense.columns; ++j)
            if (dense(i, j) != 0)
                entries.add(j, dense(i, j));
        entries.end_row();
    }
    return entries;
}

class Compiler {
    using enum RateProgram::Operation;

public:
    Compiler(const Value& time, const Value& state) {
        terms_[time.get()] = terms_in(allocate(1, true));
        terms_[state.get()] = terms_in(allocate(state->size, true));
        one_ = number(1);
        for (auto& [input, terms] : terms_)
            for (Term& term : terms)
                term.factor = one_;
        depends_ = {{time.get(), on_time}, {state.get(), on_state}};
    }

    RateProgram compile(const Value& rate) && {
        const std::vector<Value> order = vertices_below({&rate, 1});
        for (const Value& vertex : order) {
            unsigned depends = vertex->inputs.empty() && !vertex->is_constant ? on_parameters : 0;
            for (const Value& input : vertex->inputs)
                depends |= depends_.at(input.get());
            depends_.try_emplace(vertex.get(), depends);
        }
        for (const Term& term : terms_of(rate))
            program_.results.push_back(computed(term));
        for (const Value& vertex :
             order | std::views::filter([this](const Value& own) { return varies(own); })) {
            note_jumps(*vertex);
            if ((depends_.at(vertex.get()) & on_state) == 0 || points_read_by(*vertex))
                note_switches(*vertex);
        }
        return std::move(program_);
    }

private:
    bool varies(const Value& value) const { return (depends_.at(value.get()) & (on_time | on_state)) != 0; }

    Registers allocate(std::size_t size, bool will_vary) {
        const Registers range{static_cast<Register>(program_.registers.size()), static_cast<Register>(size)};
        program_.registers.resize(range.first + size);
        varies_.resize(range.first + size, will_vary);
        return range;
    }

    Terms terms_in(Registers range) const {
        Terms terms;
        for (Register i = 0; i < range.size; ++i)
            terms.push_back({one_, range.first + i});
        return terms;
    }

    Register number(double value) {
        const auto [place, fresh] = numbers_.try_emplace(std::bit_cast<std::uint64_t>(value));
        if (fresh) {
            place->second = allocate(1, false).first;
            program_.registers.back() = value;
        }
        return place->second;
    }

    void append(const RateProgram::Instruction& instruction, bool will_vary) {
        (will_vary ? program_.body : program_.setup).push_back(instruction);
    }

    // An operand that the operation does not use is `one_`.
    Register emit(RateProgram::Operation operation, Register a, Register b, Register c) {
        const auto [place, fresh] = emitted_.try_emplace({operation, a, b, c});
        if (fresh) {
            const bool will_vary = varies_[a] || varies_[b] || varies_[c];
            place->second = allocate(1, will_vary).first;
            append({operation, place->second, a, b, c}, will_vary);
        }
        return place->second;
    }

    Register computed(const Term& term) {
        if (term.factor == one_ || term.subject == one_)
            return term.factor == one_ ? term.subject : term.factor;
        return emit(multiply, term.factor, term.subject, one_);
    }

    // Factors that do not vary are gathered, so that the setup multiplies them.
    Term product(Term first, Term second) {
        const auto is_steady = [&](const Term& term) {
            return !varies_[term.factor] && !varies_[term.subject];
        };
        if (is_steady(second))
            std::swap(first, second);
        if (is_steady(first) && !varies_[second.factor])
            return {computed({computed(first), second.factor}), second.subject};
        return {computed(first), computed(second)};
    }

    Term sum(Term first, Term second) {
        if (first.factor == one_ || (!varies_[first.subject] && second.factor != one_))
            std::swap(first, second);
        return {one_, emit(multiply_add, first.factor, first.subject, computed(second))};
    }

    // The value's entries, side by side.
    Registers range_of(const Value& value) {
        if (value->is_constant) {
            const auto [place, fresh] = ranges_.try_emplace(value.get());
            if (fresh) {
                place->second = allocate(value->size, false);
                std::ranges::copy(value->entries, &program_.registers[place->second.first]);
            }
            return place->second;
        }
        std::vector<Register> entries;
        for (const Term& term : terms_of(value))
            entries.push_back(computed(term));
        if (std::ranges::equal(entries, std::views::iota(entries.front(), entries.front() + value->size)))
            return {entries.front(), static_cast<Register>(entries.size())};
        const Registers range = allocate(entries.size(), varies(value));
        for (Register i = 0; i < range.size; ++i)
            append({multiply, range.first + i, one_, entries[i], one_}, varies_[entries[i]]);
        return range;
    }

    const Terms& terms_of(const Value& value) {
        if (const auto found = terms_.find(value.get()); found != terms_.end())
            return found->second;
        Terms terms = translated(value);
        return terms_[value.get()] = std::move(terms);
    }

    Terms translated(const Value& value) {
        Terms terms;
        if (value->is_constant) {
            for (const double entry : value->entries)
                terms.push_back({one_, number(entry)});
            return terms;
        }
        const bool is_short = value->size <= most_written_out;
        if (value->map && (varies(value) || (is_short && value->map->columns() <= most_written_out)))
            if (const std::optional<Sparse> entries = few_entries(*value->map))
                return multiplied(*entries, terms_of(value->inputs[0]));
        if (!varies(value)) {
            program_.parameters.push_back(value);
            program_.parameter_places.push_back(allocate(value->size, false));
            return terms_in(program_.parameter_places.back());
        }
        const Step::Role role = value->step ? value->step->role : Step::Role::general;
        if (role == Step::Role::concatenation) {
            for (const Value& part : value->inputs)
                terms.append_range(terms_of(part));
            return terms;
        }
        const bool is_simple =
            role == Step::Role::sum || role == Step::Role::product ||
            (role == Step::Role::power && (is_all(value->inputs[1], -1) || is_all(value->inputs[1], 2)));
        return is_simple && is_short ? arithmetic(*value) : called(value);
    }

    Terms multiplied(const Sparse& matrix, const Terms& vector) {
        Terms rows;
        for (std::size_t i = 0; i < matrix.rows(); ++i) {
            std::optional<Term> row;
            for (std::size_t at = matrix.starts[i]; at < matrix.starts[i + 1]; ++at) {
                const Term& entry = vector[matrix.places[at]];
                const Term term =
                    matrix.values[at] == 1 ? entry : product({one_, number(matrix.values[at])}, entry);
                row = row ? sum(term, *row) : term;
            }
            rows.push_back(row ? *row : Term{one_, number(0)});
        }
        return rows;
    }

    Terms arithmetic(const Vertex& vertex) {
        const Terms& left = terms_of(vertex.inputs[0]);
        const Terms& right = terms_of(vertex.inputs[1]);
        Terms terms;
        for (std::size_t i = 0; i < vertex.size; ++i) {
            const Term& first = term_at(left, i);
            if (vertex.step->role == Step::Role::sum)
                terms.push_back(sum(first, term_at(right, i)));
            else if (vertex.step->role == Step::Role::product)
                terms.push_back(product(first, term_at(right, i)));
            else if (is_all(vertex.inputs[1], 2))
                terms.push_back(product(first, first));
            else
                terms.push_back({one_, emit(invert, computed(first), one_, one_)});
        }
        return terms;
    }

    Terms called(const Value& value) {
        RateProgram::Call own{value};
        for (const Value& input : value->inputs) {
            if ((depends_.at(input.get()) & (on_state | on_parameters)) != 0)
                own.pulled.push_back(own.inputs.size());
            own.inputs.push_back(range_of(input));
        }
        own.out = allocate(value->size, true);
        append({.operation = call, .a = static_cast<Register>(program_.calls.size())}, true);
        program_.calls.push_back(std::move(own));
        return terms_in(program_.calls.back().out);
    }

    void note_jumps(const Vertex& vertex) {
        for (const Value& input : rough_inputs(vertex)) {
            program_.jumps_with_state |= (depends_.at(input.get()) & on_state) != 0;
            for (const Value& below : vertices_below({&input, 1}))
                if (below->inputs.empty() && depends_.at(below.get()) == on_parameters)
                    program_.rough.push_back(below);
        }
    }

    // A function may have a short pulse where a wave inside it turns, as in exp(k · cos(t)), or where a
    // factor inside it is 0, as in exp(−k · t · t).
    void note_inner_tops(const Vertex& vertex) {
        const auto varies_here = [this](const Value& value) { return varies(value); };
        for (const Value& inner : vertices_below(vertex.inputs)) {
            const bool is_wave =
                inner->step == scalar_function("sin") || inner->step == scalar_function("cos");
            const bool is_product = inner->step && inner->step->role == Step::Role::product;
            if (!(is_wave || is_product) || !std::ranges::all_of(inner->inputs, varies_here) ||
                !searched_.insert(inner.get()).second)
                continue;
            for (const Value& input : inner->inputs)
                for (const Term& term : terms_of(input))
                    program_.switches.push_back(
                        {computed(term), {number(0), 1}, is_wave ? std::numbers::pi / 2 : 0});
            program_.has_fixed_switches &= depends_.at(inner.get()) == on_time;
        }
    }

    void note_switches(const Vertex& vertex) {
        const auto is = [&](std::string_view name) { return vertex.step == scalar_function(name); };
        if (const Value points = points_read_by(vertex)) {
            const Value& breaks = vertex.inputs.front();
            if (depends_.at(points.get()) % on_parameters != on_time)
                return;
            for (const Term& point : terms_of(points))
                program_.switches.push_back({computed(point), range_of(breaks)});
            program_.has_fixed_switches &= breaks->is_constant && depends_.at(points.get()) == on_time;
            return;
        }
        if (vertex.step && vertex.step->role != Step::Role::sum && vertex.step->role != Step::Role::product)
            note_inner_tops(vertex);
        const bool compares = is_comparison(vertex) || is("min") || is("max");
        constexpr std::array turning_at_zero{"step", "abs", "sigmoid", "tanh", "erf", "atan", "softplus"};
        if (!compares && std::ranges::none_of(turning_at_zero, is) &&
            !(is("^") && !is_all(vertex.inputs[1], -1)))
            return;
        const Terms& subjects = terms_of(vertex.inputs[0]);
        const Terms thresholds = compares ? terms_of(vertex.inputs[1]) : Terms{{one_, number(0)}};
        for (std::size_t i = 0; i < vertex.size; ++i)
            program_.switches.push_back(
                {computed(term_at(subjects, i)), {computed(term_at(thresholds, i)), 1}});
        program_.has_fixed_switches &= depends_.at(&vertex) == on_time;
    }

    RateProgram program_;
    Register one_ = 0;
    std::vector<bool> varies_; // whether each register depends on time or state
    std::unordered_map<const Vertex*, unsigned> depends_;
    std::unordered_map<const Vertex*, Terms> terms_;
    std::unordered_map<const Vertex*, Registers> ranges_; // of constants
    std::unordered_set<const Vertex*> searched_;          // inner waves and products
    std::map<std::uint64_t, Register> numbers_;
    std::map<std::tuple<RateProgram::Operation, Register, Register, Register>, Register> emitted_;
};

} // namespace

RateProgram compile_rate(const Value& rate, const Value& time, const Value& state) {
    return Compiler(time, state).compile(rate);
}

} // namespace bip
