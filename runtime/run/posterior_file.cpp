// posterior.nc: the kept draws, and what is computed from their states after sampling.
#include "runtime/run/chain_log.hpp"
#include "runtime/run/netcdf_file.hpp"
#include "runtime/run/outputs.hpp"
#include "runtime/run/version.hpp"

namespace bip {
namespace {

constexpr std::size_t values_in_a_batch = 1U << 16U;

struct Groups {
    NetcdfFile::Group posterior;
    NetcdfFile::Group sample_stats;
    NetcdfFile::Group predictive;
    NetcdfFile::Group likelihood;
    std::optional<std::size_t> stride; // of the last two, if they exist
};

// Gathers one chain's states in batches, and writes what Replay::assess says of them.
class Assessor {
public:
    Assessor(const RunRequest& request, const NetcdfFile& file, const Groups& groups, Replay& replay,
             std::size_t chain)
        : file_(file), groups_(groups), replay_(replay), chain_(chain), data_(request.target.data.size()),
          batch_(std::max(values_in_a_batch / std::max({request.target.state_size, data_, 1UZ}) / 16, 1UZ) *
                 16),
          random_(request.options.seed, chain, predictive_stream) {}

    void add(std::span<const double> state) {
        const std::size_t draw = log_posterior_.size();
        log_posterior_.emplace_back();
        Batch& batch = groups_.stride && draw % *groups_.stride == 0 ? with_data_ : without_data_;
        batch.states.append_range(state);
        batch.draws.push_back(draw);
        if (batch.draws.size() == batch_)
            assess(batch);
    }

    void finish() {
        assess(with_data_);
        assess(without_data_);
        file_.write(groups_.sample_stats, chain_, 0,
                    MatrixView::of(log_posterior_, log_posterior_.size(), 1));
    }

private:
    struct Batch {
        bool has_data = false;
        Buffer states;
        std::vector<std::size_t> draws;
    };

    void assess(Batch& batch) {
        const std::size_t count = batch.draws.size();
        if (count == 0)
            return;
        Buffer log_posterior(count);
        likelihood_.resize(batch.has_data ? count * data_ : 0);
        predictive_.resize(likelihood_.size());
        replay_.assess(batch.states, random_, log_posterior, likelihood_, predictive_);
        for (std::size_t i = 0; i < count; ++i)
            log_posterior_[batch.draws[i]] = log_posterior[i];
        if (batch.has_data) {
            const std::size_t first = batch.draws.front() / *groups_.stride;
            file_.write(groups_.likelihood, chain_, first, MatrixView::of(likelihood_, count, data_));
            file_.write(groups_.predictive, chain_, first, MatrixView::of(predictive_, count, data_));
        }
        batch.states.clear();
        batch.draws.clear();
    }

    const NetcdfFile& file_;
    const Groups& groups_;
    Replay& replay_;
    std::size_t chain_;
    std::size_t data_;
    std::size_t batch_;
    Random random_;
    Batch with_data_{.has_data = true};
    Batch without_data_;
    Buffer log_posterior_;
    Buffer likelihood_;
    Buffer predictive_;
};

NetcdfFile::Attributes attributes_of(const RunRequest& request) {
    NetcdfFile::Attributes attributes{{"inference_library", "bip"},
                                      {"inference_library_version", version()},
                                      {"sampler", request.target.sampler}};
    if (request.subject.forced)
        attributes["forced"] = forced_mark;
    return attributes;
}

} // namespace

void write_posterior(const std::filesystem::path& folder, const RunRequest& request, const Sampling& sampling,
                     Workers& workers) {
    const Target& target = request.target;
    const DrawStore& store = sampling.store();
    const NetcdfFile::Sample all{store.chains(), store.draws()};
    const std::vector<Variable> statistics{{.name = "lp"}};

    NetcdfFile file(folder / "posterior.nc", attributes_of(request));
    Groups groups{.posterior = file.add_group("posterior", target.saved, all),
                  .sample_stats = file.add_group("sample_stats", statistics, all),
                  .stride = predictive_stride(all.chains, all.draws, target.data.size())};
    if (!target.data.empty())
        file.write(file.add_group("observed_data", target.observed, {}), 0, 0,
                   MatrixView::of(target.data, 1, target.data.size()));
    if (groups.stride) {
        const NetcdfFile::Sample some{all.chains, (all.draws - 1) / *groups.stride + 1, *groups.stride};
        groups.predictive = file.add_group("posterior_predictive", target.observed, some);
        groups.likelihood = file.add_group("log_likelihood", target.observed, some);
    }

    std::vector<std::unique_ptr<Replay>> replays(workers.size());
    workers.each(all.chains, [&](std::size_t chain, std::size_t worker) {
        std::size_t written = 0;
        store.read_chain(chain, [&](MatrixView rows) {
            file.write(groups.posterior, chain, written, rows);
            written += rows.rows;
        });
        if (!replays[worker])
            replays[worker] = target.replay();
        Assessor assessor(request, file, groups, *replays[worker], chain);
        replay_log(folder / log_name(chain), sampling.tally().thinning, sampling.tally().iterations,
                   [&](std::span<const double> state) { assessor.add(state); });
        assessor.finish();
    });
    file.close();
}

} // namespace bip
