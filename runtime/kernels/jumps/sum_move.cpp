// Moves of the jumps that add up to numbers, or to a function. Sites that the data hardly see are drawn
// afresh in groups, and the others are moved one by one, so more modes need no more evaluations.
#include "runtime/kernels/jumps/jump_moves.hpp"
#include "runtime/operators/not_finite.hpp"

#include <cmath>

namespace bip {
namespace {

// The tuning has these for each site, and they count where a group starts.
enum GroupEntry : std::size_t { group_size, group_tries, group_accepted, group_entries };

struct Recount {
    std::size_t leading =
        0; // the entries of each part to which the next two apply; the others are from the prior
    bool keeps_sum = false; // if other jumps can make up for the change
    double spread = 0;      // if not, a new jump is about this small; 0 for the prior
};

class SumMover final : public Mover {
public:
    SumMover(JumpState state, std::span<double> tuning, bool is_tuning)
        : state_(std::move(state)), tuning_(tuning), is_tuning_(is_tuning),
          is_stable_(!marks().empty() && std::ranges::all_of(marks(), [](const Column& column) {
              return column.stability.has_value();
          })) {
        for (const Column& column : marks())
            widest_ = std::max(widest_, state_.columns.entries_of(column, 0).size());
    }

    void step(Walk& walk) override {
        const std::size_t sites = state_.columns.sites();
        state_.begin(walk);
        for (std::size_t pass = 0; pass * sites < 8; ++pass) {
            for (std::size_t first = 0; first < sites;) {
                const std::span<double> group = tuning_.subspan(first * group_entries);
                const auto size = static_cast<std::size_t>(group[group_size]);
                redraw_group(first, size, group);
                if (size == 1)
                    move_site(first);
                first += size;
            }
        }
        state_.end();
    }

private:
    std::span<const Column> marks() const { return state_.columns.marks(); }

    // Warm-up halves a group whose changes are seldom accepted.
    void redraw_group(std::size_t first, std::size_t size, std::span<double> group) {
        bool changes = false;
        bool fits = true;
        for (std::size_t site = first; site < first + size; ++site) {
            const std::size_t before = state_.count(site);
            state_.draw_site(site);
            changes = changes || before + state_.count(site) > 0;
            fits = fits && state_.count(site) <= state_.columns.most_jumps();
        }
        if (!changes) {
            state_.undo_to(0);
            return;
        }
        const bool is_accepted = state_.settle(fits ? 0 : impossible);
        if (!is_tuning_ || size == 1)
            return;
        group[group_accepted] += is_accepted ? 1 : 0;
        ++group[group_tries];
        if (group[group_tries] < 6 || group[group_accepted] > 0.15 * group[group_tries])
            return;
        std::ranges::fill(group.first(group_entries), 0);
        const std::size_t half = size / 2;
        group[group_size] = static_cast<double>(half);
        group[half * group_entries + group_size] = static_cast<double>(size - half);
    }

    void move_site(std::size_t site) {
        const auto leading = static_cast<std::size_t>(state_.any_scale(0, std::log2(widest_) + 1));
        state_.settle(recount(site, {leading, false, state_.any_scale(-8, 1)}));
        if (widest_ > 1 || marks().empty())
            state_.settle(recount(site, {state_.coin() ? leading : 0, true}));
        if (marks().empty())
            return;
        if (state_.columns.sites() > 1)
            trade_places(site);
        if (state_.count(site) == 0)
            return;
        rearrange(site);
        if (widest_ == 1)
            change_size(site);
    }

    double recount(std::size_t site, const Recount& how) {
        const bool is_birth = state_.coin();
        const std::size_t before = state_.count(site);
        const auto reach =
            static_cast<std::size_t>(is_stable_ ? 1 + std::sqrt(state_.columns.rate(site)) : 1);
        const std::size_t change = 1 + state_.random().below(reach);
        if (is_birth ? before + change > state_.columns.most_jumps() : before < change)
            return impossible;
        const std::size_t after = is_birth ? before + change : before - change;
        const std::size_t fewer = std::min(before, after);
        const std::size_t slot = state_.random().below(fewer + 1);
        // One jump makes up for the change, or all of them alike.
        auto takers = std::views::iota(0UZ, fewer);
        if (const std::size_t one = state_.random().below(std::max(fewer, 1UZ)); fewer > 0 && state_.coin())
            takers = std::views::iota(one, one + 1);
        double log_ratio = state_.set_count(site, after);
        for (const Column& column : marks()) {
            for (const std::size_t entry : state_.columns.entries_of(column, site)) {
                const bool is_leading = entry - site < how.leading;
                const bool keeps_sum = is_leading && how.keeps_sum && fewer > 0;
                const double spread = is_leading ? how.spread : 0;
                if (column.stability && fewer == 0)
                    log_ratio += state_.arrive(is_birth, column, 0, entry, column.neutral(entry), spread);
                else if (!column.stability)
                    log_ratio += change_slots(is_birth, column, entry, {slot, fewer},
                                              keeps_sum ? takers : std::views::iota(0UZ, 0UZ), spread);
                else if (keeps_sum)
                    log_ratio +=
                        rescale(column, entry, static_cast<double>(before), static_cast<double>(after));
            }
        }
        return log_ratio;
    }

