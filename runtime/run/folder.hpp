// The folder of a run: choosing it, holding it against other runs, and putting a finished run in its place.
#pragma once

#include "runtime/run/file.hpp"

#include <optional>
#include <vector>

namespace bip {

// Throws std::runtime_error if a run could not write there. It changes nothing.
void inspect_folder(const std::optional<std::filesystem::path>& named);

// A run is written in a staging folder inside its own. Unless it is published, all that it made is removed.
class RunFolder {
public:
    // The folder named by -o, or else the first free one of MODEL.out, MODEL-2.out, and so on.
    RunFolder(const std::optional<std::filesystem::path>& named, const std::filesystem::path& model_path);
    RunFolder(const RunFolder&) = delete;
    RunFolder& operator=(const RunFolder&) = delete;
    ~RunFolder() { release(); }

    const std::filesystem::path& path() const { return path_; }
    std::filesystem::path staging() const;

    // The files in staging, relative to it. run.json must list them under "files".
    std::vector<std::string> staged_files() const;

    // Adds run.json to the staged files, and moves them in place of an earlier run's.
    void publish(std::string_view run_json);

private:
    void claim();
    void release() noexcept;

    std::filesystem::path path_;
    std::vector<std::filesystem::path> created_; // outermost first
    std::optional<File> lock_;
};

} // namespace bip
