#include "runtime/kernels/hamiltonian/block_graph.hpp"

#include "runtime/graph/cost.hpp"
#include "runtime/kernels/general/clearances.hpp"

#include <algorithm>
#include <numeric>

namespace bip::hamiltonian {
namespace {

EntryLaws standard_normal() {
    const LawFamily* family = law_family("normal");
    return {.family = family, .fixed = {family->standard({})}};
}

// Follows each part's entries towards the likelihood, for as long as they are only shifted and scaled.
class Hierarchy {
public:
    Hierarchy(std::span<Part> parts, const Value& log_likelihood) : parts_(parts), needs_(parts.size()) {
        for (const Value& vertex : vertices_below({&log_likelihood, 1}))
            for (const Value& input : vertex->inputs)
                uses_[input.get()].push_back(vertex);
        for (std::size_t part = 0; part < parts.size(); ++part)
            part_of_[parts[part].input.get()] = part;
        for (std::size_t part = 0; part < parts.size(); ++part)
            needs_[part] = parts_below(parts[part].laws.parameters);
    }

    // Of two parts that scale each other, the larger or later is placed by the other.
    void place_all() {
        std::vector<std::size_t> turns(parts_.size());
        std::ranges::iota(turns, 0UZ);
        std::ranges::sort(turns, std::greater<>(),
                          [&](std::size_t part) { return std::pair(parts_[part].size(), part); });
        for (const std::size_t part : turns)
            place(part);
    }

    std::vector<std::size_t> order() const {
        std::vector<std::size_t> all(parts_.size());
        std::ranges::iota(all, 0UZ);
        return with_needs(all);
    }

private:
    std::vector<std::size_t> parts_below(std::span<const Value> values) const {
        std::vector<std::size_t> found;
        for (const Value& vertex : vertices_below(values))
            if (const auto part = part_of_.find(vertex.get()); part != part_of_.end())
                found.push_back(part->second);
        return found;
    }

    // These parts, each after all that it needs.
    std::vector<std::size_t> with_needs(std::span<const std::size_t> parts) const {
        std::vector<std::size_t> order;
        std::vector<bool> is_seen(parts_.size());
        const auto visit = [&](this const auto& self, std::size_t part) -> void {
            if (is_seen[part])
                return;
            is_seen[part] = true;
            std::ranges::for_each(needs_[part], self);
            order.push_back(part);
        };
        std::ranges::for_each(parts, visit);
        return order;
    }

    bool depends(const Value& value, std::size_t part) const {
        return std::ranges::contains(with_needs(parts_below({&value, 1})), part);
    }

    Value only_use(const Value& value) const {
        const auto found = uses_.find(value.get());
        return found != uses_.end() && found->second.size() == 1 ? found->second.front() : nullptr;
    }

    // The other input of a sum or product, unless it depends on the part.
    Value operand(const Vertex& use, const Value& own, std::size_t part) const {
        if (use.step->role != Step::Role::sum && use.step->role != Step::Role::product)
            return nullptr;
        const Value& other = use.inputs[use.inputs[0] == own ? 1 : 0];
        return depends(other, part) ? nullptr : other;
    }

    // Finds the part's factor, if it has one, and gives the entries times that.
    Value after_factor(std::size_t index) {
        Part& part = parts_[index];
        Value use = only_use(part.input);
        const bool is_product = use && use->step && use->step->role == Step::Role::general &&
                                use->step->linearity.groups.size() == 2 && use->inputs.back() == part.input;
        if (!is_product || !part.is_normal() || use->size != part.size() ||
            use->inputs.front()->size != part.size() * part.size() || depends(use->inputs.front(), index))
            return part.input;
        part.factor = use->inputs.front();
        needs_[index].append_range(parts_below({&part.factor, 1}));
        return use;
    }

