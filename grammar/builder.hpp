// Grows one statement's tree as the rules accept its tokens, each a view into the source's text.
#pragma once

#include "grammar/fault.hpp"
#include "grammar/syntax.hpp"

#include <exception>

namespace bip::grammar {

// Unwinds the rules. The builder holds the fault.
struct Abandoned : std::exception {};

class Builder {
public:
    Builder(const Sources& sources, std::uint32_t source);

    syntax::Statement statement;
    std::optional<Fault> fault;

    Span span_of(std::string_view token) const;
    syntax::Name name_of(std::string_view token) const { return {std::string(token), span_of(token)}; }
    Span last_token() const { return last_token_; }
    bool in_brackets() const { return !brackets_.empty(); }

    void accept(std::string_view token) { last_token_ = span_of(token); }
    void open_bracket() { brackets_.push_back(last_token_); }
    void close_bracket() { brackets_.pop_back(); }

    // Starts a node at the last token. `extend` gives it the expression before that token as its first child.
    void start(syntax::Form form);
    void extend(syntax::Form form);
    // Ends the newest node at the last token.
    void finish();

    // Gives the last token to the newest node as one of its names.
    void add_name();
    // Follows each argument of a call.
    void end_argument();

    void name_statement() { statement.name = name_of(last_text()); }
    void mark_distributed() { statement.distributed = true; }

    // Moves the expression just finished into a part of the statement.
    template <auto part>
    void take_as() {
        statement.*part = take();
    }

    [[noreturn]] void fail(Problem problem, Span found);

private:
    struct OpenNode {
        syntax::Expression node;
        int deepest_child = 0;
        int last_child_depth = 0;
    };

    std::string_view last_text() const;
    syntax::Expression take();

    std::string_view text_;
    Span last_token_;
    std::vector<Span> brackets_;
    std::vector<OpenNode> open_{1}; // the first only holds finished expressions
};

} // namespace bip::grammar
