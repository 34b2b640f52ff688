// posterior.nc: the kept draws, and what is computed from their states after sampling.
#include "runtime/run/chain_log.hpp"
#include "runtime/run/netcdf_file.hpp"
#include "runtime/run/outputs.hpp"
#include "runtime/run/version.hpp"

namespace bip {
namespace {

// What Replay::assess says of one chain's kept states. The predictions are of one draw in `stride`, if any.
class Assessment {
public:
    Assessment(const Target& target, std::optional<std::size_t> stride)
        : replay_(target.replay()), stride_(stride), data_(target.data.size()),
          batch_(batch_length(std::max(target.state_size, data_))) {}

    void compute(const std::filesystem::path& log, const Tally& tally, Random random) {
        const std::size_t draws = tally.iterations / tally.thinning;
        log_posterior_.resize(draws);
        likelihood_.resize(stride_ ? ((draws - 1) / *stride_ + 1) * data_ : 0);
        predictive_.resize(likelihood_.size());
        Batch with_data{.has_data = true};
        Batch without_data;
        std::size_t draw = 0;
        replay_log(log, tally.thinning, tally.iterations, [&](std::span<const double> state) {
            Batch& batch = stride_ && draw % *stride_ == 0 ? with_data : without_data;
            batch.states.append_range(state);
            batch.draws.push_back(draw++);
            if (batch.draws.size() == batch_)
                assess(batch, random);
        });
        assess(with_data, random);
        assess(without_data, random);
    }

    MatrixView log_posterior() const { return MatrixView::of(log_posterior_, log_posterior_.size(), 1); }
    MatrixView likelihood() const { return MatrixView::of(likelihood_, likelihood_.size() / data_, data_); }
    MatrixView predictive() const { return MatrixView::of(predictive_, predictive_.size() / data_, data_); }

private:
    struct Batch {
        bool has_data = false;
        Buffer states;
        std::vector<std::size_t> draws;
    };

    void assess(Batch& batch, Random& random) {
        const std::size_t count = batch.draws.size();
        if (count == 0)
            return;
        const std::size_t start = batch.has_data ? batch.draws.front() / *stride_ * data_ : 0;
        const std::size_t size = batch.has_data ? count * data_ : 0;
        Buffer log_posterior(count);
        replay_->assess(batch.states, random, log_posterior, std::span(likelihood_).subspan(start, size),
                        std::span(predictive_).subspan(start, size));
        for (std::size_t i = 0; i < count; ++i)
            log_posterior_[batch.draws[i]] = log_posterior[i];
        batch.states.clear();
        batch.draws.clear();
    }

    std::unique_ptr<Replay> replay_;
    std::optional<std::size_t> stride_;
    std::size_t data_;
    std::size_t batch_;
    Buffer log_posterior_;
    Buffer likelihood_;
    Buffer predictive_;
};

// A group for rows that have an entry for each datum. Data under a potential get these axes instead of their
// own.
NetcdfFile::Group add_assessed(NetcdfFile& file, const std::string& name, std::span<Variable> observed,
                               const std::vector<Axis>& of_potential, const NetcdfFile::Sample& sample) {
    std::map<const Variable*, std::size_t> first_entries;
    std::size_t next = 0;
    for (Variable& variable : observed) {
        first_entries[&variable] = next;
        next += variable.size();
        if (variable.has_potential)
            variable.axes = of_potential;
    }
    NetcdfFile::Group group = file.add_group(name, observed, sample);
    for (StoredVariable& stored : group.variables)
        stored.first_entry = first_entries.at(stored.variable);
    return group;
}

NetcdfFile::Attributes attributes_of(const RunRequest& request) {
    NetcdfFile::Attributes attributes{{"inference_library", "bip"},
                                      {"inference_library_version", version()},
                                      {"sampler", request.target.sampler}};
    if (request.subject.forced)
        attributes["forced"] = forced_mark;
    return attributes;
}

} // namespace

void write_posterior(const std::filesystem::path& folder, const RunRequest& request, Sampling& sampling,
                     Workers& workers) {
    const Target& target = request.target;
    DrawStore& store = sampling.store();
    const NetcdfFile::Sample all{store.chains(), store.draws()};
    const std::vector<Variable> statistics{{.name = "lp"}};

    NetcdfFile file(folder / "posterior.nc", attributes_of(request));
    const NetcdfFile::Group posterior = file.add_group("posterior", target.saved, all);
    store.drain([&](std::size_t chain, std::size_t first_draw, MatrixView rows) {
        file.write(posterior, chain, first_draw, rows);
    });
    const NetcdfFile::Group sample_stats = file.add_group("sample_stats", statistics, all);
    if (!target.data.empty())
        file.write(file.add_group("observed_data", target.observed, {}), 0, 0,
                   MatrixView::of(target.data, 1, target.data.size()));
    const std::optional<std::size_t> stride = predictive_stride(all.chains, all.draws, target.data.size());
    std::vector<Variable> predicted = target.observed;
    std::vector<Variable> assessed = target.observed;
    NetcdfFile::Group predictive;
    NetcdfFile::Group likelihood;
    if (stride) {
        const NetcdfFile::Sample some{all.chains, (all.draws - 1) / *stride + 1, *stride};
        // A potential has no predictions, and one log likelihood.
        predictive = add_assessed(file, "posterior_predictive", predicted, {Axis{}}, some);
        likelihood = add_assessed(file, "log_likelihood", assessed, {}, some);
    }

    // The workers take a chain each, and this thread writes what they found.
    std::vector<std::optional<Assessment>> assessments(workers.size());
    for (std::size_t first = 0; first < all.chains; first += workers.size()) {
        const std::size_t count = std::min(workers.size(), all.chains - first);
        workers.each(count, [&](std::size_t i, std::size_t) {
            if (!assessments[i])
                assessments[i].emplace(target, stride);
            assessments[i]->compute(folder / log_name(first + i), sampling.tally(),
                                    Random(request.options.seed, first + i, predictive_stream));
        });
        for (std::size_t i = 0; i < count; ++i) {
            file.write(sample_stats, first + i, 0, assessments[i]->log_posterior());
            if (stride) {
                file.write(predictive, first + i, 0, assessments[i]->predictive());
                file.write(likelihood, first + i, 0, assessments[i]->likelihood());
            }
        }
    }
    file.close();
}

} // namespace bip
