#include "runtime/studies/chains.hpp"

#include "runtime/kernels/warm_up.hpp"
#include "runtime/statistics/diagnostics.hpp"

#include <cmath>

namespace bip::studies {
namespace {

// Writes the readings of states into consecutive columns. A copy shares the programs.
class Reader {
public:
    explicit Reader(std::span<const Reading> readings) {
        for (const Reading& reading : readings) {
            evaluators_.push_back(evaluator_of({.varying = reading.inputs, .wanted = reading.wanted}));
            outputs_.push_back(reading.wanted.size());
            for (const Value& value : reading.wanted)
                entries_ += value->size;
        }
    }

    std::size_t entries() const { return entries_; }

    void read(std::span<const double> states, std::size_t count, Matrix& rows, std::size_t column) {
        const std::size_t size = states.size() / count;
        const std::size_t batch = std::clamp((1UZ << 15U) / size, 1UZ, 32UZ);
        for (std::size_t first = 0; first < count; first += batch) {
            const std::size_t members = std::min(batch, count - first);
            for (Evaluator& evaluator : evaluators_)
                evaluator.run(states.subspan(first * size, members * size), members);
            for (std::size_t member = 0; member < members; ++member)
                write(member, rows, column + first + member);
        }
    }

private:
    void write(std::size_t member, Matrix& rows, std::size_t column) const {
        std::size_t row = 0;
        for (std::size_t graph = 0; graph < evaluators_.size(); ++graph)
            for (std::size_t output = 0; output < outputs_[graph]; ++output)
                for (const double entry : evaluators_[graph].output(output, member))
                    rows(row++, column) = entry;
    }

    std::vector<Evaluator> evaluators_;
    std::vector<std::size_t> outputs_;
    std::size_t entries_ = 0;
};

double least_ess(const Matrix& rows, std::size_t chains) {
    Summariser summarise(chains, rows.columns / chains);
    auto least = static_cast<double>(rows.columns);
    for (std::size_t row = 0; row < rows.rows; ++row) {
        const EntrySummary summary = summarise(rows.row(row));
        least = summary.movement == Movement::frozen ? 0 : std::fmin(least, summary.ess_bulk);
    }
    return least;
}

// Every second draw of each chain moves to the chain's first half.
void halve(Matrix& rows, std::size_t each) {
    for (std::size_t start = 0; start < rows.values.size(); start += each)
        for (std::size_t i = 0; i < each / 2; ++i)
            rows.values[start + i] = rows.values[start + 2 * i + 1];
}

} // namespace

Chains::Chains(Target target, std::size_t count, std::uint64_t seed, Workers& workers,
               std::function<void()> poll)
    : target_(std::move(target)), workers_(&workers), poll_(std::move(poll)),
      rounds_(rounds_on_threads(target_, seed, workers, meter_)), chains_(count) {
    rounds_->start(chains_);
    round_ = warm_up(*target_.kernel, chains_, [this](const Round& round) {
        poll_();
        rounds_->advance(chains_, round, {});
    });
}

void Chains::advance(std::size_t draws, const Receiver& receive) {
    const std::size_t longest = std::max(128 / thinning_, 16UZ);
    for (std::size_t done = 0; done < draws; done += longest) {
        poll_();
        rounds_->advance(
            chains_, {.number = round_++, .draws = std::min(longest, draws - done), .thinning = thinning_},
            [&](const Delivery& delivery, std::size_t worker) {
                receive(delivery, done + delivery.first, worker);
            });
    }
}

Matrix Chains::states(std::size_t each) {
    Matrix states(chains_.size() * each, target_.state_size);
    advance(each, [&](const Delivery& delivery, std::size_t first, std::size_t) {
        std::ranges::copy(delivery.states, &states(delivery.chain * each + first, 0));
    });
    return states;
}

Table Chains::tabulate(std::span<const Reading> readings, std::size_t each) {
    constexpr std::size_t most_iterations = 1U << 14U;
    std::vector<Reader> readers(workers_->size(), Reader(readings));
    Table table{Matrix(readers.front().entries(), chains_.size() * each)};
    for (std::size_t kept = 0;; kept = each / 2) {
        advance(each - kept, [&](const Delivery& delivery, std::size_t first, std::size_t worker) {
            readers[worker].read(delivery.states, delivery.count, table.rows,
                                 delivery.chain * each + kept + first);
        });
        table.least_ess = least_ess(table.rows, chains_.size());
        table.has_mixed = 5 * table.least_ess >= static_cast<double>(table.rows.columns);
        if (table.has_mixed || (thinning_ >= 64 && 2 * thinning_ * each > most_iterations))
            return table;
        halve(table.rows, each);
        thinning_ *= 2;
    }
}

Matrix read_at(const Reading& reading, const Matrix& states) {
    Reader reader({&reading, 1});
    Matrix rows(reader.entries(), states.rows);
    reader.read(states.values, states.rows, rows, 0);
    return rows;
}

} // namespace bip::studies
