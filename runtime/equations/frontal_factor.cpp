// A pivot's column is kept as it was when eliminated, L · D, beside 1 / D. A held node is given 1 / D = 0,
// which takes it out of the system.
#include "runtime/equations/frontal_factor.hpp"

#include <atomic>
#include <ranges>

namespace bip {
namespace {

using Lanes = FrontalFactor::Lanes;
using Front = Dissection::Front;

// Pivots are taken this many at a time: with two columns to update, that fills 16 registers.
constexpr std::size_t widest = 4;

[[gnu::always_inline]] inline void add_gathered(Lanes& sum, double sign, const double* values,
                                                const LaneIndexes& at) {
    sum += sign * Lanes{values[at[0]], values[at[1]], values[at[2]], values[at[3]]};
}

template <unsigned mirror>
void add_mirrored(Lanes* sums, std::span<const std::uint32_t> places, const Lanes* terms) {
#pragma GCC unroll 4
    for (const std::uint32_t place : places) {
        sums[place] += __builtin_shufflevector(*terms, *terms, mirror, 1 ^ mirror, 2 ^ mirror, 3 ^ mirror);
        ++terms;
    }
}

// The barrier keeps it from becoming a call of memset, which is slower at these lengths.
[[gnu::always_inline]] inline void clear(Lanes* first, std::size_t count) {
#pragma GCC unroll 4
    for (Lanes* place = first; place != first + count; ++place) {
        *place = Lanes{};
        std::atomic_signal_fence(std::memory_order_seq_cst);
    }
}

constexpr std::array adders{add_mirrored<0>, add_mirrored<1>, add_mirrored<2>};

// A few neighbouring pivots of a front.
template <std::size_t width>
class Block {
public:
    [[gnu::always_inline]] Block(const Front& front, std::size_t first, Lanes* room, Lanes* inverses)
        : front_(&front), size_(front.rows.size()), first_(first), room_(room),
          inverses_(inverses + front.rows[first]) {
        for (std::size_t q = 0; q < width; ++q)
            columns_[q] = room + front.panel + column_base(first + q, size_);
    }

    // On entry, the inverses are 1, or 0 for a held node.
    [[gnu::always_inline]] void eliminate() const {
        factorise_own();
        std::size_t next = first_ + width;
        for (; next + 1 < size_; next += 2)
            update_pair(next);
        for (std::size_t q = 0; q < width && next < size_; ++q)
            column(next)[next] -= columns_[q][next] * inverses_[q] * columns_[q][next];
    }

    [[gnu::always_inline]] void forward(Lanes* values) const {
        const std::uint32_t* rows = front_->rows.data();
        std::array<Lanes, width> scaled;
        for (std::size_t q = 0; q < width; ++q) {
            Lanes& own = values[rows[first_] + q];
            for (std::size_t k = 0; k < q; ++k)
                own -= columns_[k][first_ + q] * scaled[k];
            scaled[q] = own * inverses_[q];
        }
        for (std::size_t i = first_ + width; i < size_; ++i) {
            Lanes value = values[rows[i]];
            for (std::size_t q = 0; q < width; ++q)
                value -= columns_[q][i] * scaled[q];
            values[rows[i]] = value;
        }
    }

    // The nearest rows come last, since they were found last.
    [[gnu::always_inline]] void backward(Lanes* values) const {
        const std::uint32_t* rows = front_->rows.data();
        Lanes* own = values + rows[first_];
        std::array<Lanes, width> sums;
        for (std::size_t q = 0; q < width; ++q)
            sums[q] = own[q];
        for (std::size_t i = size_; i-- > first_ + width;)
            for (std::size_t q = 0; q < width; ++q)
                sums[q] -= columns_[q][i] * values[rows[i]];
        for (std::size_t q = width; q-- > 0;) {
            own[q] = sums[q] *= inverses_[q];
            for (std::size_t k = 0; k < q; ++k)
                sums[k] -= columns_[k][first_ + q] * sums[q];
        }
    }

private:
    [[gnu::always_inline]] Lanes* column(std::size_t index) const {
        const std::size_t start =
            index < front_->pivots ? front_->panel : front_->remainder - front_->panel_size();
        return room_ + start + column_base(index, size_);
    }

    [[gnu::always_inline]] void factorise_own() const {
        std::array<std::array<Lanes, width>, width> lower;
        const auto reduce = [&](std::size_t row, std::size_t count) {
            std::array<Lanes, width> entries;
            for (std::size_t q = 0; q < count; ++q) {
                entries[q] = columns_[q][row];
                for (std::size_t k = 0; k < q; ++k)
                    entries[q] -= entries[k] * lower[q][k];
                columns_[q][row] = entries[q];
            }
        };
#pragma GCC unroll 4
        for (std::size_t q = 0; q < width; ++q) {
            reduce(first_ + q, q);
            Lanes& pivot = columns_[q][first_ + q];
            for (std::size_t k = 0; k < q; ++k) {
                lower[q][k] = columns_[k][first_ + q] * inverses_[k];
                pivot -= columns_[k][first_ + q] * lower[q][k];
            }
            inverses_[q] = inverses_[q] != 0 ? 1 / pivot : inverses_[q];
        }
        for (std::size_t row = first_ + width; row < size_; ++row)
            reduce(row, width);
    }

