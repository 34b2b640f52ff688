// The manual, entry by entry: for `bip help`, the prompt and the editor.
#pragma once

#include "grammar/diagnostic.hpp"

namespace bip {

struct Builtin;

struct ManualEntry {
    std::string name;
    std::string_view family;
    std::string form; // `normal(mean = 0, sd = 1)`
    std::string_view meaning;
    std::string_view example;
    const Builtin* builtin = nullptr;
};

// The statements, the constants and symbols, then the built-ins and spaces.
std::span<const ManualEntry> manual();

// `min` has two entries, and an unknown name none.
std::vector<const ManualEntry*> entries_for(std::string_view name);

// Each name that has an entry, once.
std::vector<std::string> help_topics();

// What a parameter accepts, in words: "a number, free of unknowns; 1 if left out".
std::string describe_parameter(const Builtin& builtin, std::size_t position);

// These two are broken to `width` columns, and end in a newline. A width of 0 stands for the usual one.
std::string help_overview(std::size_t width = 0);
// The error suggests a near name, which may be one of the caller's `other_names`.
Result<std::string> help_on(std::string_view name, std::size_t width = 0,
                            std::span<const std::string> other_names = {});

} // namespace bip
