// Gathering lines into entries, from a terminal or from a script.
#include "cli/repl/repl.hpp"

#include "cli/interrupt.hpp"
#include "cli/repl/line_editor.hpp"
#include "cli/repl/prompt.hpp"
#include "grammar/characters.hpp"
#include "grammar/tokens.hpp"
#include "runtime/run/version.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <utility>

namespace bip {
namespace {

using repl::LineEditor;
using repl::Prompt;

// No expression has a name straight after a name, so an unclosed bracket does not swallow what follows.
bool starts_afresh(std::string_view line) {
    const std::vector<Token> tokens = tokens_of(line);
    return Prompt::is_command(line) ||
           (tokens.size() > 1 && syntax::keyword_spelt(tokens[0].text) &&
            (tokens[1].kind == Token::Kind::name || tokens[1].kind == Token::Kind::number));
}

class Entries {
public:
    // `take` gets each entry, and the number of its first line.
    explicit Entries(std::function<void(const std::string&, std::size_t)> take) : take_(std::move(take)) {}

    const std::string& unfinished() const { return text_; }
    void abandon() { text_.clear(); }

    void add(std::string_view line) {
        ++lines_;
        if (starts_afresh(line))
            finish();
        if (text_.empty())
            first_line_ = lines_;
        text_.append(line).append("\n");
        if (!Prompt::continues(text_))
            finish();
    }

    void finish() {
        if (!text_.empty())
            take_(std::exchange(text_, {}), first_line_);
    }

private:
    std::function<void(const std::string&, std::size_t)> take_;
    std::string text_;
    std::size_t lines_ = 0;
    std::size_t first_line_ = 0;
};

// It goes on after a faulty line. Ctrl-C ends it, once a run has written its draws.
Exit follow_script(Prompt& prompt) {
    bool failed = false;
    Entries entries([&](const std::string& entry, std::size_t line) {
        const InterruptScope interrupts(SecondInterrupt::ends_process);
        failed = !prompt.take(entry, fmt::format("line {} of the script", line)) || failed;
    });
    for (std::string line; !prompt.has_quit() && caught_signal() == 0 && std::getline(std::cin, line);) {
        if (line.ends_with('\r'))
            line.pop_back();
        entries.add(
            std::string_view(line).substr(line.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
    }
    entries.finish();
    return failed || caught_signal() != 0 ? Exit::fault : Exit::done;
}

Exit converse(Prompt& prompt) {
    const InterruptScope interrupts(SecondInterrupt::is_ignored);
    LineEditor editor;
    Entries entries([&](const std::string& entry, std::size_t) {
        editor.remember(entry);
        prompt.take(entry);
    });
    const auto completer = [&](std::string_view before_cursor) {
        Completion completion = prompt.completions(entries.unfinished() + std::string(before_cursor));
        if (completion.begin < entries.unfinished().size())
            return Completion{};
        completion.begin -= entries.unfinished().size();
        return completion;
    };
    while (!prompt.has_quit() && caught_signal() != SIGTERM) {
        const LineEditor::Line line =
            editor.read(entries.unfinished().empty() ? "bip> " : "...> ", completer);
        if (line.has_ended || caught_signal() == SIGTERM)
            break;
        forget_caught_signal();
        if (line.is_cancelled)
            entries.abandon();
        else
            entries.add(line.text);
    }
    return Exit::done;
}

} // namespace

Exit repl_command(const ModelArguments& model) {
    const bool interactive = isatty(STDIN_FILENO) != 0;
    Prompt prompt(model.hosts);
    if (interactive)
        fmt::print("bip {}. Type statements or expressions; `:help` lists the commands, and Ctrl-D leaves.\n",
                   version());
    if (!model.path.empty() && !prompt.open(model))
        return Exit::fault;
    return interactive ? converse(prompt) : follow_script(prompt);
}

} // namespace bip
