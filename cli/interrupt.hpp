// Ctrl-C and SIGTERM as requests to stop, which long work polls.
#pragma once

namespace bip {

// At the prompt, ending the process would lose the session.
enum class SecondInterrupt { ends_process, is_ignored };

// Signals are caught while one lives. Scopes may nest.
class InterruptScope {
public:
    explicit InterruptScope(SecondInterrupt second);
    InterruptScope(const InterruptScope&) = delete;
    InterruptScope& operator=(const InterruptScope&) = delete;
    ~InterruptScope();

private:
    using Handler = void (*)(int);
    Handler outer_interrupt_;
    Handler outer_termination_;
};

// The last signal that was caught, or 0.
int caught_signal();
void forget_caught_signal();

} // namespace bip
