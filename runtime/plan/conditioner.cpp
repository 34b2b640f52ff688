// Evaluating a split model at given hyperparameters.
#include "runtime/operators/not_finite.hpp"
#include "runtime/plan/split.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace bip {
namespace {

// A map from the whole line onto a support. It is flat outside `resolved`, where doubles end.
struct Coordinate {
    Support support;
    Support resolved;

    explicit Coordinate(Support given) : support(given) {
        constexpr double farthest = 690;
        const double log_width = has_lower() && has_upper() ? std::log(support.upper - support.lower) : 0;
        const auto towards = [&](double bound) {
            const double reach = log_width - std::log(std::abs(bound) * 1e-11);
            return std::isinf(bound) ? farthest : std::clamp(reach, 12.0, farthest);
        };
        if (has_lower())
            resolved = {-towards(support.lower), towards(support.upper)};
        else if (has_upper())
            resolved = {-towards(support.upper), farthest};
    }

    bool has_lower() const { return std::isfinite(support.lower); }
    bool has_upper() const { return std::isfinite(support.upper); }

    double held(double free) const { return std::clamp(free, resolved.lower, resolved.upper); }
    double latent(double free) const {
        free = held(free);
        if (has_lower() && has_upper())
            return support.lower + (support.upper - support.lower) / (1 + std::exp(-free));
        if (has_lower())
            return support.lower + std::exp(free);
        return has_upper() ? support.upper - std::exp(free) : free;
    }
    // Up to a constant.
    double log_slope(double free) const {
        free = held(free);
        if (has_lower() && has_upper())
            return -std::abs(free) - 2 * std::log1p(std::exp(-std::abs(free)));
        return has_lower() || has_upper() ? free : 0;
    }
    double free(double latent) const {
        if (!has_lower() && !has_upper())
            return latent;
        const double above = has_lower() ? std::log(latent - support.lower) : 0;
        const double below = has_upper() ? std::log(support.upper - latent) : 0;
        return held(has_lower() ? above - below : below);
    }
};

// Bounds that move with other unknowns are left to the density, inside the family's own support.
std::vector<Coordinate> coordinates_of(std::span<const Latent> latents) {
    std::vector<Coordinate> coordinates;
    for (const Latent& latent : latents) {
        const EntryLaws& laws = latent.laws;
        const LawRef typical = laws.fixed.empty()
                                   ? laws.family->standard(std::vector(laws.family->shapes.size(), 1.0))
                                   : nullptr;
        for (std::size_t i = 0; i < latent.input->size; ++i)
            coordinates.emplace_back((typical ? typical : law_of_entry(laws.fixed, i))->support());
    }
    return coordinates;
}

// Whether every entry is finite and at least `least`.
bool all_from(std::span<const double> values, double least) {
    const std::size_t size = values.size();
    double bad = 0;
#pragma omp simd simdlen(16) reduction(+ : bad)
    for (std::size_t i = 0; i < size; ++i)
        bad += (values[i] >= least ? 0.0 : 1.0) + (values[i] < infinity ? 0.0 : 1.0);
    return bad == 0;
}

enum Output : std::size_t {
    scales_output,
    offsets_output,
    noise_scales_output,
    guards_output,
    jacobian_output
};

// What the threads share.
struct Shared {
    Split split;
    std::vector<Latent> hyper;
    std::vector<Latent> linear;
    std::vector<Coordinate> coordinates;
    std::vector<Value> wanted;
    PriorDensity density;
    ProgramRef program;
    ProgramRef prediction; // in the linear latents, if the matrix varies

    Shared(Split parts, std::vector<Value> outputs)
        : split(std::move(parts)), hyper(split.latents(false)), linear(split.latents(true)),
          coordinates(coordinates_of(hyper)), wanted(std::move(outputs)), density(hyper, wanted),
          program(std::make_shared<const Program>(Schedule{.varying = inputs_of(hyper), .wanted = wanted})) {
        if (split.form.kind == AffineForm::Kind::varying_maps)
            prediction = std::make_shared<const Program>(Schedule{
                .varying = inputs_of(linear), .wanted = {split.prediction}, .held = inputs_of(hyper)});
    }
};

class GraphConditioner final : public Conditioner {
public:
    explicit GraphConditioner(std::shared_ptr<const Shared> shared)
        : shared_(std::move(shared)), density_(shared_->density), evaluator_(shared_->program),
          latents_(shared_->coordinates.size()) {
        if (shared_->prediction)
            prediction_.emplace(shared_->prediction);
    }

    Conditions conditions(std::span<const double> hyper) override {
        double log_slopes = 0;
        for (std::size_t i = 0; i < hyper.size(); ++i) {
            latents_[i] = shared_->coordinates[i].latent(hyper[i]);
            log_slopes += shared_->coordinates[i].log_slope(hyper[i]);
        }
        evaluator_.run(latents_);
        constexpr double lowest = std::numeric_limits<double>::lowest();
        const bool defined = fits(scales_output, lowest) && fits(offsets_output, lowest) &&
                             fits(noise_scales_output, std::numeric_limits<double>::min()) &&
                             fits(guards_output, 0);
        if (!defined && (has_nan(scales_output) || has_nan(offsets_output) || has_nan(noise_scales_output)))
            ++not_finite;
        const double log_prior =
            defined ? log_slopes + log_density_at(hyper) + evaluator_.output(jacobian_output).front()
                    : -infinity;
        return {std::isfinite(log_prior) ? log_prior : -infinity, evaluator_.output(scales_output),
                evaluator_.output(offsets_output), evaluator_.output(noise_scales_output)};
    }

