// A banded factorisation that works on steps, not nodes, so that it loses no digits to tiny variances.
#include "runtime/kernels/banded/factor.hpp"

#include "runtime/kernels/linear_facts.hpp"

#include <numeric>

namespace bip::banded {

Factor::Factor(const Problem& problem, std::size_t width, bool is_backwards)
    : problem_(&problem), width_(width), is_backwards_(is_backwards), band_(problem.nodes(), width + 1),
      pulls_(problem.pulls), rows_(problem.steps.size()), slopes_(size() * width) {
    const auto place = [&](std::size_t node) { return is_backwards ? size() - node : node; };
    for (std::size_t node = 0; node <= size(); ++node)
        for (std::size_t gap = 0; gap < problem.band.columns && node + gap <= size(); ++gap) {
            const double entry = problem.band(node, gap);
            if (gap <= width) {
                band_(std::max(place(node), place(node + gap)), gap) += entry;
            } else {
                band_(place(node), 0) += std::abs(entry);
                band_(place(node + gap), 0) += std::abs(entry);
            }
        }
    // Node 0 then moves the whole path by 1/300 of what the data would notice.
    const double hold = 1e5 * std::reduce(problem.strengths.begin(), problem.strengths.end());
    band_(place(0), 0) += problem.mean ? 0 : hold;
    band_(place(size()), 0) += problem.is_tied ? hold : 0;
    if (is_backwards)
        std::ranges::reverse(pulls_);
}

// `later` and `pulls` hold the quadratic that the steps after a node leave in the nodes up to it, the nearest
// first. Writing the node as the one before plus a step adds its row to that one's.
void Factor::factorise(const Setting& setting) {
    const std::size_t width = width_;
    const std::size_t stride = width + 1;
    Quads later(stride * stride);
    Quads pulls(stride);
    Quads links(width);
    const Quad level = setting.level;
    for (std::size_t place = size(); place-- > 0;) {
        const std::size_t step = step_at(place);
        const Quad variance = setting.scales[step] * setting.scales[step] * setting.variances[step];
        const double* const own = band_.row(place + 1).data();
        const Quad curvature = later[0] + level * own[0];
        const Quad pull = pulls[0] + level * pulls_[place + 1];
        const Quad share = 1 / (1 + variance * curvature);
        const Quad spread = variance * share;
        rows_[place] = {variance, share, pull * share, curvature * share};

        Quad* const slopes = &slopes_[(place + 1) * width - 1];
        const Quad nearest = later[stride] + level * own[1];
        const Quad kept = share - spread * nearest;
        *slopes = share * (nearest + curvature);
        later[0] = later[stride + 1] + share * (curvature + 2 * nearest) - spread * nearest * nearest;
        pulls[0] = pulls[1] + kept * pull;
        for (std::size_t i = 1; i < width; ++i) {
            Quad* const to = &later[i * stride];
            const Quad* const from = to + stride + 1;
            const Quad link = links[i] = to[stride] + level * own[i + 1];
            const Quad scaled = spread * link;
            *(slopes - i) = share * link;
            pulls[i] = pulls[i + 1] - scaled * pull;
            to[0] = from[0] + kept * link;
            for (std::size_t j = 1; j <= i; ++j)
                to[j] = from[j] - scaled * links[j];
        }
    }
    first_precision_ = later[0] + level * band_(0, 0);
    first_pull_ = pulls[0] + level * pulls_[0];
}

double Factor::log_density(const Setting& setting, std::size_t lane) const {
    std::vector<double> shares;
    shares.reserve(size());
    double sum = first_pull_[lane] * first_mean()[lane] - setting.level[lane] * problem_->data_squares;
    for (const Row& own : rows_) {
        shares.push_back(own.share[lane]);
        sum += own.variance[lane] * own.pull[lane] * own.pull[lane] / own.share[lane];
    }
    // A held node counts as a datum. The last one's density is in the units of the last latent.
    const std::size_t held = (problem_->mean ? 0 : 1) + (problem_->is_tied ? 1 : 0);
    sum += static_cast<double>(problem_->model->data.size() + held) * std::log(setting.level[lane]);
    return (sum + log_product(shares) - std::log(first_precision_[lane])) / 2 +
           (problem_->is_tied ? std::log(std::abs(setting.scales.back()[lane])) : 0);
}

void Factor::draw(const Setting& setting, const Quads& normals, Quads& nodes, Quads& latents) const {
    Quad node = nodes[0] = first_mean() + sites::root(first_variance()) * normals[0];
    for (std::size_t place = 0; place < size(); ++place) {
        const Row& own = rows_[place];
        const Quad* const factors = slopes(place);
        Quad pull = own.pull;
        for (std::size_t gap = std::min(width_ - 1, place); gap > 0; --gap)
            pull -= factors[width_ - 1 - gap] * nodes[place - gap];
        pull -= factors[width_ - 1] * node;
        const Quad variance = setting.variances[place];
        const Quad scale = setting.scales[place];
        latents[place] = sites::root(variance * own.share) * normals[place + 1] + scale * variance * pull;
        node = nodes[place + 1] = node + scale * latents[place];
    }
}

Quads narrowing_losses(const Problem& problem, const Quads& nodes, std::size_t least) {
    Quads losses(problem.full_width() - least + 1);
    for (std::size_t node = 0; node < nodes.size(); ++node) {
        const std::span entries = problem.band.row(node);
        const Quad own = nodes[node];
        for (std::size_t gap = least + 1; gap < std::min(entries.size(), nodes.size() - node); ++gap) {
            const Quad difference = entries[gap] > 0 ? own - nodes[node + gap] : own + nodes[node + gap];
            losses[gap - least - 1] += std::abs(entries[gap]) / 2 * difference * difference;
        }
    }
    std::partial_sum(losses.rbegin(), losses.rend(), losses.rbegin());
    return losses;
}

} // namespace bip::banded
