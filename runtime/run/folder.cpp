#include "runtime/run/folder.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <ranges>

namespace bip {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view lock_name = ".bip-lock";
constexpr std::string_view record_name = "run.json";

[[noreturn]] void refuse(const fs::path& folder, std::string_view cause) {
    throw std::runtime_error(fmt::format("cannot write the run to {}: {}", folder.string(), cause));
}

[[noreturn]] void refuse_as_busy(const fs::path& folder) {
    refuse(folder, "another run is writing there");
}

bool is_present(const fs::path& path) {
    return fs::exists(fs::symlink_status(path));
}

bool stays_inside(const fs::path& name) {
    return name.has_filename() && name.is_relative() && !std::ranges::contains(name, fs::path(".."));
}

// The files of the run that `folder` holds; nothing if it has no run.json of bip's.
std::optional<std::vector<std::string>> files_of_run(const fs::path& folder) {
    if (!fs::is_regular_file(folder / record_name))
        return std::nullopt;
    const auto record = nlohmann::json::parse(std::ifstream(folder / record_name), nullptr, false);
    if (!record.contains("program") || record["program"] != "bip" || !record.contains("files"))
        return std::nullopt;
    std::vector<std::string> files;
    for (const auto& name : record["files"])
        if (name.is_string() && stays_inside(name.get<std::string>()))
            files.push_back(name.get<std::string>());
    return files;
}

// A run is whole once its run.json is in staging. These steps can be repeated from any point, so the next run
// finishes them if this one is killed. The folder has no run.json while it holds parts of two runs.
void move_into_place(const fs::path& folder) {
    const fs::path staging = folder / staging_name;
    const auto files = files_of_run(staging);
    if (!files)
        return;
    for (const std::string& name : files_of_run(folder).value_or(std::vector<std::string>{}))
        if (!std::ranges::contains(*files, name) && fs::is_regular_file(folder / name))
            fs::remove(folder / name);
    fs::remove(folder / record_name);
    for (const std::string& name : *files)
        if (fs::exists(staging / name))
            fs::rename(staging / name, folder / name);
    fs::rename(staging / record_name, folder / record_name);
}

std::string stem_of(const fs::path& model_path) {
    std::string stem = model_path.has_stem() ? model_path.stem().string() : "model";
    std::ranges::replace(stem, '\\', '_');
    return stem;
}

// Making a folder succeeds for one process only, so runs that start together get different names.
fs::path make_free_folder(const fs::path& model_path) {
    const std::string stem = stem_of(model_path);
    for (std::size_t number = 1;; ++number) {
        fs::path folder = number == 1 ? stem + ".out" : fmt::format("{}-{}.out", stem, number);
        if (!is_present(folder) && fs::create_directory(folder))
            return folder;
    }
}

} // namespace

void inspect_folder(const std::optional<fs::path>& named) {
    if (named && named->empty())
        throw std::runtime_error("the name of the run's folder is empty");
    if (named && named->string().contains('\\'))
        refuse(*named, "the netCDF library cannot write to a path with a backslash");
    const fs::path folder = named.value_or(fs::current_path());
    fs::path nearest = fs::absolute(folder);
    while (!is_present(nearest))
        nearest = nearest.parent_path();
    if (!fs::is_directory(nearest))
        refuse(folder, nearest.string() + " is not a folder");
    if (::access(nearest.c_str(), W_OK | X_OK) != 0)
        refuse(folder, std::generic_category().message(errno));
    // In `missing/../there`, making the first folder would reveal the last.
    const fs::path real = fs::weakly_canonical(folder);
    if (!named || !fs::exists(real) || fs::is_empty(real))
        return;

    const bool has_lock = fs::exists(real / lock_name);
    if (!has_lock && !fs::is_directory(real / staging_name) && !files_of_run(real))
        refuse(folder, "it is not empty, and holds no run of bip's; name a new or empty folder");
    if (has_lock && !File(real / lock_name, File::Mode::write).try_lock())
        refuse_as_busy(folder);
}

std::optional<fs::path> latest_request(const fs::path& folder) {
    for (const fs::path& place : {folder / staging_name, folder})
        if (fs::is_regular_file(place / request_name))
            return place / request_name;
    return std::nullopt;
}

