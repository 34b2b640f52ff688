#include "library/bip.hpp"
#include "library/errors.hpp"
#include "runtime/run/cautions.hpp"
#include "runtime/run/saved_run.hpp"

#include <mutex>
#include <ranges>

namespace bip {

struct RunResult::State {
    SavedRun run;
    mutable std::mutex reading; // its table of draws serves one thread

    std::size_t index_of(const std::string& name) const {
        const auto found = std::ranges::find(run.variables, name, &Variable::name);
        if (found == run.variables.end())
            throw Error("the run has no unknown or report named `" + name + "`");
        return static_cast<std::size_t>(found - run.variables.begin());
    }
};

RunResult::RunResult(const std::filesystem::path& folder)
    : state_(std::make_shared<const State>(or_throw(read_run(std::filesystem::absolute(folder))))) {}

std::filesystem::path RunResult::folder() const {
    return state_->run.outcome.folder;
}

bool RunResult::converged() const {
    return state_->run.outcome.converged;
}

std::vector<std::string> RunResult::warnings() const {
    return cautions_about(state_->run.subject, state_->run.outcome);
}

double RunResult::min_ess() const {
    return state_->run.outcome.min_ess;
}

double RunResult::max_r_hat() const {
    return state_->run.outcome.max_r_hat;
}

std::size_t RunResult::chains() const {
    return state_->run.options.chains;
}

std::size_t RunResult::draws_per_chain() const {
    return state_->run.outcome.draws;
}

std::vector<std::string> RunResult::names() const {
    return {std::from_range, state_->run.variables | std::views::transform(&Variable::name)};
}

std::vector<std::size_t> RunResult::shape(const std::string& name) const {
    return {std::from_range,
            state_->run.variables[state_->index_of(name)].axes |
                std::views::transform([](const Axis& axis) { return axis.coordinates.size(); })};
}

std::vector<std::vector<double>> RunResult::draws(const std::string& name) const {
    const SavedRun& run = state_->run;
    const std::size_t index = state_->index_of(name);
    const std::size_t each = chains() * draws_per_chain();
    std::vector<double> all(run.variables[index].size() * each);
    try {
        const std::scoped_lock lock(state_->reading);
        run.draws->read_entries(run.first_entry(index), all);
    } catch (const std::runtime_error& error) {
        throw Error(error.what());
    }
    return all | std::views::chunk(each) | std::ranges::to<std::vector<std::vector<double>>>();
}

} // namespace bip
