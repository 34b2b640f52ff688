#include "compiler/check/posterior/reading.hpp"

#include "compiler/check/priors/field_law.hpp"
#include "compiler/check/values/fields.hpp"

#include <algorithm>
#include <cmath>

namespace bip::checking {
namespace {

constexpr std::size_t most_rows = 2000;

bool peel_arithmetic(Analysis& analysis, const Node& node, std::size_t along, Reading& reading) {
    if (node.calls("negate") || (node.calls("-") && along == 1))
        reading.factor = -reading.factor;
    if (node.calls("negate") || node.calls("+") || node.calls("-")) {
        reading.pure = reading.pure && node.inputs.size() == 1;
        return true;
    }
    if (!node.calls("*") && (!node.calls("/") || along != 0))
        return false;
    const Value& other = analysis.value(node.inputs[1 - along]);
    reading.factor = node.calls("*") ? reading.factor * other.range() : reading.factor / other.range();
    return other.range().nonzero() && other.regularity.flat && node.inputs[1 - along]->known();
}

// Whether any two points are either the same, where that is allowed, or plainly apart.
bool separated(const Array& points, const Domain& domain, bool repeats) {
    const auto dimension = static_cast<std::size_t>(domain.dimension());
    const std::vector<double>& values = points.values;
    if (values.size() > most_rows * dimension)
        return false;
    for (std::size_t i = 0; i < values.size(); i += dimension) {
        for (std::size_t j = 0; j < i; j += dimension) {
            double distance = 0;
            bool same = repeats;
            for (std::size_t axis = 0; axis < dimension; ++axis) {
                const double gap = (values[i + axis] - values[j + axis]) / domain.length(axis);
                distance += std::abs(domain.periodic() ? gap - std::round(gap) : gap);
                same = same && gap == 0;
            }
            if (!same && !(distance > 1e-9))
                return false;
        }
    }
    return true;
}

// Whether the distinct entries of a reading are linearly independent functionals.
bool independent_functionals(Analysis& analysis, const Reading& reading) {
    if (!reading.functional)
        return false;
    if (!reading.points)
        return reading.derivatives == 0;
    const Domain& domain = reading.unknown->type.domain;
    const Array* points = analysis.array(reading.points);
    const bool bordered = !domain.periodic() && domain.kind != Domain::Kind::naturals;
    return points != nullptr && (!bordered || interior(analysis, reading.points, domain)) &&
           separated(*points, domain, reading.points == reading.functional->inputs[1]) &&
           (reading.derivatives == 0 || analysis.value(reading.unknown).regularity.spectral);
}

// What one node's distinct entries give, given everything that does not depend on its unknown.
struct Source {
    std::string unknown;
    Unknowns parents = 0;
    bool bounded = false;
    bool off_zero = false;
    bool positive = false;
    bool full = false;
    bool diffuse = false;
};

void add_part(Analysis& analysis, const Part& part, const Reading& reading, bool alone, Source& source) {
    const Domain& domain = reading.unknown->type.domain;
    if (part.in_jumps)
        return;
    if (part.kind == Part::Kind::levy) {
        const bool off_seam = !reading.points || interior(analysis, reading.points, domain);
        const bool stable =
            off_seam && part.law.paths.activity.low > 0 && part.law.density.regular && part.law.symmetric;
        source.bounded = source.bounded || (stable && part.node->known());
        source.full = source.full || stable;
        source.positive = source.positive || stable;
        source.diffuse = source.diffuse || stable;
    }
    if (!part.series || !part.series->complete)
        return;
    const Series& series = *part.series;
    const Density& density = series.coefficients.density;
    source.diffuse = source.diffuse || series.coefficients.diffuse;
    source.full = source.full || series.coefficients.reaches(Range{});
    source.positive =
        source.positive || (series.coefficients.reaches(Range{}) && density.exists && density.positive);
    if (!series.factored || !density.bounded)
        return;
    if (!series.common || abs(analysis.value(series.common).range()).low > 0)
        source.bounded = true;
    else // A log-concave density falls exponentially, so mixing over its scale leaves it bounded away from 0.
        source.off_zero =
            alone && reading.pure && !series.shift && density.regular && density.decay.exponent >= 1;
}

std::optional<Source> source_of(Analysis& analysis, const NodeRef& node) {
    if (node->kind == Node::Kind::unknown) {
        const Law& law = analysis.law(node->inputs[0]);
        const bool joint = law.density.exists && law.diffuse;
        const bool full = law.reaches(Range{}) && law.unconstrained();
        return Source{node->text, analysis.bits(*node->inputs[0]),       joint && law.density.bounded,
                      false,      joint && full && law.density.positive, full,
                      joint};
    }
    for (const std::string& name : node->unknowns) {
        const auto reading = trace(analysis, node, name);
        if (!reading || reading->unknown->type.kind != Type::Kind::field ||
            !independent_functionals(analysis, *reading))
            continue;
        const FieldLaw& law = analysis.field_law(reading->unknown->inputs[0]);
        Source source{name, analysis.bits(*reading->unknown->inputs[0])};
        for (const Part& part : law.parts)
            add_part(analysis, part, *reading, law.parts.size() == 1, source);
        return source;
    }
    return std::nullopt;
}

// The nodes among the forms' atoms whose unknowns enter nowhere else.
std::unordered_map<Hash, Source> free_sources(Forms& forms, std::span<const Form> rows, Unknowns given,
                                              bool& all_free) {
    std::unordered_map<Hash, NodeRef> nodes;
    for (const Form& row : rows)
        for (const auto& [atom, coefficient] : row.terms)
            nodes.emplace(forms.atom(atom).node->hash, forms.atom(atom).node);
    std::unordered_map<Hash, Source> sources;
    for (const auto& [hash, node] : nodes) {
        const auto source = nodes.size() <= 200 ? source_of(forms.analysis, node) : std::nullopt;
        const auto enters = [&](const auto& other) {
            return other.first != hash && other.second->depends_on(source->unknown);
        };
        if (source && (forms.analysis.bit(source->unknown) & given) == 0 &&
            std::ranges::none_of(nodes, enters))
            sources.emplace(hash, *source);
    }
    all_free = sources.size() == nodes.size();
    return sources;
}

std::size_t rank_in(Forms& forms, std::span<const Form> rows, const std::unordered_map<Hash, Source>& sources,
                    bool Source::* fact) {
    Elimination elimination;
    for (const Form& row : rows.first(std::min(rows.size(), most_rows))) {
        Form part;
        for (const auto& [atom, coefficient] : row.terms)
            if (const auto source = sources.find(forms.atom(atom).node->hash);
                source != sources.end() && source->second.*fact)
                part.terms.emplace(atom, coefficient);
        elimination.add(part);
    }
    return elimination.rank();
}

bool has_term(Forms& forms, const Form& form, bool Source::* fact) {
    bool all_free = false;
    const std::array rows{form};
    return rank_in(forms, rows, free_sources(forms, rows, 0, all_free), fact) == 1;
}

} // namespace

std::optional<Reading> trace(Analysis& analysis, const NodeRef& node, const std::string& unknown) {
    Reading reading;
    NodeRef rest = node;
    const auto holds = [&](const NodeRef& input) { return input && input->depends_on(unknown); };
    while (rest->kind == Node::Kind::call) {
        if (rest->free_levels != 0 || std::ranges::count_if(rest->inputs, holds) != 1)
            return std::nullopt;
        const auto along =
            static_cast<std::size_t>(std::ranges::find_if(rest->inputs, holds) - rest->inputs.begin());
        const bool spreads = rest->inputs[along]->type.shape != rest->type.shape ||
                             rest->inputs[along]->type.kind != rest->type.kind;
        const auto peel = transfer_of(*rest).peel;
        if (rest->builtin->linearity.entry_by_entry
                ? spreads || !peel_arithmetic(analysis, *rest, along, reading)
                : along != 0 || !peel || !peel(analysis, rest, reading))
            return std::nullopt;
        rest = rest->inputs[along];
    }
    reading.unknown = rest;
    return rest->kind == Node::Kind::unknown && rest->text == unknown ? std::optional(reading) : std::nullopt;
}

Spread spread_of(Forms& forms, std::span<const Form> rows, Unknowns given) {
    bool all_free = false;
    const auto sources = free_sources(forms, rows, given, all_free);
    Spread spread{.rank = rank_in(forms, rows, sources, &Source::bounded)};
    if (spread.rank < rows.size() && all_free && sources.size() == 1 &&
        (sources.begin()->second.parents & given) == 0 &&
        rank_in(forms, rows, sources, &Source::off_zero) == rows.size()) {
        spread.rank = rows.size();
        spread.only_off_zero = true;
    }
    spread.positive =
        all_free && std::ranges::all_of(sources, [](const auto& source) { return source.second.positive; });
    spread.full_support = rank_in(forms, rows, sources, &Source::full) == rows.size();
    return spread;
}

bool is_diffuse(Forms& forms, const Form& form) {
    return has_term(forms, form, &Source::diffuse);
}

bool is_full(Forms& forms, const Form& form) {
    return has_term(forms, form, &Source::full);
}

std::optional<std::vector<Range>> joint_reach(Forms& forms, const NodeRef& node) {
    Analysis& analysis = forms.analysis;
    const std::size_t size = node->type.shape.size();
    const std::vector<Form> rows = forms.leading(node, size);
    if (rows.size() == size && spread_of(forms, rows, 0).full_support)
        return std::vector{Range{}};
    if (node->kind == Node::Kind::unknown) {
        const Law& law = analysis.law(node->inputs[0]);
        return law.reach && law.independent ? std::optional(std::vector{*law.reach}) : std::nullopt;
    }
    const Transfer& transfer = transfer_of(*node);
    const auto varies = [](const NodeRef& input) { return !input->known(); };
    if (!transfer.monotone || std::ranges::count_if(node->inputs, varies) != 1)
        return std::nullopt;
    const NodeRef& input = *std::ranges::find_if(node->inputs, varies);
    const auto thin = [&](const NodeRef& other) {
        return other == input || std::ranges::all_of(analysis.value(other).entries, &Range::thin);
    };
    const auto inner = input->type.shape == node->type.shape ? joint_reach(forms, input) : std::nullopt;
    if (!inner || inner->size() != 1 || !std::ranges::all_of(node->inputs, thin))
        return std::nullopt;
    // Across a pole the enclosure is not the image.
    Analysis pinned = analysis.given({{input->hash, inner->front().closure()}});
    const bool pole = (node->calls("/") && node->inputs[1] == input) || node->calls("^");
    if (pole && !inner->front().nonzero() &&
        !(node->calls("^") && analysis.value(node->inputs[1]).range().positive()))
        return std::nullopt;
    return pinned.value(node).range().defined ? std::optional(pinned.value(node).entries) : std::nullopt;
}

} // namespace bip::checking
