// The laws of counts.
#include "runtime/laws/families.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/laws/standard.hpp"
#include "runtime/laws/vector_law.hpp"
#include "runtime/operators/not_finite.hpp"

#include <boost/random/binomial_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>

namespace bip {
namespace {

// Past this size, a count is normal to within its rounding.
constexpr double huge_count = 1e15;

// A stream, as Boost's distributions take it.
struct Bits {
    using result_type = std::uint64_t;
    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
    result_type operator()() const { return random->bits(); }

    Random* random;
};

double draw_poisson(double rate, Random& random) {
    if (rate == 0 || !(rate < huge_count))
        return std::round(rate + std::sqrt(rate) * random.normal());
    Bits bits{&random};
    return static_cast<double>(boost::random::poisson_distribution<std::int64_t>(rate)(bits));
}

class CountLaw : public LogTailLaw {
public:
    double log_density(double value) const final {
        const bool is_possible =
            value >= 0 && value <= support().upper && value < infinity && value == std::floor(value);
        return is_possible ? log_probability(value) : -infinity;
    }
    double log_cdf(double value) const final {
        if (value < 0 || value >= support().upper)
            return value < 0 ? -infinity : 0;
        return log_at_most(std::floor(value));
    }
    double log_survival(double value) const final {
        if (value < 0 || value >= support().upper)
            return value < 0 ? 0 : -infinity;
        return log_more_than(std::floor(value));
    }
    Support support() const override { return {.lower = 0}; }
    bool is_count() const final { return true; }

private:
    // Each takes a count in the support.
    virtual double log_probability(double count) const = 0;
    virtual double log_at_most(double count) const = 0;
    virtual double log_more_than(double count) const = 0;
};

class Poisson final : public CountLaw {
public:
    explicit Poisson(double rate) : rate_(rate) {}

    double draw(Random& random) const override { return draw_poisson(rate_, random); }

private:
    double log_probability(double count) const override {
        return times_log(count, rate_) - rate_ - log_gamma_function(count + 1);
    }
    double log_at_most(double count) const override { return log_gamma_survival(count + 1, rate_); }
    double log_more_than(double count) const override { return log_gamma_cdf(count + 1, rate_); }

    double rate_;
};

class Binomial final : public CountLaw {
public:
    Binomial(double trials, double chance) : trials_(trials), chance_(chance) {}

    double draw(Random& random) const override {
        const double mean = trials_ * chance_;
        if (chance_ == 0 || chance_ == 1 || trials_ == 0 || trials_ > huge_count)
            return std::round(mean + std::sqrt(mean * (1 - chance_)) * random.normal());
        Bits bits{&random};
        using Distribution = boost::random::binomial_distribution<std::int64_t>;
        return static_cast<double>(Distribution(static_cast<std::int64_t>(trials_), chance_)(bits));
    }
    Support support() const override { return {0, trials_}; }

private:
    double log_probability(double count) const override {
        return times_log(count, chance_) + times_log(trials_ - count, 1 - chance_) - std::log1p(trials_) -
               log_beta_function(count + 1, trials_ - count + 1);
    }
    double log_at_most(double count) const override {
        return log_beta_survival(count + 1, trials_ - count, chance_);
    }
    double log_more_than(double count) const override {
        return log_beta_cdf(count + 1, trials_ - count, chance_);
    }

    double trials_;
    double chance_;
};

// A Poisson count whose rate has a gamma law.
class NegativeBinomial final : public CountLaw {
public:
    NegativeBinomial(double mean, double dispersion) : mean_(mean), dispersion_(dispersion) {}

    double draw(Random& random) const override {
        return draw_poisson(mean_ * (random.gamma(dispersion_) / dispersion_), random);
    }

private:
    double log_probability(double count) const override {
        return log_rising_ratio(dispersion_, count) + times_log(count, mean_) -
               (dispersion_ + count) * std::log1p(mean_ / dispersion_) - log_gamma_function(count + 1);
    }
    double log_at_most(double count) const override {
        return log_beta_survival(count + 1, dispersion_, share());
    }
    double log_more_than(double count) const override {
        return log_beta_cdf(count + 1, dispersion_, share());
    }
    double share() const { return mean_ / (mean_ + dispersion_); }

    double mean_;
    double dispersion_;
};

LawRef binomial_law(double trials, double chance) {
    const bool is_whole = trials >= 0 && trials < infinity && trials == std::floor(trials);
    return is_whole && chance >= 0 && chance <= 1 ? std::make_shared<Binomial>(trials, chance) : nullptr;
}

LawRef negative_binomial_law(double mean, double dispersion) {
    const bool is_valid = mean >= 0 && mean < infinity && dispersion > 0 && dispersion < infinity;
    return is_valid ? std::make_shared<NegativeBinomial>(mean, dispersion) : nullptr;
}

} // namespace

LawRef poisson_law(double rate) {
    return rate >= 0 && rate < infinity ? std::make_shared<Poisson>(rate) : nullptr;
}

extern std::vector<LawFamily> count_laws() {
    return {
        {.name = "poisson",
         .shapes = {"rate"},
         .standard = [](Shapes s) { return poisson_law(s[0]); },
         .is_count = true},
        {.name = "bernoulli",
         .shapes = {"p"},
         .standard = [](Shapes s) { return binomial_law(1, s[0]); },
         .is_count = true},
        {.name = "binomial",
         .shapes = {"n", "p"},
         .standard = [](Shapes s) { return binomial_law(s[0], s[1]); },
         .is_count = true},
        {.name = "negative_binomial",
         .shapes = {"mean", "dispersion"},
         .standard = [](Shapes s) { return negative_binomial_law(s[0], s[1]); },
         .is_count = true},
    };
}

} // namespace bip
