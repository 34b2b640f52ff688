#include "runtime/run/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

namespace bip {

File::File(std::filesystem::path path, Mode mode)
    : path_(std::move(path)),
      descriptor_(
          ::open(path_.c_str(), O_CLOEXEC | (mode == Mode::read ? O_RDONLY : O_RDWR | O_CREAT), 0666)) {
    if (descriptor_ < 0)
        fail(mode == Mode::read ? "read" : "write");
}

File::~File() {
    if (descriptor_ >= 0)
        ::close(descriptor_);
}

std::uint64_t File::size() const {
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0)
        fail("read");
    return static_cast<std::uint64_t>(status.st_size);
}

void File::read(std::uint64_t offset, std::span<std::byte> bytes) const {
    for (std::size_t done = 0; done < bytes.size();) {
        errno = ENODATA;
        const ssize_t count =
            ::pread(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
        if (count > 0)
            done += static_cast<std::size_t>(count);
        else if (errno != EINTR)
            fail("read");
    }
}

void File::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t count =
            ::pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
        if (count >= 0)
            done += static_cast<std::size_t>(count);
        else if (errno != EINTR)
            fail("write");
    }
}

void File::truncate(std::uint64_t size) const {
    if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0)
        fail("write");
}

bool File::try_lock() const {
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK)
            return false;
        fail("lock");
    }
    struct stat status{};
    return ::fstat(descriptor_, &status) == 0 && status.st_nlink > 0;
}

void File::flush_to_disk() const {
    if (::fdatasync(descriptor_) != 0)
        fail("write");
}

void File::close() {
    if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR)
        fail("write");
}

void File::fail(std::string_view action) const {
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(),
                            fmt::format("cannot {} {}", action, path_.string()));
}

void write_text(const std::filesystem::path& path, std::string_view text) {
    const std::filesystem::path draft = path.string() + ".draft";
    File file(draft, File::Mode::write);
    if (file.size() > 0)
        file.truncate(0);
    file.write(0, std::as_bytes(std::span(text)));
    file.close();
    std::filesystem::rename(draft, path);
}

} // namespace bip
