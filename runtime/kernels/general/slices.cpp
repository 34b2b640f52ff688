// Elliptical slice sampling (Murray, Adams and MacKay, 2010).
#include "runtime/kernels/general/slices.hpp"

#include "runtime/kernels/general/block_mover.hpp"
#include "runtime/kernels/general/normal_fit.hpp"

#include <bit>
#include <numbers>
#include <numeric>

namespace bip {
namespace {

constexpr std::size_t most_correlated = 128;
constexpr double degrees = 8; // of the Student law that widens the fit's tails

class SliceMover final : public BlockMover {
public:
    SliceMover(const Posterior& posterior, const Block& block, BlockHeight height, NormalFit fit, bool learns,
               std::size_t repeats)
        : BlockMover(posterior, block, std::move(height)), fit_(std::move(fit)), learns_(learns),
          repeats_(repeats), noise_(part.size()), white_(part.size()), weights_(part.size()) {
        // The better the data know an entry, the more often it is moved apart from the others.
        for (std::size_t i = 0; i < weights_.size(); ++i)
            weights_[i] = 0.1 + std::clamp(1 - fit_.sds()[i], 0.0, 1.0) + 4 / static_cast<double>(i + 4);
        std::inclusive_scan(weights_.begin(), weights_.end(), weights_.begin());
    }

private:
    void move_part(Walk& walk) override {
        const std::size_t size = part.size();
        on_prior_ellipse(0, size, walk);
        for (std::size_t i = 0; i < repeats_; ++i) {
            if (size > 1)
                on_some_entries(walk);
            if (i % 2 == 0)
                on_fitted_ellipse(walk);
            if (learns_)
                fit_.observe(part);
        }
    }

    // Half the time one entry, and otherwise a run of them whose length is uniform on a log scale.
    void on_some_entries(Walk& walk) {
        Random& random = *walk.random;
        const auto chosen = std::ranges::lower_bound(weights_, random.uniform() * weights_.back());
        const auto first = static_cast<std::size_t>(chosen - weights_.begin());
        const std::size_t length =
            random.below(2) == 0 ? 1
                                 : 1UZ << random.below(static_cast<std::size_t>(std::bit_width(part.size())));
        on_prior_ellipse(first, std::min(length, part.size() - first), walk);
    }

    void on_prior_ellipse(std::size_t first, std::size_t count, Walk& walk) {
        walk.random->fill_normal(std::span(noise_).first(count));
        trial = part;
        shrink(walk, [&](double cosine, double sine) {
            for (std::size_t i = 0; i < count; ++i)
                trial[first + i] = cosine * part[first + i] + sine * noise_[i];
            return 0.0;
        });
    }

    // The fit is widened to a Student law, whose scale is drawn first (Nishihara, Murray and Adams, 2014).
    void on_fitted_ellipse(Walk& walk) {
        const std::span<const double> mean = fit_.mean();
        const double half_order = (degrees + static_cast<double>(part.size())) / 2;
        std::ranges::transform(part, mean, white_.begin(), std::minus<>());
        fit_.whiten(white_);
        const double own = dot(white_, white_);
        const double scale = std::sqrt((degrees + own) / 2 / walk.random->gamma(half_order));
        walk.random->fill_normal(noise_);
        const double mixed = scale * dot(white_, noise_);
        const double other = scale * scale * dot(noise_, noise_);
        fit_.colour(noise_);
        const auto log_prior_over_fit = [&](std::span<const double> point, double distance) {
            return half_order * std::log(degrees + distance) - dot(point, point) / 2;
        };
        const double here = log_prior_over_fit(part, own);
        shrink(walk, [&](double cosine, double sine) {
            for (std::size_t i = 0; i < part.size(); ++i)
                trial[i] = mean[i] + cosine * (part[i] - mean[i]) + sine * scale * noise_[i];
            const double distance = cosine * cosine * own + 2 * cosine * sine * mixed + sine * sine * other;
            return log_prior_over_fit(trial, distance) - here;
        });
    }

    // `place` sets the trial at an angle, and gives what the log density gains there beside the height.
    void shrink(Walk& walk, auto place) {
        constexpr double narrowest = 1e-15;
        Random& random = *walk.random;
        const double level = walk.height.at(walk.power) - random.exponential();
        double angle = 2 * std::numbers::pi * random.uniform();
        double lower = angle - 2 * std::numbers::pi;
        double upper = angle;
        while (upper - lower > narrowest &&
               !moves_if_above(level - place(std::cos(angle), std::sin(angle)), walk)) {
            (angle < 0 ? lower : upper) = angle;
            angle = lower + (upper - lower) * random.uniform();
        }
    }

    NormalFit fit_;
    bool learns_;
    std::size_t repeats_;
    Buffer noise_;
    Buffer white_;
    Buffer weights_; // cumulative
};

class SliceMove final : public Move {
public:
    SliceMove(PosteriorRef posterior, Block block, bool needs_warm_up, bool is_brief)
        : posterior_(std::move(posterior)), block_(std::move(block)), height_(posterior_, block_),
          size_(posterior_->size_of(block_)), correlated_(std::min(size_, most_correlated)),
          repeats_(is_brief ? 0 : std::min(size_, 8 + size_ / 16)), needs_warm_up_(needs_warm_up) {}

    std::vector<double> first_tuning() const override { return NormalFit::first_tuning(size_, correlated_); }

    std::unique_ptr<Mover> mover(std::span<double> tuning, const Round& round) const override {
        return std::make_unique<SliceMover>(*posterior_, block_, height_,
                                            NormalFit(tuning, size_, correlated_), round.warm_up, repeats_);
    }

    void pool(std::span<const std::span<double>> tunings, const Round&) const override {
        std::vector<NormalFit> fits;
        for (const std::span<double> tuning : tunings)
            fits.emplace_back(tuning, size_, correlated_);
        NormalFit::pool(fits);
    }

    std::vector<std::size_t> warm_up_rounds() const override {
        if (!needs_warm_up_)
            return {};
        const std::size_t unit = 12 + correlated_;
        return {unit, unit, unit, 2 * unit, 4 * unit, 8 * unit};
    }

    std::string description() const override {
        return "elliptical slices of " + unknowns_in(*posterior_, block_);
    }

private:
    PosteriorRef posterior_;
    Block block_;
    BlockHeight height_;
    std::size_t size_;
    std::size_t correlated_;
    std::size_t repeats_; // of the ellipses after the first
    bool needs_warm_up_;
};

} // namespace

MoveRef slice_move(PosteriorRef posterior, Block block) {
    return std::make_shared<SliceMove>(std::move(posterior), std::move(block), true, false);
}

MoveRef extra_slice_move(PosteriorRef posterior, Block block, bool is_brief) {
    return std::make_shared<SliceMove>(std::move(posterior), std::move(block), false, is_brief);
}

} // namespace bip
