// Ranges forget that two terms hold the same quantity. A quadratic in one quantity can be bounded exactly.
#include "compiler/check/values/transfer.hpp"

namespace bip::checking {
namespace {

using Quadratic = std::array<Real, 3>;

std::optional<Quadratic> product(const Quadratic& a, const Quadratic& b) {
    if (a[2] * b[2] != 0 || a[2] * b[1] != 0 || a[1] * b[2] != 0)
        return std::nullopt;
    return Quadratic{a[0] * b[0], a[0] * b[1] + a[1] * b[0], a[0] * b[2] + a[1] * b[1] + a[2] * b[0]};
}

struct Reader {
    Analysis& analysis;
    NodeRef base;
    int budget = 24;

    std::optional<Quadratic> read(const NodeRef& node, bool root = false) {
        if (const Range range = root ? Range{} : analysis.value(node).range();
            node->constant() && range.thin())
            return range.finite ? std::optional(Quadratic{range.value(), 0, 0}) : std::nullopt;
        const bool square =
            node->calls("^") && node->inputs[1]->constant() && analysis.value(node->inputs[1]).range().is(2);
        const bool adds = node->calls("+") || node->calls("-") || node->calls("negate");
        if (!adds && !square && !node->calls("*")) {
            if (base && base->hash != node->hash)
                return std::nullopt;
            base = node;
            return Quadratic{0, 1, 0};
        }
        const auto a = --budget > 0 ? read(node->inputs.front()) : std::nullopt;
        const auto b = a && !square && node->inputs.size() == 2 ? read(node->inputs.back()) : a;
        if (!b || !adds)
            return b ? product(*a, *b) : std::nullopt;
        const Quadratic first = node->inputs.size() == 2 ? *a : Quadratic{};
        const int sign = node->calls("+") ? 1 : -1;
        return Quadratic{first[0] + (*b)[0] * sign, first[1] + (*b)[1] * sign, first[2] + (*b)[2] * sign};
    }
};

} // namespace

Value sharpened(Step& step, Value value) {
    if (step.node->inputs[0]->constant() || step.node->inputs[1]->constant())
        return value;
    Reader reader{step.analysis};
    const auto quadratic = reader.read(step.node, true);
    if (!quadratic || !reader.base || !value.range().defined || !value.range().finite)
        return value;
    const auto [constant, slope, curvature] = *quadratic;
    const Range base = step.analysis.value(reader.base).range().closure();
    Range range = Range::point(constant) + Range::point(slope) * base;
    if (curvature != 0) {
        const Real vertex = -slope / (curvature * 2);
        range = Range::point(curvature) * pow(base - Range::point(vertex), Range::point(2)) +
                Range::point(constant + slope * vertex * half);
    }
    for (Range& entry : value.entries)
        if (abs(curvature) > 0 || curvature == 0)
            entry = intersection(entry, range);
    return value;
}

} // namespace bip::checking
