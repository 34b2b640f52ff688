#include "runtime/fields/functionals.hpp"

#include "compiler/fault.hpp"
#include "compiler/limits.hpp"
#include "runtime/fields/moving.hpp"
#include "runtime/graph/tabulated_matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace bip {
namespace {

double mass_of_pole(const Segment& sliver) {
    const double mass = sliver.mass.value_or(0);
    if (!std::isfinite(mass))
        fail(fmt::format("the kernel has a pole at {:.6g} that is not integrable",
                         std::midpoint(sliver.from, sliver.to)));
    return mass;
}

void require_finite(double weight, double point) {
    if (!std::isfinite(weight))
        fail(fmt::format("the kernel is {} at s = {:.6g}, so the integral is not defined", weight, point));
}

// Quadrature nodes for some rows, on the parts into which their segments and the field's pieces cut each
// other.
struct Samples {
    Buffer tags;
    Buffer points;
    Buffer weights;
    std::vector<std::size_t> pieces;
    std::vector<std::size_t> poles; // the samples whose weight is already the mass of a pole
    std::vector<std::size_t> starts{0};

    void add(const Segment& segment, std::size_t piece, double point, double weight) {
        tags.push_back(segment.tag);
        points.push_back(point);
        weights.push_back(weight);
        pieces.push_back(piece);
    }

