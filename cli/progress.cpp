#include "cli/progress.hpp"

#include "cli/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bip {

std::string with_bar(const std::string& text, double fraction, std::size_t width) {
    constexpr std::size_t bar = 24;
    if (text.size() + bar + 1 > width)
        return text.substr(0, width);
    const auto done = static_cast<std::size_t>(std::clamp(fraction, 0.0, 1.0) * bar);
    return fmt::format("{:█<{}}{:░<{}} {}", "", done, "", bar - done, text);
}

ProgressDisplay::~ProgressDisplay() {
    if (drawn_)
        std::fputs("\r\x1b[K", stderr);
}

void ProgressDisplay::show(const std::function<std::string(std::size_t width)>& line) {
    using namespace std::chrono_literals;
    constexpr std::size_t log_width = 100;
    const std::size_t width = terminal_width();
    const auto now = std::chrono::steady_clock::now();
    if (now - last_ < (width > 0 ? 50ms : 5000ms) && (drawn_ || width == 0))
        return;
    last_ = now;
    drawn_ = width > 0;
    if (drawn_)
        fmt::print(stderr, "\r{}\x1b[K", line(width - 1));
    else
        fmt::print(stderr, "{}\n", line(log_width));
}

} // namespace bip
