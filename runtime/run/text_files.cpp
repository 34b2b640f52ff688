// summary.csv, run.json, log/request.json and log/solvers.json.
#include "runtime/equations/solver_record.hpp"
#include "runtime/run/chain_log.hpp"
#include "runtime/run/outputs.hpp"
#include "runtime/run/version.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace bip {
namespace {

using OrderedJson = nlohmann::ordered_json;

// A leading apostrophe keeps a spreadsheet from running the text as a formula.
std::string csv_cell(const std::string& text) {
    std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
    for (const char character : text)
        cell.append(character == '"' ? 2 : 1, character);
    return cell.find_first_of(",\"\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

OrderedJson parsed(const std::string& text) {
    return text.empty() ? OrderedJson::object() : OrderedJson::parse(text);
}

OrderedJson count_or_null(std::optional<std::size_t> count) {
    return count ? OrderedJson(*count) : OrderedJson();
}

std::string text_of(const OrderedJson& record) {
    return record.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
}

OrderedJson request_record(const RunRequest& request) {
    const auto& [target, options, subject] = request;
    OrderedJson record{{"program", "bip"},
                       {"format", folder_format},
                       {"version", version()},
                       {"model_path", subject.model_path.string()},
                       {"model", subject.model_text},
                       {"set", subject.assignments},
                       {"checksums", subject.checksums},
                       {"forced", subject.forced},
                       {"seed", options.seed},
                       {"chains", options.chains},
                       {"asked",
                        {{"ess", options.ess},
                         {"draws", count_or_null(options.draws)},
                         {"warmup", count_or_null(options.warm_up)}}},
                       {"sampler", target.sampler},
                       {"sampler_reason", target.reason},
                       {"sampler_description", target.kernel->description()},
                       {"state_size", target.state_size},
                       {"quadrature", nullptr}};
    if (subject.meshes.pieces > 0)
        record["quadrature"] = {{"pieces", subject.meshes.pieces}, {"error", subject.meshes.error}};
    const OrderedJson details = parsed(subject.details_json);
    for (const auto& [key, value] : details.items())
        record.emplace(key, OrderedJson(value));
    return record;
}

// Each chain's share of accepted proposals; null if the kernel makes none.
OrderedJson acceptance_of(std::span<const Chain> chains) {
    OrderedJson shares = OrderedJson::array();
    for (const Chain& chain : chains)
        shares.push_back(static_cast<double>(chain.accepted) / static_cast<double>(chain.proposals));
    return shares;
}

} // namespace

std::string summary_csv(std::span<const Variable> variables, std::span<const EntrySummary> summaries,
                        bool forced) {
    std::string text = "name,index,mean,sd,q05,q25,q50,q75,q95,ess_bulk,ess_tail,r_hat\n";
    const auto out = std::back_inserter(text);
    auto row = summaries.begin();
    for (const Variable& variable : variables) {
        const std::string name = csv_cell(variable.name);
        for (std::size_t index = 1; index <= variable.size(); ++index, ++row) {
            fmt::format_to(out, "{},{}", name, index);
            for (const double value : {row->mean, row->sd, row->q05, row->q25, row->q50, row->q75, row->q95,
                                       row->ess_bulk, row->ess_tail, row->r_hat}) {
                text += ',';
                if (!std::isnan(value))
                    fmt::format_to(out, "{}", value);
            }
            text += '\n';
        }
    }
    // A comment to readers that know of comments, and a row of the right shape to the others.
    if (forced)
        fmt::format_to(out, "# {},0,,,,,,,,,,\n", forced_mark);
    return text;
}

std::string request_json(const RunRequest& request) {
    return text_of(request_record(request));
}

std::string solvers_json(const SolverRecord& solvers) {
    OrderedJson list = OrderedJson::array();
    for (const auto& [solver, input, output] : solvers.answers())
        list.push_back({{"solver", solver}, {"input", input}, {"output", output}});
    return list.dump(-1, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
}

std::string run_json(const RunRequest& request, const Sampling& sampling, const RunOutcome& outcome,
                     const std::vector<std::string>& files) {
    const Tally& tally = sampling.tally();
    OrderedJson record = request_record(request);
    record.update({{"converged", outcome.converged},
                   {"shortfall", outcome.shortfall},
                   {"min_ess", outcome.min_ess},
                   // JSON has no infinity.
                   {"max_r_hat", std::min(outcome.max_r_hat, std::numeric_limits<double>::max())},
                   {"warmup", tally.warm_up},
                   {"iterations", tally.iterations},
                   {"thinning", tally.thinning},
                   {"draws", outcome.draws},
                   {"acceptance", acceptance_of(tally.chains)},
                   {"divergences", outcome.divergences},
                   {"not_finite", outcome.not_finite},
                   {"threads", request.options.threads},
                   {"cpu_seconds", process_cpu_seconds()},
                   {"wall_seconds", outcome.wall_seconds},
                   {"sampling_cpu_seconds", request.subject.planning_cpu_seconds + sampling.cpu_seconds()},
                   {"files", files},
                   {"check", parsed(request.subject.check_json)}});
    for (const KernelEstimate& estimate : outcome.estimates)
        record.update({{estimate.name, estimate.value}, {estimate.name + "_se", estimate.standard_error}});
    return text_of(record);
}

} // namespace bip
