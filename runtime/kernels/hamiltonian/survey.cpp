#include "runtime/kernels/hamiltonian/survey.hpp"

#include "runtime/operators/factor.hpp"
#include "runtime/program/law_step.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace bip::hamiltonian {
namespace {

using enum Survey::Sum;

double gap_of(const StandardLaw& law, double value) {
    if (law.is_count() || law.mass_at_zero() > 0)
        return 0;
    const auto [lower, upper] = law.support();
    const double gap = std::min(value - lower, upper - value);
    return lower < 0 && upper > 0 && !std::isfinite(law.log_density(0)) ? std::min(gap, std::abs(value))
                                                                        : gap;
}

} // namespace

ProgramRef setting_program(const BlockGraph& graph) {
    Schedule schedule{.varying = graph.inputs(), .held = graph.held};
    for (const Part& part : graph.parts) {
        schedule.wanted.insert(schedule.wanted.end(),
                               {part.location, part.scale, part.factor ? part.factor : filled(1)});
        schedule.wanted.append_range(part.laws.parameters);
    }
    return std::make_shared<const Program>(schedule);
}

Survey::Survey(const BlockGraph& graph, ProgramRef setting, std::span<double> sums)
    : graph_(&graph), setting_(std::move(setting)), sums_(sums), noise_(graph.size), first_(graph.size),
      last_(graph.size) {}

// θ is then location + scale ∘ (factor · x), and each row's length joins its scale. Unless the factor is
// lower triangular, nothing is learnt.
void Survey::look_through(std::span<const double> factor, std::span<const double> entries,
                          std::span<Sight> sights) {
    const Matrix lower(MatrixView::of(factor, sights.size(), sights.size()));
    Buffer gradient(std::from_range, sights | std::views::transform(&Sight::gradient));
    solve_lower_transposed(lower, gradient);
    for (std::size_t i = 0; i < sights.size(); ++i) {
        const std::span<const double> row = lower.row(i);
        const std::span<const double> above = row.subspan(i + 1);
        const double length = dot(above, above) == 0 ? std::sqrt(dot(row, row)) : 0;
        sights[i].placed += sights[i].scale * (dot(row, entries) - entries[i]);
        sights[i].gradient = gradient[i] * length;
        sights[i].scale *= length;
    }
}

void Survey::look(const Density& density, std::span<const double> position, std::vector<Sight>& sights) {
    const std::span<const double> entries = density.entries();
    graph_->posterior->gather(graph_->block, position, noise_);
    setting_.hold(density.held());
    setting_.run(entries);
    std::size_t output = 0;
    for (const Part& part : graph_->parts) {
        const std::span<const double> location = setting_.output(output++);
        const std::span<const double> scale = setting_.output(output++);
        const std::span<const double> factor = setting_.output(output++);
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
        if (part.factor)
            look_through(factor, entries.subspan(part.offset, part.size()),
                         std::span(sights).subspan(part.offset, part.size()));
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

} // namespace bip::hamiltonian
