#include "cli/plot/image.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bip::plot {

// Nine colours of each: viridis and magma (Smith and van der Walt, CC0), and Brewer's RdBu.
Rgb colour_at(Palette palette, double share) {
    using Anchors = std::array<std::uint32_t, 9>;
    constexpr std::array<Anchors, 4> all{
        {{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725},
         {0x000004, 0x1d1147, 0x51127c, 0x822681, 0xb73779, 0xe75263, 0xfc8961, 0xfec488, 0xfcfdbf},
         {0x2166ac, 0x4393c3, 0x92c5de, 0xd1e5f0, 0xf7f7f7, 0xfddbc7, 0xf4a582, 0xd6604d, 0xb2182b},
         {0x000000, 0x202020, 0x404040, 0x606060, 0x808080, 0x9f9f9f, 0xbfbfbf, 0xdfdfdf, 0xffffff}}};
    const Anchors& anchors = all[std::to_underlying(palette)];
    const double place = share * static_cast<double>(anchors.size() - 1);
    const std::size_t first = std::min(static_cast<std::size_t>(place), anchors.size() - 2);
    const auto channel = [&](unsigned shift) {
        return static_cast<std::uint8_t>(
            std::lround(std::lerp(anchors[first] >> shift & 0xffU, anchors[first + 1] >> shift & 0xffU,
                                  place - static_cast<double>(first))));
    };
    return {channel(16), channel(8), channel(0)};
}

double share_of(double value, Range range) {
    return std::clamp((value - range.low) / (range.high - range.low), 0.0, 1.0);
}

Image colour_bar(const Image& image, std::size_t length, bool upright) {
    Image bar{.columns = upright ? 1 : length, .palette = image.palette};
    for (std::size_t i = 0; i < length; ++i)
        bar.values.push_back((static_cast<double>(i) + 0.5) / static_cast<double>(length));
    return bar;
}

} // namespace bip::plot
