// The moves are Metropolis steps on the entries themselves. Their noise is found again at the end.
#include "runtime/kernels/general/increments.hpp"

#include "runtime/kernels/general/graded_entries.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/operators/not_finite.hpp"

#include <bit>
#include <cmath>

namespace bip {
namespace {

// What the threads share.
struct IncrementPrograms {
    PosteriorRef posterior;
    LinearImage image;
    Block others;
    ProgramRef entries;    // of the latent's noise, given the others'
    ProgramRef parameters; // of its law, from a position
    ProgramRef of_image;
    BlockHeight of_noise;
};

// Near the ends of the doubles, the map from noise has no inverse.
bool is_resolved(double value) {
    return std::abs(value) > 1e-290 && std::abs(value) < 1e290;
}

class IncrementMover final : public Mover {
public:
    explicit IncrementMover(const IncrementPrograms& programs)
        : programs_(&programs), columns_(&programs.image.columns), from_noise_(programs.entries),
          parameters_(programs.parameters), of_image_(programs.of_image), of_noise_(programs.of_noise),
          held_(programs.posterior->size_of(programs.others)), fresh_noise_(programs.image.entries->size),
          image_(programs.of_image->state_size()) {}

    void step(Walk& walk) override {
        begin(walk);
        const std::size_t size = entries_.size();
        const std::size_t run = std::max(2UZ, size / 16);
        for (std::size_t first = 0; first < size; first += run)
            refresh(first, std::min(first + run, size));
        for (std::size_t turn = 0; turn < std::min(2 * size, 128UZ); ++turn) {
            give_birth_or_kill();
            resize();
            swap();
            share();
        }
        end();
    }

private:
    struct Change {
        std::size_t place = 0;
        double value = 0;
        double noise = not_a_number; // if it is yet to be found
    };

    Random& random() { return *walk_->random; }
    bool coin() { return (random().bits() & 1U) != 0; }

    void find_law() {
        const EntryLaws& laws = programs_->posterior->model->latents[programs_->image.latent].laws;
        if (law_ && !laws.fixed.empty())
            return;
        parameters_.run(walk_->position);
        law_ = laws.fixed.empty() ? laws.one(parameters_.output(0)) : laws.fixed.front();
        entries_.set_law(*law_, fresh_noise_.size());
        is_positive_ = law_->support().lower >= 0;
        log_widest_ = std::log(
            std::abs(law_->from_normal(-normal_quantile(0.02 / static_cast<double>(fresh_noise_.size())))));
    }

    std::span<double> own_noise() {
        return walk_->position.subspan(programs_->posterior->offsets[programs_->image.latent],
                                       fresh_noise_.size());
    }

    void begin(Walk& walk) {
        walk_ = &walk;
        find_law();
        programs_->posterior->gather(programs_->others, walk.position, held_);
        from_noise_.hold(held_);
        of_image_.hold(held_);
        noise_.assign_range(own_noise());
        from_noise_.run(noise_);
        entries_.assign(from_noise_.output(0));
        if (columns_->rows == 0) {
            image_.assign_range(from_noise_.output(0));
        } else {
            std::ranges::fill(image_, 0);
            add_product(image_, columns_->transposed(), from_noise_.output(0));
        }
        log_height_ = walk.height.at(walk.power);
        fresh_left_ = 0;
    }

    // The height is computed again from the noise, so that it is the one that other moves will find.
    void end() {
        for (std::size_t place = 0; place < noise_.size(); ++place)
            if (std::isnan(noise_[place]))
                noise_[place] = law_->to_normal(entries_[place]);
        of_noise_.hold(walk_->position);
        const Height height = of_noise_(noise_);
        if (!std::isfinite(height.at(walk_->power) + dot(noise_, noise_)))
            return;
        std::ranges::copy(noise_, own_noise().begin());
        walk_->height = height;
    }

    Change from_prior(std::size_t place) {
        if (fresh_left_ == 0) {
            random().fill_normal(fresh_noise_);
            from_noise_.run(fresh_noise_);
            fresh_left_ = fresh_noise_.size();
        }
        --fresh_left_;
        return {place, from_noise_.output(0)[fresh_left_], fresh_noise_[fresh_left_]};
    }

