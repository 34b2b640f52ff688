#include "runtime/kernels/banded/sweep.hpp"

namespace bip::banded {
namespace {

constexpr double least_swapped = 16; // a variance, times the data's precision for the two steps

struct BlockMoves {
    const Problem* problem;
    Setting* setting;
    Rungs* rungs;
    const Randoms* randoms;
    Block block;
    std::array<std::size_t, block_length> steps;

    const collapsed::Mixture* mixture(std::size_t place) const {
        return problem->steps[steps[place]].mixture;
    }
    Quad unit(std::size_t place) const {
        return setting->scales[steps[place]] * setting->scales[steps[place]];
    }
    void change(auto place) { block.change(place, unit(place) * setting->variances[steps[place]]); }

    void redraw(auto place) {
        const std::size_t step = steps[place];
        if (mixture(place) == nullptr)
            return;
        redraw_rungs(problem->steps[step],
                     {block.bases[place], block.products[place][place] * unit(place),
                      block.pulls[place] * block.pulls[place] * unit(place)},
                     setting->variances[step], (*rungs)[step], *randoms);
        change(place);
    }

    // It is tried where one of the two is large beside the noise, which the swap does not change.
    void try_swap(auto i, auto j) {
        if (mixture(i) == nullptr || mixture(i) != mixture(j))
            return;
        Quad& first = setting->variances[steps[i]];
        Quad& second = setting->variances[steps[j]];
        const auto is_tried = sites::greater(first, second) * (unit(i) + unit(j)) * setting->level *
                                  (problem->strengths[steps[i] + 1] + problem->strengths[steps[j] + 1]) >
                              least_swapped;
        if ((is_tried[0] | is_tried[1] | is_tried[2] | is_tried[3]) == 0)
            return;
        const Quad rise_i = unit(i) * (second - first);
        const Quad rise_j = unit(j) * (first - second);
        const Quad pivot_i = block.bases[i] + unit(i) * second * block.products[i][i];
        const Quad pivot_j = block.bases[j] + unit(j) * first * block.products[j][j];
        const Quad link = block.product(i, j);
        const Quad growth = pivot_i * pivot_j - rise_i * rise_j * link * link;
        const Quad pull_i = rise_i * block.pulls[i];
        const Quad pull_j = rise_j * block.pulls[j];
        const Quad better_fit = (pull_i * block.pulls[i] * pivot_j + pull_j * block.pulls[j] * pivot_i -
                                 2 * link * pull_i * pull_j) /
                                growth;
        bool has_changed = false;
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            if (is_tried[lane] == 0 ||
                !collapsed::accepts_swap(better_fit[lane], growth[lane], *(*randoms)[lane]))
                continue;
            const double variance = first[lane];
            first[lane] = second[lane];
            second[lane] = variance;
            std::swap((*rungs)[steps[i]][lane], (*rungs)[steps[j]][lane]);
            has_changed = true;
        }
        if (has_changed) {
            change(i);
            change(j);
        }
    }
};

} // namespace

[[gnu::flatten]] void sweep(const Problem& problem, const Factor& factor, std::size_t phase, Setting& setting,
                            Rungs& rungs, const Randoms& randoms, Effort& effort) {
    Window window(factor);
    BlockMoves moves{&problem, &setting, &rungs, &randoms};
    const std::size_t edge = factor.is_backwards() ? factor.size() + block_length - phase : phase;
    std::size_t end = (edge + block_length - 1) % block_length + 1;
    for (std::size_t first = 0; first < factor.size(); first = std::exchange(end, end + block_length)) {
        const std::size_t count = std::min(end, factor.size()) - first;
        moves.block = window.open(count);
        int passes = 1;
        for (std::size_t place = 0; place < count; ++place) {
            const std::size_t step = moves.steps[place] = factor.step_at(first + place);
            passes = std::max(passes, static_cast<int>(effort.passes[step]));
            if (effort.leverages.empty())
                continue;
            const Quad leverage = 1 - moves.block.bases[place];
            effort.leverages[step] += leverage;
            effort.squared_leverages[step] += leverage * leverage;
        }
        for (int pass = 0; pass < passes; ++pass)
            for_each_place([&](auto place) {
                if (place >= count)
                    return;
                if constexpr (place > 0)
                    moves.try_swap(std::integral_constant<std::size_t, place - 1>(), place);
                moves.redraw(place);
            });
        window.close(moves.block.variances);
    }
}

} // namespace bip::banded
