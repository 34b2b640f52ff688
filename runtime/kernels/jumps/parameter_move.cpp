// Moves of a term's rate and of its jumps' parameters. The leading sites keep their counts and the sizes of
// their jumps, which the data may know well; the others keep their noise, and so follow the parameters.
#include "runtime/kernels/jumps/jump_moves.hpp"

#include <cmath>

namespace bip {
namespace {

class ParameterMover final : public Mover {
public:
    ParameterMover(JumpState state, std::span<double>, bool) : state_(std::move(state)) {}

    // The noise that sites keep is the position's, so each number of leading sites starts from a fresh one.
    void step(Walk& walk) override {
        const std::size_t sites = state_.columns.sites();
        move_holding(sites, walk);
        move_holding(
            static_cast<std::size_t>(std::pow(static_cast<double>(sites), walk.random->uniform()) - 0.5),
            walk);
    }

private:
    void move_holding(std::size_t leading, Walk& walk) {
        constexpr std::size_t most_slices = 8;
        state_.begin(walk);
        leading_ = leading;
        sizes_.clear();
        for_each_mark(
            [&](const Column& column, std::size_t slot, std::size_t entry, double offset, double scale) {
                sizes_.push_back(offset + scale * state_.at(column, slot, entry));
            });
        const std::size_t size = state_.companions().size();
        Buffer direction(size);
        for (std::size_t i = 0; i < std::min(size, most_slices); ++i) {
            std::ranges::fill(direction, 0);
            if (size <= most_slices)
                direction[i] = 1;
            else
                state_.random().fill_normal(std::span(direction).first(1 + state_.random().below(size)));
            const double before = log_prior();
            state_.slice(state_.any_scale(-1, 3),
                         [&](double offset) { return go_to(direction, offset) - before; });
            state_.columns.set_laws(state_.kept_companions());
        }
        state_.end();
    }

    // With what turns each active entry of the leading sites into a size.
    void for_each_mark(const auto& use) {
        for (std::size_t site = 0; site < leading_; ++site) {
            for (const Column& column : state_.columns.marks()) {
                const double copies = column.stability ? static_cast<double>(state_.count(site)) : 1;
                const double growth = std::pow(copies, 1 / column.stability.value_or(1));
                for (std::size_t slot = 0; slot < state_.active(column, site); ++slot)
                    for (const std::size_t entry : state_.columns.entries_of(column, site))
                        use(column, slot, entry, copies * column.location(entry),
                            growth * column.scale(entry));
            }
        }
    }

    // Of the leading sites' counts and sizes.
    double log_prior() {
        double sum = 0;
        for (std::size_t site = 0; site < leading_; ++site)
            sum += state_.columns.counts().law(site).log_density(static_cast<double>(state_.count(site)));
        for_each_mark([&](const Column& column, std::size_t slot, std::size_t entry, double, double scale) {
            sum += column.law(entry).log_density(state_.at(column, slot, entry)) - std::log(std::abs(scale));
        });
        return sum;
    }

    double go_to(std::span<const double> direction, double offset) {
        std::ranges::copy(state_.kept_companions(), state_.companions().begin());
        add_scaled(state_.companions(), offset, direction);
        if (!state_.columns.set_laws(state_.companions()))
            return -std::numeric_limits<double>::infinity();
        for (std::size_t site = 0; site < state_.columns.sites(); ++site) {
            if (site < leading_)
                state_.set(state_.columns.counts(), 0, site, static_cast<double>(state_.count(site)));
            else
                state_.read_site(site);
        }
        auto size = sizes_.begin();
        for_each_mark([&](const Column& column, std::size_t slot, std::size_t entry, double start,
                          double scale) { state_.set(column, slot, entry, (*size++ - start) / scale); });
        return log_prior();
    }

    JumpState state_;
    std::size_t leading_ = 0;
    std::vector<double> sizes_;
};

} // namespace

MoveRef parameter_move(JumpState state, std::string unknowns) {
    return std::make_shared<JumpMove<ParameterMover>>(
        std::move(state), std::vector<double>(), "slices of " + std::move(unknowns) + " given the jumps");
}

} // namespace bip
