#include "runtime/kernels/general/flips.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

namespace bip {
namespace {

using Places = std::vector<std::size_t>;

void scale(std::span<double> position, const Places& places, double factor) {
    for (const std::size_t place : places)
        position[place] *= factor;
}

void exchange(std::span<double> position, const Posterior& posterior, const Block& block, std::size_t first,
              std::size_t second) {
    for (const std::size_t latent : block)
        std::swap(position[posterior.offsets[latent] + first], position[posterior.offsets[latent] + second]);
}

// Equal but for rounding.
bool is_level(const Height& first, const Height& second) {
    return std::abs(first.at(1) - second.at(1)) <= 1e-12 * (1 + std::abs(first.at(1)));
}

// Some possible positions, at which to try flips.
class Probes {
public:
    explicit Probes(const PosteriorRef& posterior) : height_(posterior, posterior->all()) {
        constexpr std::size_t count = 4;
        Random random(0);
        Buffer position(posterior->size());
        for (std::size_t tries = 0; tries < 8 * count && probes_.size() < count; ++tries) {
            random.fill_normal(position);
            if (const Height height = height_(position); std::isfinite(height.at(1)))
                probes_.emplace_back(position, height);
        }
    }

    // What the data do not see at all has no need of symmetries.
    bool is_seen(const Places& places) {
        return !keeps_height([&](std::span<double> position) { scale(position, places, 0.5); });
    }

    bool is_symmetry(const Places& places) {
        return keeps_height([&](std::span<double> position) { scale(position, places, -1); }) &&
               is_seen(places);
    }