    // The jump that comes or goes is in the first of the `slots`, but in the second, the last, meanwhile.
    double change_slots(bool is_birth, const Column& column, std::size_t entry,
                        std::pair<std::size_t, std::size_t> slots, const auto& takers, double spread) {
        const auto [own, last] = slots;
        if (!is_birth)
            state_.swap(column, own, last, entry);
        double log_ratio = state_.arrive(is_birth, column, last, entry, column.neutral(entry), spread);
        const double size = state_.at(column, last, entry) - column.neutral(entry);
        for (const std::size_t taker : takers)
            log_ratio += state_.shift(column, taker, entry,
                                      (is_birth ? -size : size) / static_cast<double>(takers.size()));
        if (is_birth)
            state_.swap(column, own, last, entry);
        return log_ratio;
    }

    // The sum N^(1/α) · ξ − N · neutral stays.
    double rescale(const Column& column, std::size_t entry, double before, double after) {
        const double exponent = 1 / column.stability.value_or(1);
        const double own = state_.at(column, 0, entry);
        const double wanted = (std::pow(before, exponent) * own + (after - before) * column.neutral(entry)) /
                              std::pow(after, exponent);
        return state_.shift(column, 0, entry, wanted - own) + exponent * std::log(before / after);
    }

    // Steps that keep the sum and are reversible under the prior. One test of the height then serves them
    // all.
    void rearrange(std::size_t site) {
        const auto steps =
            static_cast<std::size_t>(4 + (is_stable_ ? 0 : std::min(state_.columns.rate(site), 256.0)));
        for (std::size_t i = 0; i < steps; ++i) {
            if (!is_stable_ && state_.coin()) {
                for (const Column& column : marks())
                    for (const std::size_t entry : state_.columns.entries_of(column, site))
                        share_anew(column, entry, state_.active(column, site));
                continue;
            }
            const std::size_t changes = state_.changes();
            const double log_ratio = recount(site, {widest_, true});
            if (state_.count(site) == 0 || !(log_ratio > -state_.random().exponential()))
                state_.undo_to(changes);
        }
        if (state_.changes() > 0)
            state_.settle(0);
    }

    // Two slots swap, or one is drawn afresh and the other makes up for it.
    void share_anew(const Column& column, std::size_t entry, std::size_t active) {
        if (active < 2)
            return;
        const std::size_t slot = state_.random().below(active);
        const std::size_t other = (slot + 1 + state_.random().below(active - 1)) % active;
        if (state_.coin()) {
            state_.swap(column, slot, other, entry);
            return;
        }
        const std::size_t changes = state_.changes();
        const double before = state_.at(column, slot, entry);
        state_.draw(column, slot, entry);
        if (!(state_.shift(column, other, entry, before - state_.at(column, slot, entry)) >
              -state_.random().exponential()))
            state_.undo_to(changes);
    }

    void change_size(std::size_t site) {
        const Column& column = marks()[state_.random().below(marks().size())];
        const std::size_t slot = state_.random().below(state_.active(column, site));
        state_.slice(state_.any_scale(-4, 3),
                     [&](double offset) { return state_.shift(column, slot, site, offset); });
    }

    double log_prior(std::size_t site) const {
        double sum = state_.columns.counts().law(site).log_density(static_cast<double>(state_.count(site)));
        for (const Column& column : marks())
            for (std::size_t slot = 0; slot < state_.active(column, site); ++slot)
                sum += column.law(site).log_density(state_.at(column, slot, site));
        return sum;
    }

    // With a neighbour or with any site, since the data may hardly tell the two apart.
    void trade_places(std::size_t site) {
        const std::size_t sites = state_.columns.sites();
        const std::size_t distance = state_.coin() ? 1 : 1 + state_.random().below(sites - 1);
        const std::size_t other = (site + (state_.coin() ? distance : sites - distance)) % sites;
        const std::size_t own_count = state_.count(site);
        if (own_count + state_.count(other) == 0)
            return;
        const double before = log_prior(site) + log_prior(other);
        for (const Column& column : marks()) {
            for (std::size_t slot = 0;
                 slot < std::max(state_.active(column, site), state_.active(column, other)); ++slot) {
                const double own = state_.at(column, slot, site);
                state_.set(column, slot, site, state_.at(column, slot, other));
                state_.set(column, slot, other, own);
            }
        }
        state_.set_count(site, state_.count(other));
        state_.set_count(other, own_count);
        state_.settle(log_prior(site) + log_prior(other) - before);
    }

    JumpState state_;
    std::span<double> tuning_;
    bool is_tuning_;
    bool is_stable_;         // so any change of a count is as cheap as one birth
    std::size_t widest_ = 1; // of a site's entries in one part
};

} // namespace

// The first groups double in size, since the data see a series' first coefficients best.
MoveRef sum_move(JumpState state, std::string unknown) {
    const std::size_t sites = state.columns.sites();
    std::vector<double> tuning(sites * group_entries);
    for (std::size_t first = 0; first < sites;) {
        const std::size_t size = std::min(first < 8 ? 1 : first, sites - first);
        tuning[first * group_entries + group_size] = static_cast<double>(size);
        first += size;
    }
    return std::make_shared<JumpMove<SumMover>>(std::move(state), std::move(tuning),
                                                "births and deaths of the jumps of " + std::move(unknown));
}

} // namespace bip
