// What may be typed next, for the prompt and the editor.
#pragma once

#include "cli/assist/cursor.hpp"

#include <filesystem>

namespace bip {

struct Builtin;
struct Data;
struct Problem;

struct Candidate {
    enum class Kind { keyword, argument, parameter, name, constant, builtin, space, column, file, folder };

    std::string text; // an argument's ends in " = ", and a folder's in "/"
    Kind kind = Kind::name;
    std::string detail; // a type or a signature
};

// Each candidate replaces the text from `begin` to the cursor, and starts with it. The likeliest come first.
struct Completion {
    std::size_t begin = 0;
    std::vector<Candidate> candidates;
};

// Names and tables come from `model`, which may have faults.
Completion complete(std::string_view before_cursor, const Problem& model, Lines lines);

// The paths from `folder` that start with `typed`. Hidden files need their dot.
std::vector<Candidate> path_candidates(std::string_view typed, const std::filesystem::path& folder);

// As for a type: "a vector of 3".
std::string describe(const Data& data);

// The parameter of the built-in that the cursor's argument is for.
std::optional<std::size_t> parameter_at(const OpenCall& call, const Builtin& builtin);

} // namespace bip
