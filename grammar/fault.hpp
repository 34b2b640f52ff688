// Why a statement did not parse, and how to tell its writer.
#pragma once

#include "grammar/diagnostic.hpp"

namespace bip::grammar {

enum class Problem {
    // What was expected.
    statement,
    name,
    equals,
    tilde,
    equals_or_tilde,
    expression,
    member,
    end_of_group,
    end_of_arguments,
    end_of_entries,
    end_of_statement,
    end_of_expression,
    // What is wrong with the marked text.
    open_string,
    number_out_of_range,
    chained_comparison,
    positional_after_named,
    too_deep,
};

struct Fault {
    Problem problem = Problem::statement;
    Span found;                  // a token; empty at the end of a line
    Span previous;               // the last token that was accepted
    std::optional<Span> bracket; // the innermost one still open
};

Diagnostic explain(const Fault& fault, const Sources& sources);

} // namespace bip::grammar
