#include "runtime/program/latents.hpp"

#include "compiler/fault.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bip {
namespace {

// A scale mixture peaks at 0. Any other law is searched, with a margin for what lies between the nodes.
double greatest_log_density(const StandardLaw& law) {
    if (law.is_scale_mixture())
        return law.log_density(0);
    double peak = std::max(law.log_density(law.support().lower), law.log_density(law.support().upper));
    for (int node = -100; node <= 100; ++node)
        peak = std::max(peak, law.log_density(law.from_normal(node / 25.0)) + 0.1);
    return peak;
}

// The last entry, fixed by the others, is accepted with probability f(last) / max f.
Buffer draw_summing_to_zero(const StandardLaw& law, std::size_t count, Random& random) {
    constexpr std::size_t most_draws = 2'000'000'000;
    Buffer entries(count);
    const auto draw_all = [&] { std::ranges::generate(entries, [&] { return law.draw(random); }); };
    if (law.is_normal()) {
        draw_all();
        centring(count)->apply(Buffer(entries), entries);
        return entries;
    }
    const double peak = greatest_log_density(law);
    for (std::size_t drawn = 0; drawn < most_draws && std::isfinite(peak); drawn += count) {
        draw_all();
        entries.back() = -std::reduce(entries.begin(), entries.end() - 1);
        if (law.log_density(entries.back()) - peak > -random.exponential())
            return entries;
    }
    fail("bip cannot draw from this `differences` prior, whose differences must add up to 0",
         "give the unknown a value");
}

} // namespace

LawRef EntryLaws::one(std::span<const double> values) const {
    const LawRef law = family->standard(values.first(family->shapes.size()));
    return law && is_truncated() ? truncated_law(law, values[values.size() - 2], values.back()) : law;
}

std::vector<LawRef> EntryLaws::at(StepInputs values) const {
    std::size_t count = 1;
    for (const std::span<const double> parameter : values)
        count = std::max(count, parameter.size());
    std::vector<LawRef> laws;
    std::vector<double> own(values.size());
    std::vector<double> previous;
    for (std::size_t entry = 0; entry < count; ++entry) {
        for (std::size_t i = 0; i < values.size(); ++i)
            own[i] = values[i][values[i].size() == 1 ? 0 : entry];
        if (entry > 0 && own == previous) {
            laws.push_back(laws.back());
            continue;
        }
        LawRef law = one(own);
        if (!law)
            return {};
        laws.push_back(std::move(law));
        previous = own;
    }
    if (std::ranges::all_of(laws, [&](const LawRef& law) { return law == laws.front(); }))
        laws.resize(1);
    return laws;
}

void write_log_densities(std::span<const LawRef> laws, std::span<const double> values,
                         std::span<double> out) {
    if (laws.size() == 1) {
        laws.front()->log_densities(values, out);
        return;
    }
    for (std::size_t i = 0; i < values.size(); ++i)
        out[i] = laws[i]->log_density(values[i]);
}

std::vector<Value> inputs_of(std::span<const Latent> latents) {
    std::vector<Value> inputs;
    for (const Latent& latent : latents)
        inputs.push_back(latent.input);
    return inputs;
}

Buffer draw_entries(std::span<const LawRef> laws, std::size_t count, bool sums_to_zero, Random& random) {
    if (sums_to_zero)
        return draw_summing_to_zero(*laws.front(), count, random);
    Buffer entries(count);
    for (std::size_t i = 0; i < count; ++i)
        entries[i] = law_of_entry(laws, i)->draw(random);
    return entries;
}

std::optional<Buffer> draw_state(std::span<const Latent> latents, Random& random) {
    Buffer state;
    Replacements drawn;
    for (const Latent& latent : latents) {
        std::vector<std::span<const double>> values;
        values.reserve(latent.laws.parameters.size());
        for (const Value& parameter : latent.laws.parameters)
            values.emplace_back(with_replaced(parameter, drawn)->entries);
        const std::vector<LawRef> laws =
            latent.laws.fixed.empty() ? latent.laws.at(values) : latent.laws.fixed;
        if (laws.empty())
            return std::nullopt;
        const Value entries = constant(draw_entries(laws, latent.input->size, latent.sums_to_zero, random));
        state.append_range(entries->entries);
        drawn[latent.input.get()] = entries;
    }
    return state;
}

PriorDensity::PriorDensity(std::span<const Latent> latents, std::vector<Value>& wanted)
    : latents_(latents.begin(), latents.end()), first_output_(wanted.size()) {
    for (const Latent& latent : latents)
        if (latent.laws.fixed.empty())
            wanted.push_back(log_densities(latent.laws, latent.input));
}

double PriorDensity::operator()(std::span<const double> state, const Evaluator& evaluator,
                                std::size_t member) {
    terms_.resize(state.size());
    std::size_t offset = 0;
    std::size_t output = first_output_;
    for (const Latent& latent : latents_) {
        const std::size_t size = latent.input->size;
        const std::span<double> own = std::span(terms_).subspan(offset, size);
        if (latent.laws.fixed.empty())
            std::ranges::copy(evaluator.output(output++, member), own.begin());
        else
            write_log_densities(latent.laws.fixed, state.subspan(offset, size), own);
        offset += size;
    }
    return std::reduce(terms_.begin(), terms_.end());
}

} // namespace bip
