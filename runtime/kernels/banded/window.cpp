// Takahashi's recurrence extends the covariance, and changes of variance update it.
#include "runtime/kernels/banded/window.hpp"

namespace bip::banded {
namespace {

Quad sum_of_products(const Quad* first, const Quad* second, std::size_t count) {
    Quad even{};
    Quad odd{};
    std::size_t i = 0;
    for (; i + 1 < count; i += 2) {
        even += first[i] * second[i];
        odd += first[i + 1] * second[i + 1];
    }
    return i < count ? even + odd + first[i] * second[i] : even + odd;
}

// out = −(symmetric matrix) · vector, four rows at a time. It may write up to three entries more.
void multiply_negated(const Quad* matrix, std::size_t stride, const Quad* vector, std::size_t count,
                      Quad* out) {
    for (std::size_t first = 0; first < count; first += 4) {
        std::array<Quad, 4> sums{};
        for (std::size_t j = 0; j < count; ++j)
            for (std::size_t i = 0; i < sums.size(); ++i)
                sums[i] -= matrix[j * stride + first + i] * vector[j];
        for (std::size_t i = 0; i < sums.size(); ++i)
            out[first + i] = sums[i];
    }
}

} // namespace

Window::Window(const Factor& factor)
    : factor_(&factor), width_(factor.width()), stride_(width_ + block_length + 3), means_(stride_),
      covariances_(stride_ * stride_), images_(block_length * stride_) {
    means_[width_ - 1] = factor.first_mean();
    covariances(width_ - 1)[width_ - 1] = factor.first_variance();
}

// The step depends on nodes k to `last` of the window, and leads to node `last` + 1.
void Window::take_in(std::size_t k) {
    const std::size_t last = k + width_ - 1;
    const auto [variance, share, pull, curvature] = factor_->row(first_ + k);
    const Quad* const slopes = factor_->slopes(first_ + k);
    Quad* const own = image(k);
    multiply_negated(covariances(k) + k, stride_, slopes, width_, own + k);
    const Quad spread = -sum_of_products(slopes, own + k, width_);
    opened_.variances[k] = variance;
    opened_.products[k][k] = sites::greater(curvature - spread, Quad{});
    opened_.bases[k] = share + variance * spread;
    opened_.pulls[k] = pull - sum_of_products(slopes, &means_[k], width_);
    for (std::size_t j = 0; j < k; ++j) {
        const Quad product = opened_.products[k][j] = sum_of_products(slopes, image(j) + k, width_);
        image(j)[last + 1] = image(j)[last] - variance * product;
    }
    own[last + 1] = own[last] + opened_.bases[k];
    means_[last + 1] = means_[last] + variance * opened_.pulls[k];
    Quad* const next = covariances(last + 1);
    for (std::size_t i = k; i <= last; ++i)
        covariances(i)[last + 1] = next[i] = covariances(last)[i] + variance * own[i];
    next[last + 1] = next[last] + variance * own[last + 1];
}

[[gnu::flatten]] const Block& Window::open(std::size_t count) {
    first_ += std::exchange(count_, count);
    if (count < block_length) {
        opened_ = {};
        std::ranges::fill(images_, Quad{});
    }
    for_each_place([&](auto k) {
        if (k < count)
            take_in(k);
    });
    return opened_;
}

[[gnu::flatten]] void Window::close(const Block::Row& variances) {
    // The changes are made one after another, and each alters the images of the later steps.
    Block::Row gains;
    Block::Row shifts;
    std::array<Block::Row, block_length> mixing;
    for_each_place([&](auto k) {
        const Block before = opened_;
        gains[k] = opened_.change<k + 1>(k, variances[k]);
        shifts[k] = gains[k] * before.pulls[k];
        for (std::size_t j = k + 1; j < block_length; ++j)
            mixing[j][k] = gains[k] * before.products[j][k];
    });
    for (std::size_t i = 0; i < width_; ++i) {
        Block::Row own;
        Quad mean = means_[i + count_];
        for_each_place([&](auto k) {
            own[k] = image(k)[i + count_];
            for (std::size_t j = 0; j < k; ++j)
                own[k] -= mixing[k][j] * own[j];
            image(k)[i + count_] = own[k];
            mean += shifts[k] * own[k];
        });
        means_[i] = mean;
        for_each_place([&](auto k) { own[k] *= gains[k]; });
        const Quad* const from = covariances(i + count_) + count_;
        for (std::size_t j = 0; j <= i; ++j) {
            Quad sum = from[j];
            for_each_place([&](auto k) { sum += own[k] * image(k)[j + count_]; });
            covariances(j)[i] = covariances(i)[j] = sum;
        }
    }
}

} // namespace bip::banded