    Matrix matrix() override {
        const std::size_t rows = shared_->wanted[offsets_output]->size;
        const std::size_t columns = shared_->wanted[scales_output]->size;
        if (prediction_)
            return columns <= 2 * rows ? probed_by_columns(rows, columns) : probed_by_rows(rows, columns);
        Matrix whole = from_terms(rows, columns);
        if (!all_from(whole.values, std::numeric_limits<double>::lowest()))
            throw std::runtime_error(
                "the forward map has entries that are not finite: look for a division by 0");
        return whole;
    }

    void draw_from_prior(Random& random, std::span<double> hyper) override {
        Buffer state = draw_state(shared_->hyper, random).value_or(Buffer(hyper.size()));
        overlay(shared_->split.start(false), state);
        for (std::size_t i = 0; i < hyper.size(); ++i)
            hyper[i] = shared_->coordinates[i].free(state[i]);
    }

    void write_state(std::span<const double> hyper, std::span<const double> latents,
                     std::span<double> state) override {
        const Split& split = shared_->split;
        auto next = state.begin();
        std::size_t coordinate = 0;
        for (std::size_t i = 0; i < split.is_linear.size(); ++i) {
            const std::size_t size = split.model->latents[i].input->size;
            if (split.is_linear[i]) {
                next = std::ranges::copy(latents.first(size), next).out;
                latents = latents.subspan(size);
                continue;
            }
            for (const std::size_t end = coordinate + size; coordinate < end; ++coordinate)
                *next++ = shared_->coordinates[coordinate].latent(hyper[coordinate]);
        }
    }

private:
    // A law such as gamma(0.001, 1) has half its mass past the end of the doubles. Its density is a power
    // there, so that the logarithm goes on as a straight line in the free coordinate.
    double log_density_at(std::span<const double> hyper) {
        const double at_held = density_(latents_, evaluator_);
        double sum = at_held;
        for (std::size_t i = 0; i < hyper.size(); ++i) {
            const Coordinate& coordinate = shared_->coordinates[i];
            const double end = coordinate.held(hyper[i]);
            if (end == hyper[i])
                continue;
            const double inner = end - std::copysign(3.0, end);
            latents_[i] = coordinate.latent(inner);
            const double change = at_held - density_(latents_, evaluator_) + coordinate.log_slope(end) -
                                  coordinate.log_slope(inner);
            latents_[i] = coordinate.latent(end);
            sum += change < 0 ? change * (hyper[i] - end) / (end - inner) : -infinity;
        }
        return sum;
    }

    // Constants were tested when the model was discretised.
    bool fits(Output output, double least) const {
        return shared_->wanted[output]->is_constant || all_from(evaluator_.output(output), least);
    }

    bool has_nan(Output output) const {
        return std::ranges::any_of(evaluator_.output(output), [](double entry) { return std::isnan(entry); });
    }

    Matrix from_terms(std::size_t rows, std::size_t columns) const {
        Matrix whole(rows, columns);
        std::size_t first = 0;
        for (const Latent& latent : shared_->linear) {
            const std::size_t size = latent.input->size;
            if (const auto term = shared_->split.form.terms.find(latent.input.get());
                term != shared_->split.form.terms.end()) {
                const Matrix block = written_out(*chained(term->second.maps, size));
                for (std::size_t i = 0; i < rows; ++i)
                    std::ranges::copy(block.row(i), whole.row(i).subspan(first).begin());
            }
            first += size;
        }
        return whole;
    }

    Matrix probed_by_columns(std::size_t rows, std::size_t columns) {
        constexpr std::size_t batch = 32;
        const std::span<const double> offsets = evaluator_.output(offsets_output);
        Matrix whole(rows, columns);
        prediction_->hold(latents_);
        for (std::size_t first = 0; first < columns; first += batch) {
            Matrix units(std::min(batch, columns - first), columns);
            for (std::size_t j = 0; j < units.rows; ++j)
                units(j, first + j) = 1;
            prediction_->run(units.values, units.rows);
            for (std::size_t j = 0; j < units.rows; ++j) {
                const std::span<const double> image = prediction_->output(0, j);
                for (std::size_t i = 0; i < rows; ++i)
                    whole(i, first + j) = image[i] - offsets[i];
            }
        }
        return whole;
    }

    Matrix probed_by_rows(std::size_t rows, std::size_t columns) {
        Matrix whole(rows, columns);
        prediction_->hold(latents_);
        prediction_->run(Buffer(columns));
        Buffer unit(rows);
        for (std::size_t i = 0; i < rows; ++i) {
            unit[i] = 1;
            prediction_->pull_back(0, unit, whole.row(i));
            unit[i] = 0;
        }
        return whole;
    }

    std::shared_ptr<const Shared> shared_;
    PriorDensity density_;
    Evaluator evaluator_;
    std::optional<Evaluator> prediction_;
    Buffer latents_; // of the hyperparameters last given
};

} // namespace

std::function<std::unique_ptr<Conditioner>()> conditioners(const Split& split, const Value& scales,
                                                           const Value& offsets) {
    std::vector<Value> noise_scales;
    Value log_jacobian = filled(0);
    for (const Observation& observation : split.model->observations) {
        const NoiseForm& form = observation.independent;
        noise_scales.push_back(spread(entrywise("abs", {form.scale}), form.data->size));
        log_jacobian = add(log_jacobian, total(observation.log_jacobian));
    }
    const auto shared = std::make_shared<const Shared>(
        split, std::vector{scales, offsets, concatenate(std::move(noise_scales)),
                           concatenate(split.model->guards), log_jacobian});
    return [shared] { return std::make_unique<GraphConditioner>(shared); };
}

} // namespace bip
