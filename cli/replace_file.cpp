#include "cli/replace_file.hpp"

#include "runtime/run/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace bip {
namespace {

namespace fs = std::filesystem;

void require(bool done) {
    if (!done)
        throw std::system_error(errno, std::generic_category());
}

// A file of a fresh name beside the target, which is removed unless it has been renamed.
struct Draft {
    std::string path;

    explicit Draft(const fs::path& target) : path(target.parent_path() / ".bip-draft-XXXXXX") {
        const int descriptor = ::mkstemp(path.data());
        require(descriptor >= 0);
        ::close(descriptor);
    }
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft() { ::unlink(path.c_str()); }
};

// What lies past the old end is written first, so a full disk stops the writing before an old byte is lost.
void write_in_place(const fs::path& path, std::string_view text) {
    File file(path, File::Mode::write);
    const auto bytes = std::as_bytes(std::span(text));
    const std::uint64_t old_size = file.size();
    const std::size_t overlap = std::min<std::size_t>(old_size, bytes.size());
    try {
        file.write(overlap, bytes.subspan(overlap));
        file.flush_to_disk();
    } catch (const std::system_error&) {
        file.truncate(old_size);
        throw;
    }
    file.write(0, bytes.first(overlap));
    file.truncate(bytes.size());
    file.flush_to_disk();
    file.close();
}

void replace(const fs::path& target, const struct stat& status, std::string_view text) {
    require(::faccessat(AT_FDCWD, target.c_str(), W_OK, AT_EACCESS) == 0);
    const Draft draft(target);
    write_in_place(draft.path, text);
    // A new file cannot take over hard links, an access list or another's ownership. The draft is then only a
    // copy, which outlives a crash.
    const bool listed = ::getxattr(target.c_str(), "system.posix_acl_access", nullptr, 0) > 0;
    if (status.st_nlink > 1 || listed || ::chown(draft.path.c_str(), status.st_uid, status.st_gid) != 0) {
        write_in_place(target, text);
        return;
    }
    require(::chmod(draft.path.c_str(), status.st_mode & ALLPERMS) == 0);
    fs::rename(draft.path, target);
}

} // namespace

Result<void> replace_file(const fs::path& path, std::string_view text) {
    const auto failure = [&](std::string_view cause) {
        return std::unexpected(
            Diagnostic{.message = fmt::format("cannot write {}: {}", path.string(), cause)});
    };
    try {
        struct stat status{};
        if (::stat(path.c_str(), &status) != 0)
            write_in_place(path, text);
        else if (S_ISREG(status.st_mode))
            replace(fs::canonical(path), status, text);
        else
            return failure("it is not a plain file");
        return {};
    } catch (const std::system_error& error) {
        return failure(error.code().message());
    }
}

} // namespace bip
