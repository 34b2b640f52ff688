// A solution is sought in floating point, and confirmed in enclosed arithmetic.
#include "compiler/check/posterior/feasible.hpp"

#include "compiler/check/posterior/reading.hpp"

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace bip::checking {
namespace {

// Lawson's method: least squares, with weight moved to the largest residuals, approaches the minimax fit.
Eigen::VectorXd minimax(const Eigen::MatrixXd& matrix, const Eigen::VectorXd& target) {
    Eigen::VectorXd weights = Eigen::VectorXd::Ones(target.size());
    Eigen::VectorXd solution;
    const Eigen::Index steps =
        std::clamp<Eigen::Index>(20'000'000 / (matrix.size() * matrix.cols()), 1, 2000);
    for (Eigen::Index step = 0; step < steps; ++step) {
        const Eigen::MatrixXd weighted = (weights.asDiagonal() * matrix).transpose();
        const Eigen::MatrixXd gram = weighted.lazyProduct(matrix);
        solution = gram.ldlt().solve(weighted * target);
        const Eigen::VectorXd errors = (matrix * solution - target).cwiseAbs();
        if (!(errors.maxCoeff() > 0.999999))
            break;
        weights = weights.cwiseProduct(errors) / weights.dot(errors);
    }
    return solution;
}

} // namespace

bool reach_together(Forms& forms, std::span<const Form> rows, std::span<const Range> wanted) {
    std::map<std::size_t, Eigen::Index> columns;
    std::vector<Form> atoms;
    for (const Form& row : rows)
        for (const std::size_t atom : row.terms | std::views::keys)
            if (columns.emplace(atom, std::ssize(atoms)).second)
                atoms.push_back({0, {{atom, 1}}});
    if (atoms.empty() || atoms.size() > most_entries || !std::ranges::all_of(wanted, &Range::bounded) ||
        !spread_of(forms, atoms, 0).full_support)
        return false;

    // Each range becomes (−1, 1).
    Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(std::ssize(rows), std::ssize(atoms));
    Eigen::VectorXd target(std::ssize(rows));
    for (const auto& [i, pair] : std::views::zip(rows, wanted) | std::views::enumerate) {
        const auto& [row, range] = pair;
        const double radius = ((range.high - range.low) * half).nearest();
        target[i] = ((range.low + range.high) * half - row.constant).nearest() / radius;
        for (const auto& [atom, coefficient] : row.terms)
            matrix(i, columns.at(atom)) = coefficient.nearest() / radius;
    }
    const Eigen::VectorXd solution = minimax(matrix, target);
    const auto inside = [&](const Form& row, const Range& range) {
        Real value = row.constant;
        for (const auto& [atom, coefficient] : row.terms)
            value =
                value + coefficient * Real::between(solution[columns.at(atom)], solution[columns.at(atom)]);
        return value > range.low && value < range.high;
    };
    return solution.allFinite() &&
           std::ranges::all_of(std::views::zip_transform(inside, rows, wanted), std::identity{});
}

} // namespace bip::checking
