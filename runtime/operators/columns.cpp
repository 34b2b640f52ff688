#include "runtime/operators/columns.hpp"

#include "runtime/operators/kronecker.hpp"
#include "runtime/operators/parts.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <ranges>

namespace bip {
namespace {

// A sum of a few entries of a long vector.
class Accumulator {
public:
    explicit Accumulator(std::size_t size) : sums_(size), is_touched_(size) {}

    void add(std::size_t place, double value) {
        if (is_touched_[place] == 0) {
            is_touched_[place] = 1;
            touched_.push_back(static_cast<std::uint32_t>(place));
        }
        sums_[place] += value;
    }

    // Leaves it empty.
    void move_to(SparseVector& out) {
        out.places.swap(touched_);
        touched_.clear();
        if (out.places.size() > sums_.size() / 32) {
            out.places.clear();
            for (std::uint32_t place = 0; place < sums_.size(); ++place)
                if (is_touched_[place] != 0)
                    out.places.push_back(place);
        } else if (!std::ranges::is_sorted(out.places)) {
            std::ranges::sort(out.places);
        }
        out.values.resize(out.places.size());
        for (std::size_t i = 0; i < out.places.size(); ++i) {
            out.values[i] = std::exchange(sums_[out.places[i]], 0);
            is_touched_[out.places[i]] = 0;
        }
    }

private:
    std::vector<double> sums_;
    std::vector<std::uint8_t> is_touched_;
    std::vector<std::uint32_t> touched_;
};

} // namespace

class ColumnReader::Stage {
public:
    explicit Stage(std::size_t rows) : sum_(rows) {}
    virtual ~Stage() = default;

    // Replaces the vector by its image, and returns the work.
    double carry(SparseVector& vector) {
        const double work = add_image(vector, sum_);
        sum_.move_to(vector);
        return work;
    }

private:
    virtual double add_image(const SparseVector& in, Accumulator& out) = 0;

    Accumulator sum_;
};

namespace {

using Stage = ColumnReader::Stage;

void add_all(const SparseVector& vector, Accumulator& out) {
    for (std::size_t i = 0; i < vector.places.size(); ++i)
        out.add(vector.places[i], vector.values[i]);
}

// Applies the operator to the vector written out, unless adding up its columns costs less.
class Leaf : public Stage {
public:
    explicit Leaf(const OperatorRef& map) : Stage(map->rows()), map_(map) {}

private:
    virtual double column_size(std::size_t /*index*/) const { return HUGE_VAL; }
    virtual void add_column(std::size_t /*index*/, double /*weight*/, Accumulator& /*out*/) {}

    double add_image(const SparseVector& in, Accumulator& out) final {
        double by_columns = 0;
        for (const std::uint32_t place : in.places)
            by_columns += 2 * column_size(place);
        const double whole = map_->cost() + static_cast<double>(map_->rows() + map_->columns());
        if (in.places.empty())
            return 0;
        if (by_columns <= 2 * whole) {
            for (std::size_t i = 0; i < in.places.size(); ++i)
                add_column(in.places[i], in.values[i], out);
            return by_columns;
        }
        in_.assign(map_->columns(), 0);
        out_.resize(map_->rows());
        for (std::size_t i = 0; i < in.places.size(); ++i)
            in_[in.places[i]] = in.values[i];
        map_->apply(in_, out_);
        // Smaller entries are what rounding leaves of zeros.
        const double least =
            1e-15 * std::abs(std::ranges::max(out_, {}, [](double x) { return std::abs(x); }));
        for (std::size_t i = 0; i < out_.size(); ++i)
            if (!(std::abs(out_[i]) <= least) || std::isinf(out_[i]))
                out.add(i, out_[i]);
        return whole;
    }

    OperatorRef map_;
    Buffer in_;
    Buffer out_;
};

// A matrix, given by its columns, that acts along one axis of an array. `stride` is the size of the later
// axes.
class SparseLeaf final : public Leaf {
public:
    SparseLeaf(const OperatorRef& map, Sparse columns, std::size_t stride = 1)
        : Leaf(map), columns_(std::move(columns)), stride_(stride) {}

private:
    double column_size(std::size_t index) const override {
        const std::size_t own = index / stride_ % columns_.rows();
        return static_cast<double>(columns_.starts[own + 1] - columns_.starts[own]);
    }
    void add_column(std::size_t index, double weight, Accumulator& out) override {
        const std::size_t own = index / stride_ % columns_.rows();
        const std::size_t first =
            index / stride_ / columns_.rows() * columns_.columns * stride_ + index % stride_;
        for (std::size_t at = columns_.starts[own]; at < columns_.starts[own + 1]; ++at)
            out.add(first + columns_.places[at] * stride_, weight * columns_.values[at]);
    }

    Sparse columns_;
    std::size_t stride_;
};

class KnownLeaf final : public Leaf {
public:
    KnownLeaf(const OperatorRef& map, const KnownColumns& known) : Leaf(map), known_(&known) {}

private:
    double column_size(std::size_t index) const override { return known_->column_size(index); }
    void add_column(std::size_t index, double weight, Accumulator& out) override {
        column_.places.clear();
        column_.values.clear();
        known_->write_column(index, column_);
        for (std::size_t i = 0; i < column_.places.size(); ++i)
            out.add(column_.places[i], weight * column_.values[i]);
    }

