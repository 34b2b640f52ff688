// The approximate posterior's mean and covariance in the last few nodes, as they slide along the path.
// Nothing further on depends on earlier variances but through these, so each variance can be moved with the
// whole path integrated out, at a cost that does not grow with its length.
#pragma once

#include "runtime/kernels/banded/factor.hpp"

#include <array>

namespace bip::banded {

inline constexpr std::size_t block_length = 4;

// What the data say of some consecutive steps. With C their columns and K the data's covariance,
// `products` is M = Cᵀ K⁻¹ C, and `pulls` is Cᵀ K⁻¹ y.
struct Block {
    using Row = std::array<Quad, block_length>;

    std::array<Row, block_length> products; // on and below the diagonal
    Row pulls;
    Row variances;
    Row bases; // 1 − variance · M, kept apart since that would cancel

    Quad product(std::size_t i, std::size_t j) const { return products[std::max(i, j)][std::min(i, j)]; }

    // Sherman and Morrison's formula, for the steps from `first` on. Returns its gain.
    template <std::size_t first = 0>
    [[gnu::always_inline]] Quad change(std::size_t place, Quad variance) {
        const Quad rise = variance - variances[place];
        const Quad shrink =
            rise == 0 ? everywhere(1) : 1 / (bases[place] + variance * products[place][place]);
        const Quad gain = rise * shrink;
        const Quad pull = pulls[place];
        Row row;
#pragma GCC unroll 8
        for (std::size_t i = first; i < block_length; ++i) {
            row[i] = product(i, place);
            const Quad scaled = gain * row[i];
#pragma GCC unroll 8
            for (std::size_t j = first; j <= i; ++j)
                products[i][j] =
                    i == place || j == place ? products[i][j] * shrink : products[i][j] - scaled * row[j];
            pulls[i] = i == place ? pull * shrink : pulls[i] - scaled * pull;
            bases[i] = i == place ? bases[i] * shrink : bases[i] + variances[i] * scaled * row[i];
        }
        variances[place] = variance;
        return gain;
    }
};

// Calls work(index) with each index of a block as a constant, so that its loops unroll.
[[gnu::always_inline]] inline void for_each_place(const auto& work) {
    [&]<std::size_t... place>(std::index_sequence<place...>) {
        (work(std::integral_constant<std::size_t, place>()), ...);
    }(std::make_index_sequence<block_length>());
}

class Window {
public:
    // At the first node. The factor must outlast it.
    explicit Window(const Factor& factor);

    // Takes in the next steps, up to `block_length` of them.
    const Block& open(std::size_t count);
    // Gives them these variances, and slides past them.
    void close(const Block::Row& variances);

private:
    void take_in(std::size_t k);
    Quad* covariances(std::size_t node) { return &covariances_[node * stride_]; }
    Quad* image(std::size_t k) { return &images_[k * stride_]; }

    const Factor* factor_;
    std::size_t width_;
    std::size_t stride_; // the nodes in the window, and then the block's
    std::size_t first_ = 0;
    std::size_t count_ = 0;
    Block opened_{};
    Quads means_;
    Quads covariances_;
    Quads images_; // for each step of the block, its covariance with each node, over its prior variance
};

} // namespace bip::banded