    // `log_ratio` holds every factor but the height.
    void propose(std::span<const Change> changes, double log_ratio) {
        if (!(log_ratio > -infinity) || changes.empty())
            return;
        trial_ = image_;
        for (const Change& change : changes) {
            if (columns_->rows == 0)
                trial_[change.place] = change.value;
            else
                add_scaled(trial_, change.value - entries_[change.place], columns_->row(change.place));
        }
        of_image_.run(trial_);
        const double log_height =
            Height{of_image_.output(0).front(), of_image_.output(1).front()}.at(walk_->power);
        walk_->counts->not_finite += log_height < infinity ? 0 : 1;
        if (!(log_height < infinity && log_height + log_ratio > log_height_ - random().exponential()))
            return;
        std::swap(image_, trial_);
        log_height_ = log_height;
        for (const Change& change : changes) {
            entries_.set(change.place, change.value);
            noise_[change.place] = change.noise;
        }
    }

    // Each entry under a random grade is drawn afresh, unless it would then be over it.
    void refresh(std::size_t first, std::size_t end) {
        const std::size_t least_grade = random().below(std::bit_width(entries_.size()) / 2 + 1UZ);
        changes_.clear();
        for (std::size_t place = first; place < end; ++place)
            if (const Change fresh = from_prior(place);
                std::min(entries_.grade_of(entries_[place]), entries_.grade_of(fresh.value)) >= least_grade)
                changes_.push_back(fresh);
        propose(changes_, 0);
    }

    double log_prior_ratio(const Change& change) const {
        const double before = entries_[change.place];
        return is_resolved(before) && is_resolved(change.value)
                   ? law_->log_density(change.value) - law_->log_density(before)
                   : -infinity;
    }

    Change making_up_for(const Change& change, std::size_t place) const {
        return {place, entries_[place] - (change.value - entries_[change.place])};
    }

    // The chance of choosing the first change's place, after the changes over before. `evenly` is the share
    // of the choices that are not by weight.
    double log_choice_ratio(std::span<const Change> changes, double evenly) const {
        const double before = entries_.total_weight();
        double after = before;
        for (const Change& change : changes)
            after += entries_.weight_of(change.value) - entries_.weight_of(entries_[change.place]);
        const auto chance = [&](double value, double total) {
            return evenly / static_cast<double>(entries_.size()) +
                   (1 - evenly) * entries_.weight_of(value) / total;
        };
        return std::log(chance(changes[0].value, after) / chance(entries_[changes[0].place], before));
    }

    // From the prior, or with a size that is uniform on a log scale below a bound. The number is the ratio
    // of the prior to that mixture, after over before.
    std::pair<Change, double> redrawn(std::size_t place, double log_bound) {
        constexpr double range = 6;
        const auto over_prior = [&](double value) {
            const double log_size = std::log(std::abs(value));
            if (!(log_size < log_bound && log_size > log_bound - range && is_resolved(value)))
                return 1.0;
            return 1 + std::exp(-log_size - law_->log_density(value)) / (is_positive_ ? range : 2 * range);
        };
        const double size = std::exp(log_bound - range * random().uniform());
        const Change change =
            coin() ? from_prior(place) : Change{place, is_positive_ || coin() ? size : -size};
        if (std::isnan(change.noise) && !is_resolved(size))
            return {change, -infinity};
        return {change, std::log(over_prior(entries_[place]) / over_prior(change.value))};
    }

    // Most often the next large entry on one side makes up for the change, so only one level moves.
    void propose_with_next(const Change& change, double log_ratio, double evenly) {
        const std::size_t next = entries_.draw_next(change.place, coin(), random());
        if (next == entries_.size() || random().below(4) == 0) {
            propose({&change, 1}, log_ratio + log_choice_ratio({&change, 1}, evenly));
            return;
        }
        const std::array both{change, making_up_for(change, next)};
        const double found_again = entries_.weight_of(both[1].value) / entries_.weight_of(entries_[next]);
        propose(both, log_ratio + log_prior_ratio(both[1]) + std::log(found_again) +
                          log_choice_ratio(both, evenly));
    }

