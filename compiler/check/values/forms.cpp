#include "compiler/check/values/forms.hpp"

#include "compiler/check/values/transfer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::checking {
namespace {

// Known arrays carry rounding that no enclosure shows, so an inexact number must clear it by far.
bool plainly_nonzero(const Real& value, double size) {
    return (value > 0 || value < 0) && (value.exact() || std::abs(value.nearest()) > 1e-9 * size);
}

double largest_term(const Form& form) {
    double size = 0;
    for (const auto& [atom, coefficient] : form.terms)
        size = std::max(size, abs(coefficient).high());
    return size;
}

void append_identity(std::string& text, const Form& form) {
    text += fmt::format("({},{}", form.constant.low(), form.constant.high());
    for (const auto& [atom, coefficient] : form.terms)
        text += fmt::format(";{}:{},{}", atom, coefficient.low(), coefficient.high());
}

} // namespace

void Form::add(const Form& other, const Real& factor) {
    constant = constant + other.constant * factor;
    for (const auto& [atom, coefficient] : other.terms) {
        Real& term = terms[atom];
        term = term + coefficient * factor;
        if (term == 0)
            terms.erase(atom);
    }
}

std::optional<Form> product(const Form& a, const Form& b) {
    if (!a.terms.empty())
        return b.terms.empty() ? product(b, a) : std::nullopt;
    Form result;
    result.add(b, a.constant);
    return result;
}

const Form& Forms::of(const NodeRef& node, std::size_t entry) {
    const std::pair key{node->hash, node->type.shape.size() == 1 ? 0 : entry};
    if (const auto found = known_.find(key); found != known_.end())
        return found->second;
    Form form = derive(node, key.second);
    work_ += 1 + form.terms.size();
    return known_.emplace(key, std::move(form)).first->second;
}

std::vector<Form> Forms::leading(const NodeRef& node, std::size_t count) {
    std::vector<Form> forms;
    for (std::size_t entry = 0; entry < count && !exhausted(); ++entry)
        forms.push_back(of(node, entry));
    return forms;
}

Form Forms::derive(const NodeRef& node, std::size_t entry) {
    if (node->constant()) {
        const Range range = analysis.value(node).entry(entry);
        if (range.thin() && range.finite)
            return {range.value()};
        if (const Array* array = analysis.array(node); array && std::isfinite(array->values[entry]))
            return {Real::of(array->values[entry])};
    } else if (!exhausted()) {
        const Transfer& transfer = transfer_of(*node);
        if (const auto origin = transfer.origin ? transfer.origin(analysis, *node, entry) : std::nullopt)
            return of(node->inputs[origin->input], origin->entry);
        if (auto form = transfer.form ? transfer.form(*this, *node, entry) : std::nullopt)
            return std::move(*form);
    }
    std::string key = identity(node, entry); // which may itself add atoms
    const auto [place, fresh] = indexes_.try_emplace(std::move(key), atoms_.size());
    if (fresh)
        atoms_.push_back({node, entry});
    return {0, {{place->second, 1}}};
}

// Equal functions of equal entries are one atom, and so are a field's values at one point.
std::string Forms::identity(const NodeRef& node, std::size_t entry) {
    if (node->builtin && node->builtin->linearity.entry_by_entry && !exhausted()) {
        std::string text(node->builtin->name);
        for (const NodeRef& input : node->inputs)
            append_identity(text, of(input, entry));
        return text;
    }
    if (transfer_of(*node).reads_points) {
        std::string text = "at " + hexadecimal(node->inputs[0]->hash);
        const auto dimension = static_cast<std::size_t>(node->inputs[0]->type.domain.dimension());
        for (std::size_t axis = 0; axis < dimension; ++axis)
            append_identity(text, of(node->inputs[1], entry * dimension + axis));
        return text;
    }
    return fmt::format("{} {}", hexadecimal(node->hash), entry);
}

Form Elimination::reduced(Form form) const {
    for (const auto& [atom, pivot] : pivots_) {
        if (const auto term = form.terms.find(atom); term != form.terms.end()) {
            form.add(pivot, -term->second);
            form.terms.erase(atom);
        }
    }
    return form;
}

Form Elimination::add(const Form& form) {
    Form rest = reduced(form);
    if (rest.terms.empty()) {
        inconsistent_ =
            inconsistent_ || plainly_nonzero(rest.constant, abs(form.constant).high() + largest_term(form));
        exact_ = exact_ && rest.constant == 0;
        return rest;
    }
    const auto best =
        std::ranges::max_element(rest.terms, {}, [](const auto& term) { return abs(term.second).low(); });
    if (!plainly_nonzero(best->second, largest_term(form))) {
        exact_ = false;
        return rest;
    }
    Form pivot;
    pivot.add(rest, reciprocal(best->second));
    pivot.terms[best->first] = 1;
    pivots_.emplace_back(best->first, std::move(pivot));
    return rest;
}

} // namespace bip::checking
