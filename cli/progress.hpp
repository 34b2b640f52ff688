// How far long work has come, on standard error.
#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace bip {

// At most `width` characters: the text, after a bar if there is room.
std::string with_bar(const std::string& text, double fraction, std::size_t width);

// On a terminal one line is redrawn, and wiped at the end. A log gets a new line now and then.
class ProgressDisplay {
public:
    ProgressDisplay() = default;
    ProgressDisplay(const ProgressDisplay&) = delete;
    ProgressDisplay& operator=(const ProgressDisplay&) = delete;
    ~ProgressDisplay();

    void show(const std::function<std::string(std::size_t width)>& line);

private:
    std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
    bool drawn_ = false;
};

} // namespace bip
