#include "runtime/studies/mode/descent.hpp"

#include "runtime/operators/factor.hpp"

#include <cmath>
#include <numeric>

namespace bip::studies {
namespace {

struct Point {
    Buffer place;
    Buffer gradient;
    double value = 0;
};

class Descent {
public:
    Descent(const Buffer& start, const Objective& objective, const Edges& edges, Work& work)
        : objective_(&objective), edges_(&edges), work_(&work), size_(start.size()),
          here_{start, Buffer(size_)}, trial_(here_), next_(here_), low_(size_), high_(size_),
          downhill_(size_), direction_(size_) {
        if (evaluate(here_))
            find_face();
        else
            here_.value = INFINITY;
    }

    Rest settle(double tolerance) {
        constexpr std::size_t most_for_newton = 1500;
        constexpr double settled_residual = 1e-5;
        tolerance_ = tolerance;
        while (goes_on()) {
            const double value = here_.value;
            const double residual = residual_;
            quasi_newton_steps(std::max(200UZ, 4 * free_.size()));
            for (int step = 0; step < 25 && goes_on() && free_.size() <= most_for_newton; ++step)
                if (20 * newton_cost() > work_->left || !newton_step())
                    break;
            if (value - here_.value <= rounding() && residual_ > residual / 2)
                break;
        }
        return {here_.value, residual_, residual_ <= std::max(tolerance, settled_residual) || is_flat_};
    }

    const Buffer& place() const { return here_.place; }

private:
    bool goes_on() const { return std::isfinite(here_.value) && residual_ > tolerance_ && work_->left > 0; }
    double rounding() const { return 1e-12 * (1 + std::abs(here_.value)); }
    double newton_cost() const {
        const auto count = static_cast<double>(free_.size());
        return count * (work_->gradient_cost + count * count / 16);
    }

    bool evaluate(Point& point) {
        work_->left -= work_->gradient_cost;
        work_->poll();
        point.value = (*objective_)(point.place, point.gradient);
        return std::isfinite(point.value + dot(point.gradient, point.gradient));
    }

    // The objective is smooth from `low_` to `high_`. An entry at a kink takes the side that leads downhill.
    void find_face() {
        free_.clear();
        residual_ = 0;
        for (std::size_t i = 0; i < size_; ++i) {
            const double at = here_.place[i];
            const bool is_above = at > 0 || (at == 0 && here_.gradient[i] < 0 && edges_->upper[i] > 0);
            low_[i] = edges_->lower[i];
            high_[i] = edges_->upper[i];
            if (edges_->kinks[i] > 0 && is_above)
                low_[i] = std::max(low_[i], 0.0);
            else if (edges_->kinks[i] > 0)
                high_[i] = std::min(high_[i], 0.0);
            const double slope = slope_on_face(here_, i);
            const bool is_held = (at <= low_[i] && slope >= 0) || (at >= high_[i] && slope <= 0);
            downhill_[i] = is_held ? 0 : -slope;
            if (!is_held)
                free_.push_back(i);
            residual_ = std::max(residual_, std::abs(downhill_[i]) * std::max(1.0, std::abs(at)));
        }
    }

    double slope_on_face(const Point& point, std::size_t i) const {
        const double kink = high_[i] > 0 ? edges_->kinks[i] : -edges_->kinks[i];
        return point.gradient[i] + (point.place[i] == 0 ? kink : 0);
    }

    // How far the direction leads before an entry that is not yet at an edge meets one.
    double first_edge() const {
        double length = INFINITY;
        for (const std::size_t i : free_) {
            const double room = ((direction_[i] > 0 ? high_[i] : low_[i]) - here_.place[i]) / direction_[i];
            length = room > 0 ? std::min(length, room) : length;
        }
        return length * (1 + 1e-12);
    }

    // If the step, cut off at the edges, gains enough: the slope at its end over that at its start. Where
    // rounding hides the gain, the slopes tell it.
    std::optional<double> try_step(double length) {
        trial_.place = here_.place;
        double at_start = 0;
        for (const std::size_t i : free_) {
            trial_.place[i] = std::clamp(here_.place[i] + length * direction_[i], low_[i], high_[i]);
            at_start -= downhill_[i] * (trial_.place[i] - here_.place[i]);
        }
        if (!(at_start < 0) || !evaluate(trial_))
            return std::nullopt;
        double at_end = 0;
        for (const std::size_t i : free_)
            at_end += slope_on_face(trial_, i) * (trial_.place[i] - here_.place[i]);
        const double change = trial_.value - here_.value;
        const bool gains =
            std::abs(change) <= rounding() ? at_end < -0.8 * at_start : change <= 1e-4 * at_start;
        return gains ? std::optional(at_end / at_start) : std::nullopt;
    }

    // Leaves the step's end in `next_`.
    bool search_line() {
        const double edge = first_edge();
        double length = 1;
        for (int tried = 0; tried < 60; ++tried) {
            std::optional<double> steepness = try_step(length);
            if (!steepness) {
                length = length > edge ? std::max(length / 4, edge) : length / 4;
                continue;
            }
            std::swap(next_, trial_);
            while (tried == 0 && *steepness > 0.9 && length < 1e12) {
                steepness = try_step(length *= 4);
                if (!steepness || trial_.value >= next_.value)
                    break;
                std::swap(next_, trial_);
            }
            return true;
        }
        return false;
    }