    void add(const Segment& segment, const Mesh& mesh, const GaussRule& rule) {
        const double tolerance = mesh.tolerance();
        if (segment.mass) {
            const double middle = std::midpoint(segment.from, segment.to);
            if (middle < mesh.breaks.front() || middle > mesh.breaks.back())
                return;
            poles.push_back(points.size());
            add(segment, mesh.piece_at(middle), middle, mass_of_pole(segment));
            return;
        }
        for (std::size_t piece = mesh.piece_at(segment.from);
             piece < mesh.pieces() && mesh.breaks[piece] < segment.to; ++piece) {
            const double from = std::max(segment.from, mesh.breaks[piece]);
            const double width = std::min(segment.to, mesh.breaks[piece + 1]) - from;
            for (std::size_t node = 0; width > tolerance && node < rule.nodes.size(); ++node)
                add(segment, piece, from + width * rule.nodes[node], width * rule.weights[node]);
        }
    }
};

// A row for each sample: what each node of its piece adds to the field's value there.
Matrix nodal_shares(const Samples& samples, const Mesh& mesh) {
    const GaussRule& rule = gauss_rule(mesh.degree + 1);
    Matrix shares(samples.points.size(), mesh.degree + 1);
    std::ranges::fill(shares.values, 1);
    for (std::size_t i = 0; i < shares.rows && mesh.degree > 0; ++i) {
        const std::size_t piece = samples.pieces[i];
        rule.lagrange((samples.points[i] - mesh.breaks[piece]) / mesh.width(piece), shares.row(i));
    }
    return shares;
}

// Adds the rows that take the field's nodal values to the samples' weighted sums.
void add_rows(Sparse& matrix, const Samples& samples, std::span<const double> kernel, const Matrix& shares) {
    const std::size_t count = shares.columns;
    Buffer weights(kernel.size());
    std::ranges::transform(kernel, samples.weights, weights.begin(), std::multiplies<>());
    for (const std::size_t pole : samples.poles)
        weights[pole] = samples.weights[pole];
    for (std::size_t row = 0; row + 1 < samples.starts.size(); ++row) {
        for (std::size_t i = samples.starts[row]; i < samples.starts[row + 1]; ++i) {
            const std::size_t piece = samples.pieces[i];
            require_finite(weights[i], samples.points[i]);
            if (i == samples.starts[row] || piece != samples.pieces[i - 1])
                for (std::size_t node = 0; node < count; ++node)
                    matrix.add(piece * count + node, 0);
            double* const sums = &matrix.values[matrix.values.size() - count];
#pragma omp simd
            for (std::size_t node = 0; node < count; ++node)
                sums[node] += weights[i] * shares.values[i * count + node];
        }
        matrix.end_row();
    }
}

// The fewest numbers of which the values are a linear map, and that map.
std::pair<Value, OperatorRef> shortest_source(const Value& values) {
    if (values->is_constant)
        return {filled(1), dense_operator(Matrix(MatrixView::of(values->entries, values->size, 1)))};
    OperatorRef map = window(values->size, values->size, 0);
    std::pair shortest{values, map};
    for (Value vertex = values; vertex->map; vertex = vertex->inputs.front()) {
        map = chain({vertex->map, map});
        if (map->columns() < shortest.first->size)
            shortest = {vertex->inputs.front(), map};
    }
    return shortest;
}

// Null unless the kernel depends on one unknown number, and a table of the rows in that number pays.
Value tabulated_rows(const Samples& samples, const Value& kernel, const Pieces& pieces) {
    constexpr std::size_t most_entries = 1UZ << 18U;
    const auto [source, to_values] = shortest_source(pieces.values);
    const std::size_t entries = (samples.starts.size() - 1) * source->size;
    const bool pays = entries <= most_entries && entries <= 4 * samples.points.size();
    const Value parameter = pays && kernel->size > 1 ? sole_parameter(kernel) : nullptr;
    if (!parameter)
        return nullptr;
    auto rows_at = [=, shares = nodal_shares(samples, pieces.mesh)](double value) {
        Replacements known{{parameter.get(), filled(value)}};
        const Value weights = with_replaced(kernel, known);
        if (!std::isfinite(dot(weights->entries, weights->entries)))
            return Buffer(entries, std::nan(""));
        Sparse matrix{to_values->rows()};
        add_rows(matrix, samples, weights->entries, shares);
        return written_out(*chain({to_values, sparse_operator(std::move(matrix))})).values;
    };
    return matrix_product(tabulated_matrix(parameter, entries, std::move(rows_at)), source, source->size);
}

// The rows' sums when the kernel depends on unknowns.
Value summed_rows(const Samples& samples, const Value& kernel, const Pieces& pieces) {
    if (Value tabulated = tabulated_rows(samples, kernel, pieces))
        return tabulated;
    Sparse sums{samples.points.size()};
    for (std::size_t row = 0; row + 1 < samples.starts.size(); ++row) {
        for (std::size_t i = samples.starts[row]; i < samples.starts[row + 1]; ++i)
            sums.add(i, samples.weights[i]);
        sums.end_row();
    }
    const Value field = mapped(interpolation(pieces.mesh, samples.points), pieces.values);
    return mapped(sparse_operator(std::move(sums)), multiply(kernel, field));
}

RowSegments segments_inside(const Functionals& functionals, const Domain& domain) {
    RowSegments rows;
    for (std::size_t row = 0; row < functionals.rows; ++row) {
        for (Segment segment : functionals.segments(row)) {
            segment.from = std::max(segment.from, domain.low[0]);
            segment.to = std::min(segment.to, domain.high[0]);
            if (segment.to - segment.from > rounding_between(domain.low[0], domain.high[0]))
                rows.segments.push_back(segment);
        }
        rows.starts.push_back(rows.segments.size());
        require_few_weights(4 * rows.segments.size() * (functionals.degree + 1));
    }
    return rows;
}

// At the Gauss nodes of each segment. A sliver beside a pole is made level, with the right integral.
Value weights_on(std::span<const Segment> segments, const Functionals& functionals) {
    const std::vector<double>& nodes = gauss_rule(functionals.degree + 1).nodes;
    Buffer tags;
    Buffer points;
    for (const Segment& segment : segments) {
        for (const double node : nodes) {
            tags.push_back(segment.tag);
            points.push_back(std::lerp(segment.from, segment.to, node));
        }
    }
    Value weights = functionals.weight(constant(std::move(tags)), constant(points));
    if (!weights->is_constant)
        return weights;
    Buffer entries = weights->entries;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        if (const Segment& segment = segments[i / nodes.size()]; segment.mass)
            entries[i] = mass_of_pole(segment) / (segment.to - segment.from);
        require_finite(entries[i], points[i]);
    }
    return constant(std::move(entries));
}

// For weights of degree 0: weight · (U(to) − U(from)), with U the source's antiderivative.
Value by_antiderivative(const RowSegments& rows, const Value& weights, const FieldSource& source) {
    Buffer from;
    Buffer to;
    Sparse sums{rows.segments.size()};
    for (std::size_t row = 0; row + 1 < rows.starts.size(); ++row) {
        for (std::size_t i = rows.starts[row]; i < rows.starts[row + 1]; ++i) {
            from.push_back(rows.segments[i].from);
            to.push_back(rows.segments[i].to);
            sums.add(i, 1);
        }
        sums.end_row();
    }
    const FieldSourceRef summed = antiderivative(source);
    return mapped(sparse_operator(std::move(sums)),
                  multiply(weights, subtract(summed->at(to), summed->at(from))));
}

