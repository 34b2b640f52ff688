// Parses a text for a test, and prints trees in a form that shows their shape.
#pragma once

#include "grammar/parse.hpp"

namespace bip::testing {

// `1 + f(a = x)` is `(+ 1 (call <a> f x))`.
inline std::string shape_of(const syntax::Expression& expression) {
    using syntax::Form;
    static constexpr std::array forms{"error", "", "",     "",      "list",  "group", "function",
                                      "",      "", "call", "index", "range", "member"};
    if (expression.form == Form::number || expression.form == Form::name)
        return expression.text;
    if (expression.form == Form::string)
        return '"' + expression.text + '"';
    std::string shape = '(' + expression.text + forms.at(static_cast<std::size_t>(expression.form));
    for (const syntax::Name& name : expression.names)
        shape += " <" + name.text + '>';
    for (const syntax::Expression& child : expression.children)
        shape += ' ' + shape_of(child);
    return shape + ')';
}

struct Parsed {
    Sources sources;
    Diagnostics diagnostics;
    syntax::File file;

    explicit Parsed(std::string text)
        : sources{{"m.bip", std::move(text)}}, file(parse_file(sources, 0, diagnostics)) {}

    std::string text(Span span) const { return std::string(text_of(sources, span)); }

    // A line for each statement.
    std::string shape() const {
        std::string lines;
        for (const syntax::Statement& statement : file.statements) {
            lines += std::string(spelling(statement.keyword)) + ' ' + statement.name.text;
            lines += statement.observed ? shape_of(*statement.observed) : "";
            lines += statement.space ? " in " + shape_of(*statement.space) : "";
            lines += (statement.distributed ? " ~ " : " = ") + shape_of(statement.value) + '\n';
        }
        return lines;
    }

    std::string messages() const {
        std::string all;
        for (const Diagnostic& diagnostic : diagnostics)
            all += render(diagnostic, sources);
        return all;
    }
};

} // namespace bip::testing
