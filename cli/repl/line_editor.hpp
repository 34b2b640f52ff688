// Reading lines from a terminal, with editing, history and completion. Only this sees libedit.
#pragma once

#include "cli/assist/completion.hpp"

#include <functional>
#include <memory>

namespace bip::repl {

class LineEditor {
public:
    using Completer = std::function<Completion(std::string_view before_cursor)>;

    struct Line {
        std::string text;
        bool is_cancelled = false; // by Ctrl-C
        bool has_ended = false;    // the input has
    };

    LineEditor();
    LineEditor(const LineEditor&) = delete;
    LineEditor& operator=(const LineEditor&) = delete;
    ~LineEditor();

    Line read(std::string prompt, Completer completer);

    // Also on disk, for later sessions. A continued entry comes back as one line, unless it has comments.
    void remember(std::string_view entry);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace bip::repl
