#include "compiler/check/posterior/runaway.hpp"

#include "compiler/check/posterior/along.hpp"

#include <fmt/format.h>

namespace bip::checking {
namespace {

// A lower bound on log L, up to a constant.
Expansion log_likelihood(Forms& forms, const Ray& ray, const Factor& factor) {
    const Likelihood& likelihood = *factor.likelihood;
    if (likelihood.law->calls("potential")) {
        const auto binding = near_data(forms.analysis, likelihood);
        return -Along(forms, ray).of(likelihood.law->inputs[0]->body());
    }
    const auto moves = [&](const NodeRef& node) { return node && node->depends_on(ray.unknown->text); };
    if (!factor.requirements.empty())
        return Expansion::unknown();
    if (!moves(likelihood.location) && !moves(likelihood.scale) && !moves(likelihood.law))
        return {};
    if (!factor.location || moves(factor.scale) ||
        (moves(likelihood.law) && factor.location == likelihood.location))
        return Expansion::unknown();
    const Expansion location = Along(forms, ray).of(factor.location);
    if (location.bounded())
        return {};
    const Real& exponent = factor.steepness;
    if (!exponent.finite())
        return Expansion::unknown();
    return pow(abs(location), Expansion::constant(Range::point(max(exponent, sliver)))) * any_constant();
}

// Whether exp(logarithm) has no mean under a law with at least this tail.
bool outruns(const Expansion& logarithm, const Tail& tail) {
    if (!logarithm.positive() || tail.is_bounded())
        return false;
    if (const Expansion integrand = exp(logarithm); tail.order.finite() && integrand.positive()) {
        const Relation relation =
            compare(integrand.terms.front().order, Order::of(Order::power, Range::point(tail.order)));
        if (relation == Relation::larger || relation == Relation::equal)
            return true;
    }
    const auto& [coefficient, order] = logarithm.terms.front();
    if (compare(order, Order::of(Order::power, Range::point(tail.exponent + sliver * sliver))) ==
        Relation::larger)
        return true;
    return tail.exponent > 0 &&
           compare(order, Order::of(Order::power, Range::point(tail.exponent))) == Relation::equal &&
           coefficient.low * pow(tail.scale, tail.exponent) > 1;
}

bool diverges_along(Forms& forms, const Ray& ray, std::span<const Factor> factors, const NodeRef& quantity,
                    int order) {
    Along along(forms, ray);
    if (!along.linear())
        return false;
    Expansion logarithm;
    if (quantity) {
        const auto size = along.size(quantity, false);
        logarithm = size ? log(*size) * Expansion::constant(Range::point(order)) : Expansion::unknown();
        if (!logarithm.positive())
            return false;
    }
    for (const Factor& factor : factors)
        logarithm = logarithm + log_likelihood(forms, ray, factor);
    return outruns(logarithm, ray.tail);
}

} // namespace

std::optional<Divergence> divergence(Forms& forms, std::span<const Factor> factors, const NodeRef& quantity,
                                     int order) {
    for (const Prior& prior : forms.analysis.model().priors) {
        if (quantity && !quantity->depends_on(prior.name()))
            continue;
        const bool itself = quantity && quantity->hash == prior.unknown->hash;
        std::optional<Divergence> found;
        std::unordered_set<std::size_t> entries;
        for (const Ray& ray : rays_of(forms.analysis, prior)) {
            if (!diverges_along(forms, ray, factors, quantity, order))
                continue;
            const std::string tail = ray.tail.order.finite()
                                         ? fmt::format("a tail of order {}", ray.tail.order.text())
                                         : fmt::format("a tail no lighter than exp(−c·t^{})",
                                                       max(ray.tail.exponent, sliver).text());
            if (!found)
                found = {fmt::format("{} of `{}` has {}",
                                     prior.unknown->type.is_number() ? "the prior" : "one coordinate",
                                     prior.name(), tail),
                         prior.unknown};
            if (ray.kind == Ray::Kind::entry)
                entries.insert(ray.entry);
            // Unlike a term of a sequence, a field's value at a point holds modes of every height.
            const bool field = itself && ray.kind == Ray::Kind::hidden_mode &&
                               prior.unknown->type.domain.kind != Domain::Kind::naturals;
            found->each_entry = found->each_entry || field || (quantity && quantity->type.is_number()) ||
                                (itself && entries.size() == prior.unknown->type.shape.size());
        }
        if (found)
            return found;
    }
    return std::nullopt;
}

} // namespace bip::checking
