// The syntax tree: what was written, before any name is looked up.
#pragma once

#include "grammar/source.hpp"

#include <array>
#include <optional>

namespace bip::syntax {

struct Name {
    std::string text;
    Span span;
};

enum class Form {
    error,    // stands for text that did not parse
    number,   // text: the digits as written
    string,   // text: the contents, escapes resolved
    name,     // text
    list,     // [a, b]; children: the entries
    group,    // (a); one child
    function, // names: the parameters; one child, the body
    unary,    // text: "-" or "+"; one child
    binary,   // text: the operator; two children
    call,     // children: the callee, then the arguments; names: one for each argument, empty if positional
    index,    // children: the indexed value, then one for each axis
    range,    // only inside an index; `a:b` has two children, and a bare `:` none
    member,   // one child; names: the member
};

struct Expression {
    Form form = Form::error;
    Span span;
    std::string text;
    std::vector<Name> names;
    std::vector<Expression> children;
};

enum class Keyword { domain, basis, data, let, prior, forward, noise, observe, report };

inline constexpr std::array<std::string_view, 9> keyword_spellings{
    "domain", "basis", "data", "let", "prior", "forward", "noise", "observe", "report"};

// A faulty statement is kept if its keyword was read: its name stays defined, and its value is an error.
// The name is empty if the fault came before it.
struct Statement {
    Keyword keyword = Keyword::let;
    Span span;
    Name name;                          // empty for `observe`
    std::optional<Expression> space;    // prior u in SPACE
    std::optional<Expression> observed; // the left side of `observe`
    bool distributed = false;           // joined by `~`, not `=`
    Expression value;
};

struct File {
    std::vector<Statement> statements;
    std::vector<Span> comments;
};

std::string_view spelling(Keyword keyword);
std::optional<Keyword> keyword_spelt(std::string_view word);

} // namespace bip::syntax
