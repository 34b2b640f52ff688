// An open file. Every failure is a std::system_error that names the file and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace bip {

class File {
public:
    enum class Mode { read, write }; // `write` also reads, and creates the file if it is missing

    File(std::filesystem::path path, Mode mode);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    std::uint64_t size() const;

    // Threads may call these two at once.
    void read(std::uint64_t offset, std::span<std::byte> bytes) const;
    void write(std::uint64_t offset, std::span<const std::byte> bytes) const;

    void truncate(std::uint64_t size) const;

    // False if another holds the lock, or has deleted the file. A lock ends with its File, or its process.
    bool try_lock() const;
    void flush_to_disk() const;
    // Network file systems may report a full disk only here.
    void close();

private:
    [[noreturn]] void fail(std::string_view action) const;

    std::filesystem::path path_;
    int descriptor_;
};

// The file appears whole, or not at all.
void write_text(const std::filesystem::path& path, std::string_view text);

} // namespace bip
