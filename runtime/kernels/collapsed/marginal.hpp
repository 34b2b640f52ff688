// The approximate model, given θ and all variances. It is normal, so the latents integrate out:
//
//     y = Σ column[j] · z[j],    z[j] ~ N(mean[j], variance[j]),    y − E y ~ N(0, K),    P = K⁻¹
//
// y holds a 0 for each zero sum and then the kept data. z holds the latents and then the kept data's noises.
#pragma once

#include "runtime/kernels/collapsed/covariance.hpp"

namespace bip::collapsed {

// Each latent's rung, and the normal law there. A latent without a ladder is N(0, 1).
struct Rungs {
    std::vector<std::size_t> indexes;
    std::vector<double> variances;
    std::vector<double> means;

    explicit Rungs(std::size_t count) : indexes(count), variances(count, 1), means(count) {}

    void set(std::size_t site, const RungSampler& sampler, std::size_t index) {
        indexes[site] = index;
        variances[site] = sampler.variance(index);
        means[site] = sampler.mean(index);
    }
};

// What is known of K and P is kept until it is said to be stale.
class Marginal {
public:
    Marginal(const Problem& problem, Covariance& covariance)
        : problem_(&problem), covariance_(&covariance), likelihood_(problem) {}

    // As Likelihood::set.
    bool set(const Conditions& conditions, std::span<const double> noise_variances, std::size_t rank);
    const Likelihood& likelihood() const { return likelihood_; }
    // Spares `set` the work that another has done for the same noise variances.
    void share_noise(const Marginal& other) { likelihood_ = other.likelihood_; }

    // Of all the data; −∞ if K is beyond the range or the precision of doubles.
    double log_density(const Rungs& rungs);
    // Makes P, unless it is up to date; false where `log_density` is −∞.
    bool invert(const Rungs& rungs);
    // From standard normals, one for each z, to a draw from the latents' law given y.
    bool latents_from(std::span<const double> normals, const Rungs& rungs, std::span<double> latents);
    std::size_t normal_count() const { return problem_->latent_count() + likelihood_.kept_data().size(); }

    // These hold from `invert` on, and are padded.
    std::span<const double> column(std::size_t latent) const { return columns_.row(latent); }
    std::span<const double> data() const { return columns_.row(columns_.rows - 1); }
    std::span<const double> centred_data() const { return centred_; } // y − E y
    const StripMatrix& precision() const { return precision_; }

    // For a change of variances: the caller brings P up to date, or leaves it to be made afresh.
    StripMatrix& updated_precision();
    void mark_stale();
    // For a change of one mean.
    void shift(std::size_t latent, double change);

private:
    bool factorise(std::span<const double> variances);
    void make_columns();
    void centre_data(const Rungs& rungs);
    Matrix covariance(std::span<const double> variances);
    void whiten(const Matrix& lower);
    double close_gap();
    bool is_gap_negligible() const;

    const Problem* problem_;
    Covariance* covariance_;
    Likelihood likelihood_;
    std::size_t size_ = 0; // of y
    Matrix columns_;       // a row for each z, zero rows up to a whole block, and then y
    std::size_t rank_of_columns_ = 0;
    double log_jacobian_ = 0;
    Buffer centred_;
    Matrix factor_;
    StripMatrix precision_;
    // While latents are drawn: z, its variances, C z − y, and P times that.
    Buffer values_;
    Buffer variances_;
    Buffer excess_;
    Buffer pull_;
    bool has_columns_ = false;
    bool whitened_ = false;
    bool factored_ = false;
    bool inverted_ = false;
};

} // namespace bip::collapsed
