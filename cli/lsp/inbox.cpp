#include "cli/lsp/inbox.hpp"

#include "runtime/data/cell.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <utility>

namespace bip::lsp {
namespace {

constexpr std::size_t longest_header = 4096;
constexpr std::size_t longest_message = 1UZ << 28U;
constexpr int moment = 3; // milliseconds
constexpr int forever = -1;

std::optional<std::size_t> length_in(std::string_view header) {
    constexpr std::string_view field = "content-length:";
    const std::size_t at = formats::lower_case(header).rfind(field);
    if (at == std::string::npos)
        return std::nullopt;
    const std::string_view digits = formats::trimmed(header.substr(at + field.size()));
    std::size_t length = 0;
    if (std::from_chars(digits.begin(), digits.end(), length).ec != std::errc() || length > longest_message)
        return std::nullopt;
    return length;
}

} // namespace

bool Inbox::holds_message() {
    while (!length_) {
        const std::size_t end = buffer_.find("\r\n\r\n");
        if (end == std::string::npos) {
            buffer_.erase(0, buffer_.size() - std::min(buffer_.size(), longest_header));
            return false;
        }
        length_ = length_in(std::string_view(buffer_).substr(0, end));
        buffer_.erase(0, end + 4);
    }
    return buffer_.size() >= *length_;
}

bool Inbox::fill(int patience) {
    pollfd input{.fd = descriptor_, .events = POLLIN};
    std::array<char, 65536> block{};
    const int ready = ::poll(&input, 1, patience);
    const ssize_t count = ready > 0 ? ::read(descriptor_, block.data(), block.size()) : ready;
    if (count < 0)
        return errno == EINTR;
    buffer_.append(block.data(), static_cast<std::size_t>(count));
    return count > 0;
}

std::optional<std::string> Inbox::next() {
    while (!holds_message())
        if (!fill(forever))
            return std::nullopt;
    std::string body = buffer_.substr(0, *std::exchange(length_, std::nullopt));
    buffer_.erase(0, body.size());
    return body;
}

bool Inbox::has_more() {
    while (!holds_message())
        if (!fill(moment))
            return false;
    return true;
}

} // namespace bip::lsp
