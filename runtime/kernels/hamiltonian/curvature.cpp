#include "runtime/kernels/hamiltonian/curvature.hpp"

#include "runtime/kernels/quasi_newton.hpp"
#include "runtime/operators/factor.hpp"

#include <cmath>

namespace bip::hamiltonian {
namespace {

double length_of(std::span<const double> vector) {
    return std::sqrt(dot(vector, vector));
}

// A mode stands for the posterior unless it may be the tip of a funnel: under a hierarchy, or where an
// unknown noise can shrink onto an exact fit.
bool has_typical_mode(const BlockGraph& graph) {
    constexpr std::size_t few_entries = 16;
    const auto may_be_fitted = [&](const Observation& observation) {
        return !observation.stated.scale->is_constant && observation.stated.data->size < graph.size;
    };
    const auto is_funnel = [](const Part& part) {
        return part.size() > few_entries && part.is_in_hierarchy();
    };
    return graph.others.empty() && std::ranges::none_of(graph.parts, is_funnel) &&
           std::ranges::none_of(graph.posterior->model->observations, may_be_fitted);
}

// The misfit's Hessian at a place, by differences of gradients.
class Hessian {
public:
    Hessian(Density& density, Buffer place)
        : density_(&density), place_(std::move(place)), gradient_(place_.size()) {
        density(place_, gradient_);
    }

    // False at a wall.
    bool multiply(std::span<const double> unit, std::span<double> out) const {
        constexpr double nudge = 1e-5;
        Buffer nearby = place_;
        add_scaled(nearby, nudge, unit);
        if (!std::isfinite((*density_)(nearby, out).log_density))
            return false;
        for (std::size_t i = 0; i < out.size(); ++i)
            out[i] = (gradient_[i] - out[i]) / nudge - unit[i];
        return true;
    }

private:
    Density* density_;
    Buffer place_;
    Buffer gradient_;
};

// Lanczos's method, until what is left is softer than the prior. Each new direction takes in a random one, so
// repeated eigenvalues are found too. Gives orthonormal rows, and their images.
std::pair<Matrix, Matrix> stiff_subspace(const Hessian& hessian, std::size_t size, std::size_t most_rows,
                                         Random& random) {
    constexpr int enough_soft = 4;
    Matrix basis(0, size);
    Matrix images(0, size);
    const auto project_out = [&](std::span<double> vector) {
        if (basis.rows == 0)
            return;
        Buffer shares(basis.rows);
        add_product(shares, basis.view(), vector);
        add_product(vector, basis.transposed(), shares, -1);
    };
    Buffer image(size);
    Buffer next(size);
    for (int soft = 0; basis.rows < most_rows && soft < enough_soft;) {
        project_out(image);
        soft = length_of(image) < 1 ? soft + 1 : 0;
        random.fill_normal(next);
        add_scaled(image, 0.1 / length_of(next), next);
        project_out(image);
        std::ranges::transform(image, next.begin(),
                               [length = length_of(image)](double x) { return x / length; });
        if (!hessian.multiply(next, image))
            break;
        basis.values.append_range(next);
        images.values.append_range(image);
        images.rows = ++basis.rows;
    }
    return {std::move(basis), std::move(images)};
}

// A curvature far below 0 shows that the place is not quite a top, and limits the step as much as its
// opposite.
Ellipsoid ellipsoid_of(const Matrix& basis, const Matrix& images) {
    constexpr double least_curvature = 0.5;
    const SymmetricEigen within = symmetric_eigen(product(basis.view(), images.transposed()));
    Ellipsoid ellipsoid{.scales = Buffer(basis.columns, 1)};
    Matrix kept(0, basis.rows);
    for (std::size_t k = 0; k < basis.rows; ++k) {
        const double curvature = within.values[k] < -2 ? -within.values[k] : within.values[k];
        if (curvature < least_curvature)
            continue;
        ellipsoid.stretches.push_back(1 / std::sqrt(1 + curvature));
        kept.values.append_range(within.vectors.row(k));
        ++kept.rows;
    }
    ellipsoid.directions = kept.rows == 0 ? Matrix(0, basis.columns) : product(kept.view(), basis.view());
    return ellipsoid;
}

// Climbs with the prior centred on `centre`, and with the likelihood's power raised tenfold at a time, up
// to 1.
Buffer annealed(Density& density, Buffer place, std::span<const double> centre) {
    constexpr std::size_t most_steps = 150;
    constexpr double least_gain = 0.1;
    const auto depth = [&](std::span<const double> at, std::span<double> slope) {
        const double height = density(at, slope).log_density + dot(centre, at);
        for (std::size_t i = 0; i < slope.size(); ++i)
            slope[i] = -slope[i] - centre[i];
        return -height;
    };
    // At the first power, the data pull a hundred times as hard as the prior does on its own draws.
    Buffer slope(place.size());
    density.temper(1);
    depth(place, slope);
    const double excess = length_of(slope) / (100 * std::sqrt(static_cast<double>(place.size())));
    for (auto tens = static_cast<int>(std::clamp(std::log10(1 + excess), 0.0, 12.0)) + 1; tens >= 0; --tens) {
        density.temper(std::pow(0.1, tens));
        descend(place, depth, most_steps, least_gain);
    }
    return place;
}

} // namespace

// A draw from the normal approximation is drawn in until it lies no lower than a typical place does.
Buffer Curvature::typical_place(Density& density, const Buffer& start, Random& random) const {
    constexpr int most_halvings = 20;
    Buffer place = annealed(density, start, start);
    Buffer spare(place.size());
    const Level top = density(mode, spare);
    if (density(place, spare).height.at(1) > top.height.at(1) - 20 - static_cast<double>(directions))
        return place;
    Buffer offset(place.size());
    random.fill_normal(spare);
    Metric(metric).velocity(spare, offset);
    for (int halvings = 0; halvings < most_halvings; ++halvings) {
        place = mode;
        add_scaled(place, std::ldexp(1, -halvings), offset);
        if (density(place, spare).log_density > top.log_density - static_cast<double>(place.size()))
            break;
    }
    return place;
}

std::optional<Curvature> curvature_of(const BlockGraph& graph, const ChartRef& of_noise,
                                      std::size_t learnt_directions) {
    constexpr std::size_t most_entries = std::size_t{1} << 21U;
    if (graph.narrow_directions() <= learnt_directions || !has_typical_mode(graph))
        return std::nullopt;
    // The seed is fixed, so a resumed run finds the same metric. A start at 0 could be a saddle.
    Random random(0);
    Buffer start(graph.size);
    random.fill_normal(start);
    for (double& entry : start)
        entry /= 10;
    overlay(graph.posterior->model->start.position, start);
    Density density(graph, of_noise);
    Buffer mode = annealed(density, std::move(start), Buffer(graph.size));
    const Hessian hessian(density, mode);
    const std::size_t most_rows = std::min(graph.size, std::clamp(most_entries / graph.size, 64UZ, 768UZ));
    const auto [basis, images] = stiff_subspace(hessian, graph.size, most_rows, random);
    if (basis.rows == 0)
        return std::nullopt;
    Ellipsoid ellipsoid = ellipsoid_of(basis, images);
    const std::size_t directions = ellipsoid.stretches.size();
    if (2 * directions <= learnt_directions && !graph.is_costly())
        return std::nullopt;
    return Curvature{std::move(mode), Metric(std::move(ellipsoid)), directions};
}

} // namespace bip::hamiltonian
