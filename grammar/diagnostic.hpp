// Messages to the user, as data, and the one place that renders them.
#pragma once

#include "grammar/source.hpp"

#include <expected>
#include <optional>
#include <span>

namespace bip {

enum class Severity { error, warning, note };

struct Diagnostic {
    std::string message;
    std::optional<Span> span;
    std::string label;              // printed beside the marked place
    std::vector<std::string> notes; // the rule that was broken
    std::string help;               // what to change
    Severity severity = Severity::error;
    std::string awaited; // what a further statement could supply, to mend it: a name, or `observe y`
};

using Diagnostics = std::vector<Diagnostic>;

template <typename T>
using Result = std::expected<T, Diagnostic>;

// A failed Result that has no place.
inline std::unexpected<Diagnostic> refusal(std::string message, std::string help = {}) {
    return std::unexpected(Diagnostic{.message = std::move(message), .help = std::move(help)});
}

// The message, its line with the place marked, its notes and its help. Ends in a newline.
std::string render(const Diagnostic& diagnostic, const Sources& sources, bool colour = false);

// The candidate that `name` is most likely a slip for, if any is near enough.
std::optional<std::string> nearest_name(std::string_view name, std::span<const std::string> candidates);

} // namespace bip
