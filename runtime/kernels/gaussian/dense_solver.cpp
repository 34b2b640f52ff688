// Solves the regression on diag(1/noise scales) · A · diag(scales) afresh at each θ. Two things are done
// once: a large group of data is reduced to sufficient statistics, and the Gram matrix of each group is
// formed.
#include "runtime/kernels/gaussian/regression.hpp"
#include "runtime/kernels/gaussian/solver.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace bip::gaussian {
namespace {

// The Gram matrix of these columns, each times its weight.
Matrix gram_of(MatrixView matrix, std::span<const std::size_t> columns, std::span<const double> weights) {
    Matrix part(matrix.rows, columns.size());
    for (std::size_t i = 0; i < part.rows; ++i)
        for (std::size_t k = 0; k < part.columns; ++k)
            part(i, k) = matrix(i, columns[k]) * weights[k];
    return product(part.view(), part.transposed());
}

// Small groups do not repay a Gram matrix of their own, and nothing does if the matrix varies.
Grouping worth_keeping(Grouping grouping, const LinearModel& model) {
    constexpr std::size_t most_groups = 8;
    std::vector<Group>& groups = grouping.groups;
    while (!groups.empty() &&
           (model.matrix_varies || groups.size() > most_groups || groups.back().members.size() < 8)) {
        grouping.loose.append_range(groups.back().members);
        groups.pop_back();
    }
    return grouping;
}

bool reduces(const Group& group, const LinearModel& model) {
    return !model.matrix_varies && !model.offsets_vary && group.members.size() > 2 * (model.laws.size() + 1);
}

Cost count_cost(const Structure& structure, Side side) {
    const LinearModel& model = *structure.model;
    const auto latents = static_cast<double>(model.laws.size());
    auto data = static_cast<double>(model.data.size());
    for (const Group& group : structure.weights.groups)
        if (reduces(group, model))
            data -= static_cast<double>(group.members.size()) - (latents + 1);

    const double size = side == Side::latents ? latents : data;
    const Grouping summed =
        worth_keeping(side == Side::latents ? structure.weights : structure.scales, model);
    const double gram = 2 * static_cast<double>(summed.loose.size()) +
                        plain_operation * static_cast<double>(summed.groups.size() + 4);
    return {.set_up = 4 * size * static_cast<double>(model.data.size()) * latents,
            .evaluation =
                size * size * (size + gram) + 6 * plain_operation * data * latents + special_operation * data,
            .draw = 4 * size * size + 4 * data * latents};
}

Side cheaper_side(const Structure& structure) {
    return count_cost(structure, Side::latents).evaluation <= count_cost(structure, Side::data).evaluation
               ? Side::latents
               : Side::data;
}

// The rows of the regression: the model's own, or fewer that give the same likelihood.
struct Rows {
    explicit Rows(Structure structure) : matrix(0, structure.matrix.columns) {
        for (const std::size_t datum : structure.weights.loose)
            weights.loose.push_back(keep(structure, datum));
        for (Group& group : structure.weights.groups) {
            if (reduces(group, *structure.model)) {
                reduce(structure, group);
                continue;
            }
            const auto leader = std::ranges::find(group.members, group.leader);
            for (std::size_t& member : group.members)
                member = keep(structure, member);
            group.leader = *leader;
            weights.groups.push_back(std::move(group));
        }
    }

    std::size_t keep(const Structure& structure, std::size_t datum) {
        return add(structure.matrix.row(datum), structure.residuals[datum], datum);
    }

    std::size_t add(std::span<const double> row, double residual, std::size_t source) {
        matrix.values.append_range(row);
        residuals.push_back(residual);
        sources.push_back(source);
        return matrix.rows++;
    }

    // A rotation of the group's data leaves all but latents + 1 of the rows (A, residuals) zero.
    void reduce(const Structure& structure, const Group& group) {
        const std::size_t latents = matrix.columns;
        Matrix columns(latents + 1, group.members.size());
        for (std::size_t k = 0; k < group.members.size(); ++k) {
            for (std::size_t j = 0; j < latents; ++j)
                columns(j, k) = structure.matrix(group.members[k], j) * group.pattern[k];
            columns(latents, k) = structure.residuals[group.members[k]] * group.pattern[k];
        }
        const Matrix rotated(gram_factor(std::move(columns)).transposed());
        Group reduced{matrix.rows, {}, std::vector(rotated.rows, 1.0)};
        for (std::size_t i = 0; i < rotated.rows; ++i)
            reduced.members.push_back(add(rotated.row(i).first(latents), rotated(i, latents), group.leader));
        weights.groups.push_back(std::move(reduced));
        zero_rows.emplace_back(group.leader, group.members.size() - rotated.rows);
    }

