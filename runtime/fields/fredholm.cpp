#include "runtime/fields/fredholm.hpp"

#include "compiler/fault.hpp"
#include "runtime/fields/functionals.hpp"
#include "runtime/fields/trace.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bip {
namespace {

Functionals rows_of(const Domain& domain, const Formula& kernel, std::span<const double> places,
                    std::span<const double> from, std::span<const double> to, Quadrature& quadrature) {
    const std::size_t least = kernel.known ? 32 : quadrature.pieces(16);
    // A kernel is most often rough, if anywhere, where s meets x.
    const auto segments = [=, trace = kernel.known ? Trace(kernel.at) : Trace(),
                           level = quadrature.level](std::size_t row) {
        const auto [lower, upper] = std::minmax(from[row], to[row]);
        Mesh mesh{{std::max(lower, domain.low[0]), std::min(upper, domain.high[0])}};
        if (domain.periodic() && upper - lower > mesh.width(0) + mesh.tolerance())
            fail(fmt::format(
                     "on {}, the limits must lie from 0 to its length, but here they are {:.6g} and {:.6g}",
                     describe(domain), lower, upper),
                 "for a window that wraps round, use `convolve`");
        if (mesh.width(0) <= mesh.tolerance())
            return std::vector<Segment>();
        if (places[row] > mesh.breaks.front() + mesh.tolerance() &&
            places[row] < mesh.breaks.back() - mesh.tolerance())
            mesh.breaks.insert(mesh.breaks.begin() + 1, places[row]);
        if (!kernel.known)
            mesh = mesh.graded_towards(places[row], level);
        std::vector<Segment> cut =
            cut_at_switches(segments_between(mesh.refined(least).breaks, places[row]), kernel, level);
        return kernel.known ? resolved(cut, kernel.at, trace) : cut;
    };
    return {places.size(), smooth_degree, segments, kernel.at, kernel.known};
}

bool has_pole_in_weights(const Functionals& rows) {
    const auto is_pole = [](const Segment& segment) { return segment.mass.has_value(); };
    for (std::size_t row = 0; rows.known && row < rows.rows; ++row)
        if (std::ranges::any_of(rows.segments(row), is_pole))
            return true;
    return false;
}

} // namespace

bool has_pole(const FieldSource& source) {
    if (source.moving() != nullptr || !source.pieces().values->is_constant)
        return false;
    const auto& [mesh, values] = source.pieces();
    const std::size_t count = mesh.degree + 1;
    for (std::size_t piece = 0; mesh.degree >= smooth_degree && piece < mesh.pieces(); ++piece) {
        const auto own = std::span(values->entries).subspan(piece * count, count);
        const std::array middle{mesh.breaks[piece] + mesh.width(piece) / 2};
        if (mesh.width(piece) < 1e-8 * source.domain.length() && own.front() == own.back() &&
            own.front() != source.at(middle)->entries.front())
            return true;
    }
    return false;
}

Value fredholm(const Field& field, const Formula& kernel, std::span<const double> places,
               std::span<const double> from, std::span<const double> to, Quadrature& quadrature) {
    const Domain& domain = field.domain();
    const Functionals rows = rows_of(domain, kernel, places, from, to, quadrature);
    const auto integrals = [&](const FieldSource& source) {
        if (!has_pole(source) || !has_pole_in_weights(rows))
            return rows.of(source);
        // The masses of two poles in one place do not multiply, so the source joins the kernel.
        Formula product = kernel;
        product.at = [&](const Value& tags, const Value& points) {
            return multiply(kernel.at(tags, points),
                            points->is_constant ? source.at(points->entries) : source.at_unknown(points));
        };
        return rows_of(domain, product, places, from, to, quadrature).of(*uniform_field(domain, filled(1)));
    };
    Buffer signs(places.size());
    std::ranges::transform(from, to, signs.begin(),
                           [](double lower, double upper) { return lower <= upper ? 1.0 : -1.0; });
    return multiply(constant(std::move(signs)), field.summed(integrals));
}

} // namespace bip
