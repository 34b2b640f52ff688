// Moves of the jumps of a path. A birth takes a random one of the N + 1 slots and a death a random jump, so
// those choices cancel in the acceptance ratio. Places are fractions of the domain. A sheet is moved as a
// path along one of its axes at a time.
#include "runtime/kernels/jumps/jump_moves.hpp"
#include "runtime/laws/standard.hpp"
#include "runtime/operators/not_finite.hpp"

#include <cmath>
#include <numbers>

namespace bip {
namespace {

double log_half_normal(double value, double sd) {
    return std::numbers::ln2 - log_root_two_pi - std::log(sd) - value * value / (2 * sd * sd);
}

// Sizes change through the first part of the marks, the lever.
class PathMover final : public Mover {
public:
    PathMover(JumpState state, std::span<double> tuning, bool is_tuning)
        : state_(std::move(state)), usual_count_(tuning.data()), is_tuning_(is_tuning) {}

    // The number of proposals must not depend on the present count.
    void step(Walk& walk) override {
        state_.begin(walk);
        for (auto left = static_cast<std::size_t>(32 + 16 * *usual_count_); left > 0; --left)
            propose();
        if (is_tuning_)
            *usual_count_ = std::lerp(*usual_count_, static_cast<double>(state_.count()), 0.1);
        state_.end();
    }

private:
    using Slot = std::optional<std::size_t>;
    enum class Takers { none, left, right, both }; // the neighbours that give up a new jump's size

    const Column& places() const { return state_.columns.places(); }
    const Column& lever() const { return state_.columns.marks().front(); }
    double place(std::size_t slot) const { return state_.at(places(), slot, axis_); }
    std::size_t any_jump() { return state_.random().below(state_.count()); }

    double size(std::size_t slot) const {
        double sum = 0;
        for (const Column& column : state_.columns.marks())
            sum += column.location(0) + column.scale(0) * state_.at(column, slot);
        return sum;
    }
    double grow(std::size_t slot, double by) { return state_.shift(lever(), slot, 0, by / lever().scale(0)); }
    double move_to(std::size_t slot, double fraction) {
        state_.set(places(), slot, axis_, fraction);
        return fraction > 0 && fraction < 1 ? 0 : impossible;
    }

    Slot neighbour(std::size_t slot, bool on_right) const {
        Slot nearest;
        double least = 2;
        for (std::size_t other = 0; other < state_.count(); ++other) {
            const double distance = (on_right ? 1 : -1) * (place(other) - place(slot));
            if (distance > 0 && distance < least) {
                nearest = other;
                least = distance;
            }
        }
        return nearest;
    }

    void swap(std::size_t slot, std::size_t other) {
        for (const Column& column : state_.columns.slotted())
            for (std::size_t entry = 0; entry < column.width; ++entry)
                state_.swap(column, slot, other, entry);
    }
    // The newest jump is in the last slot until it takes a random one.
    void shuffle_in() { swap(any_jump(), state_.count() - 1); }
    bool is_sheet() const { return places().width == 2; }
    double add_slot() {
        if (is_sheet())
            state_.draw(places(), state_.count(), 1 - axis_);
        return state_.set_count(0, state_.count() + 1);
    }
    // Along the other axis of a sheet, the jump comes or goes near its partner.
    double arrive_beside(bool is_birth, std::size_t slot, std::size_t partner) {
        return is_sheet() ? state_.arrive(is_birth, places(), slot, 1 - axis_,
                                          state_.at(places(), partner, 1 - axis_), state_.any_scale(-8, -1))
                          : 0;
    }
    double remove(std::size_t slot) {
        swap(slot, state_.count() - 1);
        return state_.set_count(0, state_.count() - 1);
    }

