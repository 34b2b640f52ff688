#include "runtime/fields/computed.hpp"

#include "compiler/check/priors/knowledge.hpp"
#include "runtime/fields/level_sets.hpp"
#include "runtime/fields/moving.hpp"
#include "runtime/fields/trace.hpp"

#include <algorithm>
#include <ranges>

namespace bip {
namespace {

std::size_t finest_resolution(std::span<const Field> fields) {
    std::size_t finest = 0;
    for (const Field& field : fields)
        finest = std::max(finest, field.resolution());
    return finest;
}

std::size_t true_degree(const Field& field, const Mesh& of_pieces) {
    return has_level_set(field) ? std::max(of_pieces.degree, smooth_degree) : of_pieces.degree;
}

// Whether the breaks of its pieces mean nothing, since it is a series of waves or one polynomial.
bool is_unbroken(const Field& field) {
    return std::ranges::all_of(field.terms, [](const Field::Term& term) {
        const auto is_own = [&](Eigenbasis basis) { return term.source->coefficients_in(basis) != nullptr; };
        return term.source->pieces().mesh.pieces() == 1 ||
               std::ranges::any_of(std::array{Eigenbasis::fourier, Eigenbasis::cosine, Eigenbasis::sine},
                                   is_own);
    });
}

bool has_sliver(const Mesh& mesh) {
    const double length = mesh.breaks.back() - mesh.breaks.front();
    return std::ranges::adjacent_find(mesh.breaks, [&](double from, double to) {
               return to - from < 1e-8 * length;
           }) != mesh.breaks.end();
}

class Computed final : public FieldSource {
public:
    Computed(const Domain& where, Recipe recipe, Quadrature& quadrature)
        : FieldSource(where, finest_resolution(recipe.operands)), recipe_(std::move(recipe)),
          quadrature_(&quadrature),
          moves_(!recipe_.smooth_over && (!recipe_.places.empty() ||
                                          std::ranges::any_of(recipe_.operands, &Field::has_moving_breaks))) {
    }

    // The last answer is kept, so that a field that is used twice is computed once.
    Value at(std::span<const double> points) const override {
        if (!last_ || !std::ranges::equal(points, last_points_)) {
            last_ = recipe_.formula.at(filled(0), constant(points));
            last_points_.assign_range(points);
        }
        return last_;
    }

    Value at_unknown(const Value& points) const override {
        if (recipe_.smooth_over)
            return FieldSource::at_unknown(points);
        if (points != last_unknown_.first)
            last_unknown_ = {points, recipe_.formula.at(filled(0), points)};
        return last_unknown_.second;
    }

    const MovingPieces* moving() const override {
        if (!moving_ && moves_)
            moving_ = make_moving();
        return moving_ ? &*moving_ : nullptr;
    }

    bool has_jumps() const override {
        if (recipe_.smooth_over)
            return false;
        if (!jumps_) {
            const bool may_jump = recipe_.breaks || std::ranges::any_of(recipe_.operands, &Field::has_jumps);
            jumps_ =
                is_known() ? jumps_between(pieces(), domain) || (may_jump && has_small_jump()) : may_jump;
        }
        return *jumps_;
    }

    // A pointwise map closes where its operands do.
    bool is_periodic() const override {
        return recipe_.smooth_over || (recipe_.formula.known && !recipe_.operands.empty());
    }

    // The slopes of its pieces would hide where the derivative is infinite.
    FieldSourceRef derivative() const override {
        const bool is_exact = !recipe_.smooth_over && is_known() && pieces().mesh.degree >= smooth_degree;
        const TaggedFunction slope = is_exact && !cancels() ? slope_of(recipe_.formula.at, 1) : nullptr;
        if (!slope || Trace(slope).empty())
            return FieldSource::derivative();
        return computed(domain,
                        {.formula = {slope, recipe_.formula.switches},
                         .operands = recipe_.operands,
                         .breaks = recipe_.breaks || recipe_.operands.empty()},
                        *quadrature_);
    }

private:
    bool is_known() const { return !moves_ && pieces().values->is_constant; }

