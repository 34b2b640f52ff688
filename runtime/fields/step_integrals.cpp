// Integrals of a step function whose breaks move. With F a weight's antiderivative, each is a sum over the
// breaks of jump · F(break), so F is tabulated once, as a polynomial on each of the weight's segments.
#include "runtime/fields/shared_integrals.hpp"

#include <cmath>

namespace bip {
namespace {

// Segments of one row that follow one another without gaps. F starts from 0 on each run.
struct Run {
    std::size_t row = 0;
    std::size_t first = 0;
    std::size_t end = 0;
    double from = 0;
    double to = 0;
};

// The table has F's `terms` coefficients for each segment, in powers of a variable that runs from −1 to 1 on
// it, and then the whole integral of each run.
struct RowTables {
    std::size_t terms = 0;
    std::vector<double> starts;
    std::vector<double> widths;
    std::vector<Run> runs;

    std::size_t totals() const { return terms * starts.size(); }
};

using RowTablesRef = std::shared_ptr<const RowTables>;

// Row j holds the coefficients of ½ ∫ from −1 of the polynomial that is 1 at Gauss node j alone.
Matrix integrated_basis(std::size_t count) {
    const GaussRule& rule = gauss_rule(count);
    Matrix basis(count, count + 1);
    for (std::size_t j = 0; j < count; ++j) {
        std::vector<long double> powers{rule.scales[j]};
        for (std::size_t other = 0; other < count; ++other) {
            if (other == j)
                continue;
            powers.push_back(0);
            for (std::size_t k = powers.size(); k-- > 0;)
                powers[k] = (0.5L - rule.nodes[other]) * powers[k] + (k > 0 ? powers[k - 1] / 2 : 0);
        }
        long double at_start = 0;
        for (std::size_t k = 0; k < count; ++k) {
            const long double coefficient = powers[k] / static_cast<long double>(2 * (k + 1));
            basis(j, k + 1) = static_cast<double>(coefficient);
            at_start += k % 2 == 0 ? -coefficient : coefficient;
        }
        basis(j, 0) = static_cast<double>(-at_start);
    }
    return basis;
}

// From the weights at each segment's nodes to the table.
class Tabulation final : public VectorOperator {
public:
    explicit Tabulation(RowTablesRef layout)
        : VectorOperator(layout->totals() + layout->runs.size(), layout->totals() - layout->starts.size()),
          layout_(std::move(layout)), count_(layout_->terms - 1), basis_(integrated_basis(count_)) {}

    double cost() const override { return dense_cost(columns(), layout_->terms); }

private:
    void add_applied(std::span<const double> in, std::span<double> out) const override {
        add_product(out.first(layout_->totals()), MatrixView::of(in, in.size() / count_, count_),
                    basis_.view());
        double* total = &out[layout_->totals()];
        for (const Run& run : layout_->runs) {
            for (std::size_t segment = run.first; segment < run.end; ++segment) {
                const std::span<double> own = out.subspan(segment * layout_->terms, layout_->terms);
                for (double& coefficient : own)
                    coefficient *= layout_->widths[segment];
                own[0] += *total;
                *total += layout_->widths[segment] *
                          dot(gauss_rule(count_).weights, in.subspan(segment * count_, count_));
            }
            ++total;
        }
    }

    void add_adjoint(std::span<const double> in, std::span<double> out) const override {
        const double* total = &in[layout_->totals()];
        for (const Run& run : layout_->runs) {
            double later = *total++;
            for (std::size_t segment = run.end; segment-- > run.first;) {
                const std::span<const double> own = in.subspan(segment * layout_->terms, layout_->terms);
                const std::span<double> nodes = out.subspan(segment * count_, count_);
                add_product(nodes, basis_.view(), own, layout_->widths[segment]);
                add_scaled(nodes, later * layout_->widths[segment], gauss_rule(count_).weights);
                later += own[0];
            }
        }
    }

    RowTablesRef layout_;
    std::size_t count_;
    Matrix basis_;
};

// ∫ = (the last level) · F(end) − Σ jump · F(break), over each run.
class StepIntegrals final : public Step {
public:
    enum Input : std::size_t { table, breaks, levels };

    explicit StepIntegrals(RowTablesRef layout) : layout_(std::move(layout)) {
        linearity.groups = {{table}, {levels}};
    }

