// Each name in a model's text, and what it refers to.
#pragma once

#include "cli/assist/outline.hpp"

namespace bip::lsp {

struct Mention {
    enum class Kind { keyword, name, parameter, builtin, argument, column, undefined };

    Kind kind = Kind::undefined;
    syntax::Name name;
    std::optional<Span> definition;   // of a name or a parameter: where it is introduced
    const Builtin* builtin = nullptr; // that is called, or whose argument this is; null for a constant
    Span expression;                  // whose value it stands for: all of `d.y`, for `y`
};

// In the order of the text. A statement that does not parse has only its keyword and its name.
std::vector<Mention> mentions_in(const Outline& outline);

// The mention that the cursor is in or just after, or null.
const Mention* mention_at(std::span<const Mention> mentions, std::uint32_t offset);

// The definition and all its uses.
std::vector<Span> uses_of(std::span<const Mention> mentions, Span definition);

// The places to write `name` in. It is refused if any name would then mean something else.
Result<std::vector<Span>> renaming(const Sources& sources, std::uint32_t offset, const std::string& name);

} // namespace bip::lsp
