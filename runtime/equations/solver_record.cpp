#include "runtime/equations/solver_record.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace bip {
namespace {

// As SolverAnswer::output.
std::span<const double> unless_ruled_out(std::span<const double> output) {
    return std::ranges::all_of(output, [](double value) { return std::isfinite(value); }) ? output
                                                                                          : output.first(0);
}

// But for rounding, as from another processor or another order of sums.
bool is_same_output(std::span<const double> first, std::span<const double> second) {
    double largest = 0;
    for (const double value : first)
        largest = std::max(largest, std::abs(value));
    return std::ranges::equal(first, second, [&](double a, double b) {
        return std::abs(a - b) <= 1e-8 * std::abs(a) + 1e-12 * largest;
    });
}

} // namespace

class SolverRecord::Watched final : public ExternalMap {
public:
    Watched(std::shared_ptr<SolverRecord> record, std::string solver, ExternalMapRef map)
        : record_(std::move(record)), solver_(std::move(solver)), map_(std::move(map)) {}

    std::size_t input_size() const override { return map_->input_size(); }
    std::size_t output_size() const override { return map_->output_size(); }
    bool has_gradient() const override { return map_->has_gradient(); }

    void evaluate(std::span<const double> input, std::span<double> output) const override {
        map_->evaluate(input, output);
        record_->note(solver_, input, unless_ruled_out(output));
    }

    void add_gradient(std::span<const double> input, std::span<const double> weights,
                      std::span<double> gradient) const override {
        map_->add_gradient(input, weights, gradient);
    }

private:
    std::shared_ptr<SolverRecord> record_;
    std::string solver_;
    ExternalMapRef map_;
};

ExternalMapRef SolverRecord::watched(const std::string& solver, ExternalMapRef map) {
    const std::scoped_lock lock(mutex_);
    maps_.insert_or_assign(solver, map);
    return std::make_shared<Watched>(shared_from_this(), solver, std::move(map));
}

void SolverRecord::note(const std::string& solver, std::span<const double> input,
                        std::span<const double> output) {
    const std::scoped_lock lock(mutex_);
    Tally& tally = tallies_[solver][output.empty() ? 1 : 0];
    if (std::cmp_less_equal(std::bit_width(++tally.seen), tally.kept))
        return;
    ++tally.kept;
    answers_.push_back({solver, {std::from_range, input}, {std::from_range, output}});
}

std::size_t SolverRecord::size() const {
    const std::scoped_lock lock(mutex_);
    return answers_.size();
}

std::vector<SolverAnswer> SolverRecord::answers() const {
    const std::scoped_lock lock(mutex_);
    return answers_;
}

void SolverRecord::restart(std::vector<SolverAnswer> answers) {
    const std::scoped_lock lock(mutex_);
    answers_ = std::move(answers);
    tallies_.clear();
    for (const SolverAnswer& answer : answers_)
        ++tallies_[answer.solver][answer.output.empty() ? 1 : 0].kept;
}

std::optional<std::string> SolverRecord::changed_since(std::span<const SolverAnswer> earlier) const {
    const std::scoped_lock lock(mutex_);
    for (const SolverAnswer& answer : earlier) {
        const auto found = maps_.find(answer.solver);
        if (found == maps_.end())
            continue;
        const ExternalMap& map = *found->second;
        if (map.input_size() != answer.input.size())
            return answer.solver;
        std::vector<double> output(map.output_size());
        map.evaluate(answer.input, output);
        if (!is_same_output(answer.output, unless_ruled_out(output)))
            return answer.solver;
    }
    return std::nullopt;
}

} // namespace bip
