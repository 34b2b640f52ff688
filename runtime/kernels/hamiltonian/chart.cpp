#include "runtime/kernels/hamiltonian/chart.hpp"

#include <algorithm>
#include <functional>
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

// q = Rᵀ x − R⁻¹ Fᵀ (scale ∘ pull), with R Rᵀ = I + Fᵀ diag(precision ∘ scale²) F. A part with no factor F
// has a diagonal R, of which only the diagonal is kept.
class Centring {
public:
    Centring(const Value& factor, const Value& scale, const Value& precision, const Value& pull)
        : size_(precision->size), is_diagonal_(!factor) {
        const Value weights = multiply(precision, power(scale, 2));
        if (is_diagonal_) {
            root_ = power(add(filled(1), weights), 0.5);
            offset_ = divide(multiply(scale, pull), root_);
            return;
        }
        const Value turned = transposed(factor);
        const Value weighted =
            multiply(turned, rearranged(weights, [](std::size_t, std::size_t j) { return j; }));
        const Value unit =
            rearranged(filled(1), [](std::size_t i, std::size_t j) { return i == j ? 0UZ : 1UZ; });
        root_ = cholesky_factor(add(unit, matrix_product(weighted, factor, size_)), size_);
        offset_ = solved_lower(root_, matrix_product(turned, spread(multiply(scale, pull), size_), size_));
    }

    Value coordinates_of(const Value& entries) const {
        return subtract(is_diagonal_ ? multiply(entries, root_)
                                     : matrix_product(transposed(root_), entries, size_),
                        offset_);
    }

    // With its rows and columns in reverse order, Rᵀ is lower triangular.
    Value entries_of(const Value& coordinates) const {
        const Value shifted = add(coordinates, offset_);
        return is_diagonal_ ? divide(shifted, root_)
                            : reversed(solved_lower(reversed(transposed(root_)), reversed(shifted)));
    }

    // The terms of log |∂x / ∂q|.
    Value log_slopes() const {
        const auto on_diagonal = [this](std::size_t i) { return i * (size_ + 1); };
        const Value diagonal = is_diagonal_ ? root_ : picked(root_, size_, on_diagonal);
        return entrywise("negate", {entrywise("log", {diagonal})});
    }

private:
    static Value picked(const Value& value, std::size_t count,
                        const std::function<std::size_t(std::size_t)>& pick) {
        return gathered(
            value, std::vector(std::from_range, std::views::iota(0UZ, count) | std::views::transform(pick)));
    }
    static Value reversed(const Value& value) {
        return picked(value, value->size, [&](std::size_t i) { return value->size - 1 - i; });
    }
    Value rearranged(const Value& value, auto pick) const {
        return picked(value, size_ * size_, [&](std::size_t at) { return pick(at / size_, at % size_); });
    }
    Value transposed(const Value& matrix) const {
        return rearranged(matrix, [this](std::size_t i, std::size_t j) { return j * size_ + i; });
    }

    std::size_t size_;
    bool is_diagonal_;
    Value root_;
    Value offset_;
};

// A part's entries, by the kind of their coordinates.
class PartChart {
public:
    PartChart(const Part& part, const Choices& choices)
        : part_(&part), choices_(choices), own_(part, choices, true), noise_(part, choices, false) {}

    // `entries` gives those of the parts that this one needs, here and below.
    Value entries_at(const Value& coordinates, Replacements& entries, Value& log_prior) const {
        const auto of_own = [&](const Value& own) {
            const Centring map = centring(entries);
            const Value values = map.entries_of(own);
            log_prior =
                add(log_prior, total(add(log_densities(own_.laws(entries), values), map.log_slopes())));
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
            return centring(entries).coordinates_of(own_.of(part_->from_noise));
        };
        return joined(noise, of_own, std::identity());
    }

private:
    Centring centring(Replacements& entries) const {
        const Value precision = own_.numbers(choices_.precision);
        const Value location = own_.of(with_replaced(part_->location, entries));
        return {part_->factor ? with_replaced(part_->factor, entries) : nullptr,
                own_.of(with_replaced(part_->scale, entries)), precision,
                add(own_.numbers(choices_.pull), multiply(multiply(filled(-1), precision), location))};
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
