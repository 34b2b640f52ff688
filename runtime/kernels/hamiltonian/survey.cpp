#include "runtime/kernels/hamiltonian/survey.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace bip::hamiltonian {
namespace {

// Over paths, with g the height's gradient in θ, and Δ the change along a path.
enum Sum : std::size_t {
    paths,
    strides,
    places,         // θ
    gradients,      // g
    step_squares,   // Δθ²
    products,       // −Δθ Δg
    change_squares, // Δg²
    log_scales,
    log_slopes,
    gaps,  // in θ
    bends, // paths on which the map from noise changed the gradient more than the whole density should
    log_curvatures, // that this map adds
    place_squares,
    noises,
    noise_squares,
    sum_count
};
static_assert(sum_count == Survey::sums_each);

double entry_of(std::span<const double> values, std::size_t entry) {
    return values[values.size() == 1 ? 0 : entry];
}

double gap_of(const StandardLaw& law, double value) {
    if (law.is_count() || law.mass_at_zero() > 0)
        return 0;
    const auto [lower, upper] = law.support();
    const double gap = std::min(value - lower, upper - value);
    return lower < 0 && upper > 0 && !std::isfinite(law.log_density(0)) ? std::min(gap, std::abs(value))
                                                                        : gap;
}

// Of all the chains together, so that it is not taken for small where they are stuck.
double variance_of(std::span<const double> sums, Sum values, Sum squares) {
    constexpr double rounding = 1e-13;
    return sums[squares] / sums[paths] * (1 - rounding) - std::pow(sums[values] / sums[paths], 2);
}

// What the sums say of one entry.
struct Findings {
    explicit Findings(std::span<const double> sums)
        : scale(std::exp(sums[log_scales] / sums[paths])), slope(std::exp(sums[log_slopes] / sums[paths])),
          mean(sums[places] / sums[paths]), sd(std::sqrt(std::max(sums[step_squares] / sums[strides],
                                                                  variance_of(sums, places, place_squares)))),
          is_clear(sums[paths] >= 8 && sd > 0 && sums[gaps] / sums[paths] > 3.5 * sd),
          is_bent(sums[bends] > 0.4 * sums[paths] ||
                  std::exp(sums[log_curvatures] / sums[paths]) * variance_of(sums, noises, noise_squares) >
                      3) {
        // The regression is blurred by the pull of other entries. Then θ must have stayed well within its
        // prior.
        const double regressed = sums[products] / sums[step_squares];
        const double error = std::sqrt(
            std::max(sums[change_squares] / sums[step_squares] - regressed * regressed, 0.0) / sums[paths]);
        const double width = scale * slope;
        if (regressed > 4 * error) {
            precision = regressed;
            mean += sums[gradients] / sums[paths] / regressed;
        } else if (3 * sd < width) {
            precision = 1 / (sd * sd);
        }
        information = precision * width * width;
        is_clear = is_clear && std::isfinite(information + mean);
    }

    double scale; // typical, as is the slope
    double slope;
    double mean; // of θ, by the data
    double sd;
    bool is_clear; // of walls and poles, so that it could have its own coordinate
    bool is_bent;
    double precision = 0;   // of θ, by the data
    double information = 0; // that, over the prior's
};

constexpr double some_information = 0.1;
constexpr double much_information = 8;

// The noise of a normal entry is as straight as the entry, so only a hierarchy gives it its own coordinate.
// Other laws give up theirs, which tames their tails and kinks, only for strong data or a ridge that it
// bends.
std::vector<bool> wanted_own(const Part& part, std::span<const Findings> findings, bool is_slow,
                             std::span<const double> was_own) {
    const auto is_informed = [](const Findings& entry) { return entry.information > some_information; };
    const bool is_bent = is_slow && std::ranges::any_of(findings, &Findings::is_bent);
    const bool is_linked = part.is_in_hierarchy() || part.laws.fixed.empty();
    std::vector<bool> is_own(findings.size(), part.is_normal() && std::ranges::any_of(findings, is_informed));
    for (std::size_t i = 0; i < findings.size() && !part.is_normal(); ++i) {
        const Findings& entry = findings[i];
        is_own[i] = entry.is_clear &&
                    (((is_linked || is_bent) && entry.information > much_information) ||
                     (entry.is_bent && (is_slow || was_own[i] != 0)) || (!is_linked && was_own[i] != 0));
    }
    return is_own;
}

} // namespace

ProgramRef setting_program(const BlockGraph& graph) {
    Schedule schedule{.varying = graph.inputs(), .held = graph.held};
    for (const Part& part : graph.parts) {
        schedule.wanted.insert(schedule.wanted.end(), {part.location, part.scale});
        schedule.wanted.append_range(part.laws.parameters);
    }
    return std::make_shared<const Program>(schedule);
}

Survey::Survey(const BlockGraph& graph, ProgramRef setting, std::span<double> sums)
    : graph_(&graph), setting_(std::move(setting)), sums_(sums), noise_(graph.size), first_(graph.size),
      last_(graph.size) {}

