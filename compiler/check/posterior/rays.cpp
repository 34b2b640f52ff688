#include "compiler/check/posterior/rays.hpp"

#include "compiler/check/posterior/scenarios.hpp"
#include "compiler/check/priors/field_law.hpp"

namespace bip::checking {
namespace {

Range surely_larger(const Range& best, const Range& other) {
    return (other.nonzero() && other.low > best.low) || !best.nonzero() ? other : best;
}

// Among the indexes up to `last`.
Range largest_scale(Analysis& analysis, const Series& series, int last) {
    const Basis& basis = series.noise.basis;
    const auto size = [&](const Real& index) { return abs(series.scale_at(analysis, Range::point(index))); };
    // In 2-D the index 1 belongs to no sine.
    if (basis.first == 1 && basis.dimension() == 2)
        return size(pow(Real(2), half));
    Range largest = size(basis.first);
    for (int index = basis.first + 1; index <= last; ++index)
        largest = surely_larger(largest, size(index));
    return largest;
}

void add_series_rays(Analysis& analysis, const NodeRef& unknown, const Series& series,
                     std::vector<Ray>& rays) {
    const Law& law = series.coefficients;
    const int first = series.noise.basis.first;
    if (!series.noise.random || series.on_grid)
        return;
    const Range lowest = series.scale_at(analysis, Range::point(first));
    if (first == 0 && lowest.nonzero()) {
        rays.push_back({unknown, Ray::Kind::constant_mode, law.right, lowest});
        rays.push_back({unknown, Ray::Kind::constant_mode, law.left, -lowest});
    }
    Range largest = largest_scale(analysis, series, 128);
    // An unknown factor may be held where it is large, since that has positive probability.
    if (series.common)
        any_scenario(analysis, std::array{series.common}, [&](const Pins& pins) {
            Analysis scenario = analysis.given(pins);
            largest = surely_larger(largest, largest_scale(scenario, series, 8));
            return false;
        });
    if (largest.nonzero())
        rays.push_back({unknown, Ray::Kind::some_mode, law.lower(), largest});
    if (series.noise.falloff.nonzero)
        rays.push_back(
            {unknown, Ray::Kind::hidden_mode, law.lower(), Range::above(0), static_cast<std::size_t>(first)});
}

} // namespace

std::vector<Ray> rays_of(Analysis& analysis, const Prior& prior) {
    std::vector<Ray> rays;
    if (prior.unknown->type.kind != Type::Kind::field) {
        const Law& law = analysis.law(prior.law());
        const std::size_t count = prior.unknown->type.shape.size();
        for (std::size_t entry = 0;
             entry < std::min<std::size_t>(count, 16) && (law.independent || count == 1); ++entry) {
            rays.push_back({prior.unknown, Ray::Kind::entry, law.right, Range::point(1), entry});
            rays.push_back({prior.unknown, Ray::Kind::entry, law.left, Range::point(-1), entry});
        }
    } else {
        for (const Part& part : analysis.field_law(prior.law()).parts) {
            if (part.series && part.present)
                add_series_rays(analysis, prior.unknown, *part.series, rays);
            if (part.kind == Part::Kind::levy && part.present && part.law.random)
                rays.push_back({prior.unknown, Ray::Kind::some_mode, part.law.lower(), Range::above(0)});
        }
    }
    std::erase_if(rays, [](const Ray& ray) { return ray.tail.is_bounded(); });
    return rays;
}

} // namespace bip::checking
