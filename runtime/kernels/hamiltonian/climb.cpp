#include "runtime/kernels/hamiltonian/climb.hpp"

#include "runtime/kernels/quasi_newton.hpp"

#include <cmath>

namespace bip::hamiltonian {
namespace {

// The top may be the tip of a funnel, as when an unknown noise shrinks onto an exact fit. So the place kept
// is the one on the way with the most mass about it: its height, times its width in each narrow direction. It
// is a function of the way travelled from the start, in the metric's units.
class Ascent {
public:
    Ascent(const BlockGraph& graph, Density& density, Metric& metric, const Buffer& start, Random& random)
        : density_(&density), metric_(&metric), start_(&start),
          directions_(static_cast<double>(graph.narrow_directions())), probe_(start.size()),
          place_(start.size()), gradient_(start.size()), change_(start.size()) {
        random.fill_normal(probe_);
    }

    double operator()(std::span<const double> way, std::span<double> slope) {
        const double depth = depth_at(way, slope);
        if (std::isfinite(depth) && depth < last_weighed_ - 1 - directions_ / 8)
            weigh(way, slope, depth);
        return depth;
    }

    double least_gain() const { return (4 + directions_) / 64; }

    // None unless it has far more mass about it than the start.
    std::optional<Buffer> best() const {
        const bool is_better = first_log_mass_ && best_log_mass_ > *first_log_mass_ + 10 + directions_;
        return is_better ? std::optional(best_) : std::nullopt;
    }

private:
    double depth_at(std::span<const double> way, std::span<double> slope) {
        metric_->velocity(way, place_);
        add_scaled(place_, 1, *start_);
        double height = (*density_)(place_, gradient_).log_density;
        for (std::size_t i = 0; i < place_.size(); ++i) {
            const double centre = density_->chart().is_noise[i] * (*start_)[i];
            height += centre * (place_[i] - centre);
            gradient_[i] = -gradient_[i] - centre;
        }
        metric_->force(gradient_, slope);
        return -height;
    }

    void weigh(std::span<const double> way, std::span<const double> slope, double depth) {
        constexpr double nudge = 1e-6;
        Buffer place = place_;
        Buffer nearby(std::from_range, way);
        add_scaled(nearby, nudge, probe_);
        if (!std::isfinite(depth_at(nearby, change_)))
            return;
        add_scaled(change_, -1, slope);
        const double curvature = std::sqrt(dot(change_, change_) / dot(probe_, probe_)) / nudge;
        const double log_mass = -depth - directions_ / 2 * std::log(std::clamp(curvature, 1.0, 1e300));
        last_weighed_ = depth;
        first_log_mass_ = first_log_mass_.value_or(log_mass);
        if (log_mass > best_log_mass_) {
            best_ = std::move(place);
            best_log_mass_ = log_mass;
        }
    }

    Density* density_;
    Metric* metric_;
    const Buffer* start_;
    double directions_;
    Buffer probe_;
    Buffer place_;
    Buffer gradient_;
    Buffer change_;
    Buffer best_;
    double last_weighed_ = std::numeric_limits<double>::infinity();
    double best_log_mass_ = -last_weighed_;
    std::optional<double> first_log_mass_;
};

} // namespace

std::optional<Buffer> climbed(const BlockGraph& graph, Density& density, Metric& metric, const Buffer& start,
                              Random& random) {
    constexpr std::size_t most_steps = 1000;
    Ascent ascent(graph, density, metric, start, random);
    Buffer way(start.size());
    descend(way, std::ref(ascent), most_steps, ascent.least_gain());
    return ascent.best();
}

} // namespace bip::hamiltonian