    void forward(StepInputs inputs, std::span<double> out) const override {
        const std::span<const double> level = inputs[levels];
        std::ranges::fill(out, 0);
        visit(
            inputs,
            [&](std::size_t row, std::size_t piece, Spot spot) {
                out[row] -= (level[piece] - level[piece - 1]) * value_at(inputs[table], spot);
            },
            [&](std::size_t row, std::size_t piece, std::size_t total) {
                out[row] += level[piece] * inputs[table][total];
            });
    }

    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const override {
        const std::span<const double> level = inputs[levels];
        const auto at_break = [&](std::size_t row, std::size_t piece, Spot spot) {
            double pull = -out_gradient[row] * (level[piece] - level[piece - 1]);
            if (input == levels) {
                const double share = out_gradient[row] * value_at(inputs[table], spot);
                gradient[piece] -= share;
                gradient[piece - 1] += share;
            } else if (input == breaks) {
                gradient[piece] += pull * slope_at(inputs[table], spot);
            } else {
                for (std::size_t k = 0; k < layout_->terms; ++k, pull *= spot.within)
                    gradient[spot.segment * layout_->terms + k] += pull;
            }
        };
        visit(inputs, at_break, [&](std::size_t row, std::size_t piece, std::size_t total) {
            if (input == levels)
                gradient[piece] += out_gradient[row] * inputs[table][total];
            else if (input == table)
                gradient[total] += out_gradient[row] * level[piece];
        });
    }

private:
    struct Spot {
        std::size_t segment;
        double within;
    };

    // Each break inside a run with the piece that it starts, and each run with its last piece.
    void visit(StepInputs inputs, auto at_break, auto at_end) const {
        const std::span<const double> used = used_breaks(inputs[breaks]);
        const std::size_t last = used.size() - 2;
        std::size_t first = 0;
        std::size_t total = layout_->totals();
        for (const Run& run : layout_->runs) {
            while (first > 0 && used[first] > run.from)
                --first;
            while (first < last && used[first + 1] <= run.from)
                ++first;
            std::size_t piece = first;
            for (; piece < last && used[piece + 1] < run.to; ++piece)
                at_break(run.row, piece + 1, spot_of(run, used[piece + 1]));
            at_end(run.row, piece, total++);
        }
    }

    // Most runs have equal segments, so a guess is tried first.
    Spot spot_of(const Run& run, double point) const {
        const std::span<const double> starts = std::span(layout_->starts).first(run.end);
        const auto count = static_cast<double>(run.end - run.first);
        std::size_t segment =
            std::min(run.first + static_cast<std::size_t>(count * (point - run.from) / (run.to - run.from)),
                     run.end - 1);
        if (point < starts[segment] || point > starts[segment] + layout_->widths[segment])
            segment = static_cast<std::size_t>(std::ranges::upper_bound(starts.subspan(run.first), point) -
                                               starts.begin() - 1);
        return {segment, 2 * (point - starts[segment]) / layout_->widths[segment] - 1};
    }

    // The even and the odd powers are summed side by side, which halves the chain of products.
    double value_at(std::span<const double> all, Spot spot) const {
        const std::span<const double> own = all.subspan(spot.segment * layout_->terms, layout_->terms);
        const double square = spot.within * spot.within;
        double even = own.size() % 2 == 1 ? own.back() : 0;
        double odd = 0;
        for (std::size_t pair = own.size() / 2; pair-- > 0;) {
            even = even * square + own[2 * pair];
            odd = odd * square + own[2 * pair + 1];
        }
        return even + odd * spot.within;
    }

    double slope_at(std::span<const double> all, Spot spot) const {
        double slope = 0;
        for (std::size_t k = layout_->terms - 1; k > 0; --k)
            slope = slope * spot.within + static_cast<double>(k) * all[spot.segment * layout_->terms + k];
        return 2 * slope / layout_->widths[spot.segment];
    }

    RowTablesRef layout_;
};

} // namespace

Value integrals_of_steps(const RowSegments& rows, const Value& weights, const MovingPieces& steps) {
    auto layout = std::make_shared<RowTables>(weights->size / rows.segments.size() + 1);
    const double tolerance = steps.mesh.fixed.tolerance();
    std::vector<Run>& runs = layout->runs;
    for (std::size_t row = 0; row + 1 < rows.starts.size(); ++row) {
        for (std::size_t i = rows.starts[row]; i < rows.starts[row + 1]; ++i) {
            const Segment& segment = rows.segments[i];
            if (i == rows.starts[row] || std::abs(segment.from - runs.back().to) > 2 * tolerance)
                runs.push_back({.row = row, .first = i, .from = segment.from});
            runs.back().end = i + 1;
            runs.back().to = segment.to;
            layout->starts.push_back(segment.from);
            layout->widths.push_back(segment.to - segment.from);
        }
    }
    const auto integrals = [step = std::make_shared<StepIntegrals>(layout), count = rows.starts.size() - 1,
                            table = mapped(std::make_shared<Tabulation>(layout), weights)](
                               const Value& breaks, const Value& levels) {
        return stepped(step, {table, breaks, levels}, count);
    };
    const auto up_to = [&, &ends = steps.mesh.fixed.breaks](double point) {
        return integrals(constant(Buffer{ends.front(), point, ends.back()}), constant(Buffer{1, 0}))->entries;
    };
    const bool is_smooth = weights->is_constant && weights->size > rows.segments.size();
    const Value shared = is_smooth ? integrals_on_shared_mesh(rows, up_to, steps) : nullptr;
    return shared ? shared : integrals(steps.mesh.breaks, steps.values);
}

} // namespace bip
