#include "runtime/kernels/tempered/crossing.hpp"

#include <cmath>
#include <ranges>
#include <utility>

namespace bip::tempered {
namespace {

double log_density(std::span<const double> position, const Height& height, double power) {
    return height.at(power) - dot(position, position) / 2;
}

} // namespace

Atlas Atlas::of(const ModeMap& map) {
    Atlas atlas{.centres = Matrix(map.modes.size(), map.modes.front().top.hyper.size()),
                .heavy = map.heavy,
                .is_crowded = map.is_crowded};
    for (std::size_t i = 0; i < map.modes.size(); ++i) {
        std::ranges::copy(map.modes[i].top.hyper, atlas.centres.row(i).begin());
        atlas.regions.push_back(static_cast<double>(i));
    }
    if (map.modes.front().factor.rows > 0 && !map.is_crowded)
        atlas.mixture.emplace(map.modes);
    return atlas;
}

void Atlas::pack(std::vector<double>& out) const {
    Packer packer(out);
    packer.list(regions);
    packer.list(centres.values);
    for (const std::size_t count : std::array<std::size_t, 8>{heavy, is_crowded, needs_sweeps, passages[0],
                                                              passages[1], is_tried, chain, chains})
        packer.count(count);
    if (mixture) {
        out.resize(out.size() + mixture->saved_size());
        mixture->save(std::span(out).last(mixture->saved_size()));
    }
}

Atlas Atlas::unpack(std::span<const double> numbers) {
    Unpacker packed(numbers);
    Atlas atlas;
    atlas.regions.assign_range(packed.list());
    const std::span<const double> centres = packed.list();
    atlas.centres =
        Matrix(MatrixView::of(centres, atlas.regions.size(), centres.size() / atlas.regions.size()));
    atlas.heavy = packed.count();
    atlas.is_crowded = packed.count() != 0;
    atlas.needs_sweeps = packed.count() != 0;
    atlas.passages = {packed.count(), packed.count()};
    atlas.is_tried = packed.count() != 0;
    atlas.chain = packed.count();
    atlas.chains = packed.count();
    if (!packed.rest().empty())
        atlas.mixture.emplace(atlas.centres.columns, packed.rest());
    return atlas;
}

std::size_t Atlas::nearest(std::span<const double> position) const {
    return std::ranges::min(std::views::iota(0UZ, centres.rows), {},
                            [&](std::size_t mode) { return squared_distance(centres.row(mode), position); });
}

void Atlas::join(std::size_t first, std::size_t second) {
    const auto [kept, lost] = std::minmax({regions[first], regions[second]});
    std::ranges::replace(regions, lost, kept);
}

bool Atlas::is_connected() const {
    return std::ranges::max(std::span(regions).first(heavy)) == 0;
}

bool Atlas::needs_jumps() const {
    return !is_tried || centres.columns <= few_dimensions || !is_connected() || passages[1] > passages[0];
}

Crossing::Crossing(const Posterior& posterior, Terrain terrain, Atlas atlas, std::unique_ptr<Mover> sweep)
    : posterior_(posterior), terrain_(std::move(terrain)), atlas_(std::move(atlas)), sweep_(std::move(sweep)),
      trial_(posterior.size()) {}

void Crossing::step(Walk& walk) {
    if (atlas_.needs_sweeps)
        sweep_->step(walk);
    jump(walk);
}

// Jumps between some of a crowd of modes would hide from R-hat that the others are never reached.
void Crossing::jump(Walk& walk) {
    if (atlas_.is_crowded)
        return;
    // The atlas lists one mirror image of each mode, and tempered particles must fill them all.
    if (walk.power < 1)
        terrain_.shuffle(walk.position, *walk.random);
    const std::size_t tries = atlas_.needs_jumps() ? 3 : walk.random->below(8) / 7;
    for (std::size_t i = 0; i < tries; ++i) {
        reflect(walk);
        if (atlas_.mixture)
            draw_from_mixture(walk);
    }
}

// The offset from the nearest centre is carried to another. It changes sign in the latents in which the two
// differ most, as it must where the likelihood is even. The map keeps volume, and the same choices undo it.
void Crossing::reflect(Walk& walk) {
    Random& random = *walk.random;
    const std::size_t from = atlas_.nearest(walk.position);
    const std::size_t to = random.below(atlas_.centres.rows);
    if (from == to)
        return;
    const std::span<const double> here = atlas_.centres.row(from);
    const std::span<const double> there = atlas_.centres.row(to);
    const double least = (2 * random.uniform() - 0.7) * std::sqrt(squared_distance(here, there));
    for (const auto [first, end] : posterior_.offsets | std::views::pairwise) {
        const double apart =
            squared_distance(here.subspan(first, end - first), there.subspan(first, end - first));
        const double sign = std::sqrt(apart) > least ? -1 : 1;
        for (std::size_t i = first; i < end; ++i)
            trial_[i] = there[i] + sign * (walk.position[i] - here[i]);
    }
    if (atlas_.nearest(trial_) != to)
        return;
    const Height height = terrain_.height(trial_);
    const double gain =
        log_density(trial_, height, walk.power) - log_density(walk.position, walk.height, walk.power);
    walk.counts->not_finite += gain < HUGE_VAL ? 0 : 1;
    if (std::isfinite(gain) && gain > -random.exponential()) {
        std::ranges::copy(trial_, walk.position.begin());
        walk.height = height;
    }
}

void Crossing::draw_from_mixture(Walk& walk) {
    const LogDensity density = [&](std::span<const double> position) {
        const double value = log_density(position, terrain_.height(position), walk.power);
        walk.counts->not_finite += value < HUGE_VAL ? 0 : 1;
        return value;
    };
    point_.hyper.assign_range(walk.position);
    point_.log_density = log_density(walk.position, walk.height, walk.power);
    atlas_.mixture->jump(point_, density, *walk.random);
    if (!atlas_.needs_sweeps)
        atlas_.mixture->slice(point_, density, *walk.random);
    if (!std::ranges::equal(point_.hyper, walk.position))
        place(walk, point_.hyper);
}

void Crossing::place(Walk& walk, std::span<const double> position) {
    std::ranges::copy(position, walk.position.begin());
    walk.height = terrain_.height(walk.position);
}

// Leaves the position's image among the modes in `trial_`.
std::size_t Crossing::mode_of(const Walk& walk) {
    trial_.assign_range(walk.position);
    terrain_.align(trial_, atlas_.centres.row(0));
    return atlas_.nearest(trial_);
}

void Crossing::record(const Walk& walk, std::size_t& mode, bool has_jumped) {
    const std::size_t next = mode_of(walk);
    atlas_.passages[has_jumped ? 1 : 0] += next != mode ? 1 : 0;
    atlas_.join(std::exchange(mode, next), next);
}

void Crossing::recorded_step(Walk& walk, std::size_t& mode, bool may_jump) {
    sweep_->step(walk);
    record(walk, mode, false);
    if (!may_jump)
        return;
    jump(walk);
    record(walk, mode, true);
}

// A centre is no typical point, and jumps from it are too easy, so the first sweeps go without. The heaviest
// mode of the share comes last.
void Crossing::try_each_mode(Walk& walk) {
    constexpr std::size_t settling = 8;
    constexpr std::size_t iterations = 40;
    for (std::size_t start = atlas_.heavy; start-- > 0;) {
        if (start % atlas_.chains != atlas_.chain % atlas_.heavy)
            continue;
        place(walk, atlas_.centres.row(start));
        std::size_t mode = start;
        for (std::size_t i = 0; i < settling + iterations; ++i)
            recorded_step(walk, mode, i >= settling);
    }
}

void Crossing::roam(Walk& walk) {
    constexpr std::size_t iterations = 150;
    std::size_t mode = mode_of(walk);
    atlas_.is_tried = false;
    atlas_.passages = {};
    for (std::size_t i = 0; i < iterations; ++i) {
        recorded_step(walk, mode, true);
        if (atlas_.mixture)
            atlas_.mixture->observe(trial_);
    }
}

} // namespace bip::tempered
