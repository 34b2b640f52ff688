#include "cli/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>
#include <tuple>

namespace bip {
namespace {

// A signal handler can reach nothing but a global.
std::atomic<int> caught = 0;

void catch_once(int signal) {
    caught = signal;
    std::signal(signal, SIG_DFL);
}

void catch_always(int signal) {
    constexpr std::string_view advice = "\nbip stops as soon as it can; Ctrl-\\ quits at once\n";
    if (caught.exchange(signal) != 0)
        std::ignore = write(STDERR_FILENO, advice.data(), advice.size());
}

} // namespace

InterruptScope::InterruptScope(SecondInterrupt second)
    : outer_interrupt_(
          std::signal(SIGINT, second == SecondInterrupt::is_ignored ? catch_always : catch_once)),
      outer_termination_(std::signal(SIGTERM, catch_once)) {}

InterruptScope::~InterruptScope() {
    std::signal(SIGINT, outer_interrupt_);
    std::signal(SIGTERM, outer_termination_);
}

int caught_signal() {
    return caught;
}

void forget_caught_signal() {
    caught = 0;
}

} // namespace bip
