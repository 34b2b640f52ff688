// The prompt in a pseudo-terminal.
#pragma once

#include "tests/cli/shell.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

namespace bip::testing {

// Bare `bip`, with the folder as its home. It starts at the first prompt.
class Terminal {
public:
    static constexpr std::string_view prompt = "bip> ";

    explicit Terminal(const ScratchFolder& folder) {
        const std::string home = "HOME=" + folder.path.string();
        const std::array<const char*, 4> environment{home.c_str(), "TERM=xterm", "NO_COLOR=1", nullptr};
        const winsize size{.ws_row = 40, .ws_col = 160};
        child_ = forkpty(&descriptor_, nullptr, nullptr, &size);
        if (child_ < 0)
            throw std::runtime_error("cannot open a pseudo-terminal");
        if (child_ == 0) {
            if (chdir(folder.path.c_str()) == 0)
                execle(BIP_PROGRAM, "bip", nullptr, environment.data());
            _exit(127);
        }
        wait_for(prompt);
    }
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;
    ~Terminal() {
        if (child_ > 0) {
            kill(child_, SIGKILL);
            waitpid(child_, nullptr, 0);
        }
        close(descriptor_);
    }

    void type(std::string_view keys) const {
        if (std::cmp_not_equal(write(descriptor_, keys.data(), keys.size()), keys.size()))
            throw std::runtime_error("cannot type");
    }

    // What is shown up to the end of this text.
    std::string wait_for(std::string_view text) {
        while (!shown_.contains(text))
            if (!read_more())
                throw std::runtime_error(fmt::format("never saw `{}`, only:\n{}", text, shown_));
        const std::size_t length = shown_.find(text) + text.size();
        std::string seen = shown_.substr(0, length);
        shown_.erase(0, length);
        return seen;
    }

    // Types the keys and Return, and gives what is shown between that line and the next prompt.
    std::string enter(std::string_view keys, std::string_view next = prompt) {
        type(std::string(keys) + "\r");
        wait_for("\n");
        const std::string answer = wait_for(next);
        return answer.substr(0, answer.size() - next.size());
    }

    int wait_for_exit() {
        while (read_more()) {
        }
        int status = 0;
        waitpid(std::exchange(child_, 0), &status, 0);
        return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }

private:
    // False once the program has closed the terminal. Only a hang meets the limit.
    bool read_more() {
        constexpr int patience_ms = 300'000;
        pollfd watched{.fd = descriptor_, .events = POLLIN};
        if (poll(&watched, 1, patience_ms) != 1)
            throw std::runtime_error("the prompt hangs after:\n" + shown_);
        std::array<char, 4096> bytes{};
        const ssize_t count = read(descriptor_, bytes.data(), bytes.size());
        if (count > 0)
            shown_.append(bytes.data(), static_cast<std::size_t>(count));
        std::erase(shown_, '\r');
        return count > 0;
    }

    int descriptor_ = -1;
    pid_t child_ = 0;
    std::string shown_;
};

} // namespace bip::testing
