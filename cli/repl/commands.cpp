// The table of commands, and what is read from it: dispatch, help and completion.
#include "cli/assist/help.hpp"
#include "cli/repl/command_flags.hpp"
#include "cli/repl/prompt.hpp"
#include "cli/repl/words.hpp"
#include "cli/terminal.hpp"
#include "compiler/fault.hpp"
#include "grammar/characters.hpp"
#include "grammar/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace bip::repl {

struct Prompt::Command {
    enum class Takes { nothing, number, expressions, statement, pin, file, flags, topic };

    std::string_view name;
    std::string_view arguments; // in brackets if they may be left out
    std::string_view purpose;
    Takes takes;
    void (Prompt::*obey)(std::string_view arguments);

    std::string usage() const { return fmt::format(":{} {}", name, arguments); }
    std::string row() const { return fmt::format("  {:<27} {}\n", usage(), purpose); }
};

namespace {

// The word after the colon, and what follows it.
std::pair<std::string_view, std::string_view> parts_of(std::string_view line) {
    line.remove_prefix(line.find(':') + 1);
    const std::size_t end = std::min(line.find_first_of(" \t\r\n"), line.size());
    return {line.substr(0, end), line.substr(end)};
}

std::string flags_text(const CommandDescription& run) {
    std::string text;
    for (const OptionDescription& option : run.options)
        text += fmt::format("    {:<25} {}\n",
                            fmt::format("{} {}", fmt::join(option.names, ", "),
                                        option.choices.empty() ? option.value : "NAME"),
                            option.purpose);
    return text;
}

// The values of the flag before the last word, or else the flags.
std::vector<std::string> flag_words(const CommandDescription& run, std::string_view before_word) {
    before_word = trimmed(before_word);
    const std::string_view previous = before_word.substr(before_word.rfind(' ') + 1);
    std::vector<std::string> words;
    for (const OptionDescription& option : run.options) {
        if (!option.value.empty() && std::ranges::contains(option.names, previous))
            return option.choices;
        words.push_back(option.names.back());
    }
    return words;
}

Completion among(const std::vector<std::string>& words, std::string_view line, std::size_t begin) {
    Completion completion{begin};
    for (const std::string& word : words)
        if (word.starts_with(line.substr(begin)))
            completion.candidates.push_back({word, Candidate::Kind::keyword});
    return completion;
}

// At the start of an argument, the list of all built-ins would bury the arguments' names.
Completion without_clutter(Completion completion, std::string_view line) {
    using enum Candidate::Kind;
    if (completion.begin == line.size() &&
        std::ranges::contains(completion.candidates, argument, &Candidate::kind))
        std::erase_if(completion.candidates,
                      [](const Candidate& one) { return one.kind == builtin || one.kind == constant; });
    return completion;
}

Completion paths_from(std::string_view line, std::size_t begin) {
    begin = std::min(line.find_first_not_of(" \"", begin), line.size());
    const bool from_home = line.substr(begin).starts_with("~/");
    begin += from_home ? 2 : 0;
    return {begin, path_candidates(line.substr(begin), from_home ? path_in("~/") : ".")};
}

} // namespace

std::span<const Prompt::Command> Prompt::commands() {
    using enum Command::Takes;
    static constexpr auto table = std::to_array<Command>({
        {"plot", "EXPR, … [> FILE.svg]", "draw data, laws, unknowns or predictions", expressions,
         &Prompt::plot},
        {"seed", "[N]", "choose the random numbers of draws and runs", number, &Prompt::seed},
        {"set", "NAME = EXPR", "pin an unknown, or try another value for a name", expressions, &Prompt::set},
        {"unset", "[NAME]", "free one name, or all", pin, &Prompt::unset},
        {"check", "", "show what is proved of the model", nothing, &Prompt::check},
        {"explain", "", "the same, with each derivation", nothing, &Prompt::explain},
        {"run", "[FLAGS]", "sample; Ctrl-C stops and keeps the draws so far", flags, &Prompt::run},
        {"map", "[FLAGS]", "find the posterior's mode", flags, &Prompt::study<StudyKind::map>},
        {"stability", "[FLAGS]", "measure how the posterior moves with the data", flags,
         &Prompt::study<StudyKind::stability>},
        {"converge", "[FLAGS]", "measure how it settles as `modes` or `mesh` grows", flags,
         &Prompt::study<StudyKind::converge>},
        {"calibrate", "[FLAGS]", "test the sampler on data simulated from the prior", flags,
         &Prompt::study<StudyKind::calibrate>},
        {"forget", "", "answer under the prior again, not the last run", nothing, &Prompt::forget},
        {"show", "[NAME]", "print the model, or one statement", statement, &Prompt::show},
        {"drop", "NAME", "remove a statement; also `:drop observe y`", statement, &Prompt::drop},
        {"undo", "", "take back the last change or run", nothing, &Prompt::undo},
        {"save", "[FILE] [--force]", "write the model", file, &Prompt::save},
        {"load", "FILE", "start again from a model file", file, &Prompt::load},
        {"help", "[NAME]", "explain a command, statement or built-in", topic, &Prompt::help},
        {"quit", "", "leave; so does Ctrl-D", nothing, &Prompt::quit},
    });
    return table;
}

