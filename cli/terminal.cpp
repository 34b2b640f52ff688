#include "cli/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

namespace bip {

std::size_t terminal_width() {
    constexpr std::size_t usual = 80;
    winsize size{};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col == 0 ? usual : size.ws_col;
}

bool colour_is_welcome() {
    const char* const plain = secure_getenv("NO_COLOR");
    return plain == nullptr || *plain == '\0';
}

void report(const Diagnostic& diagnostic, const Sources& sources) {
    std::fflush(stdout);
    fmt::print(stderr, "{}", render(diagnostic, sources, terminal_width() > 0 && colour_is_welcome()));
}

void report_all(const Diagnostics& diagnostics, const Sources& sources) {
    for (const Diagnostic& diagnostic : diagnostics) {
        if (&diagnostic != &diagnostics.front())
            fmt::print(stderr, "\n");
        report(diagnostic, sources);
    }
}

} // namespace bip