    void give_birth_or_kill() {
        const std::size_t place = coin() ? random().below(entries_.size()) : entries_.draw(random());
        const auto [change, log_ratio] = redrawn(place, log_widest_);
        propose_with_next(change, log_ratio, 0.5);
    }

    void resize() {
        const std::size_t place = entries_.draw(random());
        const double log_factor = std::exp2(1 - 7 * random().uniform()) * random().normal();
        const Change change{place, entries_[place] * std::exp(log_factor)};
        propose_with_next(change, log_prior_ratio(change) + log_factor, 0);
    }

    // At a distance that is uniform on a log scale, with short ones favoured. It may be out of range.
    std::size_t near(std::size_t place) {
        const auto octaves = static_cast<std::size_t>(std::bit_width(entries_.size()));
        const std::size_t distance =
            1 + random().below(1UZ << std::min(random().below(octaves), random().below(octaves)));
        return coin() ? place + distance : place - distance;
    }

    // Either of the two could have been drawn first, before and after.
    void swap() {
        const std::size_t place = entries_.draw(random());
        if (const std::size_t other = near(place); other < entries_.size())
            propose(std::array{Change{place, entries_[other], noise_[other]},
                               Change{other, entries_[place], noise_[place]}},
                    0);
    }

    // A jump splits, or two merge: a near entry is drawn afresh, and their sum stays.
    void share() {
        const std::size_t place = entries_.draw(random());
        const std::size_t other = near(place);
        if (other >= entries_.size())
            return;
        const auto [change, log_ratio] =
            redrawn(other, std::log(std::abs(entries_[place] + entries_[other])));
        const std::array both{making_up_for(change, place), change};
        propose(both, log_ratio + log_prior_ratio(both[0]) + log_choice_ratio(both, 0));
    }

    const IncrementPrograms* programs_;
    const Matrix* columns_;
    Evaluator from_noise_;
    Evaluator parameters_;
    Evaluator of_image_;
    BlockHeight of_noise_;
    Buffer held_;
    Buffer fresh_noise_; // whose entries `from_noise_` holds
    std::size_t fresh_left_ = 0;

    LawRef law_;
    bool is_positive_ = false;
    double log_widest_ = 0; // a size that one path in 50 reaches

    Walk* walk_ = nullptr;
    GradedEntries entries_;
    Buffer noise_;
    Buffer image_;
    Buffer trial_;
    double log_height_ = 0;
    std::vector<Change> changes_;
};

class IncrementMove final : public Move {
public:
    explicit IncrementMove(IncrementPrograms programs) : programs_(std::move(programs)) {}

    std::unique_ptr<Mover> mover(std::span<double>, const Round&) const override {
        return std::make_unique<IncrementMover>(programs_);
    }
    std::string description() const override {
        return "exchanges between the cells of " +
               unknowns_in(*programs_.posterior, {programs_.image.latent});
    }

private:
    IncrementPrograms programs_;
};

} // namespace

MoveRef increment_move(PosteriorRef posterior, LinearImage image) {
    Block others = posterior->all();
    std::erase(others, image.latent);
    std::vector<Value> held = posterior->noise;
    std::erase(held, posterior->noise[image.latent]);
    Replacements from_noise = posterior->from_noise;
    const Value parameters =
        with_replaced(concatenate(posterior->model->latents[image.latent].laws.parameters), from_noise);
    const auto program = [](const Schedule& schedule) { return std::make_shared<const Program>(schedule); };
    IncrementPrograms programs{.others = std::move(others),
                               .entries = program({{posterior->noise[image.latent]}, {image.entries}, held}),
                               .parameters = program({posterior->noise, {parameters}}),
                               .of_image =
                                   program({image.parts, {image.log_weight, image.log_likelihood}, held}),
                               .of_noise = BlockHeight(posterior, {image.latent})};
    programs.posterior = std::move(posterior);
    programs.image = std::move(image);
    return std::make_shared<IncrementMove>(std::move(programs));
}

} // namespace bip
