#include "runtime/kernels/hamiltonian/chart.hpp"

#include <algorithm>
#include <ranges>

namespace bip::hamiltonian {
namespace {

// The inverse of `from_normal`, with the laws' parameters as its later inputs. No path runs through it, so it
// has no adjoint.
class ToNormal final : public Step {
public:
    explicit ToNormal(EntryLaws laws) : laws_(std::move(laws)) {}
    void forward(StepInputs inputs, std::span<double> out) const override {
        const std::vector<LawRef> laws = laws_.fixed.empty() ? laws_.at(inputs.subspan(1)) : laws_.fixed;
        for (std::size_t i = 0; i < out.size(); ++i)
            out[i] = laws.empty() ? std::numeric_limits<double>::quiet_NaN()
                                  : law_of_entry(laws, i)->to_normal(inputs[0][i]);
    }
    void adjoint(StepInputs, std::span<const double>, std::span<const double>, std::size_t,
                 std::span<double>) const override {}

private:
    EntryLaws laws_;
};

Value to_normal(const EntryLaws& laws, const Value& entries) {
    std::vector inputs{entries};
    inputs.append_range(laws.parameters);
    return stepped(std::make_shared<ToNormal>(laws), std::move(inputs), entries->size);
}

// Some entries of a part, whose values are rewritten as they are picked.
class Subset {
public:
    Subset(const Part& part, const Choices& choices, bool is_own) : part_(&part) {
        for (std::size_t i = 0; i < part.size(); ++i)
            if ((!choices.is_own.empty() && choices.is_own[part.offset + i] != 0) == is_own)
                picks.push_back(i);
    }

    Value of(const Value& value) const {
        return value->size == 1 || picks.size() == part_->size() ? value : gathered(value, picks);
    }

    Value numbers(std::span<const double> of_block) const {
        return of(constant(of_block.subspan(part_->offset, part_->size())));
    }

    EntryLaws laws(Replacements& entries) const {
        EntryLaws laws = part_->laws;
        for (Value& parameter : laws.parameters)
            parameter = of(with_replaced(parameter, entries));
        if (laws.fixed.size() > 1)
            laws.fixed.assign_range(
                picks | std::views::transform([&](std::size_t i) { return part_->laws.fixed[i]; }));
        return laws;
    }

    std::vector<std::size_t> picks;

private:
    const Part* part_;
};

// A part's entries, by the kind of their coordinates.
class PartChart {
public:
    PartChart(const Part& part, const Choices& choices)
        : part_(&part), choices_(choices), own_(part, choices, true), noise_(part, choices, false) {}

    // `entries` gives those of the parts that this one needs, here and below.
    Value entries_at(const Value& coordinates, Replacements& entries, Value& log_prior) const {
        const auto of_own = [&](const Value& own) {
            const auto [root, offset] = centring(entries);
            const Value shrinking = power(root, -1);
            const Value values = multiply(add(own, offset), shrinking);
            log_prior =
                add(log_prior,
                    total(add(log_densities(own_.laws(entries), values), entrywise("log", {shrinking}))));
            return values;
        };
        return joined(coordinates, of_own,
                      [&](const Value& noise) { return from_normal(noise_.laws(entries), noise); });
    }

    Value noise_at(const Value& coordinates, Replacements& entries) const {
        const auto of_own = [&](const Value&) {
            const Value values = own_.of(entries.at(part_->input.get()));
            return part_->is_normal() ? values : to_normal(own_.laws(entries), values);
        };
        return joined(coordinates, of_own, std::identity());
    }

    Value coordinates_at(const Value& noise, Replacements& entries) const {
        const auto of_own = [&](const Value&) {
            const auto [root, offset] = centring(entries);
            return subtract(multiply(own_.of(part_->from_noise), root), offset);
        };
        return joined(noise, of_own, std::identity());
    }

private:
    // q = x · first − second
    std::pair<Value, Value> centring(Replacements& entries) const {
        const Value precision = own_.numbers(choices_.precision);
        const Value scale = own_.of(with_replaced(part_->scale, entries));
        const Value location = own_.of(with_replaced(part_->location, entries));
        const Value root = power(add(filled(1), multiply(precision, power(scale, 2))), 0.5);
        const Value pull =
            add(own_.numbers(choices_.pull), multiply(multiply(filled(-1), precision), location));
        return {root, divide(multiply(scale, pull), root)};
    }

    // Applies one function to the entries that have their own coordinates, and another to the rest.
    Value joined(const Value& value, auto of_own, auto of_noise) const {
        if (own_.picks.empty())
            return of_noise(value);
        if (noise_.picks.empty())
            return of_own(value);
        std::vector<std::size_t> places(part_->size());
        std::size_t next = 0;
        for (const Subset* subset : {&own_, &noise_})
            for (const std::size_t pick : subset->picks)
                places[pick] = next++;
        return gathered(concatenate({of_own(own_.of(value)), of_noise(noise_.of(value))}), places);
    }

    const Part* part_;
    Choices choices_;
    Subset own_;
    Subset noise_;
};

} // namespace

Chart::Chart(const BlockGraph& graph, const Choices& choices)
    : chosen(std::from_range, choices.all), is_noise(graph.size, 1) {
    std::ranges::transform(choices.is_own, is_noise.begin(), [](double is_own) { return 1 - is_own; });
    const bool all_are_noise = !std::ranges::contains(is_noise, 0.0);
    if (all_are_noise && std::ranges::all_of(graph.parts, &Part::is_normal))
        return;
    const auto program = [&](const std::vector<Value>& inputs, std::vector<Value> wanted) {
        return std::make_shared<const Program>(
            Schedule{.varying = inputs, .wanted = std::move(wanted), .held = graph.held});
    };

    std::vector<PartChart> charts;
    std::vector<Value> coordinates;
    std::vector<Value> noise;
    Replacements of_noise;
    for (const Part& part : graph.parts) {
        charts.emplace_back(part, choices);
        coordinates.push_back(new_input(part.size()));
        noise.push_back(part.noise);
        of_noise[part.input.get()] = part.from_noise;
    }
    Replacements of_coordinates;
    Value prior = filled(0);
    std::vector<Value> values(charts.size());
    for (const std::size_t i : graph.order) {
        values[i] = charts[i].entries_at(coordinates[i], of_coordinates, prior);
        of_coordinates[graph.parts[i].input.get()] = values[i];
    }
    forward = program(coordinates, {concatenate(values), prior});
    if (all_are_noise)
        return;

    for (const std::size_t i : graph.order)
        values[i] = charts[i].noise_at(coordinates[i], of_coordinates);
    to_noise = program(coordinates, {concatenate(values)});
    for (const std::size_t i : graph.order)
        values[i] = charts[i].coordinates_at(noise[i], of_noise);
    from_noise = program(noise, {concatenate(values)});
}

} // namespace bip::hamiltonian
