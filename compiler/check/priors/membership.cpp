// Whether the draws of a law of functions lie in a space.
#include "compiler/check/priors/field_law.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

Judgement levy_membership(const Part& part, const Space& space) {
    const Paths& paths = part.law.paths;
    const Domain& domain = part.node->type.domain;
    const bool seam = domain.periodic();
    const bool jumps = paths.must_jump || seam;
    Judgement result{.rule = &rules::levy_paths, .span = part.node->argument("increments")->span};
    bool holds = part.value.regularity.lies_in(space);
    bool fails = false;
    if (space.kind == Space::Kind::continuous) {
        fails = jumps;
        result.reason = paths.must_jump ? "its paths jump" : "on a circle the path jumps back at the seam";
    } else if (space.kind == Space::Kind::variation) {
        fails = paths.activity.low >= 1;
        result.reason = "a path has finite variation only without a Brownian part, and with Σ|jump| < ∞ "
                        "(stable: alpha < 1)";
    } else if (space.kind == Space::Kind::besov) {
        const Real& s = space.smoothness;
        const Real p = paths.may_jump || seam ? max(space.p, 1) : 1;
        const Real limit = reciprocal(max(p, domain.dimension() == 1 ? paths.activity.high : 2));
        holds = holds || s < limit;
        fails = space.p >= 1 && s > 0 &&
                ((jumps && s * space.p >= 1) || (paths.activity.is(2) && s >= half) ||
                 s * paths.activity.low > 1);
        result.reason = fmt::format("with exponent p = {}, its paths have smoothness below {} only",
                                    space.p.text(), limit.text());
    }
    if (holds)
        return {Status::proved, &rules::levy_paths,
                "Lévy paths are bounded, and as smooth as their jumps allow"};
    result.status = fails && part.law.random ? Status::refuted : Status::unproved;
    return result;
}

Judgement part_membership(const Part& part, const Space& space, bool sequence) {
    if (!part.proper.proved())
        return part.proper;
    if (part.series)
        return membership(*part.series, space);
    if (part.kind == Part::Kind::levy)
        return levy_membership(part, space);
    if (part.kind != Part::Kind::differences) {
        const bool holds =
            sequence ? part.value.range().is(0) || (!space.p.finite() && part.value.regularity.size.bounded)
                     : part.value.regularity.lies_in(space);
        return {holds ? Status::proved : Status::unproved, &rules::operators,
                fmt::format("the term that is added must itself lie in {}", space.text(sequence)),
                part.node->span};
    }
    const Real& s = space.smoothness;
    if (part.value.regularity.lies_in(space) ||
        (space.kind == Space::Kind::besov && s < reciprocal(max(space.p, 1))))
        return {Status::proved, &rules::grid_prior, "it is constant on each of its cells"};
    const bool several =
        part.node->argument("modes")->kind != Node::Kind::number || part.node->argument("modes")->number > 1;
    const bool fails =
        several && part.law.random && (space.kind == Space::Kind::continuous || s * space.p >= 1);
    return {fails ? Status::refuted : Status::unproved, &rules::grid_prior, "it jumps between its cells",
            part.node->span};
}

} // namespace

// Two parts that are not random may cancel, so such a part refutes only if all the others are proved.
Judgement membership(const FieldLaw& law, const Space& space) {
    std::vector<Judgement> failures;
    Judgement first;
    for (const Part& part : law.parts) {
        Judgement one = part_membership(part, space, law.sequence);
        if (one.refuted() && !part.present)
            one.status = Status::unproved;
        if (!one.proved())
            failures.push_back(std::move(one));
        else if (!first.proved() || part.series)
            first = std::move(one);
    }
    if (failures.empty()) {
        if (law.parts.size() > 1)
            first.rule = &rules::independent_sum;
        return first;
    }
    Judgement worst = *std::ranges::min_element(failures, {}, &Judgement::status);
    if (failures.size() > 1 && worst.rule == &rules::fixed_shift)
        worst.status = Status::unproved;
    return worst;
}

Judgement properness(const FieldLaw& law) {
    for (const Part& part : law.parts) {
        if (!part.proper.proved())
            return part.proper;
        const Regularity& regularity = part.value.regularity;
        if (!law.sequence && !(regularity.sobolev > -infinity) && !regularity.is_function()) {
            Judgement result{Status::unproved,
                             part.series ? &part.series->noise.basis.rule() : &rules::operators,
                             "no space is known that holds its draws", part.node->span};
            if (part.series)
                result.edits = repairs(*part.series, threshold(part.series->noise.basis, Space::continuous(),
                                                               part.series->noise.upper, false)
                                                         .power);
            return result;
        }
    }
    const Part& part = law.parts.front();
    if (part.series)
        return {Status::proved, &part.series->noise.basis.rule()};
    return {Status::proved, part.kind == Part::Kind::levy ? &rules::levy_paths : &rules::grid_prior};
}

} // namespace bip::checking