    // Once a linear map has mixed the entries, only a number that multiplies them all is still their scale.
    void place(std::size_t index) {
        Part& part = parts_[index];
        Value location = part.location;
        Value scale = part.scale;
        bool is_mixed = false;
        for (Value at = after_factor(index), use = only_use(at); use; at = use, use = only_use(at)) {
            if (use->map) {
                is_mixed = is_mixed || use->map->form() != Operator::Form::diagonal;
                if (!is_mixed) {
                    location = mapped(use->map, spread(location, at->size));
                    scale = mapped(use->map, spread(scale, at->size));
                }
                continue;
            }
            const Value other = operand(*use, at, index);
            const bool is_sum = use->step->role == Step::Role::sum;
            if (!other || (is_mixed ? is_sum || other->size > 1 : use->size != at->size))
                break;
            location = is_sum ? add(location, other) : multiply(location, other);
            scale = is_sum ? scale : multiply(scale, other);
        }
        if (!part.factor && location->is_constant && scale->is_constant)
            return;
        part.location = location;
        part.scale = scale;
        needs_[index].append_range(parts_below(std::array{location, scale}));
    }

    std::span<Part> parts_;
    std::unordered_map<const Vertex*, std::vector<Value>> uses_;
    std::unordered_map<const Vertex*, std::size_t> part_of_;
    std::vector<std::vector<std::size_t>> needs_; // never in a cycle
};

} // namespace

bool Part::is_normal() const {
    return !laws.fixed.empty() && std::ranges::all_of(laws.fixed, &StandardLaw::is_normal);
}

// Where a latent's entries are not independent, its noise stands for them.
BlockGraph::BlockGraph(PosteriorRef whole, Block moved)
    : posterior(std::move(whole)), block(std::move(moved)) {
    Replacements of_noise = posterior->from_noise;
    Replacements of_inputs;
    for (const std::size_t index : block) {
        const Latent& latent = posterior->model->latents[index];
        const Value& noise = posterior->noise[index];
        Part part{.input = new_input(noise->size),
                  .noise = noise,
                  .from_noise = latent.sums_to_zero ? noise : posterior->entries[index],
                  .offset = size,
                  .laws = latent.sums_to_zero ? standard_normal() : latent.laws};
        of_inputs[part.from_noise.get()] = part.input;
        size += noise->size;
        parts.push_back(std::move(part));
    }
    for (Part& part : parts)
        for (Value& parameter : part.laws.parameters)
            parameter = with_replaced(with_replaced(parameter, of_noise), of_inputs);
    std::ranges::set_difference(posterior->all(), block, std::back_inserter(others));
    for (const std::size_t index : others)
        held.push_back(posterior->noise[index]);

    const std::vector wanted{with_replaced(posterior->log_weight, of_inputs),
                             with_replaced(posterior->log_likelihood, of_inputs)};
    height = std::make_shared<const Program>(Schedule{.varying = inputs(), .wanted = wanted, .held = held});
    constexpr double most_path_cost = 5e8;
    cost = counted_cost(wanted);
    most_doublings = std::clamp(std::ilogb(most_path_cost / cost), 4, deepest);
    std::vector<Value> walls = clearances_of(*posterior);
    // A stand-in that moved a wall would keep chains out of a place that has mass.
    for (unsigned fineness = 0; with_stand_ins(walls, fineness).empty(); ++fineness) {
        std::vector<Value> cheaper = with_stand_ins(wanted, fineness);
        if (cheaper.empty())
            break;
        stand_ins.push_back(std::make_shared<const Program>(
            Schedule{.varying = inputs(), .wanted = std::move(cheaper), .held = held}));
    }
    if (!walls.empty())
        clearances = std::make_shared<const Program>(
            Schedule{.varying = inputs(),
                     .wanted = {with_replaced(concatenate(std::move(walls)), of_inputs)},
                     .held = held,
                     .fuse = false});
    Hierarchy hierarchy(parts, wanted[log_likelihood]);
    hierarchy.place_all();
    order = hierarchy.order();
}

std::vector<Value> BlockGraph::inputs() const {
    std::vector<Value> values;
    values.reserve(parts.size());
    for (const Part& part : parts)
        values.push_back(part.input);
    return values;
}

std::size_t BlockGraph::narrow_directions() const {
    std::size_t data = 0;
    for (const Observation& observation : posterior->model->observations)
        data += observation.variable.has_potential ? size : observation.stated.data->size;
    return posterior->model->prior_terms.empty() ? std::min(data, size) : size;
}

bool BlockGraph::has_choices() const {
    return std::ranges::any_of(parts, &Part::has_choices);
}

} // namespace bip::hamiltonian