// Null unless the source's breaks move, and either it or the weights are of degree 0.
Value across_moving_breaks(const Functionals& functionals, const FieldSource& source) {
    const MovingPieces* moving = source.moving();
    if (moving == nullptr || (moving->mesh.fixed.degree > 0 && functionals.degree > 0))
        return nullptr;
    const RowSegments rows = segments_inside(functionals, source.domain);
    if (rows.segments.empty())
        return filled(0, functionals.rows);
    const Value weights = weights_on(rows.segments, functionals);
    return moving->mesh.fixed.degree == 0 ? integrals_of_steps(rows, weights, *moving)
                                          : by_antiderivative(rows, weights, source);
}

// A map that is far too large is told from a few rows, without making the rest.
void refuse_by_a_few_rows(const Functionals& functionals, const Pieces& pieces, const GaussRule& rule) {
    constexpr std::size_t tried = 8;
    if (!functionals.known || functionals.rows * pieces.values->size < 2 * limits::entries)
        return;
    Samples samples;
    for (std::size_t i = 0; i < tried; ++i) {
        for (const Segment& segment : functionals.segments((2 * i + 1) * functionals.rows / (2 * tried)))
            samples.add(segment, pieces.mesh, rule);
        samples.starts.push_back(samples.points.size());
        require_few_weights(8 * samples.points.size() / tried);
    }
    if (samples.points.empty())
        return;
    Sparse matrix{pieces.values->size};
    add_rows(matrix, samples, functionals.weight(constant(samples.tags), constant(samples.points))->entries,
             nodal_shares(samples, pieces.mesh));
    require_few_weights(matrix.values.size() * functionals.rows / tried / 2);
}

} // namespace

void require_few_weights(std::size_t count) {
    if (count > limits::entries)
        fail(fmt::format("these integrals take more than the limit of {} weights", limits::entries),
             "use fewer modes or fewer points");
}

Value Functionals::of(const FieldSource& source) const {
    if (Value exact = across_moving_breaks(*this, source))
        return exact;
    constexpr std::size_t samples_at_once = 8192;
    const Pieces& pieces = source.pieces();
    const GaussRule& rule = gauss_rule((degree + pieces.mesh.degree) / 2 + 1);
    refuse_by_a_few_rows(*this, pieces, rule);
    Sparse matrix{pieces.values->size};
    Samples samples;
    for (std::size_t row = 0; row < rows; ++row) {
        for (const Segment& segment : segments(row))
            samples.add(segment, pieces.mesh, rule);
        samples.starts.push_back(samples.points.size());
        require_few_weights(std::max(matrix.values.size(), 8 * samples.points.size()));
        if (known && (samples.points.size() >= samples_at_once || row + 1 == rows)) {
            const Value kernel = samples.points.empty()
                                     ? constant(Buffer())
                                     : weight(constant(samples.tags), constant(samples.points));
            add_rows(matrix, samples, kernel->entries, nodal_shares(samples, pieces.mesh));
            samples = {};
        }
    }
    if (known)
        return sparsely_mapped(std::move(matrix), pieces.values);
    return samples.points.empty()
               ? filled(0, rows)
               : summed_rows(samples, weight(constant(samples.tags), constant(samples.points)), pieces);
}

Value Functionals::of(const Field& field) const {
    return field.summed([this](const FieldSource& source) { return of(source); });
}

Functionals cell_averages(const Domain& domain, std::size_t count) {
    const auto segments = [cells = Mesh::uniform(domain, count)](std::size_t row) {
        return std::vector<Segment>{{cells.breaks[row], cells.breaks[row + 1], 1 / cells.width(row)}};
    };
    return {count, 0, segments, [](const Value& heights, const Value&) { return heights; }};
}

// A tag is the row's number.
Functionals oscillations(const Domain& domain, const std::vector<Oscillation>& rows, double origin) {
    const auto segments = [domain, rows](std::size_t row) {
        const double half_waves = std::ceil(std::abs(rows[row].rate) * domain.length() / std::numbers::pi);
        if (!std::isfinite(half_waves) || half_waves * smooth_degree > limits::count)
            fail(fmt::format("the frequency {} is too high to integrate",
                             rows[row].rate / (2 * std::numbers::pi)));
        return segments_between(Mesh::uniform(domain, static_cast<std::size_t>(half_waves) + 1).breaks,
                                static_cast<double>(row));
    };
    const auto weight = [rows, origin](const Value& tags, const Value& points) {
        Buffer angles(points->size);
        for (std::size_t i = 0; i < angles.size(); ++i) {
            const Oscillation& row = rows[static_cast<std::size_t>(tags->entries[i])];
            angles[i] = row.rate * (points->entries[i] - origin) + (row.is_sine ? 0 : std::numbers::pi / 2);
        }
        return entrywise("sin", {constant(std::move(angles))});
    };
    return {rows.size(), smooth_degree, segments, weight};
}

} // namespace bip