    [[gnu::always_inline]] void update_pair(std::size_t index) const {
        Lanes* left = column(index);
        Lanes* right = column(index + 1);
        std::array<Lanes, width> of_left;
        std::array<Lanes, width> of_right;
        Lanes corner = left[index];
        for (std::size_t q = 0; q < width; ++q) {
            of_left[q] = columns_[q][index] * inverses_[q];
            of_right[q] = columns_[q][index + 1] * inverses_[q];
            corner -= of_left[q] * columns_[q][index];
        }
        left[index] = corner;
        for (std::size_t row = index + 1; row < size_; ++row) {
            Lanes first = left[row];
            Lanes second = right[row];
            for (std::size_t q = 0; q < width; ++q) {
                first -= of_left[q] * columns_[q][row];
                second -= of_right[q] * columns_[q][row];
            }
            left[row] = first;
            right[row] = second;
        }
    }

    const Front* front_;
    std::size_t size_;
    std::size_t first_;
    Lanes* room_;
    Lanes* inverses_;
    std::array<Lanes*, width> columns_;
};

void add_cell(Lanes* room, const Dissection::Cell& cell, const double* sources) {
    Lanes factor{};
    add_gathered(factor, 1, sources, cell.sources);
    const double* weight = cell.weights.data();
#pragma GCC unroll 4
    for (const std::uint32_t place : cell.places)
        room[place] += factor * *weight++;
}

} // namespace

FrontalFactor::FrontalFactor(const Dissection& plan)
    : plan_(&plan), room_(plan.room), freedoms_(plan.is_free.size()), values_(freedoms_.size()) {
    for (std::size_t row = 0; row < freedoms_.size(); ++row)
        for (std::size_t lane = 0; lane < 4; ++lane)
            freedoms_[row][lane] = plan.is_free[row][lane] ? 1 : 0;
}

void FrontalFactor::with_block(const Front& front, std::size_t first, const auto& work) {
    switch (std::min(front.pivots - first, widest)) {
    case 1:
        return work(Block<1>(front, first, room_.data(), inverses_.data()));
    case 2:
        return work(Block<2>(front, first, room_.data(), inverses_.data()));
    case 3:
        return work(Block<3>(front, first, room_.data(), inverses_.data()));
    default:
        return work(Block<widest>(front, first, room_.data(), inverses_.data()));
    }
}

bool FrontalFactor::factorise(std::span<const double> sources) {
    inverses_ = freedoms_;
    for (const Front& front : plan_->fronts) {
        assemble(front, sources.data());
        for (std::size_t first = 0; first < front.pivots; first += widest)
            with_block(front, first, [](const auto& block) { block.eliminate(); });
    }
    Lanes faults{};
    for (const Lanes& inverse : inverses_)
        faults += inverse >= 0 ? 0 * inverse : 1 - inverse;
    return faults[0] + faults[1] + faults[2] + faults[3] == 0;
}

void FrontalFactor::solve(std::span<const double> right, std::span<double> solution) {
    std::ranges::fill(values_, Lanes{});
    Lanes* values = values_.data();
    for (const Front& front : plan_->fronts) {
        if (!front.children.empty() && front.children.back().mirror != 0)
            join_lanes(front.children.front().rows, front.children.back());
        for (const auto& [row, nodes] : front.nodes)
            add_gathered(values[row], 1, right.data(), nodes);
        for (std::size_t first = 0; first < front.pivots; first += widest)
            with_block(front, first, [values](const auto& block) { block.forward(values); });
    }
    std::ranges::fill(solution, 0);
    for (const Front& front : plan_->fronts | std::views::reverse) {
        for (std::size_t blocks = (front.pivots + widest - 1) / widest; blocks-- > 0;)
            with_block(front, blocks * widest, [values](const auto& block) { block.backward(values); });
        for (const auto& [row, nodes] : front.nodes)
            for (std::size_t lane = 0; lane < 4; ++lane)
                solution[nodes[lane]] = values[row][lane];
    }
}

void FrontalFactor::assemble(const Front& front, const double* sources) {
    Lanes* room = room_.data();
    clear(room + front.panel, front.panel_size());
    clear(room + front.remainder, front.remainder_size());
    for (const Dissection::Child& child : front.children)
        adders[child.mirror](room, child.places, room + plan_->fronts[child.front].remainder);
    for (const auto& [place, at] : front.matrix)
        add_gathered(room[place], -1, sources, at);
    for (const Dissection::Cell& cell : front.cells)
        add_cell(room, cell, sources);
}

// Each lane takes in what its mirror image has passed on.
void FrontalFactor::join_lanes(std::span<const std::uint32_t> rows, const Dissection::Child& image) {
    passed_.clear();
    for (const std::uint32_t row : rows)
        passed_.push_back(values_[row]);
    adders[image.mirror](values_.data(), image.rows, passed_.data());
}

} // namespace bip