    const KnownColumns* known_;
    SparseVector column_;
};

// A chain of stages, or a sum of them.
class Compound final : public Stage {
public:
    Compound(const Operator& map, bool is_sum) : Stage(map.rows()), is_sum_(is_sum) {}

    void append(std::unique_ptr<Stage> stage) { stages_.push_back(std::move(stage)); }

private:
    double add_image(const SparseVector& in, Accumulator& out) override {
        double work = 0;
        for (std::size_t i = 0; i < stages_.size(); ++i) {
            if (is_sum_ || i == 0)
                between_ = in;
            work += stages_[i]->carry(between_);
            if (is_sum_ || i + 1 == stages_.size())
                add_all(between_, out);
        }
        return work;
    }

    bool is_sum_;
    std::vector<std::unique_ptr<Stage>> stages_;
    SparseVector between_;
};

// Along one axis, and then the other.
std::unique_ptr<Stage> separable_stage(const Operator& map, const OperatorRef& x, const OperatorRef& y,
                                       double negligible) {
    const auto identity = [](std::size_t size) { return window(size, size, 0); };
    auto both = std::make_unique<Compound>(map, false);
    both->append(std::make_unique<SparseLeaf>(kronecker(x, identity(y->columns())), columns_of(x, negligible),
                                              y->columns()));
    both->append(std::make_unique<SparseLeaf>(kronecker(identity(x->rows()), y), columns_of(y, negligible)));
    return both;
}

std::unique_ptr<Stage> stage_of(const OperatorRef& map, double negligible) {
    for (const bool is_sum : {false, true}) {
        if (const std::vector<OperatorRef> parts = is_sum ? terms_of(map) : factors_of(map);
            parts.size() > 1) {
            auto whole = std::make_unique<Compound>(*map, is_sum);
            for (const OperatorRef& part : parts)
                whole->append(stage_of(part, negligible));
            return whole;
        }
    }
    if (const auto factors = kronecker_factors(*map))
        return separable_stage(*map, (*factors)[0], (*factors)[1], negligible);
    if (const auto* known = dynamic_cast<const KnownColumns*>(map.get()))
        return std::make_unique<KnownLeaf>(map, *known);
    if (const std::optional<Sparse> entries = map->entries())
        return std::make_unique<SparseLeaf>(map, transposed(*entries));
    return std::make_unique<Leaf>(map);
}

} // namespace

ColumnReader::ColumnReader(const OperatorRef& map, double negligible)
    : columns_(map->columns()), negligible_(negligible), stage_(stage_of(map, negligible)) {}

ColumnReader::~ColumnReader() = default;

const SparseVector& ColumnReader::column(std::size_t index) {
    column_.places.assign(1, static_cast<std::uint32_t>(index));
    column_.values.assign(1, 1);
    work_ += stage_->carry(column_);
    double least = 0;
    for (const double value : column_.values)
        least = std::max(least, negligible_ * std::abs(value));
    std::size_t kept = 0;
    for (std::size_t i = 0; i < column_.places.size(); ++i) {
        column_.places[kept] = column_.places[i];
        column_.values[kept] = column_.values[i];
        kept += static_cast<std::size_t>(std::abs(column_.values[i]) > least ||
                                         !std::isfinite(column_.values[i]));
    }
    column_.places.resize(kept);
    column_.values.resize(kept);
    return column_;
}

ColumnReader::Forecast ColumnReader::forecast() {
    const std::vector<std::size_t> sample = scattered_places(columns_, 32);
    const double share = static_cast<double>(sample.size()) / static_cast<double>(columns_);
    Forecast whole;
    work_ = 0;
    for (const std::size_t index : sample)
        whole.entries += static_cast<double>(column(index).places.size()) / share;
    whole.work = work_ / share;
    return whole;
}

Sparse columns_of(const OperatorRef& map, double negligible) {
    ColumnReader reader(map, negligible);
    Sparse columns{map->rows()};
    for (std::size_t index = 0; index < map->columns(); ++index) {
        const SparseVector& column = reader.column(index);
        columns.places.append_range(column.places);
        columns.values.append_range(column.values);
        columns.end_row();
    }
    return columns;
}

// A counting sort.
Sparse transposed(const Sparse& matrix) {
    Sparse result{.columns = matrix.rows(),
                  .starts = std::vector<std::size_t>(matrix.columns + 1),
                  .places = std::vector<std::uint32_t>(matrix.values.size()),
                  .values = std::vector<double>(matrix.values.size())};
    for (const std::uint32_t place : matrix.places)
        ++result.starts[place];
    std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
    for (std::size_t row = matrix.rows(); row-- > 0;)
        for (std::size_t at = matrix.starts[row + 1]; at-- > matrix.starts[row];) {
            const std::size_t place = --result.starts[matrix.places[at]];
            result.places[place] = static_cast<std::uint32_t>(row);
            result.values[place] = matrix.values[at];
        }
    return result;
}

// Multiples of the golden ratio, modulo 1.
std::vector<std::size_t> scattered_places(std::size_t size, std::size_t count) {
    std::vector<std::size_t> places(std::min(size, count));
    for (std::size_t i = 0; i < places.size(); ++i) {
        const double fraction = std::fmod(static_cast<double>(i + 1) * std::numbers::phi, 1);
        places[i] = size <= count ? i : static_cast<std::size_t>(fraction * static_cast<double>(size));
    }
    return places;
}

} // namespace bip
