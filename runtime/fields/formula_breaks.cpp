#include "runtime/fields/formula_breaks.hpp"

#include "runtime/fields/moving.hpp"

#include <array>
#include <cmath>

namespace bip {
namespace {

constexpr std::size_t most_places = 1024;
constexpr std::size_t most_pieces_searched = 64;

// Where each line through (point, value) at a quarter and at three quarters of a piece meets 0; infinity if
// that is outside the piece.
class Roots final : public Step {
public:
    enum Input : std::size_t { points, first_values, second_values };

    void forward(StepInputs inputs, std::span<double> out) const override {
        for (std::size_t i = 0; i < out.size(); ++i) {
            const double share = share_of(inputs, i);
            out[i] = share >= -0.5 && share <= 1.5 ? std::lerp(inputs[points][0], inputs[points][1], share)
                                                   : std::numeric_limits<double>::infinity();
        }
    }

    // The root does not depend on where along its line the points are, and their values make up for them.
    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        for (std::size_t i = 0; i < out.size(); ++i) {
            if (std::isinf(out[i]))
                continue;
            const double share = share_of(inputs, i);
            const std::array pulls{out_gradient[i] * (1 - share), out_gradient[i] * share};
            const double slope = (inputs[second_values][i] - inputs[first_values][i]) /
                                 (inputs[points][1] - inputs[points][0]);
            if (input == points)
                add_scaled(gradient, 1, pulls);
            else
                gradient[i] -= pulls.at(input - first_values) / slope;
        }
    }

private:
    static double share_of(StepInputs inputs, std::size_t i) {
        return inputs[first_values][i] / (inputs[first_values][i] - inputs[second_values][i]);
    }
};

bool is_one_of(const Vertex& vertex, std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names,
                               [&](std::string_view name) { return vertex.step == scalar_function(name); });
}

// Reads the graph of a formula at one point, the probe, as a function of that point.
class BreakReader {
public:
    explicit BreakReader(const Domain& domain) : whole_(Mesh::uniform(domain, 1)) {}

    const Value& probe() const { return probe_; }

    FormulaBreaks read(const Value& result) {
        for (const Value& vertex : vertices_below({&result, 1}))
            known_[vertex.get()] = vertex == probe_ ? FormulaBreaks{.degree = 1} : of(*vertex);
        return known_.at(result.get());
    }

private:
    FormulaBreaks of(const Vertex& vertex) {
        FormulaBreaks own;
        std::vector<std::size_t> degrees;
        for (const Value& input : vertex.inputs) {
            const FormulaBreaks& below = known_.at(input.get());
            for (const Value& place : below.places)
                if (!std::ranges::contains(own.places, place))
                    own.places.push_back(place);
            if (below.degree)
                degrees.push_back(*below.degree);
        }
        if (degrees.size() < vertex.inputs.size())
            return own;
        const std::size_t highest = degrees.empty() ? 0 : std::ranges::max(degrees);
        const bool jumps = is_one_of(vertex, {"step", "<", "<=", ">", ">="});
        if (highest == 0 || vertex.map || vertex.step->role == Step::Role::sum ||
            vertex.step->role == Step::Role::concatenation)
            own.degree = highest;
        else if (vertex.step->role == Step::Role::product)
            own.degree = degrees.front() + degrees.back();
        else if (vertex.step->role == Step::Role::power && is_all(vertex.inputs.back(), 2))
            own.degree = 2 * highest;
        else if (highest == 1 && (jumps || is_one_of(vertex, {"abs", "min", "max"})) &&
                 add_roots(vertex, own))
            own.degree = jumps ? 0 : 1;
        return own;
    }

    // False if they would be too many.
    bool add_roots(const Vertex& vertex, FormulaBreaks& own) {
        const std::vector<Value>& inputs = vertex.inputs;
        const Value argument = inputs.size() == 1 ? inputs.front() : subtract(inputs.front(), inputs.back());
        const MovingMesh mesh = MovingMesh::of(whole_, own.places);
        if (mesh.pieces() > most_pieces_searched || found_ + mesh.pieces() * argument->size > most_places)
            return false;
        found_ += mesh.pieces() * argument->size;
        const Value points = mesh.points(std::array{0.25, 0.75});
        const auto value_at = [&](std::size_t point) {
            Replacements replacements{{probe_.get(), gathered(points, std::array{point})}};
            return with_replaced(argument, replacements);
        };
        for (std::size_t first = 0; first < points->size; first += 2)
            own.places.push_back(stepped(
                std::make_shared<Roots>(),
                {gathered(points, std::array{first, first + 1}), value_at(first), value_at(first + 1)},
                argument->size));
        return true;
    }

    Mesh whole_;
    Value probe_ = new_input(1);
    std::unordered_map<const Vertex*, FormulaBreaks> known_;
    std::size_t found_ = 0;
};

} // namespace

FormulaBreaks moving_breaks_of(const Formula& formula, const Domain& domain) {
    BreakReader reader(domain);
    FormulaBreaks breaks = reader.read(formula.at(filled(0), reader.probe()));
    return std::ranges::all_of(breaks.places, &Vertex::is_constant) ? FormulaBreaks() : breaks;
}

} // namespace bip