void Survey::look(const Density& density, std::span<const double> position, std::vector<Sight>& sights) {
    const std::span<const double> entries = density.entries();
    graph_->posterior->gather(graph_->block, position, noise_);
    setting_.hold(density.held());
    setting_.run(entries);
    std::size_t output = 0;
    for (const Part& part : graph_->parts) {
        const std::span<const double> location = setting_.output(output++);
        const std::span<const double> scale = setting_.output(output++);
        std::vector<std::span<const double>> parameters(part.laws.parameters.size());
        std::ranges::generate(parameters, [&] { return setting_.output(output++); });
        const std::vector<LawRef> laws = part.laws.fixed.empty() ? part.laws.at(parameters) : part.laws.fixed;
        Buffer slopes(part.size());
        const std::size_t run = laws.size() == 1 ? part.size() : 1;
        for (std::size_t i = 0; i < laws.size(); ++i)
            laws[i]->from_normal_slopes(std::span(noise_).subspan(part.offset + i, run),
                                        entries.subspan(part.offset + i, run),
                                        std::span(slopes).subspan(i, run));
        for (std::size_t i = 0; i < part.size() && !laws.empty(); ++i) {
            const std::size_t at = part.offset + i;
            sights[at] = {.noise = noise_[at],
                          .slope = slopes[i],
                          .gradient = density.height_gradient()[at],
                          .scale = entry_of(scale, i),
                          .placed = entry_of(location, i) + entry_of(scale, i) * entries[at],
                          .gap = gap_of(*law_of_entry(laws, i), entries[at])};
        }
    }
}

void Survey::start(const Density& density, std::span<const double> position) {
    look(density, position, first_);
}

void Survey::finish(const Density& density, std::span<const double> position, double stride) {
    look(density, position, last_);
    for (std::size_t i = 0; i < last_.size(); ++i) {
        const Sight& first = first_[i];
        const Sight& last = last_[i];
        const double step = last.placed - first.placed;
        const double gradient = last.gradient / last.scale;
        const double change = first.gradient / first.scale - gradient;
        if (!std::isfinite(step + change) || !std::isnormal(last.slope))
            continue;
        const double noise_step = last.noise - first.noise;
        const double bend = (first.gradient + last.gradient) / 2 * (last.slope - first.slope) * noise_step;
        const double curvature = bend == 0 ? 0 : std::abs(bend) / (noise_step * noise_step);
        const std::array<double, sum_count> terms{1,
                                                  stride,
                                                  last.placed,
                                                  gradient,
                                                  step * step,
                                                  step * change,
                                                  change * change,
                                                  std::log(std::abs(last.scale)),
                                                  std::log(last.slope),
                                                  last.gap * std::abs(last.scale),
                                                  std::abs(bend) > stride ? 1.0 : 0.0,
                                                  std::log(0.01 + std::min(curvature, 1e100)),
                                                  last.placed * last.placed,
                                                  last.noise,
                                                  last.noise * last.noise};
        add_scaled(sums_.subspan(i * sum_count, sum_count), 1, terms);
    }
}

bool choose_coordinates(const BlockGraph& graph, std::span<const double> sums, bool is_slow,
                        const Choices& choices, std::span<double> scales) {
    bool has_changed = false;
    for (const Part& part : graph.parts | std::views::filter(&Part::has_choices)) {
        std::vector<Findings> findings;
        for (std::size_t i = 0; i < part.size(); ++i)
            findings.emplace_back(sums.subspan((part.offset + i) * sum_count, sum_count));
        const std::vector<bool> is_own =
            wanted_own(part, findings, is_slow, choices.is_own.subspan(part.offset, part.size()));
        for (std::size_t i = 0; i < part.size(); ++i) {
            const Findings& entry = findings[i];
            const std::size_t at = part.offset + i;
            const bool is_centred = is_own[i] && entry.is_clear && part.is_in_hierarchy();
            // Where the law is wider than a standard normal, its entry is centred sooner.
            const double precision =
                is_centred ? entry.precision * std::max(entry.slope * entry.slope, 1.0) : 0;
            if (is_own[i] == (choices.is_own[at] != 0) && precision == choices.precision[at])
                continue;
            has_changed = true;
            choices.is_own[at] = is_own[i] ? 1 : 0;
            choices.precision[at] = precision;
            choices.pull[at] = precision > 0 ? precision * entry.mean : 0;
            const double own_sd =
                entry.sd / entry.scale * std::sqrt(1 + precision * entry.scale * entry.scale);
            const double in_noise = is_own[i] ? own_sd / entry.slope : entry.sd / (entry.scale * entry.slope);
            const double scale = std::min(in_noise, 1.0) * (is_own[i] ? entry.slope : 1);
            scales[at] = std::isnormal(scale) ? scale : 1;
        }
    }
    return has_changed;
}

} // namespace bip::hamiltonian
