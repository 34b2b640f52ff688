// What each line at the prompt does. Answers go to standard output, and errors to standard error.
#pragma once

#include "cli/assist/completion.hpp"
#include "cli/repl/standing.hpp"
#include "cli/studies/commands.hpp"

namespace bip::repl {

class Prompt {
public:
    explicit Prompt(std::vector<std::string> hosts) : session_{.hosts = std::move(hosts)} {}

    // These say whether they succeeded. After a failure the session is as it was.
    bool open(const ModelArguments& model);
    // A statement, expression, command or comment, with its continuations. `place` is named in an error.
    bool take(const std::string& entry, const std::string& place = {});

    bool has_quit() const { return has_quit_; }

    // commands.cpp
    Completion completions(std::string_view before_cursor) const;
    static bool is_command(std::string_view line);
    // Whether an entry goes on in the next line.
    static bool continues(std::string_view entry);

private:
    struct Command;
    struct Step {
        Session session;
        std::string entry; // that changed it
    };

    static std::span<const Command> commands();
    static const Command* command_named(std::string_view word);
    void command(std::string_view line);
    void help(std::string_view topic);

    // prompt.cpp
    static bool attempt(const std::function<void()>& work, const std::string& place);
    void interpret();
    void define();
    void adopt(Session next, std::string_view key = {});
    void keep(Session next);
    Problem whole_problem() const;
    void check(std::string_view);
    void drop(std::string_view key);
    void explain(std::string_view);
    void forget(std::string_view);
    void plot(std::string_view arguments);
    void quit(std::string_view);
    void run(std::string_view flags);
    void seed(std::string_view number);
    void set(std::string_view assignment);
    void study(StudyKind kind, std::string_view flags);
    template <StudyKind Kind>
    void study(std::string_view flags) {
        study(Kind, flags);
    }
    void undo(std::string_view);
    void unset(std::string_view name);

    // files.cpp
    void load(std::string_view file);
    void load_model(const ModelArguments& model);
    void save(std::string_view arguments);
    void show(std::string_view key);

    Session session_;
    std::vector<Step> earlier_;
    std::string entry_;
    Described described_;
    std::map<std::filesystem::path, Hash> own_files_; // as this prompt last read or wrote them
    bool has_quit_ = false;
};

// Throws a Refusal unless it is NAME=EXPR.
void add_pin(Session& session, const std::string& assignment);

} // namespace bip::repl
