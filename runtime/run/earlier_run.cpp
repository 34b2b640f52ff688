#include "runtime/run/earlier_run.hpp"

#include "compiler/fault.hpp"
#include "runtime/equations/solver_record.hpp"
#include "runtime/run/chain_log.hpp"
#include "runtime/run/folder.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <fstream>

namespace bip {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

[[noreturn]] void refuse_to_resume(const fs::path& folder, std::string_view cause) {
    fail(fmt::format("cannot resume the run in {}: {}", folder.string(), cause),
         "without --resume, a new run starts");
}

template <typename Use>
auto with_json(const fs::path& folder, const fs::path& path, Use use) {
    try {
        return use(Json::parse(std::ifstream(path)));
    } catch (const Json::exception&) {
        refuse_to_resume(folder, path.string() + " is damaged");
    }
}

template <typename Use>
auto with_request(const fs::path& folder, const fs::path& path, Use use) {
    return with_json(folder, path, [&](const Json& record) {
        if (record.at("format") > folder_format)
            refuse_to_resume(folder, "it was written by a later version of bip");
        return use(record);
    });
}

std::optional<std::size_t> count_or_none(const Json& value) {
    return value.is_null() ? std::nullopt : std::optional(value.get<std::size_t>());
}

Json value_in(const Json& record, const char* pointer) {
    const Json::json_pointer place(pointer);
    return record.contains(place) ? record.at(place) : Json();
}

// Another version may describe the same plan in other words, and so give it another hash.
bool has_same_plan(const Json& then, const Json& now) {
    const auto agrees = [&](const char* pointer) {
        return value_in(then, pointer) == value_in(now, pointer);
    };
    return agrees("/state_size") && agrees("/quadrature/pieces") &&
           (!then.contains("plan_hash") || !agrees("/version") || agrees("/plan_hash"));
}

EarlierRun earlier_run(const fs::path& folder, const Json& record) {
    const Json& asked = record.at("asked");
    EarlierRun run{.options = {.chains = record.at("chains"),
                               .seed = record.at("seed"),
                               .ess = asked.at("ess"),
                               .draws = count_or_none(asked.at("draws")),
                               .warm_up = count_or_none(asked.at("warmup")),
                               .folder = folder},
                   .model_text = record.at("model"),
                   .prior_only = record.at("prior_only"),
                   .forced = record.at("forced")};
    record.at("set").get_to(run.assignments);
    record.at("init").get_to(run.starts);
    if (const std::string sampler = record.at("sampler_asked"); !sampler.empty())
        run.sampler = sampler;
    return run;
}

} // namespace

Result<std::vector<EarlierRun>> earlier_runs(const std::optional<fs::path>& named,
                                             const fs::path& model_path) {
    return catching([&] {
        std::multimap<fs::file_time_type, EarlierRun, std::greater<>> runs;
        for (const fs::path& folder : named ? std::vector{*named} : default_folders(model_path))
            if (const std::optional<fs::path> request = latest_request(folder))
                runs.emplace(fs::last_write_time(*request),
                             with_request(folder, *request, std::bind_front(earlier_run, folder)));
        return runs | std::views::values | std::ranges::to<std::vector>();
    });
}

void require_same_run(const fs::path& folder, const fs::path& earlier_request, std::string_view request) {
    const Json now = Json::parse(request);
    with_request(folder, earlier_request, [&](const Json& then) {
        const auto differs = [&](const char* pointer) {
            return value_in(then, pointer) != value_in(now, pointer);
        };
        for (const auto& [path, checksum] : then.at("checksums").items())
            if (now["checksums"].value(path, checksum) != checksum)
                refuse_to_resume(folder, fmt::format("the data file {} has changed", path));
        if (differs("/model_hash"))
            refuse_to_resume(folder, differs("/set") ? "the model has changed, since it ran with --set " +
                                                           then.at("set").dump()
                                                     : "the model has changed");
        for (const auto& [pointer, flag] : {std::pair{"/seed", "--seed"},
                                            {"/chains", "--chains"},
                                            {"/asked/warmup", "--warmup"},
                                            {"/prior_only", "--prior"},
                                            {"/init", "--init"},
                                            {"/sampler", "--sampler"}})
            if (const Json earlier = value_in(then, pointer); differs(pointer))
                refuse_to_resume(folder, earlier.is_null() || earlier == false || earlier.empty()
                                             ? fmt::format("it ran without {}", flag)
                                             : fmt::format("it ran with {} {}", flag,
                                                           earlier == true ? "" : earlier.dump()));
        if (!has_same_plan(then, now))
            refuse_to_resume(folder,
                             "its meshes or its sampler's moves are not those chosen now, as can happen "
                             "with another kind of processor, build or solver");
    });
}

void require_same_solvers(const fs::path& folder, const fs::path& earlier_answers, SolverRecord& solvers) {
    if (!fs::exists(earlier_answers))
        return;
    std::vector<SolverAnswer> answers;
    with_json(folder, earlier_answers, [&](const Json& list) {
        for (const Json& answer : list)
            answers.push_back({answer.at("solver"), answer.at("input"), answer.at("output")});
    });
    if (const std::optional<std::string> solver = solvers.changed_since(answers))
        refuse_to_resume(folder, *solver + " now gives other answers");
    solvers.restart(std::move(answers));
}

} // namespace bip
