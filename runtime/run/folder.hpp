// The folder of a run: choosing it, holding it against other runs, and putting a finished run in its place.
#pragma once

#include "runtime/run/file.hpp"

#include <optional>
#include <vector>

namespace bip {

// Throws std::runtime_error if a run could not write there. It changes nothing.
void inspect_folder(const std::optional<std::filesystem::path>& named);

constexpr std::string_view staging_name = "bip-unfinished";
constexpr std::string_view request_name = "log/request.json";
constexpr std::string_view solvers_name = "log/solvers.json";

// The request of the folder's latest run, finished or not.
std::optional<std::filesystem::path> latest_request(const std::filesystem::path& folder);

// The folders here that have the names which runs of this model get without -o.
std::vector<std::filesystem::path> default_folders(const std::filesystem::path& model_path);

// A run is written in a staging folder inside its own. Unless it is published or kept, all that it made is
// removed.
class RunFolder {
public:
    // The folder named by -o, or else the first free one of MODEL.out, MODEL-2.out, and so on.
    RunFolder(const std::optional<std::filesystem::path>& named, const std::filesystem::path& model_path);
    RunFolder(const RunFolder&) = delete;
    RunFolder& operator=(const RunFolder&) = delete;
    ~RunFolder() { release(); }

    const std::filesystem::path& path() const { return path_; }
    std::filesystem::path staging() const;

    // Staging then holds an empty log folder, or else the logs of the latest run.
    void stage_afresh();
    void stage_latest_logs();
    // The logs stay if the run fails from now on.
    void keep_logs() { keeps_logs_ = true; }
    bool keeps_logs() const { return keeps_logs_; }

    // The files in staging, relative to it. run.json must list them under "files".
    std::vector<std::string> staged_files() const;
    std::uint64_t staged_bytes() const;

    // Adds run.json to the staged files, and moves them in place of an earlier run's.
    void publish(std::string_view run_json);

private:
    void claim();
    void clear_outputs() const;
    void release() noexcept;

    std::filesystem::path path_;
    std::vector<std::filesystem::path> created_; // outermost first
    std::optional<File> lock_;
    bool is_staged_ = false; // by this run
    bool keeps_logs_ = false;
};

} // namespace bip