    bool keeps_height(const std::function<void(std::span<double>)>& change) {
        return std::ranges::all_of(probes_, [&](const auto& probe) {
            moved_ = probe.first;
            change(moved_);
            return is_level(probe.second, height_(moved_));
        });
    }

private:
    BlockHeight height_;
    std::vector<std::pair<Buffer, Height>> probes_;
    Buffer moved_;
};

Places places_of(const Posterior& posterior, const Block& block) {
    Places places;
    for (const std::size_t latent : block)
        for (std::size_t place = posterior.offsets[latent]; place < posterior.offsets[latent + 1]; ++place)
            places.push_back(place);
    return places;
}

// Smaller blocks first. A latent whose law is not symmetric, such as a scale, is in none.
std::vector<Block> candidate_blocks(const Posterior& posterior) {
    constexpr std::size_t most_to_pair = 12;
    std::vector<Block> blocks;
    std::map<std::string, Block> unknowns;
    Block everything;
    for (const std::size_t i : posterior.all()) {
        const Latent& latent = posterior.model->latents[i];
        if (!std::ranges::all_of(latent.laws.fixed, &StandardLaw::is_symmetric))
            continue;
        blocks.push_back({i});
        unknowns[latent.unknown].push_back(i);
        everything.push_back(i);
    }
    for (const auto& [name, block] : unknowns)
        blocks.push_back(block);
    if (unknowns.size() <= most_to_pair)
        for (auto first = unknowns.begin(); first != unknowns.end(); ++first)
            for (auto second = std::next(first); second != unknowns.end(); ++second)
                std::ranges::merge(first->second, second->second, std::back_inserter(blocks.emplace_back()));
    blocks.push_back(everything);
    return blocks;
}

// The entries that flip alone. All are tried only if one of a few does.
std::vector<Places> lone_entries(const Places& places, Probes& probes) {
    constexpr std::size_t few = 4;
    bool found = false;
    for (std::size_t i = 0; i < std::min(few, places.size()); ++i)
        found = found || probes.is_symmetry({places[i]});
    std::vector<Places> entries;
    for (std::size_t i = 0; found && i < places.size(); ++i)
        if (probes.is_symmetry({places[i]}))
            entries.push_back({places[i]});
    return entries;
}

// Latents of one size are tried singly, and then all that are left together.
std::vector<Block> exchangeable_blocks(const Posterior& posterior, Probes& probes) {
    constexpr std::size_t most_entries = 32;
    std::vector<Block> blocks;
    const auto keeps = [&](const Block& block, std::size_t size) {
        for (std::size_t i = 1; i < size; ++i)
            if (!probes.keeps_height(
                    [&](std::span<double> position) { exchange(position, posterior, block, 0, i); }))
                return false;
        if (probes.is_seen(places_of(posterior, block)))
            blocks.push_back(block);
        return true;
    };
    std::map<std::size_t, Block> left;
    for (const std::size_t latent : posterior.all())
        if (const std::size_t size = posterior.size_of({latent});
            size > 1 && size <= most_entries && !keeps({latent}, size))
            left[size].push_back(latent);
    for (const auto& [size, block] : left)
        if (block.size() > 1)
            keeps(block, size);
    return blocks;
}

// Each place in turn takes the nearest of the entries that are left.
void match(std::span<double> position, std::span<const double> reference, const Posterior& posterior,
           const Block& block) {
    const std::size_t size = posterior.size_of({block.front()});
    for (std::size_t place = 0; place < size; ++place) {
        const auto distance = [&](std::size_t entry) {
            double sum = 0;
            for (const std::size_t latent : block)
                sum += std::pow(position[posterior.offsets[latent] + entry] -
                                    reference[posterior.offsets[latent] + place],
                                2);
            return sum;
        };
        exchange(position, posterior, block, place,
                 std::ranges::min(std::views::iota(place, size), {}, distance));
    }
}

// The angle between two draws may be set by entries that the data hardly see. Unless it is clear, they are
// opposite if the point between them fits worse than that between one and the other's image.
bool are_opposite(std::span<const double> position, std::span<const double> reference, const Places& places,
                  BlockHeight& height) {
    const auto product_of = [&](std::span<const double> first, std::span<const double> second) {
        return std::transform_reduce(places.begin(), places.end(), 0.0, std::plus<>(),
                                     [&](std::size_t place) { return first[place] * second[place]; });
    };
    const double agreement = product_of(position, reference);
    if (2 * agreement * agreement >= product_of(position, position) * product_of(reference, reference))
        return agreement < 0;
    const auto fit_between = [&](double sign) {
        Buffer middle(std::from_range, position);
        for (const std::size_t place : places)
            middle[place] = std::midpoint(position[place], sign * reference[place]);
        return height(middle).at(1);
    };
    const double gain = fit_between(-1) - fit_between(1);
    return gain > 0 || (!(gain < 0) && agreement < 0);
}

} // namespace

Flips::Flips(const PosteriorRef& posterior) : posterior_(posterior) {
    Probes probes(posterior);
    if (posterior->model->jump_terms.empty())
        exchanges_ = exchangeable_blocks(*posterior, probes);
    std::vector<bool> is_flipped(posterior->size());
    const auto keep = [&](Places places, const Block& block) {
        for (const std::size_t place : places)
            is_flipped[place] = true;
        sets_.push_back(std::move(places));
        latents_.append_range(block);
    };
    std::vector<Block> tried;
    for (const Block& block : candidate_blocks(*posterior)) {
        if (std::ranges::contains(tried, block))
            continue;
        tried.push_back(block);
        const Places places = places_of(*posterior, block);
        if (block.size() == 1)
            for (Places& entry : lone_entries(places, probes))
                keep(std::move(entry), block);
        if (!std::ranges::all_of(places, [&](std::size_t place) { return is_flipped[place]; }) &&
            probes.is_symmetry(places))
            keep(places, block);
    }
}

// The image is uniform over a group, so it is a symmetric proposal.
bool Flips::to_random_image(std::span<double> position, Random& random) const {
    for (const Block& block : exchanges_)
        for (std::size_t i = 1; i < posterior_->noise[block.front()]->size; ++i)
            exchange(position, *posterior_, block, i, random.below(i + 1));
    bool changed = !exchanges_.empty();
    for (const Places& places : sets_)
        if ((random.bits() & 1U) != 0) {
            scale(position, places, -1);
            changed = true;
        }
    return changed;
}

void Flips::shuffle(std::span<double> position, Random& random, BlockHeight& height) const {
    Buffer image(std::from_range, position);
    if (to_random_image(image, random) && is_level(height(position), height(image)))
        std::ranges::copy(image, position.begin());
}

void Flips::write_image(Walk& walk, BlockHeight& height, std::span<double> image) const {
    std::ranges::copy(walk.position, image.begin());
    if (!to_random_image(image, *walk.random))
        return;
    const Height there = height(image);
    if (is_level(walk.height, there))
        return;
    if (std::isfinite(there.at(1)) && there.at(1) - walk.height.at(1) > -walk.random->exponential()) {
        std::ranges::copy(image, walk.position.begin());
        walk.height = there;
    } else {
        std::ranges::copy(walk.position, image.begin());
    }
}

void Flips::align(std::span<double> position, std::span<const double> reference, BlockHeight& height) const {
    Buffer image(std::from_range, position);
    for (const Block& block : exchanges_)
        match(image, reference, *posterior_, block);
    for (const Places& places : sets_)
        if (are_opposite(image, reference, places, height))
            scale(image, places, -1);
    if (is_level(height(position), height(image)))
        std::ranges::copy(image, position.begin());
}

std::string Flips::description() const {
    std::string text = sets_.empty() ? "" : "exact sign flips of " + unknowns_in(*posterior_, latents_);
    for (const Block& block : exchanges_)
        text += (text.empty() ? "" : "; ") + ("exact reorderings of " + unknowns_in(*posterior_, block));
    return text;
}

} // namespace bip
