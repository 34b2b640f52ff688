#include "runtime/fields/field.hpp"

#include "runtime/fields/moving.hpp"

#include <algorithm>
#include <cmath>

namespace bip {

const Pieces& FieldSource::pieces() const {
    if (!pieces_)
        pieces_ = make_pieces();
    return *pieces_;
}

Value FieldSource::at_unknown(const Value& points) const {
    if (const MovingPieces* own = moving())
        return interpolated_at(own->mesh.breaks, own->values, points);
    const Pieces& own = pieces();
    return interpolated_at(constant(own.mesh.breaks), own.values, points);
}

std::size_t Field::resolution() const {
    std::size_t finest = 0;
    for (const Term& term : terms)
        finest = std::max(finest, term.source->resolution);
    return finest;
}

bool Field::has_jumps() const {
    return std::ranges::any_of(terms, [](const Term& term) { return term.source->has_jumps(); }) ||
           jumps_at_seam(*this);
}

Mesh Field::mesh() const {
    Mesh mesh = terms.front().source->pieces().mesh;
    for (const Term& term : std::span(terms).subspan(1))
        mesh = merged(mesh, term.source->pieces().mesh);
    return mesh;
}

bool Field::is_known() const {
    return !has_moving_breaks() && std::ranges::all_of(terms, [](const Term& term) {
        return term.factor->is_constant && term.source->pieces().values->is_constant;
    });
}

bool Field::has_moving_breaks() const {
    return std::ranges::any_of(terms, [](const Term& term) { return term.source->moving() != nullptr; });
}

Value Field::at(std::span<const double> points) const {
    const Domain& where = domain();
    Buffer inside(points.begin(), points.end());
    for (std::size_t i = 0; i < inside.size(); ++i) {
        const std::size_t axis = where.dimension() == 2 ? i % 2 : 0;
        double& point = inside[i];
        if (where.periodic())
            point =
                std::max(0.0, point - where.length(axis) * std::floor(point / where.length(axis) + 1e-15));
        else if (where.kind != Domain::Kind::naturals)
            point = std::clamp(point, where.low[axis], where.high[axis]);
    }
    return summed([&](const FieldSource& source) { return source.at(inside); });
}

Value Field::at(const Value& points) const {
    if (points->is_constant)
        return at(points->entries);
    return summed([&](const FieldSource& source) { return source.at_unknown(points); });
}

Value Field::summed(const std::function<Value(const FieldSource&)>& linear) const {
    Value sum = filled(0);
    for (const Term& term : terms)
        sum = add(sum, multiply(term.factor, linear(*term.source)));
    return sum;
}

Field Field::transformed(const std::function<FieldSourceRef(const FieldSourceRef&)>& linear) const {
    Field result = *this;
    for (Term& term : result.terms)
        term.source = linear(term.source);
    return result;
}

Field operator+(Field sum, const Field& other) {
    for (const Field::Term& term : other.terms) {
        const auto same = std::ranges::find(sum.terms, term.source, &Field::Term::source);
        if (same == sum.terms.end())
            sum.terms.push_back(term);
        else
            same->factor = add(same->factor, term.factor);
    }
    return sum;
}

Field operator*(const Value& factor, Field field) {
    for (Field::Term& term : field.terms)
        term.factor = multiply(factor, term.factor);
    return field;
}

} // namespace bip