    // Whether it is smooth only because infinite parts cancel, as in sin(x) / x. Its exact derivative would
    // then be lost in rounding.
    bool cancels() const {
        const Mesh& mesh = pieces().mesh;
        const Trace trace(recipe_.formula.at);
        const auto is_unbounded = [&](const Segment& part) {
            const Bounds places = Bounds{part.from, part.to}.widened(mesh.tolerance());
            return part.to - part.from > 1e-3 * domain.length() &&
                   std::isinf(trace.over({Bounds(), places}).range.size());
        };
        return !has_sliver(mesh) && std::ranges::any_of(segments_between(mesh.breaks), is_unbounded);
    }

    // Whether the change across a break, or across a sliver, stays when the distance shrinks a thousandfold.
    bool has_small_jump() const {
        const Mesh& mesh = pieces().mesh;
        Buffer points;
        for (std::size_t piece = 1; piece < mesh.pieces(); ++piece) {
            const double from = mesh.breaks[piece];
            const double across = mesh.width(piece) < 1e-8 * domain.length() ? mesh.width(piece) : 0;
            const double near = across + 4 * mesh.tolerance();
            for (const double distance : {-near, near, -1000 * near, 1000 * near})
                points.push_back(std::clamp(from + distance, domain.low[0], domain.high[0]));
        }
        if (points.empty())
            return false;
        const Buffer values = at(points)->entries;
        const double size =
            dot(entrywise("abs", {pieces().values})->entries, mesh.weights()) / domain.length();
        return std::ranges::any_of(values | std::views::chunk(4), [&](const auto& four) {
            const double gap = std::abs(four[1] - four[0]);
            return gap > 1e-8 * size && gap > 0.9 * std::abs(four[3] - four[2]);
        });
    }

    std::optional<std::size_t> polynomial_degree(std::span<const std::size_t> of_operands) const {
        const std::optional<std::size_t> degree = recipe_.degree ? recipe_.degree(of_operands) : std::nullopt;
        return degree <= highest_degree ? degree : std::nullopt;
    }

    // Its jumps and kinks are at breaks, so few pieces are enough to start from.
    MovingPieces make_moving() const {
        std::vector<std::size_t> degrees;
        degrees.reserve(recipe_.operands.size());
        for (const Field& operand : recipe_.operands)
            degrees.push_back(true_degree(operand, common_mesh({&operand, 1}).fixed));
        MovingMesh mesh = recipe_.operands.empty() ? MovingMesh::of(Mesh::uniform(domain, 1), recipe_.places)
                                                   : common_mesh(recipe_.operands, recipe_.places);
        if (const std::optional<std::size_t> degree = polynomial_degree(degrees)) {
            mesh = mesh.with({mesh.fixed.breaks, *degree});
        } else {
            const Mesh fine = mesh.fixed.refined(quadrature_->pieces(std::max(16UZ, mesh.fixed.pieces())));
            mesh = mesh.with(
                mesh_of(cut_at_switches(segments_between(fine.breaks), recipe_.formula, quadrature_->level)));
        }
        return {mesh, at_unknown(mesh.nodes()), quadrature_};
    }

    // Whether its mesh, once made, is already doubled at each level. A map of it must not double that again.
    static bool follows_level(const Field& field) {
        return has_level_set(field) || std::ranges::any_of(field.terms, [](const Field::Term& term) {
                   const auto* own = dynamic_cast<const Computed*>(term.source.get());
                   return own != nullptr && own->follows_level_;
               });
    }

