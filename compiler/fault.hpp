// A diagnostic on its way out of a deep recursion. It never crosses a library's interface: see `catching`.
#pragma once

#include "grammar/diagnostic.hpp"

#include <exception>

namespace bip {

class Fault : public std::exception {
public:
    explicit Fault(Diagnostic found) : diagnostic(std::move(found)) {}
    const char* what() const noexcept override { return diagnostic.message.c_str(); }

    Diagnostic diagnostic;
};

[[noreturn]] inline void fail(Span span, std::string message, std::string help = {}) {
    throw Fault({.message = std::move(message), .span = span, .help = std::move(help)});
}

// For code that does not know the place: whoever does, adds it.
[[noreturn]] inline void fail(std::string message, std::string help = {}) {
    throw Fault({.message = std::move(message), .help = std::move(help)});
}

// The result's value; its diagnostic is raised, at `span` if it has no place of its own.
template <typename T>
T or_fail(Result<T> result, Span span) {
    if (result)
        return *std::move(result);
    result.error().span = result.error().span.value_or(span);
    throw Fault(std::move(result.error()));
}

template <typename Work>
auto catching(Work work) -> Result<decltype(work())> {
    try {
        return work();
    } catch (Fault& fault) {
        return std::unexpected(std::move(fault.diagnostic));
    }
}

} // namespace bip
