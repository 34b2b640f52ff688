// What the prompt knows. It is a value: a line makes a new one, and `:undo` takes the one before.
#pragma once

#include "grammar/syntax.hpp"
#include "runtime/ask/kept_run.hpp"
#include "runtime/problem.hpp"

namespace bip::repl {

struct LastRun {
    KeptRun kept;
    Hash posterior; // of the session's model at the time
    bool prior_only = false;
    bool forced = false;
};

struct Session {
    std::filesystem::path path = "session.bip"; // data are read from its folder, and runs are named after it
    std::filesystem::path file;                 // that was last loaded or saved
    std::string text;                           // a model file, which parses
    std::string comments;                       // the lines that will stand above the next statement
    std::map<std::string, std::string> pins;    // NAME=EXPR, by name
    std::vector<std::string> hosts;             // as --allow-host gave them
    std::uint64_t seed = 1;
    std::shared_ptr<const LastRun> run;
};

// Why a line fails. The diagnostics are empty if they have been shown already.
struct Refusal : std::exception {
    Refusal(Diagnostics found, Sources texts) : diagnostics(std::move(found)), sources(std::move(texts)) {}

    Diagnostics diagnostics;
    Sources sources;
};

template <typename T>
T or_refuse(Result<T> result, const Sources& sources = {}) {
    if (!result)
        throw Refusal({std::move(result.error())}, sources);
    return *std::move(result);
}

Problem problem_of(const Session& session, std::span<const std::string> questions = {});

// The statements of a model's text, and what each defines.
class Outline {
public:
    explicit Outline(std::string text);

    const std::vector<syntax::Statement>& statements() const { return file_.statements; }
    std::string_view text(Span span) const { return text_of(sources_, span); }

    // Its name, or `observe` and its left side without blanks. No two statements of a session share one.
    std::string key_of(const syntax::Statement& statement) const;
    // The key may be spaced in any way. Null if there is none.
    const syntax::Statement* find(std::string_view key) const;
    const syntax::Statement* around(Span span) const;

    // From the start of its first line to the end of its last, comment and line break included.
    Span lines_of(const syntax::Statement& statement) const;

    // Those whose names an expression mentions, those that they mention, and so on.
    std::vector<const syntax::Statement*> needed_by(std::string_view expression) const;

private:
    Sources sources_;
    syntax::File file_;
};

// A typed statement takes the place of the one with its key, whose comments stay, or else goes last.
Session with_statement(Session session, const Outline& typed);

Session without_statement(Session session, std::string_view key);

} // namespace bip::repl
