#include "compiler/partial.hpp"

namespace bip {

std::optional<std::string> awaited_by(const Diagnostic& diagnostic, const Sources& sources) {
    constexpr std::string_view simulation = "`simulate` draws from the line `";
    const std::string& message = diagnostic.message;
    if (message.starts_with(simulation))
        return message.substr(simulation.size(), message.find(" …") - simulation.size());
    const std::string name(diagnostic.span ? text_of(sources, *diagnostic.span) : "");
    const bool awaits =
        message == "`" + name + "` is not defined" || message == "`" + name + "` is not an unknown";
    return awaits ? std::optional(name) : std::nullopt;
}

} // namespace bip
