// `heat`: mode by mode where the eigenfunctions are known, and otherwise by finite elements and steps of
// time.
#include "compiler/builtins/call.hpp"
#include "runtime/fields/computed.hpp"
#include "runtime/fields/heat.hpp"
#include "runtime/fields/moving.hpp"
#include "runtime/fields/plane/computed.hpp"
#include "runtime/fields/plane/source.hpp"
#include "runtime/program/flow_numerics.hpp"
#include "runtime/program/heat_grids.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip {
namespace {

class Heat {
public:
    Heat(Discretiser& discretiser, const Node& node)
        : discretiser_(&discretiser), node_(&node), domain_(node.inputs[0]->type.domain),
          boundary_(discretiser, node), initial_(discretiser.field(node.inputs[0])),
          times_(not_negative("time")),
          diffusivity_(discretiser.field_on(domain_, node.argument("diffusivity"))),
          source_(discretiser.field_on(domain_, node.argument("source"))) {
        if (node.argument("diffusivity")->type.is_number())
            uniform_diffusivity_ = not_negative("diffusivity");
    }

    Field field() {
        if (const std::vector<Field> solutions = by_modes(); !solutions.empty())
            return solutions.front();
        const Value values = march({});
        return nodal_field(*network_, domain_, values, finest_grid());
    }

    Value at(Buffer points) {
        std::vector<Value> rows;
        for (const Field& solution : by_modes())
            rows.push_back(solution.at(points));
        if (!rows.empty())
            return concatenate(std::move(rows));
        for (std::size_t i = 0; i < points.size(); ++i) {
            const Domain side = is_line() ? domain_ : side_of(domain_, i % 2);
            points[i] = side.periodic() ? points[i] - side.length() * std::floor(points[i] / side.length())
                                        : std::clamp(points[i], side.low[0], side.high[0]);
        }
        const Value readings = march(points);
        const Value wanted = times_->size == 1 ? filled(1) : divide(times_, greatest(times_));
        if (!wanted->is_constant)
            return between_unknown_times(fractions_, readings, wanted);
        const std::size_t sensors = readings->size / fractions_.breaks.size();
        std::vector<std::size_t> at_start(wanted->size * sensors);
        for (std::size_t i = 0; i < at_start.size(); ++i)
            at_start[i] = wanted->entries[i / sensors] == 0 ? i % sensors : sensors;
        return add(mapped(between_times(fractions_, wanted->entries, sensors), readings),
                   gathered(initial_.at(points), at_start));
    }

private:
    bool is_line() const { return domain_.dimension() == 1; }

    Value not_negative(std::string_view name) const {
        const Value value = discretiser_->value(node_->argument(name));
        discretiser_->require_not_negative(value, node_->argument(name)->span, "the " + std::string(name));
        return value;
    }

    std::optional<Eigenbasis> basis_along(std::size_t axis) const {
        const auto ends = std::span(boundary_.sides).subspan(2 * axis, 2);
        if (!ends[0] && !ends[1])
            return domain_.periodic() ? Eigenbasis::fourier : Eigenbasis::cosine;
        const bool is_zero =
            std::ranges::all_of(ends, [](const Value& end) { return end && is_all(end, 0); });
        return is_zero && boundary_fields().empty() ? std::optional(Eigenbasis::sine) : std::nullopt;
    }

    // One for each time, or none if the eigenfunctions are not known.
    std::vector<Field> by_modes() const {
        if (is_all(times_, 0))
            return std::vector(times_->size, initial_);
        const NodeRef& source = node_->argument("source");
        const std::array kinds{basis_along(0), basis_along(is_line() ? 0 : 1)};
        if (!uniform_diffusivity_ || !source->type.is_number() || !is_all(discretiser_->value(source), 0) ||
            !kinds[0] || !kinds[1])
            return {};
        const Value durations = multiply(times_, uniform_diffusivity_);
        return is_line()
                   ? heat_flow(initial_, *kinds[0], durations, discretiser_->quadrature)
                   : plane_heat_flow(initial_, {*kinds[0], *kinds[1]}, durations, discretiser_->quadrature);
    }

    std::vector<Field> boundary_fields() const {
        std::vector<Field> fields;
        for (const std::optional<Field>& field :
             {boundary_.everywhere, boundary_.over_time[0], boundary_.over_time[1]})
            if (field)
                fields.push_back(*field);
        return fields;
    }

    CellGrid finest_grid() const {
        Field all = initial_ + diffusivity_ + source_;
        if (boundary_.everywhere)
            all = all + *boundary_.everywhere;
        return is_line() ? CellGrid{all.resolution(), 1} : own_grid(all);
    }

    bool is_known(const Field& field) const { return is_line() ? field.is_known() : is_known_plane(field); }
    bool has_known_flow() const { return times_->is_constant && is_known(diffusivity_); }
    bool is_solved_once() const {
        const auto known = [this](const Field& field) { return is_known(field); };
        return has_known_flow() && known(initial_) && known(source_) &&
               std::ranges::all_of(boundary_fields(), known) &&
               std::ranges::all_of(boundary_.sides,
                                   [](const Value& side) { return !side || side->is_constant; });
    }