    // The marks of a jump whose size is near the target, within `spread` levers; or from their prior.
    double arrive(bool is_birth, std::size_t slot, double target = 0, double spread = 0) {
        const std::span<const Column> marks = state_.columns.marks();
        if (marks.empty())
            return 0;
        for (const Column& column : marks.subspan(1)) {
            state_.arrive(is_birth, column, slot, 0);
            target -= column.location(0) + column.scale(0) * state_.at(column, slot);
        }
        return state_.arrive(is_birth, lever(), slot, 0, lever().neutral(0) + target / lever().scale(0),
                             spread);
    }

    // A slice takes several evaluations, so changes of the count are proposed more often.
    void propose() {
        axis_ = is_sheet() && state_.coin() ? 1 : 0;
        const bool has_lever = !state_.columns.marks().empty();
        const std::size_t choice = state_.random().below(has_lever ? 32 : 16);
        if (choice < 13)
            birth_or_death(has_lever ? static_cast<Takers>(choice % 4) : Takers::none,
                           has_lever && state_.coin() ? state_.any_scale(-8, 0) : 0);
        else if (choice >= 22)
            choice < 25 ? bump_birth_or_death() : split_or_merge();
        else if (state_.count() == 0)
            return;
        else if (choice < 16)
            slide_place(any_jump());
        else if (choice < 19)
            change_size(any_jump(), choice > 16);
        else if (choice < 21)
            slide_keeping_area(any_jump());
        else
            redraw_marks(any_jump());
    }

    // With one neighbour, the levels beyond it stay. With both, so does the area under the path.
    double share_out(std::size_t slot, Takers takers, double amount) {
        const Slot left = takers == Takers::left || takers == Takers::both ? neighbour(slot, false) : Slot();
        const Slot right = takers == Takers::right || takers == Takers::both ? neighbour(slot, true) : Slot();
        if (!left || !right)
            return left || right ? grow(left.value_or(right.value_or(0)), amount) : 0;
        const double share = (place(slot) - place(*left)) / (place(*right) - place(*left));
        return grow(*left, (1 - share) * amount) + grow(*right, share * amount);
    }

    void birth_or_death(Takers takers, double spread) {
        const bool is_birth = state_.coin();
        if (state_.count() == (is_birth ? state_.columns.most_jumps() : 0))
            return;
        const std::size_t slot = is_birth ? state_.count() : any_jump();
        double log_ratio = arrive(is_birth, slot, 0, spread);
        if (is_birth)
            log_ratio += add_slot() + move_to(slot, state_.random().uniform());
        log_ratio += share_out(slot, takers, is_birth ? -size(slot) : size(slot));
        if (is_birth)
            shuffle_in();
        else
            log_ratio += remove(slot);
        state_.settle(log_ratio);
    }

    // One jump and two neighbouring ones, with the same total and the same centre. The map has no Jacobian.
    void split_or_merge() {
        const bool is_split = state_.coin();
        const bool on_right = state_.coin();
        const double spread = state_.any_scale(-10, -2);
        const std::size_t count = state_.count();
        if (count == 0 || count == (is_split ? state_.columns.most_jumps() : 1))
            return;
        if (is_split) {
            const std::size_t parent = any_jump();
            const double gap = (on_right ? 1 : -1) * spread * std::abs(state_.random().normal());
            double log_ratio = add_slot() + arrive(true, count);
            log_ratio += arrive_beside(true, count, parent);
            log_ratio += move_to(parent, place(parent) - gap * size(count) / size(parent));
            log_ratio += move_to(count, place(parent) + gap) + grow(parent, -size(count));
            if (neighbour(count, !on_right) != parent)
                log_ratio = impossible;
            shuffle_in();
            state_.settle(log_ratio + std::log(static_cast<double>(count)) - log_half_normal(gap, spread));
        } else if (const std::size_t child = any_jump(); const Slot parent = neighbour(child, !on_right)) {
            const double gap = place(child) - place(*parent);
            double log_ratio = grow(*parent, size(child));
            log_ratio += move_to(*parent, place(*parent) + gap * size(child) / size(*parent));
            log_ratio += arrive_beside(false, child, *parent);
            log_ratio += remove(child);
            state_.settle(log_ratio - std::log(static_cast<double>(count - 1)) +
                          log_half_normal(gap, spread));
        }
    }