    Pieces make_pieces() const override {
        if (moves_)
            return projected(*moving());
        constexpr double most_smooth_pieces = 1024;
        if (const double count = domain.length() / recipe_.smooth_over.value_or(0);
            count <= most_smooth_pieces)
            return sampled_on(Mesh::uniform(domain, static_cast<std::size_t>(count) + 1, smooth_degree));
        Mesh mesh = Mesh::uniform(domain, 1);
        std::vector<std::size_t> degrees;
        bool known = recipe_.formula.known;
        bool inherits_level = false;
        for (const Field& operand : recipe_.operands) {
            const Mesh own = operand.mesh();
            degrees.push_back(true_degree(operand, own));
            mesh = merged(mesh, own);
            known = known && operand.is_known();
            inherits_level = inherits_level || follows_level(operand);
        }
        follows_level_ = inherits_level;
        // The polynomial on a sliver may stand for a pole, whose product has another mass.
        if (const std::optional<std::size_t> degree = polynomial_degree(degrees);
            degree && !(known && mesh.degree >= smooth_degree && has_sliver(mesh)))
            return sampled_on({mesh.breaks, *degree});
        follows_level_ = !known;
        // Each value of a convolution is an integral, so it starts from fewer pieces.
        const std::size_t least = recipe_.smooth_over ? 4 : 64;
        if (!known && recipe_.smooth_over)
            return sampled_on(Mesh::uniform(domain, quadrature_->pieces(least), smooth_degree));
        // A map such as exp(u) starts from two nodes for each mode.
        if (!known && recipe_.formula.known && !recipe_.breaks &&
            std::ranges::all_of(recipe_.operands, is_unbroken))
            return sampled_on(
                Mesh::uniform(domain, quadrature_->pieces(std::max(8UZ, mesh.pieces() / 4)), smooth_degree));
        const std::size_t at_level_zero = mesh.pieces() >> (inherits_level ? quadrature_->level : 0);
        mesh = mesh.refined(known ? least : quadrature_->pieces(std::max(least, 2 * at_level_zero)));
        std::vector<Segment> segments =
            cut_at_switches(segments_between(mesh.breaks), recipe_.formula, quadrature_->level);
        if (!known)
            return sampled_on(mesh_of(segments));
        segments = resolved(
            segments, [this](const Value&, const Value& points) { return at(points->entries); },
            recipe_.smooth_over ? Trace() : Trace(recipe_.formula.at));
        const Pieces pieces = sampled_on(mesh_of(segments));
        return {pieces.mesh, with_poles(pieces.values->entries, segments)};
    }

    Pieces sampled_on(const Mesh& mesh) const { return {mesh, at(mesh.nodes())}; }

    Recipe recipe_;
    Quadrature* quadrature_;
    bool moves_;
    mutable bool follows_level_ = false;
    mutable std::optional<MovingPieces> moving_;
    mutable std::pair<Value, Value> last_unknown_;
    mutable Buffer last_points_;
    mutable Value last_;
    mutable std::optional<bool> jumps_;
};

} // namespace

FieldSourceRef computed(const Domain& domain, Recipe recipe, Quadrature& quadrature) {
    return std::make_shared<Computed>(domain, std::move(recipe), quadrature);
}

bool is_discontinuous(std::string_view function) {
    const auto* transfer = std::get_if<checking::Transfer>(&checking::knowledge_of(builtin_named(function)));
    return transfer != nullptr && transfer->jumps;
}

Value pointwise_at(std::string_view function, std::span<const Field> operands, const Value& points) {
    std::vector<Value> values;
    values.reserve(operands.size());
    for (const Field& operand : operands)
        values.push_back(operand.at(points));
    return entrywise(function, values);
}

Field line_pointwise(std::string_view function, const std::vector<Field>& operands, Quadrature& quadrature) {
    // Unknown factors stay outside a product, so that known poles are multiplied as formulas.
    const auto is_one_term = [](const Field& field) { return field.terms.size() == 1; };
    if (function == "*" && std::ranges::all_of(operands, is_one_term)) {
        const auto [first, second] = std::pair(operands.front().terms[0], operands.back().terms[0]);
        if (!first.factor->is_constant || !second.factor->is_constant)
            return multiply(first.factor, second.factor) *
                   line_pointwise("*", {Field::of(first.source), Field::of(second.source)}, quadrature);
    }
    const auto at = [function, operands](const Value&, const Value& points) {
        return pointwise_at(function, operands, points);
    };
    const auto degree = [function](std::span<const std::size_t> degrees) -> std::optional<std::size_t> {
        if (function == "*" || (function == "/" && degrees.back() == 0))
            return degrees.front() + degrees.back();
        return std::ranges::max(degrees) == 0 ? std::optional<std::size_t>(0) : std::nullopt;
    };
    // Kinks, poles and the centres of peaks lie at the roots of bases and of sums.
    Formula formula{at};
    for (const Field& operand : operands)
        if (operand.terms.size() > 1 ||
            (&operand == &operands.front() && (function == "^" || function == "abs")))
            formula.switches.emplace_back([operand](const Value&, const Value& points) {
                return operand.is_known() ? operand.at(points) : filled(0);
            });
    return Field::of(computed(operands.front().domain(),
                              {.formula = std::move(formula),
                               .operands = operands,
                               .breaks = is_discontinuous(function),
                               .degree = degree},
                              quadrature));
}

} // namespace bip
