#include "runtime/studies/resolution.hpp"

#include "runtime/program/truncation.hpp"

#include <algorithm>
#include <ranges>

namespace bip::studies {
namespace {

std::string_view parameter_of(const Node& node) {
    return node.calls("diffusion") ? "mesh" : "modes";
}

bool is_part(const Node& node, Against against) {
    if (against == Against::modes)
        return node.calls("series") || node.calls("levy");
    return node.calls(against == Against::mesh ? "diffusion" : "differences");
}

std::size_t product_of(std::span<const std::size_t> sides) {
    return std::ranges::fold_left(sides, 1UZ, std::multiplies());
}

std::vector<std::size_t> scaled(std::vector<std::size_t> sides, std::size_t resolution, std::size_t stated) {
    for (std::size_t& side : sides)
        side = (side * resolution + stated - 1) / stated;
    return sides;
}

// Rebuilds each node once, inputs first. Simulated data stay as they are.
class Rewriter {
public:
    // It may change the copy of a node, whose inputs are rewritten already.
    using Change = std::function<void(const NodeRef& original, Node& copy)>;

    explicit Rewriter(Change change) : change_(std::move(change)) {}

    NodeRef operator()(const NodeRef& node) {
        if (!node || node->kind == Node::Kind::simulation)
            return node;
        if (const auto found = done_.find(node.get()); found != done_.end())
            return found->second;
        Node copy = *node;
        for (NodeRef& input : copy.inputs)
            input = (*this)(input);
        change_(node, copy);
        const bool is_same = copy.inputs == node->inputs && copy.hash == node->hash;
        return done_[node.get()] = is_same ? node : make_node(copy);
    }

private:
    Change change_;
    std::unordered_map<const Node*, NodeRef> done_;
};

// A law that is written with the grid's own name, as in `laplace(0, 1 / sqrt(n)), modes = n`, follows it.
NodeRef law_on_grid(const Node& differences, const NodeRef& law, std::span<const std::size_t> sides) {
    const NodeRef& modes = differences.argument("modes");
    const bool is_square = sides.size() == 2 && modes->calls("^") && modes->inputs[1]->number == 2;
    if (modes->type.shape.rank > 0)
        return law;
    const NodeRef& name = is_square ? modes->inputs[0] : modes;
    const NodeRef value =
        make_number(std::to_string(is_square ? sides.front() : product_of(sides)), name->span);
    return Rewriter([&](const NodeRef& original, Node& copy) {
        if (original == name)
            copy = *value;
    })(law);
}

} // namespace

std::vector<std::size_t> sides_of(const Node& node) {
    const Buffer given = Discretiser().value(node.argument(parameter_of(node)))->entries;
    const auto whole = [](double value) { return static_cast<std::size_t>(std::round(value)); };
    if (node.type.domain.dimension() == 1)
        return {whole(given.front())};
    if (given.size() == 2)
        return {whole(given[0]), whole(given[1])};
    const std::size_t side = whole(parameter_of(node) == "mesh" ? given.front() : std::sqrt(given.front()));
    return {side, side};
}

std::optional<Resolutions> Resolutions::of(const Model& model, Against against) {
    std::vector<NodeRef> roots(std::from_range, std::views::transform(model.priors, &Prior::unknown));
    for (const Likelihood& likelihood : model.likelihoods)
        roots.insert(roots.end(), {likelihood.location, likelihood.scale, likelihood.law});
    Resolutions found;
    found.model_ = model;
    found.against_ = against;
    for (const NodeRef& node : nodes_below(roots)) {
        if (!is_part(*node, against))
            continue;
        found.is_dyadic_ = found.is_dyadic_ || (node->calls("series") && node->type.domain.dimension() == 2 &&
                                                node->argument("basis")->builtin->trait == Trait::wavelets);
        if (std::vector<std::size_t> sides = sides_of(*node);
            found.sides_.empty() || product_of(sides) > product_of(found.sides_)) {
            found.sides_ = std::move(sides);
            found.has_cells_ = node->calls("levy");
        }
    }
    return found.sides_.empty() ? std::nullopt : std::optional(std::move(found));
}

std::size_t Resolutions::count(std::size_t resolution) const {
    return against_ == Against::mesh ? resolution : product_of(scaled(sides_, resolution, stated()));
}

std::size_t Resolutions::with_count(double count) const {
    const double share = count / static_cast<double>(this->count(stated()));
    double along_one = dimension() == 2 && against_ != Against::mesh ? std::sqrt(share) : share;
    if (is_dyadic_)
        along_one = std::exp2(std::round(std::log2(along_one)));
    return std::max(static_cast<std::size_t>(std::round(along_one * static_cast<double>(stated()))), 1UZ);
}

std::size_t Resolutions::halved(std::size_t resolution, std::size_t reference) const {
    const std::size_t half = (resolution + 1) / 2;
    for (std::size_t divisor = half; has_cells_ && 3 * divisor >= 2 * half; --divisor)
        if (reference % divisor == 0)
            return divisor;
    return half;
}

Model Resolutions::model_at(std::size_t resolution, std::size_t reference) const {
    Rewriter rewritten([&](const NodeRef& original, Node& copy) {
        if (!is_part(*original, against_))
            return;
        const auto sides_at = [&](std::size_t size) { return scaled(sides_of(*original), size, stated()); };
        const auto input = [&](std::string_view name) -> NodeRef& {
            return copy.inputs[*copy.builtin->position_of(name)];
        };
        if (against_ == Against::modes)
            Truncation{sides_at(reference), sides_at(resolution), sides_of(*original)}.put_into(copy);
        else
            input(parameter_of(copy)) = node_of_sides(sides_at(resolution), copy.span);
        if (against_ == Against::grid)
            input("law") = law_on_grid(*original, input("law"), sides_at(resolution));
    });
    Model model = model_;
    for (Prior& prior : model.priors)
        prior.unknown = rewritten(prior.unknown);
    for (Likelihood& likelihood : model.likelihoods)
        for (NodeRef* part :
             {&likelihood.location, &likelihood.scale, &likelihood.law, &likelihood.stated_law})
            *part = rewritten(*part);
    for (std::vector<Named>* names : {&model.forwards, &model.reports, &model.definitions})
        for (Named& named : *names)
            named.value = rewritten(named.value);
    return model;
}

} // namespace bip::studies