    // Two neighbouring jumps that nearly cancel.
    void bump_birth_or_death() {
        const bool is_birth = state_.coin();
        const double width_spread = state_.any_scale(-8, -1);
        const double spread = state_.any_scale(-8, 0);
        const std::size_t count = state_.count();
        if (is_birth ? count + 2 > state_.columns.most_jumps() : count < 2)
            return;
        if (is_birth) {
            const double gap = width_spread * std::abs(state_.random().normal());
            const double start = state_.random().uniform();
            double log_ratio = add_slot() + move_to(count, start) + arrive(true, count);
            const double first_size = size(count);
            shuffle_in();
            log_ratio +=
                add_slot() + move_to(count + 1, start + gap) + arrive(true, count + 1, -first_size, spread);
            if (const Slot before = neighbour(count + 1, false); !before || place(*before) != start)
                log_ratio = impossible;
            shuffle_in();
            state_.settle(log_ratio + std::log(static_cast<double>(count + 1)) -
                          log_half_normal(gap, width_spread));
        } else if (const std::size_t second = any_jump(); const Slot first = neighbour(second, false)) {
            const double gap = place(second) - place(*first);
            double log_ratio = arrive(false, second, -size(*first), spread);
            log_ratio += remove(second);
            log_ratio += remove(*first == count - 1 ? second : *first);
            state_.settle(log_ratio - std::log(static_cast<double>(count - 1)) +
                          log_half_normal(gap, width_spread));
        }
    }

    void slide_place(std::size_t slot) {
        state_.slice(state_.any_scale(-7, 1),
                     [&](double offset) { return move_to(slot, place(slot) + offset); });
    }

    // Either all the levels to its right change, or only the one next to it.
    void change_size(std::size_t slot, bool one_level) {
        const Slot next = one_level ? neighbour(slot, true) : Slot();
        // Now and then the window reaches into the law's tails, however heavy they are.
        const double reach = state_.random().below(8) == 0 ? 4 * state_.random().uniform() : 0;
        const double window = reach > 0 ? lever().from_normal(0, reach) - lever().from_normal(0, -reach)
                                        : state_.any_scale(-4, 2);
        state_.slice(window * std::abs(lever().scale(0)),
                     [&](double offset) { return grow(slot, offset) + (next ? grow(*next, -offset) : 0); });
    }

    // The gap to a neighbour grows as the jump shrinks, which a blur hardly notices.
    void slide_keeping_area(std::size_t slot) {
        const bool on_right = state_.coin();
        const Slot next = neighbour(slot, on_right);
        if (!next)
            return;
        state_.slice(state_.any_scale(-3, 2), [&](double offset) {
            const double change = size(slot) * std::expm1(-offset);
            const double inside = move_to(slot, std::lerp(place(*next), place(slot), std::exp(offset)));
            return neighbour(slot, on_right) == next ? inside + grow(slot, change) + grow(*next, -change)
                                                     : impossible;
        });
    }

    // The lever makes up for any other part.
    void redraw_marks(std::size_t slot) {
        const std::size_t part = state_.random().below(state_.columns.marks().size());
        const double before = size(slot);
        state_.draw(state_.columns.marks()[part], slot, 0);
        state_.settle(part == 0 ? 0 : grow(slot, before - size(slot)));
    }

    JumpState state_;
    double* usual_count_;
    bool is_tuning_;
    std::size_t axis_ = 0;
};

} // namespace

MoveRef path_move(JumpState state, std::string unknown) {
    return std::make_shared<JumpMove<PathMover>>(std::move(state), std::vector{2.0},
                                                 "births, deaths, splits, merges and moves of the jumps of " +
                                                     std::move(unknown));
}

} // namespace bip