    void advance() {
        std::swap(here_, next_);
        is_flat_ = false;
        find_face();
    }

    void quasi_newton_steps(std::size_t most) {
        Secants secants;
        Buffer gradient(size_);
        Buffer step(size_);
        Buffer change(size_);
        for (std::size_t taken = 0; taken < most && goes_on(); ++taken) {
            work_->left -= 30 * static_cast<double>(size_);
            std::ranges::transform(downhill_, gradient.begin(), std::negate());
            secants.find_direction(gradient, direction_);
            if (!search_line()) {
                if (secants.empty())
                    return;
                secants = {};
                continue;
            }
            std::ranges::transform(next_.place, here_.place, step.begin(), std::minus());
            std::ranges::fill(change, 0);
            for (const std::size_t i : free_)
                change[i] = step[i] == 0 ? 0 : slope_on_face(next_, i) - gradient[i];
            if (dot(step, change) > 0)
                secants.add(step, change);
            advance();
        }
    }

    // Of the free entries, by differences of gradients inside the face.
    std::optional<Matrix> hessian() {
        Matrix matrix(free_.size(), free_.size());
        trial_.place = here_.place;
        for (std::size_t row = 0; row < free_.size(); ++row) {
            const std::size_t i = free_[row];
            const double at = here_.place[i];
            const double below = at - low_[i];
            const double above = high_[i] - at;
            const double size =
                1e-6 * std::min(std::max(std::abs(at), 1.0), std::max(std::min(below, above), 1e-2));
            trial_.place[i] = at + (above >= below ? size : -size);
            if (!evaluate(trial_))
                return std::nullopt;
            for (std::size_t column = 0; column < free_.size(); ++column) {
                const std::size_t j = free_[column];
                const double half = (slope_on_face(trial_, j) + downhill_[j]) / (trial_.place[i] - at) / 2;
                matrix(row, column) += half;
                matrix(column, row) += half;
            }
            trial_.place[i] = at;
        }
        return matrix;
    }

    // In these rows of the Hessian, whose diagonal is raised until it is positive definite. Returns by what
    // share of itself.
    std::optional<double> find_newton_direction(const Matrix& hessian, std::span<const std::size_t> rows) {
        const auto count = static_cast<double>(rows.size());
        double largest = 0;
        for (const std::size_t row : rows)
            largest = std::max(largest, std::abs(hessian(row, row)));
        for (int power = -12; power <= 8; power += 2) {
            const double damping = std::pow(10, power);
            Matrix factor(rows.size(), rows.size());
            for (std::size_t i = 0; i < rows.size(); ++i) {
                for (std::size_t j = 0; j <= i; ++j)
                    factor(i, j) = hessian(rows[i], rows[j]);
                factor(i, i) += damping * (std::abs(factor(i, i)) + 1e-8 * largest + 1e-8);
            }
            work_->left -= count * count * (count / 16 + 4);
            if (!cholesky(factor))
                continue;
            Buffer solved;
            for (const std::size_t row : rows)
                solved.push_back(downhill_[free_[row]]);
            solve_lower(factor, solved);
            solve_lower_transposed(factor, solved);
            std::ranges::fill(direction_, 0);
            for (std::size_t i = 0; i < rows.size(); ++i)
                direction_[free_[rows[i]]] = solved[i];
            return damping;
        }
        return std::nullopt;
    }

    // An entry at an edge, which the step would push over it, is held there.
    bool newton_step() {
        const std::optional<Matrix> matrix = hessian();
        if (!matrix)
            return false;
        std::vector<std::size_t> rows(free_.size());
        std::ranges::iota(rows, 0UZ);
        const auto is_blocked = [&](std::size_t row) {
            const std::size_t i = free_[row];
            return direction_[i] < 0 ? here_.place[i] <= low_[i] : here_.place[i] >= high_[i];
        };
        std::optional<double> damping = find_newton_direction(*matrix, rows);
        const bool is_flat = damping && *damping < 1e-5 && dot(direction_, downhill_) < 1e-10;
        while (damping && std::erase_if(rows, is_blocked) > 0 && !rows.empty())
            damping = find_newton_direction(*matrix, rows);
        const double residual = residual_;
        const bool moves = damping && !rows.empty() && search_line();
        if (moves)
            advance();
        is_flat_ = is_flat;
        return moves && (!is_flat || residual_ < residual / 2);
    }

    const Objective* objective_;
    const Edges* edges_;
    Work* work_;
    std::size_t size_;
    Point here_;
    Point trial_;
    Point next_;
    Buffer low_;
    Buffer high_;
    Buffer downhill_; // 0 for an entry that is held
    Buffer direction_;
    std::vector<std::size_t> free_;
    double residual_ = INFINITY;
    double tolerance_ = 0;
    bool is_flat_ = false; // Newton's step promises next to no gain, whatever rounding does to the residual
};

} // namespace

Rest settle(Buffer& point, const Objective& objective, const Edges& edges, double tolerance, Work& work) {
    Descent descent(point, objective, edges, work);
    const Rest rest = descent.settle(tolerance);
    point = descent.place();
    return rest;
}

} // namespace bip::studies
