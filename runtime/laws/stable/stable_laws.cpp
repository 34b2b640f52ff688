#include "runtime/laws/families.hpp"
#include "runtime/laws/normal_sums.hpp"
#include "runtime/laws/stable/mixing.hpp"
#include "runtime/laws/stable/stable.hpp"
#include "runtime/laws/stable/table.hpp"
#include "runtime/laws/standard.hpp"
#include "runtime/laws/vector_law.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace bip {
namespace {

using std::numbers::pi;

// log(1 / (1 + exp(−log_odds)))
double log_chance(double log_odds) {
    return std::min(log_odds, 0.0) - std::log1p(std::exp(-std::abs(log_odds)));
}

class Stable final : public LogTailLaw {
public:
    // Values that are measured from the table's centre keep their digits near it.
    enum class Origin { usual, centre };

    Stable(double alpha, double beta, Origin origin)
        : table_(alpha, beta), alpha_(alpha), beta_(beta),
          centre_(origin == Origin::usual ? table_.side(true).centre() : 0) {}

    // The method of Chambers, Mallows and Stuck.
    double draw(Random& random) const override {
        const bool is_above = random.uniform() * pi < table_.side(true).length();
        const stable::Triangle& side = table_.side(is_above || table_.side(false).length() == 0);
        const double share = random.uniform();
        const double bend = side.bend(side.length() * share, side.length() * (1 - share));
        const double offset = side.offset_at(std::log(-std::log(random.uniform())) - bend);
        return centre_ + (&side == &table_.side(true) ? offset : -offset);
    }

    double log_density(double value) const override { return table_.log_density(value - centre_); }
    void log_densities(std::span<const double> values, std::span<double> out) const override {
        table_.log_densities(offsets(values, out), out);
    }
    double log_density_sum(std::span<const double> values) const override {
        std::array<double, 64> terms;
        double sum = 0;
        for (std::size_t first = 0; first < values.size(); first += terms.size()) {
            const std::span part = std::span(terms).first(std::min(terms.size(), values.size() - first));
            log_densities(values.subspan(first, part.size()), part);
            sum += std::reduce(part.begin(), part.end());
        }
        return sum;
    }
    double slope(double value) const override { return table_.slope(value - centre_); }
    void slopes(std::span<const double> values, std::span<double> out) const override {
        table_.slopes(offsets(values, out), out);
    }

    double log_cdf(double value) const override { return log_chance(table_.log_odds(value - centre_)); }
    double log_survival(double value) const override { return log_chance(-table_.log_odds(value - centre_)); }

    Support support() const override {
        if (alpha_ >= 1 || std::abs(beta_) < 1)
            return {};
        return beta_ > 0 ? Support{.lower = pivot()} : Support{.upper = pivot()};
    }
    bool is_scale_mixture() const override { return beta_ == 0; }
    std::optional<double> stability() const override {
        return beta_ == 0 ? std::optional(alpha_) : std::nullopt;
    }

    // V / 2 has the Laplace transform exp(−s^(α / 2)).
    const MixingLaw* mixing() const override {
        if (beta_ != 0)
            return nullptr;
        std::call_once(has_mixing_, [&] {
            const auto positive = std::make_shared<Stable>(alpha_ / 2, 1, Origin::centre);
            const double factor = 2 * std::pow(std::sin(pi / 4 * (2 - alpha_)), 2 / alpha_);
            mixing_ = std::make_unique<stable::Mixing>(positive, positive->pivot(), factor, table_.width());
        });
        return mixing_.get();
    }

private:
    double pivot() const { return centre_ + (table_.side(true).pivot() - table_.side(true).centre()); }

    std::span<const double> offsets(std::span<const double> values, std::span<double> space) const {
        if (centre_ == 0)
            return values;
        std::ranges::transform(values, space.begin(), [this](double value) { return value - centre_; });
        return space.first(values.size());
    }

    stable::Table table_;
    double alpha_;
    double beta_;
    double centre_;
    mutable std::once_flag has_mixing_;
    mutable std::unique_ptr<const MixingLaw> mixing_;
};

} // namespace

LawRef stable_law(double alpha, double beta) {
    if (!(alpha > 0 && alpha <= 2 && std::abs(beta) <= 1))
        return nullptr;
    if (alpha == 2)
        return double_normal_law();
    if (alpha == 1 && beta == 0)
        return student_law(1);
    return std::make_shared<Stable>(alpha, beta, Stable::Origin::usual);
}

extern std::vector<LawFamily> stable_laws() {
    return {
        {.name = "stable",
         .location = "location",
         .scale = "scale",
         .shapes = {"alpha", "beta"},
         .standard = [](Shapes s) { return stable_law(s[0], s[1]); }},
    };
}

} // namespace bip
