#include "compiler/check/posterior/along.hpp"

#include "compiler/check/priors/field_law.hpp"
#include "compiler/check/values/fields.hpp"

#include <algorithm>

namespace bip::checking {
namespace {

Expansion line(const Range& slope) {
    return Expansion::constant(slope) * Expansion::variable() + any_constant();
}

// A mean of entries may be 0 though none of them is.
Expansion averaged(Expansion expansion) {
    for (Term& term : expansion.terms)
        term.coefficient.avoids_zero = term.coefficient.positive() || term.coefficient.negative();
    return expansion;
}

// The factor by which an unknown of a centred law is scaled; null if a parameter enters in another way.
NodeRef scale_of(Analysis& analysis, const NodeRef& unknown) {
    const NodeRef& law = unknown->inputs[0];
    if (unknown->type.kind != Type::Kind::field) {
        const Standardised standard = standardised(law->calls("iid") ? law->inputs[0] : law);
        const bool plain =
            standard.law->known() && !standard.shift && standard.scale && standard.scale->type.is_number();
        return plain && analysis.law(standard.law).random ? standard.scale : nullptr;
    }
    const FieldLaw& field = analysis.field_law(law);
    const Series* series = field.parts.size() == 1 ? field.only_series() : nullptr;
    return series && series->factored && !series->shift && series->noise.random &&
                   series->noise.falloff.nonzero
               ? series->common
               : nullptr;
}

} // namespace

Along::Along(Forms& forms, Ray ray)
    : forms_(&forms), analysis_(&forms.analysis), ray_(std::move(ray)),
      expand_([this](const NodeRef& node) { return leaf(node); },
              [this](const NodeRef& node) { return bound(node); }) {}

bool Along::linear() {
    return std::ranges::all_of(analysis_->model().priors, [&](const Prior& prior) {
        if (!prior.law()->depends_on(ray_.unknown->text))
            return true;
        const NodeRef scale = ray_.unknown->type.is_number() ? scale_of(*analysis_, prior.unknown) : nullptr;
        return scale &&
               (of(scale) * pow(Expansion::variable(), Expansion::constant(Range::point(-1)))).bounded();
    });
}

std::optional<Expansion> Along::size(const NodeRef& node, bool square) {
    const auto reading = trace(*analysis_, node, ray_.unknown->text);
    if (reading && reading->direct())
        return line(abs(reading->factor * ray_.length) * (square ? Range::point(1) : Range::above(0)));
    if (node->kind == Node::Kind::unknown && moves(node))
        return abs(of(scale_of(*analysis_, node))) * Expansion::constant(Range::above(0));
    if (node->type.is_number())
        return abs(of(node));
    if (const auto slopes = slopes_of(node); slopes && std::ranges::any_of(*slopes, &Range::nonzero))
        return line(Range::above(0));
    const Expansion each = of(node);
    if (each.two_sided() && (node->type.kind == Type::Kind::array || each.positive()))
        return Expansion{{{Range::above(0), each.terms.front().order}}};
    return std::nullopt;
}

// Of each entry of an array that is affine in the ray's entry.
std::optional<std::vector<Range>> Along::slopes_of(const NodeRef& node) {
    const std::size_t count = node->type.shape.size();
    if (ray_.kind != Ray::Kind::entry || node->free_levels != 0 || node->type.kind != Type::Kind::array ||
        count > 1000)
        return std::nullopt;
    std::vector<Range> slopes(count, Range::point(0));
    for (std::size_t i = 0; i < count; ++i) {
        for (const auto& [index, coefficient] : forms_->of(node, i).terms) {
            const Atom& atom = forms_->atom(index);
            if (atom.node->hash != ray_.unknown->hash && moves(atom.node))
                return std::nullopt;
            if (atom.node->hash == ray_.unknown->hash && atom.entry == ray_.entry)
                slopes[i] = Range::point(coefficient) * ray_.length;
        }
    }
    return slopes;
}

Expansion Along::of_unknown(const NodeRef& node) {
    if (node->hash != ray_.unknown->hash)
        return of(scale_of(*analysis_, node)) * any_constant();
    if (ray_.kind != Ray::Kind::constant_mode || !analysis_->value(node).regularity.size.bounded)
        return line({});
    return line(ray_.length / Range::point(pow(measure(node->type.domain), half)));
}

// Only one term of a sum of functions of single entries runs away.
std::optional<Expansion> Along::of_sum(const NodeRef& node) {
    const NodeRef terms =
        node->inputs.size() == 1 ? node->inputs[0] : times(node->inputs[0], node->inputs[1]);
    if (node->calls("integral"))
        return averaged(of(terms)) * Expansion::constant(Range::point(measure(terms->type.domain)));
    if (node->calls("dot") && ray_.kind != Ray::Kind::entry &&
        moves(node->inputs[0]) != moves(node->inputs[1]) && terms->type.shape.size() <= most_entries) {
        const bool first = moves(node->inputs[0]);
        const Expansion each = averaged(of(node->inputs[first ? 0 : 1]));
        Expansion sum;
        for (std::size_t i = 0; i < terms->type.shape.size(); ++i)
            sum = sum + each * Expansion::constant(analysis_->value(node->inputs[first ? 1 : 0]).entry(i));
        return sum;
    }
    if (ray_.kind != Ray::Kind::entry ||
        analysis_->value(terms).local != analysis_->bit(ray_.unknown->text) || ray_.unknown->type.is_number())
        return averaged(of(terms)) *
               Expansion::constant(Range::point(static_cast<int>(terms->type.shape.size())));
    const auto one_entry = [&](const NodeRef& below) -> std::optional<Expansion> {
        if (below->hash == ray_.unknown->hash)
            return line(ray_.length);
        return moves(below) ? std::nullopt
                            : std::optional(Expansion::constant(analysis_->value(below).entry(ray_.entry)));
    };
    return Expander(one_entry, [this](const NodeRef& below) { return bound(below); })(terms) + any_constant();
}

// A mode of high index is missed by finitely many coefficients, and by the integral if the basis holds
// the constant.
bool Along::misses_hidden_mode(const NodeRef& node) {
    if (ray_.kind != Ray::Kind::hidden_mode || node->type.kind != Type::Kind::array)
        return false;
    const auto reading = trace(*analysis_, node, ray_.unknown->text);
    if (!reading || !reading->functional || reading->derivatives > 0 ||
        (reading->smoothed && !ray_.unknown->type.domain.periodic()))
        return false;
    const NodeRef& functional = reading->functional;
    return functional->calls("coefficients") || functional->calls("terms") ||
           (functional->calls("integral") && ray_.entry == 0);
}

std::optional<Expansion> Along::leaf(const NodeRef& node) {
    if (!moves(node) || misses_hidden_mode(node))
        return Expansion::constant(analysis_->value(node).range());
    if (const auto slopes = slopes_of(node)) {
        const Range slope = std::ranges::fold_left(*slopes, slopes->front(), hull);
        return slope.is(0) ? Expansion::constant(analysis_->value(node).range()) : line(slope);
    }
    if (node->kind == Node::Kind::unknown)
        return of_unknown(node);
    if (node->calls("norm")) {
        const Space space = node->inputs[1] ? space_of(*analysis_, node->inputs[1]) : Space{};
        return space.p >= 1 ? size(node->inputs[0], space.is_square()) : std::nullopt;
    }
    if (node->calls("sum") || node->calls("dot") || node->calls("integral"))
        return of_sum(node);
    const Transfer& transfer = transfer_of(*node);
    if (transfer.averages && std::none_of(node->inputs.begin() + 1, node->inputs.end(),
                                          [&](const NodeRef& input) { return moves(input); }))
        return averaged(of(node->inputs[0]));
    return transfer.selects ? std::optional(of(node->inputs[0])) : std::nullopt;
}

// Every norm grows at most like s.
Expansion Along::bound(const NodeRef& node) {
    const Value& value = analysis_->value(node);
    const Growth growth = value.size();
    const Range sign = same_sign(value.range(), false);
    if (growth.is_bounded())
        return Expansion::constant(value.range().closure());
    if (growth.level > Growth::Level::power)
        return Expansion::unknown();
    const bool power = growth.level == Growth::Level::power;
    return {
        {{sign, power ? Order::of(Order::power, Range::point(growth.exponent)) : Order::of(Order::logs)}}};
}

} // namespace bip::checking
