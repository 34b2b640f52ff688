#include "runtime/sketch/drawn_form.hpp"

#include "runtime/fields/moving.hpp"
#include "runtime/program/discretiser.hpp"
#include "runtime/sketch/images.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace bip {
namespace {

constexpr std::size_t fewest_points = 240;
constexpr std::size_t ample_points = 640; // one for each pixel

std::vector<double> centres_of(const std::vector<double>& edges) {
    return edges |
           std::views::pairwise_transform([](double left, double right) { return (left + right) / 2; }) |
           std::ranges::to<std::vector>();
}

bool is_stepped(const FieldSourceRef& source) {
    const MovingPieces* moving = source->moving();
    return (moving ? moving->mesh.fixed : source->pieces().mesh).degree == 0;
}

// Finds the places of an array's entries from the calls that made it.
class PlaceFinder {
public:
    PlaceFinder(const Model& model, const Sources& sources) : model_(&model), sources_(&sources) {}

    std::optional<Places> of(const NodeRef& node) {
        if (!node || node->type.kind != Type::Kind::array || node->type.shape.rank == 0)
            return std::nullopt;
        if (const auto found = found_.find(node->hash); found != found_.end())
            return found->second;
        std::optional<Places> places = node->builtin ? of_call(*node) : std::nullopt;
        if (places && places->size() != node->type.shape.size())
            places.reset();
        return found_[node->hash] = std::move(places);
    }

    // In `a * exp(-b * d.t)`, the unknowns are numbers and one known vector spreads them.
    std::optional<Places> of_formula(const NodeRef& root) {
        if (!root || root->known() || root->type.shape.rank != 1 || !root->builtin)
            return std::nullopt;
        if (root->calls("gather"))
            return selected(of_formula(root->inputs[0]), root->inputs[1]);
        // A law passes on the places of its first parameter.
        if (root->type.law)
            return of_formula(root->inputs.front());
        std::vector<NodeRef> vectors;
        for (const NodeRef& node : nodes_below({&root, 1})) {
            if (node->type.kind != Type::Kind::array || node->type.shape.rank == 0 || !node->known() ||
                is_entrywise(*node))
                continue;
            if (node->type.shape == root->type.shape)
                vectors.push_back(node);
        }
        return vectors.size() == 1 && only_spreads(root) ? given(vectors.front()) : std::nullopt;
    }

private:
    static bool is_entrywise(const Node& node) {
        return node.builtin != nullptr && (node.builtin->linearity.entry_by_entry || node.builtin->is_law);
    }

    static bool only_spreads(const NodeRef& root) {
        return std::ranges::all_of(nodes_below({&root, 1}), [](const NodeRef& node) {
            return node->known() || node->type.drawn().is_number() ||
                   (node->type.kind == Type::Kind::array && is_entrywise(*node));
        });
    }

    std::optional<Places> of_call(const Node& node) {
        if (is_entrywise(node) || node.calls("flatten") || node.calls("reshape"))
            return of_inputs(node);
        if (node.calls("gather"))
            return selected(of(node.inputs[0]), node.inputs[1]);
        if (!node.inputs.empty() && node.inputs.front() && node.inputs.front()->type.domain.dimension() == 2)
            return pixels_of_call(discretiser_, node);
        if (node.calls("cells"))
            return Places{
                Places::Kind::points,
                {std::from_range, midpoints(node.inputs.front()->type.domain, node.type.shape.size())},
                "x"};
        for (const std::string_view name : {"points", "at", "times", "frequencies"})
            if (node.builtin->position_of(name))
                return of_rows(node, node.argument(name));
        return std::nullopt;
    }

    // A row of several entries, such as an ODE's state, has one place.
    std::optional<Places> of_rows(const Node& node, const NodeRef& where) {
        std::optional<Places> places = given(where);
        if (places && places->x.size() != node.type.shape.size()) {
            const std::vector<double> given_places = std::exchange(places->x, {});
            const Shape shape = node.type.shape;
            const bool by_column = node.calls("heat");
            if (given_places.size() != (by_column ? shape.columns : shape.rows))
                return std::nullopt;
            for (std::size_t entry = 0; entry < shape.size(); ++entry)
                places->x.push_back(given_places[by_column ? entry % shape.columns : entry / shape.columns]);
            places->kind = Places::Kind::entries;
        }
        return places;
    }

    // A difference such as `F(d.end) - F(d.start)` lies midway.
    std::optional<Places> of_inputs(const Node& node) {
        std::optional<Places> places;
        for (const NodeRef& input : node.inputs) {
            const std::optional<Places> own = of(input);
            if (!own || (places && places->x == own->x))
                continue;
            if (places && (!node.calls("-") || places->is_image() || own->is_image()))
                break;
            if (!places) {
                places = own;
                continue;
            }
            std::ranges::transform(places->x, own->x, places->x.begin(),
                                   [](double a, double b) { return (a + b) / 2; });
            places->label = "x";
        }
        return places;
    }