    // What is solved once is solved finely, and a linear map on a line is soon written out.
    std::size_t refined(std::size_t least) const {
        if (is_solved_once())
            return least * (is_line() ? 64 : 8);
        return discretiser_->quadrature.pieces(least * (is_line() && has_known_flow() ? 4 : 1));
    }

    std::vector<Mesh> elements(std::span<const double> sensors) const {
        if (is_line())
            return {line_elements(domain_, refined(32), sensors)};
        const CellGrid steps = steps_grid(diffusivity_).value_or(CellGrid{});
        return equal_elements(domain_,
                              {multiple_of(steps.x, refined(16)), multiple_of(steps.y, refined(16))});
    }

    Buffer ticks() const {
        constexpr std::size_t most_at_first = 1024;
        std::size_t detail = 16;
        for (const std::optional<Field>& history : boundary_.over_time)
            detail = std::max(detail, history ? std::min(history->resolution(), most_at_first) : 0);
        double earliest = times_->size == 1 || times_->is_constant ? 1 : 1.0 / 16;
        for (const double time : times_->entries)
            earliest = time > 0 ? std::min(earliest, time / std::ranges::max(times_->entries)) : earliest;
        const std::size_t per_doubling = refined(4);
        return ticks_of(detail * per_doubling / 4, per_doubling, earliest);
    }

    // On a line an element conducts as its harmonic mean does, which is exact for layers in a steady flow.
    Value conductances() const {
        const Span span = node_->argument("diffusivity")->span;
        if (!is_line() || uniform_diffusivity_)
            return conductances_of(*network_, diffusivity_, span, true);
        if (is_known(diffusivity_))
            if (const Value means = conductances_of(*network_, diffusivity_, span, true);
                std::ranges::count(means->entries, 0.0) > 1)
                return means;
        const Field one = Field::of(uniform_field(domain_, filled(1)));
        const Field resistivity = pointwise("/", {one, diffusivity_}, discretiser_->quadrature);
        return per_width(*network_, power(nodal_moments(network_->axes[0]).of(resistivity), -1));
    }

    Value held_values(const Value& duration) const {
        Value values = boundary_.held_values(*network_);
        if (!boundary_.over_time[0] && !boundary_.over_time[1])
            return values;
        const std::size_t ends = values->size;
        values = matrix_product(filled(1, 2 * fractions_.pieces()), values, 1);
        for (const std::size_t side : {0, 1}) {
            if (!boundary_.over_time[side])
                continue;
            const Value own = at_stages(*boundary_.over_time[side], fractions_, duration,
                                        node_->argument("boundary")->inputs[side]->span);
            std::vector<std::size_t> picks(values->size);
            for (std::size_t i = 0; i < picks.size(); ++i)
                picks[i] = i % ends == side * (ends - 1) ? i / ends : own->size;
            values = add(values, gathered(own, picks));
        }
        return values;
    }

    // The readings at each of `fractions_`, or with no sensors the last nodal values.
    Value march(std::span<const double> sensors) {
        constexpr std::size_t most_kept = std::size_t{1} << 25U;
        network_ =
            std::make_shared<const Network>(elements(sensors), boundary_.held_sides(), domain_.periodic());
        const Buffer times = ticks();
        fractions_.breaks.assign_range(times);
        for (double& fraction : fractions_.breaks)
            fraction /= times.back();
        if (times.size() * std::max(sensors.size(), has_known_flow() ? 0 : 2 * network_->nodes()) > most_kept)
            fail(fmt::format(
                "{} steps on {} nodes, read at {} coordinates, keep more than the limit of {} numbers",
                fractions_.pieces(), network_->nodes(), sensors.size(), most_kept));
        const Value duration = greatest(times_);
        const Value tick = divide(duration, filled(times.back()));
        const FlowInputs inputs{network_, multiply(tick, conductances()),
                                multiply(tick, loads_of(*network_, source_)), held_values(duration)};
        return unsteady_flow(inputs, divide(loads_of(*network_, initial_), constant(network_->masses)), times,
                             sensors.empty() ? nullptr : sensors_at(*network_, sensors));
    }

    Discretiser* discretiser_;
    const Node* node_;
    Domain domain_;
    Boundary boundary_;
    Field initial_;
    Value times_;
    Field diffusivity_;
    Field source_;
    Value uniform_diffusivity_; // null if it is a field
    NetworkRef network_;
    Mesh fractions_; // of the latest time, at the steps' ends
};

Field heat_field(Discretiser& discretiser, const Node& node) {
    return Heat(discretiser, node).field();
}

Value heat_at_points(Discretiser& discretiser, const Node& node) {
    Buffer points = discretiser.known(node.argument("at"), "points");
    require_inside(points, node.inputs[0]->type.domain, node.span);
    return Heat(discretiser, node).at(std::move(points));
}

} // namespace

extern std::vector<Numerics> heat_numerics() {
    return {{"heat", heat_at_points, heat_field}};
}

} // namespace bip