    Matrix matrix;
    std::vector<double> residuals;
    std::vector<std::size_t> sources; // the datum whose noise scale each row has
    Grouping weights;
    std::vector<std::pair<std::size_t, std::size_t>> zero_rows; // a source, and how many were left out
};

struct Plan {
    explicit Plan(Structure structure)
        : model(structure.model), side(cheaper_side(structure)), cost(count_cost(structure, side)),
          summed(structure.scales), rows(std::move(structure)) {
        summed = worth_keeping(side == Side::latents ? rows.weights : summed, *model);
        for (const Group& group : summed.groups)
            grams.push_back(gram_of(wide(rows.matrix), group.members, group.pattern));
    }

    MatrixView wide(const Matrix& matrix) const {
        return side == Side::latents ? matrix.transposed() : matrix.view();
    }

    // Of diag(outer) · wide(matrix) · diag(inner).
    Matrix gram(const Matrix& matrix, std::span<const double> outer, std::span<const double> inner) const {
        std::vector<double> loose_weights;
        loose_weights.reserve(summed.loose.size());
        for (const std::size_t k : summed.loose)
            loose_weights.push_back(inner[k]);
        Matrix sum = gram_of(wide(matrix), summed.loose, loose_weights);
        for (std::size_t g = 0; g < grams.size(); ++g)
            add_scaled(sum.values, std::pow(inner[summed.groups[g].leader], 2), grams[g].values);
        for (std::size_t i = 0; i < sum.rows; ++i)
            for (std::size_t j = 0; j <= i; ++j)
                sum(i, j) *= outer[i] * outer[j];
        return sum;
    }

    LinearModelRef model;
    Side side;
    Cost cost;
    Grouping summed; // of the index that the Gram matrix sums over
    Rows rows;
    std::vector<Matrix> grams;
};

class DenseSolver final : public Solver {
public:
    explicit DenseSolver(Structure structure) : plan_(std::make_shared<const Plan>(std::move(structure))) {}

    std::unique_ptr<Solver> copy() const override { return std::make_unique<DenseSolver>(*this); }

    double condition(Conditioner& conditioner, const Conditions& conditions) override {
        const LinearModel& model = *plan_->model;
        const Rows& rows = plan_->rows;
        const std::vector<double> scales(std::from_range, conditions.scales);
        std::vector<double> weights(rows.sources.size());
        std::vector<double> data = rows.residuals;
        double log_weights = 0;
        for (std::size_t i = 0; i < weights.size(); ++i) {
            const std::size_t source = rows.sources[i];
            if (model.offsets_vary)
                data[i] = model.data[source] - conditions.offsets[source];
            weights[i] = 1 / conditions.noise_scales[source];
            data[i] *= weights[i];
            log_weights += std::log(weights[i]);
        }
        for (const auto& [source, count] : rows.zero_rows)
            log_weights -= static_cast<double>(count) * std::log(conditions.noise_scales[source]);

        Matrix design = model.matrix_varies ? present_matrix(conditioner) : rows.matrix;
        Matrix gram = plan_->side == Side::latents ? plan_->gram(design, scales, weights)
                                                   : plan_->gram(design, weights, scales);
        for (std::size_t i = 0; i < design.rows; ++i)
            for (std::size_t j = 0; j < design.columns; ++j)
                design(i, j) *= weights[i] * scales[j];
        regression_ = std::make_shared<const Regression>(std::move(design), std::move(data), plan_->side,
                                                         std::move(gram));
        return log_weights + regression_->log_likelihood();
    }

    void order_draws(std::size_t count, Random& random) override {
        ordered_.append_range(regression_->draw(count, random).values);
    }

    void collect_draws(Matrix& latents, Random&) override { latents.values = std::exchange(ordered_, {}); }

    Cost cost() const override { return plan_->cost; }

    std::string description() const override {
        return fmt::format("Cholesky factors of order {}", plan_->wide(plan_->rows.matrix).rows);
    }

private:
    Matrix present_matrix(Conditioner& conditioner) const {
        const Matrix matrix = centred_matrix(conditioner, *plan_->model);
        Matrix reordered(matrix.rows, matrix.columns);
        for (std::size_t i = 0; i < matrix.rows; ++i)
            std::ranges::copy(matrix.row(plan_->rows.sources[i]), reordered.row(i).begin());
        return reordered;
    }

    std::shared_ptr<const Plan> plan_;
    std::shared_ptr<const Regression> regression_; // under the last conditions
    Buffer ordered_;
};

} // namespace

Cost dense_cost(const Structure& structure) {
    return count_cost(structure, cheaper_side(structure));
}

std::unique_ptr<Solver> dense_solver(Structure structure) {
    return std::make_unique<DenseSolver>(std::move(structure));
}

} // namespace bip::gaussian