// The start of a name will do, if no other has it.
const Prompt::Command* Prompt::command_named(std::string_view word) {
    const auto matches = [&](const Command& command) { return command.name.starts_with(word); };
    return std::ranges::count_if(commands(), matches) == 1 ? &*std::ranges::find_if(commands(), matches)
                                                           : nullptr;
}

bool Prompt::is_command(std::string_view line) {
    return trimmed(line).starts_with(':') &&
           std::ranges::contains(commands(), parts_of(line).first, &Command::name);
}

bool Prompt::continues(std::string_view entry) {
    if (!trimmed(entry).starts_with(':'))
        return unfinished(entry);
    const Command* command = command_named(parts_of(entry).first);
    return command != nullptr && command->takes == Command::Takes::expressions && unfinished(entry);
}

void Prompt::command(std::string_view line) {
    const auto [word, rest] = parts_of(line);
    const std::string_view arguments = trimmed(rest);
    const Command* found = command_named(word);
    if (!found) {
        std::vector<std::string> names;
        for (const Command& one : commands())
            names.emplace_back(one.name);
        const std::optional<std::string> nearest = nearest_name(word, names);
        fail(fmt::format("there is no command `:{}`", excerpt(word)),
             nearest ? fmt::format("did you mean `:{}`?", *nearest) : "`:help` lists them");
    }
    if (found->takes == Command::Takes::nothing && !arguments.empty())
        fail(fmt::format("`:{}` takes nothing after it", found->name));
    if (arguments.empty() && !found->arguments.empty() && !found->arguments.starts_with('['))
        fail(fmt::format("`:{}` needs more", found->name), fmt::format("write `{}`", found->usage()));
    (this->*found->obey)(arguments);
}

// NOLINTNEXTLINE(readability-make-member-function-const): the table holds it
// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the table of commands holds members
void Prompt::help(std::string_view topic) {
    if (topic.empty()) {
        fmt::print("Type a statement to define or redefine a name, an expression to see its value, or:\n");
        for (const Command& one : commands())
            fmt::print("{}", one.row());
        fmt::print("`:help language` lists the statements and built-ins. Tab completes names and paths.\n");
        return;
    }
    if (topic == "language") {
        fmt::print("{}", help_overview(terminal_width()));
        return;
    }
    std::vector<std::string> names;
    for (const Command& one : commands()) {
        names.push_back(fmt::format(":{}", one.name));
        if (topic == names.back() || (topic == one.name && entries_for(topic).empty())) {
            fmt::print("{}{}", one.row(),
                       one.takes == Command::Takes::flags ? flags_text(flags_of(one.name)) : "");
            return;
        }
    }
    fmt::print("{}", or_refuse(help_on(topic, terminal_width(), names)));
}

Completion Prompt::completions(std::string_view before_cursor) const {
    using enum Command::Takes;
    if (!trimmed(before_cursor).starts_with(':'))
        return without_clutter(
            complete(before_cursor, problem_of(session_), Lines::statements_or_expressions), before_cursor);
    const auto [word, rest] = parts_of(before_cursor);
    const std::size_t arguments = before_cursor.size() - rest.size();
    const std::size_t last_word = before_cursor.rfind(' ') + 1;
    const Command* found = command_named(word);
    std::vector<std::string> words;
    if (rest.empty() || (found && found->takes == topic))
        for (const Command& one : commands())
            words.push_back(
                fmt::format(":{}{}", one.name, rest.empty() && !one.arguments.empty() ? " " : ""));
    if (rest.empty() || !found)
        return among(words, before_cursor, before_cursor.find(':'));

    switch (found->takes) {
    case expressions: {
        // What follows `>` may also be the right side of a comparison.
        if (const std::size_t arrow = before_cursor.rfind(" > ");
            found->name == "plot" && arrow != std::string_view::npos)
            if (Completion paths = paths_from(before_cursor, arrow + 3); !paths.candidates.empty())
                return paths;
        const std::size_t start =
            arguments + (found->name == "set" && rest.contains('=') ? rest.find('=') + 1 : 0);
        Completion completion =
            complete(before_cursor.substr(start), problem_of(session_), Lines::expressions);
        completion.begin += start;
        return without_clutter(std::move(completion), before_cursor);
    }
    case file:
        return paths_from(before_cursor, arguments);
    case statement: {
        const Outline outline(session_.text);
        for (const syntax::Statement& one : outline.statements())
            words.push_back(outline.key_of(one));
        return among(words, before_cursor,
                     std::min(before_cursor.find_first_not_of(' ', arguments), before_cursor.size()));
    }
    case pin:
        words.assign_range(std::views::keys(session_.pins));
        break;
    case flags:
        words = flag_words(flags_of(found->name), before_cursor.substr(0, last_word));
        break;
    case topic:
        words.append_range(help_topics());
        words.emplace_back("language");
        break;
    case nothing:
    case number:
        break;
    }
    return among(words, before_cursor, last_word);
}

} // namespace bip::repl
