#include "runtime/plan/affine.hpp"

#include "compiler/ir/structure.hpp"

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

using enum AffineForm::Kind;

AffineForm then(AffineForm form, const OperatorRef& map) {
    for (auto& [input, term] : form.terms)
        term.maps.push_back(map);
    return form;
}

AffineForm spread_to(AffineForm form, std::size_t from, std::size_t size) {
    return from == size || !form.depends() ? form : then(std::move(form), spread(new_input(1), size)->map);
}

// Two terms in one input share the maps that they begin with, which keeps a path seen twice a path.
void add_to(AffineForm& sum, const AffineForm& other, std::size_t size) {
    sum.kind = std::max(sum.kind, other.kind);
    for (const auto& [input, term] : other.terms) {
        const auto [place, fresh] = sum.terms.try_emplace(input, term);
        AffineTerm& own = place->second;
        if (fresh || sum.kind != fixed_maps)
            continue;
        if (!std::ranges::is_permutation(own.factors, term.factors)) {
            sum.kind = varying_maps;
            continue;
        }
        const auto [own_rest, other_rest] = std::ranges::mismatch(own.maps, term.maps);
        OperatorRef both = operator_sum(chained({own_rest, own.maps.end()}, size),
                                        chained({other_rest, term.maps.end()}, size));
        own.maps.erase(own_rest, own.maps.end());
        own.maps.push_back(std::move(both));
    }
}

AffineForm times(AffineForm form, const Value& factor) {
    const auto is_diagonal = [](const OperatorRef& map) { return map->form() == Operator::Form::diagonal; };
    for (auto& [input, term] : form.terms) {
        if (factor->size == 1 || (factor->size == input->size && std::ranges::all_of(term.maps, is_diagonal)))
            term.factors.push_back(factor);
        else
            form.kind = std::max(form.kind, varying_maps);
    }
    return form;
}

AffineForm of_step(const Vertex& vertex, std::span<const AffineForm* const> inputs) {
    std::vector<Dependence> dependences;
    for (const AffineForm* input : inputs) {
        const Dependence kind = input->kind == nonlinear ? Dependence::nonlinear : Dependence::affine;
        dependences.push_back(input->depends() ? kind : Dependence::none);
    }
    const Dependence dependence = dependence_of(vertex.step->linearity, dependences);
    const Step::Role role = dependence == Dependence::affine ? vertex.step->role : Step::Role::general;
    AffineForm form;
    std::ptrdiff_t offset = 0;
    for (std::size_t i = 0; i < inputs.size();
         offset += static_cast<std::ptrdiff_t>(vertex.inputs[i++]->size)) {
        const std::size_t size = vertex.inputs[i]->size;
        if (!inputs[i]->depends())
            continue;
        if (role == Step::Role::concatenation) {
            add_to(form, then(*inputs[i], window(vertex.size, size, -offset)), vertex.size);
        } else if (role == Step::Role::sum) {
            add_to(form, spread_to(*inputs[i], size, vertex.size), vertex.size);
        } else if (role == Step::Role::product) {
            form = times(spread_to(*inputs[i], size, vertex.size), vertex.inputs[1 - i]);
        } else {
            form.kind = dependence == Dependence::affine ? varying_maps : nonlinear;
            add_to(form, *inputs[i], vertex.size);
        }
    }
    return form;
}

std::optional<CommonFactor> factor_of(const Vertex& vertex,
                                      std::span<const std::optional<CommonFactor>> inputs) {
    if (vertex.is_constant)
        return CommonFactor();
    CommonFactor itself{{&vertex, 1}};
    auto otherwise = vertex.size == 1 ? std::optional(itself) : std::nullopt;
    if (inputs.empty() || std::ranges::contains(inputs, std::optional<CommonFactor>()))
        return otherwise;
    if (vertex.map)
        return inputs[0];
    CommonFactor factor = *inputs[0];
    if (vertex.step->role == Step::Role::product) {
        for (const auto& [number, exponent] : *inputs[1])
            factor[number] += exponent;
        return factor;
    }
    if (vertex.step->role == Step::Role::power && vertex.inputs[1]->is_constant &&
        vertex.inputs[1]->size == 1) {
        // A root loses the sign of what it is taken of, so it is a factor of its own.
        const double raised_to = vertex.inputs[1]->entries.front();
        if (raised_to != std::round(raised_to))
            return itself;
        for (auto& [number, exponent] : factor)
            exponent *= raised_to;
        return factor;
    }
    const bool joins = vertex.step->role == Step::Role::concatenation || vertex.step->role == Step::Role::sum;
    return joins && std::ranges::all_of(inputs, [&](const auto& input) { return *input == factor; })
               ? factor
               : otherwise;
}

} // namespace

OperatorRef chained(std::span<const OperatorRef> maps, std::size_t size) {
    return maps.empty() ? window(size, size, 0) : chain({maps.begin(), maps.end()});
}

AffineForms affine_forms(std::span<const Value> roots, const InputSet& inputs) {
    AffineForms forms;
    for (const Value& vertex : vertices_below(roots)) {
        std::vector<const AffineForm*> below;
        below.reserve(vertex->inputs.size());
        for (const Value& input : vertex->inputs)
            below.push_back(&forms.at(input.get()));
        AffineForm& form = forms[vertex.get()];
        if (inputs.contains(vertex.get()))
            form.terms[vertex.get()] = {};
        else if (vertex->map)
            form = then(*below.front(), vertex->map);
        else if (vertex->step)
            form = of_step(*vertex, below);
    }
    return forms;
}

AffineForm affine_form(const Value& value, const InputSet& inputs) {
    return std::move(affine_forms({&value, 1}, inputs).at(value.get()));
}

std::optional<CommonFactor> common_factor(const Value& value) {
    std::unordered_map<const Vertex*, std::optional<CommonFactor>> factors;
    for (const Value& vertex : vertices_below({&value, 1})) {
        std::vector<std::optional<CommonFactor>> below;
        below.reserve(vertex->inputs.size());
        for (const Value& input : vertex->inputs)
            below.push_back(factors.at(input.get()));
        factors[vertex.get()] = factor_of(*vertex, below);
    }
    return factors.at(value.get());
}

} // namespace bip
