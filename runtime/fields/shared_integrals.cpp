#include "runtime/fields/shared_integrals.hpp"

#include <array>
#include <cmath>
#include <numeric>

namespace bip {
namespace {

constexpr std::size_t shared_nodes = 8;
using Weights = std::array<double, shared_nodes>;

// The rows' antiderivatives, from 0 at the left end, at the Gauss nodes of equal cells.
class Antiderivatives {
public:
    Antiderivatives(const Mesh& mesh, const RowAntiderivatives& exact)
        : totals(exact(mesh.breaks.back())), low_(mesh.breaks.front()), cells_(mesh.pieces()),
          density_(static_cast<double>(cells_) / (mesh.breaks.back() - low_)) {
        for (const double node : mesh.nodes())
            table_.append_range(exact(node));
    }

    // out += factor · F(point)
    void add_values(double point, double factor, std::span<double> out) const {
        Weights weights{};
        const double* block = block_at(point, weights);
        const std::size_t rows = out.size();
#pragma omp simd
        for (std::size_t row = 0; row < rows; ++row) {
            double sum = 0;
#pragma GCC unroll shared_nodes
            for (std::size_t node = 0; node < shared_nodes; ++node)
                sum += weights[node] * block[node * rows + row];
            out[row] += factor * sum;
        }
    }

    // pulls · F(point), and its slope
    std::pair<double, double> pulled(double point, std::span<const double> pulls) const {
        Weights weights{};
        const double* block = block_at(point, weights);
        Weights values{};
        Weights slopes{};
        add_product(values, MatrixView{block, shared_nodes, pulls.size(), pulls.size()}, pulls);
        add_product(slopes, slopes_.view(), values);
        return {dot(weights, values), density_ * dot(weights, slopes)};
    }

    Buffer totals;

private:
    const double* block_at(double point, Weights& weights) const {
        const double place = (point - low_) * density_;
        const std::size_t cell = place > 0 ? std::min(static_cast<std::size_t>(place), cells_ - 1) : 0;
        rule_->lagrange(place - static_cast<double>(cell), weights);
        return &table_[cell * shared_nodes * totals.size()];
    }

    double low_;
    std::size_t cells_;
    double density_;
    const GaussRule* rule_ = &gauss_rule(shared_nodes);
    Matrix slopes_ = nodal_slopes(shared_nodes);
    Buffer table_;
};

// ∫ = (the last level) · F(right end) − Σ jump · F(break)
class SharedIntegrals final : public Step {
public:
    enum Input : std::size_t { breaks, levels };

    explicit SharedIntegrals(Antiderivatives table) : table_(std::move(table)) {
        linearity.groups = {{levels}};
    }

    void forward(StepInputs inputs, std::span<double> out) const override {
        const std::size_t last = used_breaks(inputs[breaks]).size() - 2;
        const std::span<const double> level = inputs[levels];
        std::ranges::fill(out, 0);
        add_scaled(out, level[last], table_.totals);
        for (std::size_t piece = 1; piece <= last; ++piece)
            table_.add_values(inputs[breaks][piece], level[piece - 1] - level[piece], out);
    }

    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        const std::size_t last = used_breaks(inputs[breaks]).size() - 2;
        if (input == levels)
            gradient[last] += dot(out_gradient, table_.totals);
        for (std::size_t piece = 1; piece <= last; ++piece) {
            const auto [value, slope] = table_.pulled(inputs[breaks][piece], out_gradient);
            if (input == levels) {
                gradient[piece - 1] += value;
                gradient[piece] -= value;
            } else {
                gradient[piece] += slope * (inputs[levels][piece - 1] - inputs[levels][piece]);
            }
        }
    }

private:
    Antiderivatives table_;
};

// To 1e-10 of each row's size, at both ends and the middle of each cell, and in each segment that is
// narrower.
bool holds(const Antiderivatives& table, const Mesh& mesh, const RowSegments& rows,
           const RowAntiderivatives& exact) {
    constexpr std::size_t most_probes = 8192;
    std::vector<double> probes;
    for (std::size_t cell = 0; cell < mesh.pieces(); ++cell)
        for (const double t : {1e-6, 0.5, 1 - 1e-6})
            probes.push_back(mesh.breaks[cell] + t * mesh.width(cell));
    for (const Segment& segment : rows.segments)
        if (segment.to - segment.from < mesh.width(0))
            probes.push_back(std::midpoint(segment.from, segment.to));
    if (probes.size() > most_probes)
        return false;
    Buffer sizes(table.totals.size());
    Buffer errors(sizes.size());
    const auto larger = [](double most, double value) { return std::max(most, std::abs(value)); };
    for (const double probe : probes) {
        Buffer values = exact(probe);
        std::ranges::transform(sizes, values, sizes.begin(), larger);
        table.add_values(probe, -1, values);
        std::ranges::transform(errors, values, errors.begin(), larger);
    }
    return std::ranges::equal(errors, sizes, [](double error, double size) { return error <= 1e-10 * size; });
}

} // namespace

Value integrals_on_shared_mesh(const RowSegments& rows, const RowAntiderivatives& exact,
                               const MovingPieces& steps) {
    constexpr std::size_t most_cells = 1024;
    constexpr std::size_t most_entries = std::size_t{1} << 21U;
    const std::size_t count = rows.starts.size() - 1;
    const Mesh whole{{steps.mesh.fixed.breaks.front(), steps.mesh.fixed.breaks.back()}, shared_nodes - 1};
    for (std::size_t cells = 64; cells <= most_cells && cells * shared_nodes * count <= most_entries;
         cells *= 4) {
        const Mesh mesh = whole.refined(cells);
        if (Antiderivatives table(mesh, exact); holds(table, mesh, rows, exact))
            return stepped(std::make_shared<SharedIntegrals>(std::move(table)),
                           {steps.mesh.breaks, steps.values}, count);
    }
    return nullptr;
}

} // namespace bip
