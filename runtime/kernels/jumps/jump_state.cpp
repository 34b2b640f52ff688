#include "runtime/kernels/jumps/jump_state.hpp"

#include "runtime/kernels/jumps/line_slice.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/laws/standard.hpp"
#include "runtime/operators/not_finite.hpp"

#include <cmath>

namespace bip {
namespace {

constexpr double yet_to_find = std::numeric_limits<double>::quiet_NaN();

bool has_normal_noise(const Observation& observation) {
    return observation.has_noise_form() && observation.laws.fixed.size() == 1 &&
           observation.laws.fixed.front()->is_normal();
}

// The noise given that it makes this count, from whichever tail keeps more digits.
double noise_of_count(const StandardLaw& law, double count, double fraction) {
    const double up_to = law.cdf(count);
    const double noise = up_to < 0.5
                             ? normal_quantile(std::lerp(count > 0 ? law.cdf(count - 1) : 0, up_to, fraction))
                             : -normal_quantile(std::lerp(law.survival(count),
                                                          count > 0 ? law.survival(count - 1) : 1, fraction));
    return std::isfinite(noise) ? noise : law.to_normal(count);
}

} // namespace

JumpState::JumpState(PosteriorRef posterior, const JumpTerm& term, Block companions, const Value& residuals)
    : columns(*posterior, term), posterior_(std::move(posterior)), companion_block_(std::move(companions)),
      entries_(columns.size() + posterior_->size_of(companion_block_)), noise_(columns.size()),
      kept_companions_(entries_.size() - columns.size()) {
    const Block own = latents_of(term);
    Replacements cut;
    std::vector<Value> jumps;
    for (const std::size_t latent : own)
        jumps.push_back(cut[posterior_->entries[latent].get()] = new_input(posterior_->noise[latent]->size));
    std::vector<Value> smooth;
    std::vector<Value> held;
    for (const std::size_t latent : posterior_->all()) {
        if (std::ranges::contains(companion_block_, latent)) {
            smooth.push_back(posterior_->noise[latent]);
        } else if (!std::ranges::contains(own, latent)) {
            held.push_back(posterior_->noise[latent]);
            held_block_.push_back(latent);
        }
    }
    held_.resize(posterior_->size_of(held_block_));
    Schedule schedule{.varying = jumps,
                      .wanted = {with_replaced(posterior_->log_weight, cut),
                                 with_replaced(posterior_->log_likelihood, cut)},
                      .held = held};
    schedule.varying.append_range(smooth);
    evaluator_ = evaluator_of(schedule);
    if (!residuals)
        return;
    // Under other noise the shear may do harm, so half the steps go without.
    absorber_.emplace(with_replaced(residuals, cut), jumps, smooth, held);
    absorbing_share_ =
        std::min(absorber_->affordable_share(),
                 std::ranges::all_of(posterior_->model->observations, has_normal_noise) ? 1 : 0.5);
}

void JumpState::fill_site(std::size_t site, const auto& noise_of) {
    assign_from_noise(columns.counts(), 0, site, noise_of(columns.counts().position + site));
    for (const Column& column : columns.slotted())
        for (std::size_t slot = 0; slot < active(column, site); ++slot)
            for (const std::size_t entry : columns.entries_of(column, site))
                assign_from_noise(column, slot, entry,
                                  noise_of(column.position + slot * column.width + entry));
}

// With the column, the entry, and its place in the column.
void JumpState::for_each_active(const auto& use) const {
    for (std::size_t site = 0; site < columns.sites(); ++site) {
        use(columns.counts(), site, site);
        for (const Column& column : columns.slotted())
            for (std::size_t slot = 0; slot < active(column, site); ++slot)
                for (const std::size_t entry : columns.entries_of(column, site))
                    use(column, entry, slot * column.width + entry);
    }
}

void JumpState::begin(Walk& walk) {
    walk_ = &walk;
    Buffer parameters(posterior_->size_of(columns.parameters()));
    posterior_->gather(columns.parameters(), walk.position, parameters);
    columns.set_laws(parameters);
    for (std::size_t site = 0; site < columns.sites(); ++site)
        read_site(site);
    undo_.clear();
    posterior_->gather(held_block_, walk.position, held_);
    evaluator_->hold(held_);
    posterior_->gather(companion_block_, walk.position, kept_companions_);
    std::ranges::copy(kept_companions_, companions().begin());
    score_ = score_of(walk.height);
    is_absorbing_ =
        absorber_ && random().uniform() < absorbing_share_ && absorber_->prepare(held_, walk.power);
    if (is_absorbing_) {
        sheared_ = kept_companions_;
        absorber_->add(1, std::span(entries_).first(columns.size()), sheared_);
    }
}

// The entries are made again from their noise, so that the height is the one that other moves will find.
void JumpState::end() {
    for_each_active([&](const Column& column, std::size_t entry, std::size_t place) {
        if (const std::size_t index = column.first + place; std::isnan(noise_[index])) {
            noise_[index] = noise_for(column, entry, entries_[index]);
            entries_[index] = column.from_normal(entry, noise_[index]);
        }
    });
    std::ranges::copy(kept_companions_, companions().begin());
    const Height height = evaluate();
    bool is_finite = std::isfinite(height.at(walk_->power));
    for_each_active([&](const Column& column, std::size_t, std::size_t place) {
        is_finite = is_finite && std::isfinite(noise_[column.first + place]);
    });
    if (!is_finite)
        return;
    for (const Column& column : columns.slotted())
        random().fill_normal(walk_->position.subspan(column.position, column.slots * column.width));
    for_each_active([&](const Column& column, std::size_t, std::size_t place) {
        walk_->position[column.position + place] = noise_[column.first + place];
    });
    posterior_->scatter(companion_block_, kept_companions_, walk_->position);
    walk_->height = height;
}

double JumpState::noise_for(const Column& column, std::size_t entry, double value) {
    const StandardLaw& law = column.law(entry);
    return law.is_count() ? noise_of_count(law, value, random().uniform()) : law.to_normal(value);
}

double JumpState::any_scale(double lowest, double highest) {
    return std::exp2(std::lerp(lowest, highest, random().uniform()));
}

void JumpState::assign(std::size_t index, double entry, double noise) {
    undo_.emplace_back(index, entries_[index], noise_[index]);
    entries_[index] = entry;
    noise_[index] = noise;
}

void JumpState::assign_from_noise(const Column& column, std::size_t slot, std::size_t entry, double noise) {
    assign(column.first + slot * column.width + entry, column.from_normal(entry, noise), noise);
}

void JumpState::undo_to(std::size_t changes) {
    for (; undo_.size() > changes; undo_.pop_back()) {
        entries_[undo_.back().index] = undo_.back().entry;
        noise_[undo_.back().index] = undo_.back().noise;
    }
}

double JumpState::set_count(std::size_t site, std::size_t count) {
    const StandardLaw& law = columns.counts().law(site);
    const double before = law.log_density(entries_[site]);
    assign(site, static_cast<double>(count), yet_to_find);
    return law.log_density(entries_[site]) - before;
}

void JumpState::set(const Column& column, std::size_t slot, std::size_t entry, double value) {
    assign(column.first + slot * column.width + entry, value, yet_to_find);
}

double JumpState::shift(const Column& column, std::size_t slot, std::size_t entry, double by) {
    const double before = at(column, slot, entry);
    set(column, slot, entry, before + by);
    return column.law(entry).log_density(before + by) - column.law(entry).log_density(before);
}

void JumpState::swap(const Column& column, std::size_t slot, std::size_t other_slot, std::size_t entry) {
    const std::size_t index = column.first + slot * column.width + entry;
    const std::size_t other = column.first + other_slot * column.width + entry;
    const Change own{index, entries_[index], noise_[index]};
    assign(index, entries_[other], noise_[other]);
    assign(other, own.entry, own.noise);
}

void JumpState::draw(const Column& column, std::size_t slot, std::size_t entry) {
    assign_from_noise(column, slot, entry, random().normal());
}

double JumpState::arrive(bool is_birth, const Column& column, std::size_t slot, std::size_t entry,
                         double centre, double spread) {
    if (spread == 0) {
        if (is_birth)
            draw(column, slot, entry);
        return 0;
    }
    if (is_birth)
        set(column, slot, entry, centre + spread * random().normal());
    const double value = at(column, slot, entry);
    const double distance = (value - centre) / spread;
    const double log_ratio =
        column.law(entry).log_density(value) + distance * distance / 2 + std::log(spread) + log_root_two_pi;
    return is_birth ? log_ratio : -log_ratio;
}

void JumpState::draw_site(std::size_t site) {
    fill_site(site, [&](std::size_t) { return random().normal(); });
}

void JumpState::read_site(std::size_t site) {
    fill_site(site, [&](std::size_t place) { return walk_->position[place]; });
}

Height JumpState::evaluate() {
    evaluator_->run(entries_);
    return {evaluator_->output(0).front(), evaluator_->output(1).front()};
}

double JumpState::score_of(const Height& height) {
    return height.at(walk_->power) - dot(companions(), companions()) / 2;
}

bool JumpState::keeps_if_above(double level) {
    if (level < infinity) {
        if (is_absorbing_) {
            std::ranges::copy(sheared_, companions().begin());
            absorber_->add(-1, std::span(entries_).first(columns.size()), companions());
        }
        const double score = score_of(evaluate());
        walk_->counts->not_finite += score < infinity ? 0 : 1;
        if (score > level && score < infinity) {
            score_ = score;
            kept_companions_.assign_range(companions());
            undo_.clear();
            return true;
        }
    }
    undo_to(0);
    return false;
}

bool JumpState::settle(double log_ratio) {
    const bool is_kept = keeps_if_above(score_ - log_ratio - random().exponential());
    ++walk_->counts->proposals;
    walk_->counts->accepted += is_kept ? 1 : 0;
    return is_kept;
}

void JumpState::slice(double window, const std::function<double(double)>& go_to) {
    const double level = score_ - random().exponential();
    slice_line(window, random(), [&](double offset) { return keeps_if_above(level - go_to(offset)); });
}

} // namespace bip
