// The protocol's incoming messages: headers with a Content-Length, an empty line, and that many bytes.
#pragma once

#include <optional>
#include <string>

namespace bip::lsp {

// Bytes that are not a message are skipped, up to the next header.
class Inbox {
public:
    explicit Inbox(int descriptor) : descriptor_(descriptor) {}

    // Waits for the next body; nothing at the end of the input.
    std::optional<std::string> next();

    // Whether another message is here, or arrives within a moment.
    bool has_more();

private:
    bool holds_message();
    bool fill(int patience);

    int descriptor_;
    std::string buffer_;
    std::optional<std::size_t> length_; // of the body that the buffer starts with
};

} // namespace bip::lsp
