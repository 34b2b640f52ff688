// What is being written at the cursor, judged from the text before it, which need not parse.
#pragma once

#include "grammar/syntax.hpp"

namespace bip {

// What a line may be: a file has only statements, and the prompt takes both.
enum class Lines { statements, statements_or_expressions, expressions };

// The innermost call by name whose bracket is still open.
struct OpenCall {
    std::string_view callee;
    std::size_t positional = 0;          // how many arguments without names come before this one
    std::vector<std::string_view> named; // the names of the earlier arguments
    std::string_view argument;           // the name of this one, if it has one
};

// Its views are into the text.
struct Cursor {
    enum class Place {
        nowhere,    // in a comment or a number, at a name that is being defined, or where an operator is due
        line,       // a line's first word
        after_name, // of a prior, where `in` may stand
        space,      // after that `in`
        expression,
        member, // after a dot
        key,    // in the string of `d["…`
        string,
    };

    Place place = Place::nowhere;
    std::string_view word; // typed so far: the start of a name, or a string's contents
    std::optional<OpenCall> call;
    bool starts_item = false; // the word is the first of an argument of that call, or its value
    std::vector<std::string_view> parameters; // of the functions around the cursor
    std::vector<std::string_view> table;      // for a member or a key: `file.scan.` is {file, scan}
    bool wants_law = false;                   // straight after `~`
};

Cursor cursor_after(std::string_view text, Lines lines);

} // namespace bip