std::vector<fs::path> default_folders(const fs::path& model_path) {
    const std::string stem = stem_of(model_path);
    std::vector<fs::path> folders;
    for (const fs::directory_entry& entry : fs::directory_iterator(".")) {
        const std::string name = entry.path().stem();
        const bool is_numbered = name.starts_with(stem + '-') && name.size() > stem.size() + 1 &&
                                 name.find_first_not_of("0123456789", stem.size() + 1) == std::string::npos;
        if (entry.path().extension() == ".out" && (name == stem || is_numbered))
            folders.push_back(entry.path().filename());
    }
    return folders;
}

RunFolder::RunFolder(const std::optional<fs::path>& named, const fs::path& model_path) {
    inspect_folder(named);
    try {
        if (named) {
            for (const fs::path& part : *named) {
                path_ /= part;
                if (!fs::exists(path_) && fs::create_directory(path_))
                    created_.push_back(path_);
            }
        } else {
            path_ = make_free_folder(model_path);
            created_.push_back(path_);
        }
        claim();
    } catch (...) {
        release();
        throw;
    }
}

void RunFolder::claim() {
    if (!lock_.emplace(path_ / lock_name, File::Mode::write).try_lock()) {
        lock_.reset();
        refuse_as_busy(path_);
    }
    move_into_place(path_);
}

// The request marks staging as a run to resume, so it goes first and comes last.
void RunFolder::stage_afresh() {
    is_staged_ = true;
    fs::remove(staging() / request_name);
    fs::remove_all(staging());
    fs::create_directories(staging() / "log");
}

void RunFolder::stage_latest_logs() {
    if (fs::exists(staging() / request_name)) {
        is_staged_ = keeps_logs_ = true;
        clear_outputs();
        return;
    }
    const auto files = files_of_run(path_);
    stage_afresh();
    for (const std::string& name : files.value_or(std::vector<std::string>{}))
        if (fs::path(name).parent_path() == "log" && name != request_name && fs::exists(path_ / name))
            fs::copy_file(path_ / name, staging() / name);
}

void RunFolder::clear_outputs() const {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staging(), ignored))
        if (entry.path().extension() == ".draft" ||
            (entry.path().parent_path() == staging() && entry.is_regular_file(ignored)))
            fs::remove(entry, ignored);
}

fs::path RunFolder::staging() const {
    return path_ / staging_name;
}

std::vector<std::string> RunFolder::staged_files() const {
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staging()))
        if (entry.is_regular_file())
            names.push_back(entry.path().lexically_relative(staging()).string());
    std::ranges::sort(names);
    return names;
}

std::uint64_t RunFolder::staged_bytes() const {
    std::uint64_t bytes = 0;
    if (fs::exists(staging()))
        for (const std::string& name : staged_files())
            bytes += fs::file_size(staging() / name);
    return bytes;
}

// All that can fail for want of space comes before the earlier run is touched.
void RunFolder::publish(std::string_view run_json) {
    const auto earlier = files_of_run(path_);
    std::vector<std::string> names = staged_files();
    if (earlier)
        for (const std::string& name : names)
            File(staging() / name, File::Mode::read).flush_to_disk();

    // A file of the user's that has the name of one of ours is moved aside.
    if (!earlier)
        names.emplace_back(record_name);
    for (const std::string& name : names) {
        const fs::path place = path_ / name;
        if (fs::create_directories(place.parent_path()))
            created_.push_back(place.parent_path());
        if (!is_present(place) ||
            (earlier && std::ranges::contains(*earlier, name) && !fs::is_directory(place)))
            continue;
        fs::path aside = place;
        while (is_present(aside))
            aside += ".kept";
        fs::rename(place, aside);
    }
    write_text(staging() / record_name, run_json);
    if (earlier)
        File(staging() / record_name, File::Mode::read).flush_to_disk();
    created_.clear();
    move_into_place(path_);
}

// Removing a folder fails, as it should, if anything else is in it by now.
void RunFolder::release() noexcept {
    std::error_code ignored;
    if (lock_) {
        const bool holds_a_run =
            fs::exists(staging() / request_name, ignored) && (keeps_logs_ || !is_staged_);
        if (fs::exists(staging() / record_name, ignored))
            created_.clear();
        else if (!holds_a_run)
            fs::remove_all(staging(), ignored);
        else if (is_staged_)
            clear_outputs();
        fs::remove(path_ / lock_name, ignored);
        lock_.reset();
    }
    for (const fs::path& folder : created_ | std::views::reverse)
        fs::remove(folder, ignored);
}

} // namespace bip
