// Rank-one changes of a block's small matrices, and the one change of P that sums them.
#include "runtime/kernels/collapsed/block.hpp"

#include <cmath>
#include <utility>

namespace bip::collapsed {
namespace {

constexpr std::size_t width = width_of<Pack>;

// Beyond these, a change of variance costs P too many digits.
constexpr double least_pivot = 1e-4;
constexpr double most_pivot = 1e6;

void subtract_scaled(std::span<double> target, double factor, const double* term) {
    for (std::size_t k = 0; k < target.size(); k += width)
        store(&target[k], load(&target[k]) - factor * load(term + k));
}

} // namespace

// 1 − v M, which is positive but for rounding.
double Block::Local::base(std::size_t place) const {
    return std::max(1 - variances[place] * products[place][place], 1e-16);
}

// The factor by which det K grows if the site takes this variance.
double Block::Local::pivot(std::size_t place, double variance) const {
    return base(place) + variance * std::max(products[place][place], 0.0);
}

// Sherman and Morrison's formula.
void Block::Local::change(std::size_t place, double variance) {
    const double growth = pivot(place, variance);
    const double gain = (variance - variances[place]) / growth;
    const Row row = products[place];
    const double pull = pulls[place];
    for (std::size_t i = 0; i < block_size; ++i)
        subtract_scaled(products[i], gain * row[i], row.data());
    subtract_scaled(pulls, gain * pull, row.data());
    variances[place] = variance;
    if (growth > 1e3) { // the same values, without the cancellation
        for (std::size_t i = 0; i < block_size; ++i)
            products[place][i] = products[i][place] = row[i] / growth;
        pulls[place] = pull / growth;
    }
}

void Block::Local::shift(std::size_t place, double mean) {
    subtract_scaled(pulls, mean - std::exchange(means[place], mean), products[place].data());
}

void Block::open(std::span<const std::size_t> sites, const Marginal& marginal) {
    sites_ = sites;
    if (images_.rows == 0 || images_.columns != marginal.data().size())
        images_ = Matrix(block_size, marginal.data().size());
    BlockVectors columns;
    for (std::size_t i = 0; i < block_size; ++i) {
        const std::size_t site = sites[i < sites.size() ? i : 0];
        columns[i] = marginal.column(site).data();
        now_.variances[i] = rungs_->variances[site];
        now_.means[i] = rungs_->means[site];
    }
    marginal.precision().multiply(columns, images_);
    for (std::size_t i = 0; i < block_size; ++i)
        block_dots({columns[i], images_.columns}, images_.values.data(), now_.products[i].data());
    block_dots(marginal.centred_data(), images_.values.data(), now_.pulls.data());
    opened_ = now_;
}

double Block::leverage(std::size_t place) const {
    return std::clamp(1 - now_.base(place), 0.0, 1.0);
}

void Block::redraw(std::size_t place, Random& random) {
    const std::size_t site = sites_[place];
    const RungSampler& rungs = problem_->mixture_of[site]->rungs;
    const double slope = now_.products[place][place];
    const double pull = now_.pulls[place];
    const double surprise = pull * pull / (2 * slope);
    const bool seen = slope > 0 && std::isfinite(surprise);
    const double estimate = now_.means[place] + pull / slope;
    const std::size_t rung =
        rungs.draw(seen ? Evidence{now_.base(place), slope, surprise, estimate} : Evidence{}, random);
    rungs_->indexes[site] = rung;
    // The mean moves under the larger variance, which keeps the pulls small.
    if (rungs.has_means() && rungs.variance(rung) < now_.variances[place])
        now_.shift(place, rungs.mean(rung));
    now_.change(place, rungs.variance(rung));
    if (rungs.has_means())
        now_.shift(place, rungs.mean(rung));
}

// The prior cancels. Below, i has the smaller variance, and gains the difference from j. The means
// are exchanged first.
void Block::try_swap(std::size_t first, std::size_t second, Random& random) {
    const bool in_order = now_.variances[first] < now_.variances[second];
    const std::size_t i = in_order ? first : second;
    const std::size_t j = in_order ? second : first;
    const double small = now_.variances[i];
    const double large = now_.variances[j];
    const double difference = large - small;
    const double lift = now_.means[j] - now_.means[i];
    if (difference == 0 && lift == 0)
        return;
    const double rise = 1 + difference * now_.products[i][i];
    const double fall = 1 - difference * now_.products[j][j];
    const double link = difference * now_.products[i][j];
    const double growth = rise * fall + link * link;
    const double pull_i = now_.pulls[i] - lift * (now_.products[i][i] - now_.products[i][j]);
    const double pull_j = now_.pulls[j] - lift * (now_.products[i][j] - now_.products[j][j]);
    const double better_fit =
        lift * (now_.pulls[i] + pull_i - now_.pulls[j] - pull_j) +
        difference * (pull_i * pull_i * fall - pull_j * pull_j * rise + 2 * link * pull_i * pull_j) / growth;
    if (!accepts_swap(better_fit, growth, random))
        return;
    now_.change(i, large);
    if (lift != 0) {
        const double mean = now_.means[i];
        now_.shift(i, now_.means[j]);
        now_.shift(j, mean);
    }
    now_.change(j, small);
    std::swap(rungs_->indexes[sites_[i]], rungs_->indexes[sites_[j]]);
}

// Makes the net changes one after another, the increases first, so that no pivot is needlessly small.
void Block::close(Marginal& marginal) {
    for (std::size_t i = 0; problem_->has_means && i < sites_.size(); ++i) {
        marginal.shift(sites_[i], now_.means[i] - opened_.means[i]);
        rungs_->means[sites_[i]] = now_.means[i];
    }

    std::array<std::size_t, block_size + 1> order{};
    std::size_t count = 0;
    for (const double sign : {1.0, -1.0})
        for (std::size_t i = 0; i < sites_.size(); ++i) {
            order[count] = i;
            count += sign * (now_.variances[i] - opened_.variances[i]) > 0 ? 1 : 0;
        }

    Row gains{};
    BlockVectors directions{};
    bool accurate = true;
    for (std::size_t step = 0; step < count; ++step) {
        const std::size_t place = order[step];
        const double variance = rungs_->variances[sites_[place]] = now_.variances[place];
        const double growth = opened_.pivot(place, variance);
        accurate = accurate && growth > least_pivot && growth < most_pivot;
        gains[step] = (opened_.variances[place] - variance) / growth;
        directions[step] = images_.row(place).data();
        for (const std::size_t later : std::span(order).first(count).subspan(step + 1))
            subtract_scaled(images_.row(later), -gains[step] * opened_.products[place][later],
                            directions[step]);
        opened_.change(place, variance);
    }
    if (accurate)
        marginal.updated_precision().add(std::span(gains).first(count), directions);
    else
        marginal.mark_stale();
}

} // namespace bip::collapsed
