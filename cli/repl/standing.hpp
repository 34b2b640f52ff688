// How a session's model stands: what it waits for, its faults, and the check's word on it.
#pragma once

#include "cli/repl/session.hpp"

namespace bip::repl {

struct Standing {
    explicit Standing(const Session& session);

    // Whether it has unknowns and data, and every name is defined.
    bool is_whole() const;

    Problem problem;
    Diagnostics awaited; // further statements could mend these
    Diagnostics faults;
    std::optional<Certificate> certificate; // of the statements that wait for nothing
};

// Throws a Refusal if `after` has a fault that `before` has not. `key` is that of the changed statement.
void require_no_new_fault(const Standing& after, const Session& before, std::string_view key);

// The priors that have been described, by name.
using Described = std::map<std::string, Hash>;

// A line for each prior that differs from the one described, then what is awaited, or the verdict.
std::string standing_text(const Standing& standing, Described& described);

} // namespace bip::repl
