// Where along the path to spend effort. Warm-up surveys its draws, and sets the aim; then the aim is frozen.
#pragma once

#include "runtime/kernels/markov/path.hpp"

namespace bip::markov {

// A view of numbers that a chain carries.
class Aim {
public:
    static std::size_t saved_size(const Path& path);
    Aim(const Path& path, std::span<double> saved);

    // For each step, from 0 to 1: how sharply the path, or its misfit, tends to change there.
    std::span<const double> tension() const { return column(tension_column).first(path_.size()); }
    // For each step, 1 or more: how often an iteration should sweep over it.
    std::span<const double> effort() const { return column(effort_column).first(path_.size()); }
    // For each kept draw.
    std::size_t iterations() const { return static_cast<std::size_t>(saved_[1]); }

    // Equal effort everywhere.
    void reset();
    // A draw and the one before it, each as x followed by θ.
    void record(const Terms& terms, std::span<const double> before, std::span<const double> after);
    // Takes in another chain's records.
    void merge(const Aim& other);
    // Each uses the records since `forget`.
    void set_tension();
    void set_effort();
    void forget();

private:
    // The last four are the records: a sum of tensions, the mean, and the sums of squared distances from the
    // mean and from the draw before.
    enum Column { tension_column, effort_column, tension_sum, mean, scatter, change, column_count };

    std::span<double> column(Column which) const { return saved_.subspan(2 + which * width_, width_); }
    double& count() const { return saved_[0]; }
    double shortfall(std::size_t entry) const;

    const Path& path_;
    std::span<double> saved_;
    std::size_t width_; // steps and hyperparameters
};

} // namespace bip::markov
