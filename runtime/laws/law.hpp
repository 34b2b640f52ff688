// The numerics of scalar laws. Every scalar law is location + scale · ξ, where ξ has a standard law
// that depends only on shape parameters. Kernels ask a law for its abilities, never for its name.
#pragma once

#include "runtime/laws/random.hpp"

#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace bip {

struct Support {
    double lower = -std::numeric_limits<double>::infinity();
    double upper = std::numeric_limits<double>::infinity();
};

// The law of V, where ξ = √V · N(0, 1).
class MixingLaw {
public:
    virtual ~MixingLaw() = default;
    virtual double draw(Random& random) const = 0;
    virtual double draw_given(double value, Random& random) const = 0; // V given ξ = value
    virtual double log_density(double variance) const = 0;

    // All its values in rising order, if it takes only a few. The first may be 0.
    struct Atom {
        double variance = 0;
        double log_probability = 0;
    };
    virtual std::vector<Atom> atoms() const { return {}; }

    virtual void draw_many(std::span<double> variances, Random& random) const;
    virtual void draw_many_given(std::span<const double> values, std::span<double> variances,
                                 Random& random) const;
};

class StandardLaw {
public:
    virtual ~StandardLaw() = default;

    virtual double draw(Random& random) const = 0;
    virtual void draw_many(std::span<double> values, Random& random) const;
    // Normalised; −∞ outside the support. For counts, the logarithm of the probability.
    virtual double log_density(double value) const = 0;
    virtual void log_densities(std::span<const double> values, std::span<double> out) const;
    virtual double log_density_sum(std::span<const double> values) const;
    virtual double density(double value) const;
    virtual double cdf(double value) const = 0;
    virtual double survival(double value) const = 0; // 1 − cdf, accurate in the upper tail
    // Their logarithms, accurate where they themselves underflow.
    virtual double log_cdf(double value) const;
    virtual double log_survival(double value) const;
    virtual Support support() const { return {}; }

    // Of the log density.
    virtual double slope(double value) const;
    virtual void slopes(std::span<const double> values, std::span<double> out) const;
    // Its derivatives in one of the family's shapes. False, with nothing written, if they have no closed
    // form.
    virtual bool shape_slopes(std::size_t shape, std::span<const double> values, std::span<double> out) const;

    // The rising map that turns N(0, 1) into this law, quantile(Φ(noise)), accurate far into both tails.
    virtual double from_normal(double noise) const;
    virtual void from_normals(std::span<const double> noise, std::span<double> out) const;
    // Its derivatives, given its values too.
    virtual void from_normal_slopes(std::span<const double> noise, std::span<const double> values,
                                    std::span<double> out) const;
    // Its inverse. For a count, the middle of the noise that gives it.
    virtual double to_normal(double value) const;
    // Whether the map is quick. If not, it is solved for, and a graph tabulates it when the law is fixed.
    virtual bool has_quick_map() const { return false; }

    // Whether −ξ has the same law.
    virtual bool is_symmetric() const { return is_scale_mixture(); }
    // Whether its values are whole numbers.
    virtual bool is_count() const { return false; }
    // P(ξ = 0), for a law that has a density elsewhere. Its logarithm is then log_density(0).
    virtual double mass_at_zero() const { return 0; }
    // Whether it is N(0, 1).
    virtual bool is_normal() const { return false; }
    // Whether it is a scale mixture of centred normals; and the mixing law, where that has a closed form.
    virtual bool is_scale_mixture() const { return false; }
    virtual const MixingLaw* mixing() const { return nullptr; }
    // α, if it is strictly stable: its h-th convolution power is then h^(1/α) · ξ.
    virtual std::optional<double> stability() const { return std::nullopt; }
};

using LawRef = std::shared_ptr<const StandardLaw>;

// How the parameters of a built-in law, by their names in its signature, give location, scale and shapes.
struct LawFamily {
    enum class ScaleIs { itself, reciprocal, exponential, less_location };

    std::string_view name;
    std::string_view location; // empty: 0
    std::string_view scale;    // empty: 1
    ScaleIs scale_is = ScaleIs::itself;
    std::vector<std::string_view> shapes;
    LawRef (*standard)(std::span<const double> shapes) = nullptr; // null if a shape is out of range
    bool is_count = false;
};

// Null for a law that has no numerics.
const LawFamily* law_family(std::string_view name);

// The law given that lower ≤ ξ ≤ upper; null if that has no probability.
LawRef truncated_law(const LawRef& law, double lower, double upper);

} // namespace bip