    std::optional<Places> selected(std::optional<Places> places, const NodeRef& indexes) {
        if (!places || places->is_image() || !indexes->constant())
            return std::nullopt;
        const std::vector<double> all = std::exchange(places->x, {});
        for (const double index : discretiser_.value(indexes)->entries)
            places->x.push_back(all.at(static_cast<std::size_t>(std::round(index)) - 1));
        if (2 * places->x.size() <= all.size())
            places->kind = Places::Kind::points;
        return places;
    }

    std::optional<Places> given(const NodeRef& where) {
        if (!where || !where->constant() || !where->type.is(Type::Kind::array))
            return std::nullopt;
        return Places{
            Places::Kind::points, {std::from_range, discretiser_.value(where)->entries}, name_of(where)};
    }

    // A definition's name, or a short text such as `d.t`.
    std::string name_of(const NodeRef& node) const {
        constexpr std::size_t longest = 24;
        for (const Named& definition : model_->definitions)
            if (definition.value->hash == node->hash)
                return definition.name;
        if (node->calls("gather") && node->inputs[0]->type.shape.rank == 1)
            return name_of(node->inputs[0]);
        const std::string_view text = text_of(*sources_, node->span);
        return text.empty() || text.size() > longest || text.contains('(') || text.starts_with('[')
                   ? "x"
                   : std::string(text);
    }

    const Model* model_;
    const Sources* sources_;
    Discretiser discretiser_;
    std::unordered_map<Hash, std::optional<Places>> found_;
};

std::optional<Places> shown_places(std::initializer_list<NodeRef> nodes, const Model& model,
                                   const Sources& sources) {
    PlaceFinder finder(model, sources);
    const auto find = [&]() -> std::optional<Places> {
        for (const NodeRef& node : nodes)
            if (std::optional<Places> places = finder.of(node))
                return places;
        for (const NodeRef& node : nodes)
            if (std::optional<Places> places = finder.of_formula(node))
                return places;
        return std::nullopt;
    };
    std::optional<Places> places = catching(find).value_or(std::nullopt);
    if (places && places->is_image())
        return places;
    // Where a row has several entries, one axis cannot keep them apart.
    const bool usable = places && places->kind == Places::Kind::points &&
                        std::ranges::min(places->x) < std::ranges::max(places->x);
    return usable ? places : std::nullopt;
}

} // namespace

DrawnForm drawn_form(Discretiser& discretiser, const NodeRef& node) {
    if (node->type.is(Type::Kind::array))
        return {Places::indexes(node->type.shape.size()), discretiser.value(node)};
    const Field field = discretiser.field(node);
    const Domain& domain = field.domain();
    if (domain.dimension() == 2)
        return drawn_plane(field);
    const std::size_t cells = field.resolution();
    if (domain.kind == Domain::Kind::naturals) {
        Places places = Places::indexes(cells == 0 ? fewest_points : cells);
        Value values = field.at(places.x);
        return {std::move(places), std::move(values)};
    }
    const std::size_t pieces =
        cells == 0 ? ample_points : std::max(cells, std::clamp(3 * cells, fewest_points, ample_points));
    Places places{Places::Kind::points, Mesh::uniform(domain, pieces).breaks, "x"};
    if (field.has_jumps() && std::ranges::all_of(field.terms, is_stepped, &Field::Term::source)) {
        // Breaks that move are shown to within a cell of the fine grid.
        if (!field.has_moving_breaks())
            places.x = field.mesh().breaks;
        places.kind = Places::Kind::cells;
        Value values = field.at(centres_of(places.x));
        return {std::move(places), std::move(values)};
    }
    if (cells >= ample_points) {
        places.x.assign_range(midpoints(domain, cells));
        Value values = field.at(places.x);
        return {std::move(places), std::move(values)};
    }
    // The right end of a circle is its left end, and a path may jump there.
    std::vector<double> inside = places.x;
    if (domain.periodic())
        inside.back() -= 1e-9 * domain.length();
    return {std::move(places), field.at(inside)};
}

Places places_of(const NodeRef& node, const Model& model, const Sources& sources) {
    return shown_places({node}, model, sources)
        .or_else([&] { return pixels_of_matrix(node->type.shape); })
        .value_or(Places::indexes(node->type.shape.size()));
}

Places places_of(const Likelihood& likelihood, const Model& model, const Sources& sources) {
    Places indexes = Places::indexes(likelihood.data->type.shape.size());
    std::ranges::transform(likelihood.kept, indexes.x.begin(),
                           [](std::size_t row) { return static_cast<double>(row + 1); });
    const std::optional<Places> places =
        shown_places({likelihood.location, likelihood.scale, likelihood.law}, model, sources).or_else([&] {
            return pixels_of_matrix(likelihood.data->type.shape);
        });
    return places && places->size() == indexes.size() ? *places : indexes;
}

} // namespace bip
