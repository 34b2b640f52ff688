#include "runtime/program/shape_steps.hpp"

#include "runtime/laws/normal_map.hpp"
#include "runtime/laws/shape_table.hpp"
#include "runtime/laws/vector_law.hpp"

namespace bip {
namespace {

std::optional<std::size_t> sole_unknown_shape(const EntryLaws& laws) {
    const auto is_unknown = [](const Value& parameter) { return !parameter->is_constant; };
    if (laws.is_truncated() || laws.family->is_count ||
        std::ranges::count_if(laws.parameters, is_unknown) != 1 ||
        std::ranges::any_of(laws.parameters, [](const Value& parameter) { return parameter->size != 1; }))
        return std::nullopt;
    return std::ranges::find_if(laws.parameters, is_unknown) - laws.parameters.begin();
}

ShapeTable::Family family_in_shape(const EntryLaws& laws) {
    return [laws](double shape) {
        std::vector<double> shapes;
        shapes.reserve(laws.parameters.size());
        for (const Value& parameter : laws.parameters)
            shapes.push_back(parameter->is_constant ? parameter->entries.front() : shape);
        return laws.one(shapes);
    };
}

// Every family has a law at this shape, and none has a special one.
LawRef plain_member(const EntryLaws& laws) {
    return family_in_shape(laws)(0.75);
}

double entry_at_key(double key) {
    return std::copysign(std::expm1(std::abs(key)), key);
}

// The table's key is ±log(1 + |entry|). It holds the result, or that result's coordinate in a chart.
class TabulatedInShape final : public Step {
public:
    TabulatedInShape(const EntryLaws& laws, const Vertex& exact, std::optional<Chart> chart,
                     ShapeTable::Function function)
        : exact_(exact.step),
          shape_input_(exact.inputs.size() - laws.parameters.size() + sole_unknown_shape(laws).value_or(0)),
          chart_(chart), table_(family_in_shape(laws), std::move(function),
                                chart ? ShapeTable::ErrorIn::key : ShapeTable::ErrorIn::value) {}

    void forward(StepInputs inputs, std::span<double> out) const override {
        const Missed missed = read(ShapeTable::Reading::value, inputs, out);
        if (chart_)
            chart_->to_values(out);
        if (missed.places.empty())
            return;
        Buffer exact(missed.places.size());
        exact_->forward(missed.inputs, exact);
        for (std::size_t i = 0; i < exact.size(); ++i)
            out[missed.places[i]] = exact[i];
    }

    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        using enum ShapeTable::Reading;
        Buffer slopes(out.size());
        const Missed missed = read(input == 0 ? key_slope : shape_slope, inputs, slopes);
        for (std::size_t i = 0; i < slopes.size(); ++i) {
            if (std::isnan(slopes[i]))
                continue;
            const double term = out_gradient[i] * slopes[i] * (chart_ ? chart_->stretch(out[i]) : 1);
            gradient[input == 0 ? i : 0] += input == 0 ? term / (1 + std::abs(inputs[0][i])) : term;
        }
        if (missed.places.empty())
            return;
        Buffer exact(input == 0 ? missed.places.size() : 1);
        exact_->adjoint(missed.inputs, missed.of(out), missed.of(out_gradient), input, exact);
        for (std::size_t i = 0; i < exact.size(); ++i)
            gradient[input == 0 ? missed.places[i] : 0] += exact[i];
    }

private:
    // The entries that the table does not serve, and the exact step's inputs for them.
    struct Missed {
        std::vector<std::size_t> places;
        Buffer entries;
        std::vector<std::span<const double>> inputs;

        Buffer of(std::span<const double> all) const {
            Buffer picked;
            for (const std::size_t place : places)
                picked.push_back(all[place]);
            return picked;
        }
    };

    Missed read(ShapeTable::Reading reading, StepInputs inputs, std::span<double> out) const {
        fill_in_lanes(
            out, [](double entry) { return std::copysign(std::log(1 + std::abs(entry)), entry); }, inputs[0]);
        table_.read(reading, inputs[shape_input_][0], out, out);
        Missed missed;
        for (std::size_t i = 0; i < out.size(); ++i)
            if (std::isnan(out[i]))
                missed.places.push_back(i);
        if (!missed.places.empty()) {
            missed.entries = missed.of(inputs[0]);
            missed.inputs.assign_range(inputs);
            missed.inputs.front() = missed.entries;
        }
        return missed;
    }

    StepRef exact_;
    std::size_t shape_input_;
    std::optional<Chart> chart_;
    ShapeTable table_;
};

} // namespace

bool map_needs_a_table(const EntryLaws& laws) {
    const LawRef law = sole_unknown_shape(laws) ? plain_member(laws) : nullptr;
    return law && MapTable::serves(*law);
}

// The other densities are formulas.
bool density_needs_a_table(const EntryLaws& laws) {
    return laws.family->name == "stable" && sole_unknown_shape(laws);
}

Value tabulated_map(const EntryLaws& laws, const Value& exact) {
    const Chart chart(plain_member(laws)->support());
    const auto coordinate = [chart](const StandardLaw& law, double key) {
        return chart.coordinate(law.from_normal(entry_at_key(key)));
    };
    return stepped(std::make_shared<TabulatedInShape>(laws, *exact, chart, coordinate), exact->inputs,
                   exact->size);
}

Value tabulated_density(const EntryLaws& laws, const Value& exact) {
    const auto log_density = [](const StandardLaw& law, double key) {
        return law.log_density(entry_at_key(key));
    };
    return stepped(std::make_shared<TabulatedInShape>(laws, *exact, std::nullopt, log_density), exact->inputs,
                   exact->size);
}

} // namespace bip
