#include "runtime/kernels/markov/grid_filter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bip::markov {
namespace {

// The product of two chances above this is not subnormal, which would be slow.
constexpr double negligible = 1e-150;

// The chance of each shift from 1 − cells to cells − 1, for a step whose scale is `scale` cells. Shifts by
// one cell carry the variance of all short steps, so that steps far below a cell still add up.
Buffer shifts_of(const StandardLaw& law, double scale, std::size_t cells) {
    const auto beyond = [&](double shift) { return scale > 0 ? law.survival(shift / scale) : 0; };
    Buffer chances(2 * cells - 1);
    const auto set = [&](std::size_t shift, double chance) {
        chances[cells - 1 - shift] = chances[cells - 1 + shift] = chance > negligible ? chance : 0;
    };
    for (std::size_t shift = 2; shift < cells; ++shift)
        set(shift, beyond(static_cast<double>(shift) - 0.5) - beyond(static_cast<double>(shift) + 0.5));
    double by_one = 0;
    for (int part = 0; part < 80; ++part) {
        const double outer = 1.5 * std::pow(0.85, part);
        by_one += 0.85 * outer * outer * (beyond(0.85 * outer) - beyond(outer));
    }
    set(1, by_one);
    set(0, 1 - 2 * beyond(1.5) - 2 * by_one);
    return chances;
}

class GridFilter {
public:
    GridFilter(const Path& path, const Terms& terms, double lower, double upper, std::size_t cells)
        : path_(path), terms_(terms), lower_(lower), width_((upper - lower) / static_cast<double>(cells)),
          chances_(cells), scratch_(cells) {}

    void begin() {
        const double scale = std::abs(terms_.step_scales.front());
        const auto below = [&](std::size_t edge) {
            return path_.step_laws.law(0).cdf(place(edge, 0) / scale);
        };
        for (std::size_t cell = 0; cell < chances_.size(); ++cell)
            chances_[cell] = path_.first_is_mean ? width_ : below(cell + 1) - below(cell);
    }

    void step(std::size_t t) {
        const std::size_t cells = chances_.size();
        const StandardLaw& law = path_.step_laws.law(t);
        if (t == 1 || &law != &path_.step_laws.law(t - 1) ||
            terms_.step_scales[t] != terms_.step_scales[t - 1])
            shifts_ = shifts_of(law, std::abs(terms_.step_scales[t]) / width_, cells);
        std::ranges::fill(scratch_, 0);
        for (std::size_t from = 0; from < cells; ++from)
            if (const double chance = chances_[from]; chance > negligible)
                for (std::size_t to = 0; to < cells; ++to)
                    scratch_[to] += chance * shifts_[cells - 1 - from + to];
        std::swap(chances_, scratch_);
    }

    // Returns the logarithm of the datum's density, given those before it.
    double observe(std::size_t datum) {
        const double scale = terms_.noise_scales[datum];
        for (std::size_t cell = 0; cell < chances_.size(); ++cell)
            scratch_[cell] = (terms_.values[datum] - place(cell, 0.5)) / scale;
        Buffer logs(scratch_.size());
        path_.noise_laws.law(datum).log_densities(scratch_, logs);
        const double greatest = std::ranges::max(logs);
        for (std::size_t cell = 0; cell < chances_.size(); ++cell)
            chances_[cell] *= std::exp(logs[cell] - greatest);
        const double total = std::reduce(chances_.begin(), chances_.end());
        for (double& chance : chances_)
            chance /= total;
        return greatest + std::log(total / scale);
    }

    double density_at(double position) const {
        return chances_.at(static_cast<std::size_t>((position - lower_) / width_)) / width_;
    }

private:
    double place(std::size_t cell, double part) const {
        return lower_ + (static_cast<double>(cell) + part) * width_;
    }

    const Path& path_;
    const Terms& terms_;
    double lower_;
    double width_;
    Buffer chances_;
    Buffer scratch_;
    Buffer shifts_;
};

} // namespace

double log_likelihood_on_grid(const Path& path, const Terms& terms, std::span<const double> positions,
                              std::size_t cells) {
    const auto [least, greatest] = std::ranges::minmax(positions);
    const double margin = 0.1 * (greatest - least) + std::ranges::min(terms.noise_scales);
    if (!std::isfinite(margin))
        return std::numeric_limits<double>::quiet_NaN();
    GridFilter filter(path, terms, least - margin, greatest + margin, cells);
    double sum = 0;
    for (std::size_t t = 0; t < path.size(); ++t) {
        t == 0 ? filter.begin() : filter.step(t);
        for (std::size_t datum = path.first_datum[t]; datum < path.first_datum[t + 1]; ++datum)
            sum += filter.observe(datum);
    }
    for (std::size_t datum = path.first_datum.back(); datum < path.data.size(); ++datum)
        sum += path.noise_laws.law(datum).log_density(terms.values[datum] / terms.noise_scales[datum]) -
               std::log(terms.noise_scales[datum]);
    if (path.returns())
        sum += std::log(filter.density_at(positions.back()) * std::abs(terms.step_scales.back()));
    return sum;
}

} // namespace bip::markov
