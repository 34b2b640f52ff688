// bip as a C++ library: load a model, bind data, check, run, and read the draws. docs/library.md has more.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace bip {

// Every fault in a model, its data or a run. The text is what the command would print.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct CheckResult {
    bool well_posed = false;
    bool admits_sampling = false;
    std::string text; // as `bip check` prints it
    std::string json;
};

// The flags of `bip run`.
struct RunSettings {
    std::optional<std::filesystem::path> folder;
    std::uint64_t seed = 1;
    std::size_t chains = 4;
    std::size_t threads = 1;
    double ess = 400;
    std::optional<std::size_t> draws;
    std::optional<std::size_t> warm_up;
    std::optional<std::string> sampler;
    std::vector<std::string> starts; // each NAME=EXPR
    bool prior = false;
    bool force = false;
    bool resume = false;
    // Called between rounds with the estimated fraction done. If it returns false, the run ends as on Ctrl-C.
    std::function<bool(double)> progress;
};

// A run's folder, read without its model.
class RunResult {
public:
    explicit RunResult(const std::filesystem::path& folder);

    std::filesystem::path folder() const;
    bool converged() const;
    // What `bip run` warns of: a shortfall, --force, coarse meshes, divergent paths.
    std::vector<std::string> warnings() const;
    double min_ess() const;
    double max_r_hat() const;
    std::size_t chains() const;
    std::size_t draws_per_chain() const;

    // Of the unknowns and reports.
    std::vector<std::string> names() const;
    std::vector<std::size_t> shape(const std::string& name) const;
    // A row for each entry, with its chains one after another.
    std::vector<std::vector<double>> draws(const std::string& name) const;

private:
    struct [[gnu::visibility("hidden")]] State;
    std::shared_ptr<const State> state_;
};

// A model's text, with what has been set and bound. Copies are independent. Its const members may be
// called from several threads at once.
class InverseProblem {
public:
    static InverseProblem from_file(const std::filesystem::path& path);
    // `path` names the model in messages, and `read` looks beside it.
    static InverseProblem from_text(std::string text, const std::filesystem::path& path = "model.bip");

    // Each replaces a definition, as `--set` does. Numbers are copied, and NaN is a missing observation.
    void set(const std::string& name, const std::string& expression);
    void bind(const std::string& name, std::span<const double> vector);
    void bind(const std::string& name, std::span<const double> rows, std::size_t columns);
    void bind_table(const std::string& name, const std::map<std::string, std::vector<double>>& columns);

    // Answers each `external(…, model = name, …)` in this process, whatever its URL. The map must give the
    // same output for the same input, on any of the run's threads at once. An output that is not finite rules
    // the input out; an exception ends the run. `gradient` writes Jᵀ · weights, and lets bip sample much
    // faster.
    using Map = std::function<void(std::span<const double> input, std::span<double> output)>;
    using Gradient = std::function<void(std::span<const double> input, std::span<const double> weights,
                                        std::span<double> gradient)>;
    void supply(const std::string& name, Map map, Gradient gradient = {});
    // As `--allow-host`, for an `external` that is not supplied.
    void allow_host(const std::string& host);

    // As `bip eval`, row by row.
    std::vector<double> evaluate(const std::string& expression) const;
    CheckResult check() const;
    RunResult run(const RunSettings& settings = {}) const;

private:
    struct [[gnu::visibility("hidden")]] State;
    explicit InverseProblem(std::shared_ptr<const State> state) : state_(std::move(state)) {}
    State& edit();

    std::shared_ptr<const State> state_;
};

} // namespace bip

#pragma GCC visibility pop
