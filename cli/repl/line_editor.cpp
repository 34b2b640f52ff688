#include "cli/repl/line_editor.hpp"

#include "cli/repl/words.hpp"
#include "cli/terminal.hpp"
#include "grammar/characters.hpp"
#include "grammar/columns.hpp"

#include <fmt/core.h>
#include <histedit.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <ranges>

namespace bip::repl {
namespace {

using HistoryRef = std::unique_ptr<History, decltype(&history_end)>;

constexpr auto bindings = std::to_array<std::array<const char*, 2>>({
    {"^I", "bip-complete"},
    {"^C", "bip-cancel"},
    {"^R", "em-inc-search-prev"},
    {"^W", "ed-delete-prev-word"},
    {"\\e[3~", "ed-delete-next-char"},
    {"\\e[1~", "ed-move-to-beg"},
    {"\\e[4~", "ed-move-to-end"},
    {"\\e[1;5C", "em-next-word"},
    {"\\e[1;5D", "ed-prev-word"},
});

std::filesystem::path history_file() {
    const char* const state = secure_getenv("XDG_STATE_HOME");
    if (state != nullptr && *state == '/')
        return std::filesystem::path(state) / "bip/history";
    return secure_getenv("HOME") == nullptr ? "" : path_in("~/.local/state/bip/history");
}

HistoryRef saved_history() {
    constexpr int most_lines = 2000;
    HistoryRef lines(history_init(), history_end);
    HistEvent event;
    history(lines.get(), &event, H_SETSIZE, most_lines);
    history(lines.get(), &event, H_SETUNIQUE, 1);
    history(lines.get(), &event, H_LOAD, history_file().c_str());
    return lines;
}

// It ends with a whole character.
std::string_view common_start(const std::vector<Candidate>& candidates) {
    const std::string_view first = candidates.front().text;
    std::size_t length = first.size();
    for (const Candidate& candidate : candidates)
        length = std::min(length, static_cast<std::size_t>(std::ranges::mismatch(first, candidate.text).in1 -
                                                           first.begin()));
    while (length < first.size() && continues_character(first[length]))
        --length;
    return first.substr(0, length);
}

std::string in_columns(std::span<const Candidate> candidates) {
    constexpr std::size_t most_shown = 200;
    const std::span shown = candidates.first(std::min(candidates.size(), most_shown));
    std::size_t width = 0;
    for (const Candidate& candidate : shown)
        width = std::max(width, characters_in(candidate.text) + 2);
    std::string text;
    for (const auto row : shown | std::views::chunk(std::max(terminal_width() / width, 1UZ))) {
        for (const Candidate& candidate : row)
            text += printable(candidate.text) + std::string(width - characters_in(candidate.text), ' ');
        text = std::string(trimmed(text)) + "\n";
    }
    return shown.size() == candidates.size() ? text : text + fmt::format("… of {}\n", candidates.size());
}

} // namespace

struct LineEditor::State {
    std::FILE* screen = isatty(STDOUT_FILENO) != 0 ? stdout : stderr;
    HistoryRef lines = saved_history();
    std::unique_ptr<EditLine, decltype(&el_end)> editor{el_init("bip", stdin, screen, stderr), el_end};
    std::string prompt;
    Completer completer;
    bool is_cancelled = false;

    static State& of(EditLine* editor) {
        void* state = nullptr;
        el_get(editor, EL_CLIENTDATA, &state);
        return *static_cast<State*>(state);
    }

    static char* prompt_of(EditLine* editor) { return of(editor).prompt.data(); }

    static unsigned char cancel(EditLine* editor, int) {
        of(editor).is_cancelled = true;
        return CC_NEWLINE;
    }

    // At the start of a line a tab indents, so that pasted models keep their text.
    static unsigned char complete(EditLine* editor, int) try {
        const LineInfo* line = el_line(editor);
        const std::string typed(line->buffer, line->cursor);
        if (trimmed(typed).empty())
            return el_insertstr(editor, "    ") == 0 ? CC_REFRESH : CC_ERROR;
        const auto [begin, candidates] = of(editor).completer(typed);
        if (candidates.empty())
            return CC_ERROR;
        const std::string_view start = common_start(candidates);
        if (const std::size_t known = typed.size() - begin; start.size() > known)
            return el_insertstr(editor, std::string(start.substr(known)).c_str()) == 0 ? CC_REFRESH
                                                                                       : CC_ERROR;
        if (candidates.size() == 1)
            return CC_NORM;
        fmt::print(of(editor).screen, "\n{}", in_columns(candidates));
        return CC_REDISPLAY;
    } catch (const std::exception&) {
        return CC_ERROR;
    }
};

LineEditor::LineEditor() {
    // Models are UTF-8, whatever the user's locale.
    std::setlocale(LC_CTYPE, "C.UTF-8"); // NOLINT(concurrency-mt-unsafe): no other thread has started
    state_ = std::make_unique<State>();
    EditLine* editor = state_->editor.get();
    el_set(editor, EL_CLIENTDATA, state_.get());
    el_set(editor, EL_PROMPT, State::prompt_of);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_HIST, history, state_->lines.get());
    el_set(editor, EL_ADDFN, "bip-complete", "Complete the word", State::complete);
    el_set(editor, EL_ADDFN, "bip-cancel", "Drop the line", State::cancel);
    el_source(editor, nullptr);
    // While a line is edited Ctrl-C is a key, since a signal that came between two reads would be missed.
    el_set(editor, EL_SETTY, "-d", "intr=", "-intr", nullptr);
    for (const auto& [key, action] : bindings)
        el_set(editor, EL_BIND, key, action, nullptr);
}

LineEditor::~LineEditor() = default;

LineEditor::Line LineEditor::read(std::string prompt, Completer completer) {
    state_->prompt = std::move(prompt);
    state_->completer = std::move(completer);
    state_->is_cancelled = false;
    std::fflush(stdout);
    // The terminal is made raw before the prompt shows, so that nothing typed after it is echoed twice.
    el_set(state_->editor.get(), EL_PREP_TERM, 1);
    int count = 0;
    const char* const text = el_gets(state_->editor.get(), &count);
    const bool is_cancelled = state_->is_cancelled || (count < 0 && errno == EINTR);
    if (text == nullptr || is_cancelled) {
        fmt::print(state_->screen, "{}\n", is_cancelled ? "^C" : "");
        return {.is_cancelled = is_cancelled, .has_ended = !is_cancelled};
    }
    const std::string_view line = text;
    return {std::string(line.substr(0, line.find_last_not_of("\r\n") + 1))};
}

// The file is read afresh, so that sessions side by side keep each other's lines.
void LineEditor::remember(std::string_view entry) {
    std::vector<std::string> lines;
    for (const auto part : std::views::split(entry, '\n')) {
        const std::string_view line = trimmed(std::string_view(part));
        if (line.empty())
            continue;
        if (lines.empty() || entry.contains('#'))
            lines.emplace_back(line);
        else
            lines.back().append(" ").append(line);
    }
    const HistoryRef saved = saved_history();
    HistEvent event;
    for (const std::string& line : lines)
        for (History* kept : {state_->lines.get(), saved.get()})
            history(kept, &event, H_ENTER, line.c_str());
    std::error_code ignored;
    std::filesystem::create_directories(history_file().parent_path(), ignored);
    history(saved.get(), &event, H_SAVE, history_file().c_str());
}

} // namespace bip::repl
